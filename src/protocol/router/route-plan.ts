import type { FirewallRule } from './network-plan.ts';

export interface SubnetPlan {
  id: string;
  cidr: string;
  routeTableId: string;
  /** The most specific first. */
  routes: RoutePlan[];
  /** Left out when it allows everything. */
  acl?: AclPlan;
}

export interface RoutePlan {
  destination: string;
  target: RouteTargetPlan;
}

export type RouteTargetPlan =
  | { kind: 'local' | 'internet' }
  | { kind: 'endpoint'; id: string }
  | NatGatewayPlan
  | ForwarderPlan
  /**
   * The target is gone, stopped or detached, or of a kind that carries nothing here. The id is a route table's if the
   * target is an endpoint whose subnet has no route onward.
   */
  | { kind: 'dead-end'; id: string };

/** Something in a subnet that traffic passes through on its way out. */
export interface Hop {
  id: string;
  address: string;
  subnetId: string;
}

export interface NatGatewayPlan extends Hop {
  kind: 'nat-gateway';
  /** A private NAT gateway has none. */
  publicAddress?: string;
}

/** A guest that is sent others' packets. What it does with them is up to its own kernel. */
export interface ForwarderPlan extends Hop {
  kind: 'instance';
  checksDestination: boolean;
  /** It is taken for one of the old NAT images, so the router sets it up to masquerade. */
  natImage: boolean;
}

export interface AclPlan {
  id: string;
  /** The rules, in the order of their numbers. What none matches is denied. */
  ingress: AclRule[];
  egress: AclRule[];
}

export interface AclRule extends Omit<FirewallRule, 'peer'> {
  number: number;
  allow: boolean;
  cidr: string;
}

export interface InterfaceEndpointPlan {
  id: string;
  /** The last part of the service's name: `cloudformation`. */
  service: string;
  addresses: string[];
  /** Whether the service's usual name resolves to it. */
  privateDns: boolean;
  securityGroupIds: string[];
}
