import type { HttpRequest } from '../../lib/http.ts';
import type { HealthReport } from './balancer-plan.ts';
import type { Drop } from './drops.ts';
import type { NetworkPlan } from './network-plan.ts';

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
  /** The bytes of a guest's connection that the server makes for it. `host` is a name or an address. */
  | { kind: 'outbound'; host: string; port: number; instanceId: string }
  /** The reply is a `HostAnswer`. `isLocal` marks a name that no public DNS has. */
  | { kind: 'lookup'; host: string; instanceId: string; isLocal?: boolean }
  /** The reply is a `Certificate`. */
  | { kind: 'certificate'; host: string };

/** Whether the server answers requests for a host, or `outbound` if it makes connections to it. */
export type HostAnswer = boolean | 'outbound';

export type RequestHead = Omit<HttpRequest, 'body' | 'closed'>;

export interface ResponseHead {
  status: number;
  headers: Record<string, string>;
}

/** A certificate and its key, in PEM. */
export interface Certificate {
  cert: string;
  key: string;
}

export interface Endpoint {
  address: string;
  port: number;
}

export type Order =
  | { kind: 'configure'; config: RouterConfig }
  | { kind: 'connect'; target: Endpoint; source?: string }
  | { kind: 'drops' };
export type Command = Order & { id: number };

/** Why a guest could not be linked, by instance id. */
export type LinkErrors = Record<string, string>;

export type Report =
  | { kind: 'configured'; id: number; linkErrors: LinkErrors }
  | { kind: 'drops'; id: number; drops: Drop[] }
  | { kind: 'failed'; id: number; message: string }
  /** The health of all the VPC's targets, whenever any changes. */
  | { kind: 'health'; health: HealthReport }
  /** The TCP ports that a watched guest listens on, whenever they change. */
  | { kind: 'listening'; instanceId: string; ports: number[] };

export interface RouterConfig {
  plan: NetworkPlan;
  /** Guests to link. One that is left out keeps the link it has for as long as the plan lists it. */
  boots: GuestBoot[];
  /** Set if the router reaches the internet itself: under open egress, with no proxy. */
  internet?: { hostAddresses: string[] };
  outbound?: OutboundPlan;
  /** The source address of connections from the host. */
  visitorAddress: string;
  /** The hosts of the images' package sources. */
  packageHosts: string[];
  /** Signs IMDSv2 tokens, so that they outlive the router. */
  tokenKey: string;
  /** The open public ports of other VPCs. */
  remotePorts: Endpoint[];
  /** The process id of each file store's holder, by the file system's id. One whose volume is gone has none. */
  fileStores: Record<string, number | undefined>;
  /** The instances whose listening ports the server wants to hear of. */
  watched: string[];
  /** Certificates for the load balancers that speak TLS, by their hosts joined with commas. */
  certificates?: Record<string, Certificate>;
}

/** The connections that the server makes for guests, besides those to the names that it claims. */
export interface OutboundPlan {
  /** Those to every public address, since the way there is a proxy. */
  internet: boolean;
  ranges: string[];
}

/** One run of a guest's container, and so one network namespace. */
export interface GuestBoot {
  instanceId: string;
  /** The guest's first process, as the container runtime's host numbers it. */
  pid: number;
  startedAt: string;
}

/** Run in the router's container, this joins its standard input and output to the router. */
export const RELAY_ARGUMENT = 'relay';
