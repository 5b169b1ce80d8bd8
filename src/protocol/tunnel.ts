import type { HealthReport } from './balancer-plan.ts';
import type { HttpRequest } from './http.ts';
import type { NetworkPlan } from './network-plan.ts';
import type { Drop } from './drops.ts';

/**
 * The tunnel is one HTTP/2 session with the router as client. Each stream opens with one of these, and is flow
 * controlled on its own, so one that stalls holds up no other.
 */
export type Call =
  /** Lives as long as the session: `Command` lines down, `Report` lines up. */
  | { kind: 'control' }
  /** A guest's request. The reply is a `ResponseHead`, and the bodies are the stream's bytes. */
  | { kind: 'request'; head: RequestHead }
  /** The bytes of the connection that the `connect` command with this id asked for. */
  | { kind: 'connected'; id: number }
  /** The bytes of a guest's connection to a public port in another VPC. */
  | { kind: 'visit'; target: Endpoint }
  /** The reply is whether the server answers requests for this host. */
  | { kind: 'lookup'; host: string; instanceId: string }
  /** The reply is a `Certificate`. */
  | { kind: 'certificate'; host: string };

export type RequestHead = Omit<HttpRequest, 'body' | 'closed'>;

export interface ResponseHead {
  status: number;
  headers: Record<string, string>;
}

/** In PEM. */
export interface Certificate {
  cert: string;
  key: string;
}

export interface Endpoint {
  address: string;
  port: number;
}

export type Order =
  { kind: 'configure'; config: RouterConfig } | { kind: 'connect'; target: Endpoint } | { kind: 'drops' };
export type Command = Order & { id: number };

/** Why a guest could not be linked, by instance id. */
export type LinkErrors = Record<string, string>;

export type Report =
  | { kind: 'configured'; id: number; linkErrors: LinkErrors }
  | { kind: 'drops'; id: number; drops: Drop[] }
  | { kind: 'failed'; id: number; message: string }
  /** Of all the VPC's targets, whenever any changes. */
  | { kind: 'health'; health: HealthReport }
  /** The TCP ports that a watched guest listens on, whenever they change. */
  | { kind: 'listening'; instanceId: string; ports: number[] };

export interface RouterConfig {
  plan: NetworkPlan;
  /** Guests to link. One that is left out keeps the link it has for as long as the plan lists it. */
  boots: GuestBoot[];
  /** Set under open egress. */
  internet?: { hostAddresses: string[] };
  /** The source address of connections from the host. */
  visitorAddress: string;
  /** The hosts of the images' package sources. */
  packageHosts: string[];
  /** Signs IMDSv2 tokens, so that they outlive the router. */
  tokenKey: string;
  /** The open public ports of other VPCs. */
  remotePorts: Endpoint[];
  /** The process id of each file store's holder, by the file system's id. */
  fileStores: Record<string, number>;
  /** The instances whose listening ports the server wants to hear of. */
  watched: string[];
  /** For the load balancers that speak TLS, by their hosts joined with commas. */
  certificates?: Record<string, Certificate>;
}

/** One run of a guest's container, and so one network namespace. */
export interface GuestBoot {
  instanceId: string;
  /** Its first process, as the engine's host numbers it. */
  pid: number;
  startedAt: string;
}

/** Run in the router's container, this joins its standard input and output to the router. */
export const RELAY_ARGUMENT = 'relay';
