import { addressMatcher } from '../lib/addresses.ts';
import type { NetworkPlan } from '../protocol/router/network-plan.ts';
import type { ForwarderPlan, NatGatewayPlan, RouteTargetPlan } from '../protocol/router/route-plan.ts';

/** The NAT gateways and instances that routes lead to. */
export function hopsOf({ subnets }: NetworkPlan): (NatGatewayPlan | ForwarderPlan)[] {
  const hops = subnets.flatMap(({ routes }) => routes.flatMap(({ target }) => ('address' in target ? [target] : [])));
  return [...new Map(hops.map((hop) => [hop.id, hop])).values()];
}

export function forwardersOf(plan: NetworkPlan): ForwarderPlan[] {
  return hopsOf(plan).filter((hop) => hop.kind === 'instance');
}

/** Finds where the routes of a sender's subnet take a packet, beyond any NAT gateway. */
export function targetOf(plan: NetworkPlan, from: string, to: string): RouteTargetPlan | undefined {
  const next = (sender: string): RouteTargetPlan | undefined =>
    plan.subnets
      .find(({ cidr }) => addressMatcher([cidr])(sender))
      ?.routes.find(({ destination }) => addressMatcher([destination])(to))?.target;
  const first = next(from);
  return first?.kind === 'nat-gateway' ? next(first.address) : first;
}
