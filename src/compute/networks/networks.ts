import type { Duplex } from 'node:stream';
import type { HealthReport } from '../../protocol/router/balancer-plan.ts';
import type { Drop } from '../../protocol/router/drops.ts';
import type { NetworkPlan } from '../../protocol/router/network-plan.ts';
import type { Endpoint } from '../../protocol/router/tunnel.ts';
import type { CertificateAuthority } from './certificate-authority.ts';
import type { Accept } from './published-ports.ts';

/** The networks of VPCs, each with a router. Every method is safe to call twice, and removing what is absent succeeds. */
export interface Networks {
  /** Starts the VPC's router if need be, and resolves once links, rules and public ports match the plan. */
  apply(plan: NetworkPlan, progress?: (line: string) => void): Promise<void>;
  remove(vpcId: string): Promise<void>;
  /** Lists the connections that the VPC's router has dropped, and why. */
  drops(vpcId: string): Promise<Drop[]>;
  /** The listener hears the health of all of a VPC's targets whenever any changes, and when its router is attached. */
  onTargetHealth(listener: (vpcId: string, health: HealthReport) => void): void;
  /** Says where a program on this host reaches a public port: at the address itself, or at a forwarded port if we cannot bind that. */
  hostEndpoint(publicAddress: string, port: number): Promise<{ host: string; port: number } | undefined>;
  /** Has the server itself answer these ports of a public address, for the host and for guests. */
  publish(publicAddress: string, ports: number[], accept: Accept): Promise<void>;
  unpublish(publicAddress: string): Promise<void>;
  /** Connects to a guest's private address from one of CloudFront's. The router's firewall has the last word. */
  connect(vpcId: string, target: Endpoint, source: string): Promise<Duplex>;
  readonly authority: Pick<CertificateAuthority, 'certificate' | 'issue'>;
  /** The address that stands for this host. */
  readonly visitorAddress: string;
}
