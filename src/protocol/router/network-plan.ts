import type { BalancerPlan } from './balancer-plan.ts';
import type { MountTargetPlan } from './mount-plan.ts';
import type { InterfaceEndpointPlan, SubnetPlan } from './route-plan.ts';
import type { ZonePlan } from './zone-plan.ts';

/** All that a VPC's router must know. The server sends the whole plan again whenever any of it changes. */
export interface NetworkPlan {
  vpcId: string;
  region: string;
  cidr: string;
  /** The DNS search domain: `ec2.internal`, or `<region>.compute.internal`. */
  domain: string;
  subnets: SubnetPlan[];
  securityGroups: SecurityGroupPlan[];
  endpoints: InterfaceEndpointPlan[];
  zones: ZonePlan[];
  /** The instances that are running or about to, and the nodes of load balancers. */
  guests: GuestPlan[];
  balancers?: BalancerPlan[];
  mountTargets?: MountTargetPlan[];
}

export interface SecurityGroupPlan {
  id: string;
  ingress: FirewallRule[];
  egress: FirewallRule[];
}

export interface FirewallRule {
  /** An IP protocol number, or -1 for all. */
  protocol: number;
  /** The port range for TCP and UDP; type and code for ICMP; -1 for any. */
  from: number;
  to: number;
  peer: { cidr: string } | { groupId: string };
}

export interface GuestPlan {
  instanceId: string;
  address: string;
  mac: string;
  subnetCidr: string;
  /** Names that resolve to `address` inside the VPC. The first also answers reverse lookups. */
  dnsNames: string[];
  /** Only if its subnet routes to an internet gateway: the address then works in both directions. */
  publicAddress?: string;
  securityGroupIds: string[];
  /** Amazon Linux keeps its repositories in S3, so an endpoint for S3 leads to its package sources. */
  packagesInS3?: boolean;
  imds: ImdsPlan;
}

export interface ImdsPlan {
  enabled: boolean;
  tokensRequired: boolean;
  /** Text by path below the version, such as `meta-data/instance-id`. The router derives folder listings. */
  entries: Record<string, string>;
  userDataBase64?: string;
  /** Listed under `meta-data/iam/security-credentials/`. The router passes reads of its keys to the server. */
  roleName?: string;
}
