import type { NetworkPlan } from '../protocol/router/network-plan.ts';
import type { ForwarderPlan, NatGatewayPlan, RoutePlan, SubnetPlan } from '../protocol/router/route-plan.ts';
import { checkAcl, subnetOf } from './acls.ts';
import { ipv4, markOf } from './addresses.ts';
import type { Barriers } from './drops.ts';
import { hopsOf } from './hops.ts';
import { addressSet, block } from './nft.ts';

/**
 * Defines the chain `routes`, which returns a guest's packet if its route table takes it somewhere. A connection
 * through a NAT has that NAT's mark. A packet for a NAT instance has it too, which makes the kernel send it there.
 */
export function routeChains(plan: NetworkPlan, barriers: Barriers): string[] {
  const addresses = plan.guests.filter(({ publicAddress }) => publicAddress).map(({ address }) => address);
  const nameOf = ({ cidr }: SubnetPlan): string => `routes_${markOf(cidr)}`;
  const ofSubnet = (subnet: SubnetPlan): string[] =>
    block(
      `chain ${nameOf(subnet)}`,
      lookUp(subnet, barriers, ({ target }) => {
        if ('address' in target) return `goto via_${markOf(target.address)}`;
        return target.kind === 'internet' ? 'goto via_gateway' : 'return';
      }),
    );
  return [
    ...addressSet('with_public_address', addresses),
    ...block('chain via_gateway', ['ip saddr @with_public_address return', barriers.drop({ by: 'public-address' })]),
    ...hopsOf(plan).flatMap((hop) => hopChain(hop, subnetOf(plan, hop), barriers)),
    ...plan.subnets.flatMap(ofSubnet),
    ...block(
      'chain routes',
      plan.subnets.map((subnet) => `ip saddr ${ipv4(subnet.cidr)} goto ${nameOf(subnet)}`),
    ),
  ];
}

/** Turns a subnet's route table into rules. `follow` gives the verdict for a route that is no dead end. */
function lookUp(
  { id: subnetId, routeTableId, routes }: SubnetPlan,
  barriers: Barriers,
  follow: (route: RoutePlan) => string | undefined,
  natGatewayId?: string,
): string[] {
  const rules = routes.map((route) => {
    const { destination, target } = route;
    const targetId = 'id' in target ? target.id : '';
    const verdict =
      (target.kind === 'dead-end' ? undefined : follow(route)) ??
      barriers.drop({ by: 'dead-end', routeTableId, destination, targetId, natGatewayId });
    return `ip daddr ${ipv4(destination)} ${verdict}`;
  });
  return [...rules, barriers.drop({ by: 'route', subnetId, routeTableId, natGatewayId })];
}

function hopChain(hop: NatGatewayPlan | ForwarderPlan, subnet: SubnetPlan, barriers: Barriers): string[] {
  return block(`chain via_${markOf(hop.address)}`, [
    // A NAT knows nothing of a connection that came in by another way.
    'ct direction reply drop',
    `ct mark set ${markOf(hop.address)}`,
    ...checkAcl(subnet, 'ingress', `ip saddr != ${ipv4(subnet.cidr)}`),
    ...(hop.kind === 'instance' ? toForwarder(hop, barriers) : throughGateway(hop, subnet, barriers)),
  ]);
}

function toForwarder({ id: forwarderId, address, checksDestination }: ForwarderPlan, barriers: Barriers): string[] {
  if (checksDestination) return [barriers.drop({ by: 'destination-check', forwarderId })];
  const mark = markOf(address);
  return [
    `meta mark set ${mark}`,
    `ct state new ${barriers.dropUnlessAnswered(mark, { by: 'forwarder', forwarderId })}`,
  ];
}

/** A NAT gateway needs a way out of its own subnet, which is not another NAT. */
function throughGateway({ id, publicAddress }: NatGatewayPlan, subnet: SubnetPlan, barriers: Barriers): string[] {
  const follow = ({ target }: RoutePlan): string | undefined => {
    if ('address' in target) return undefined;
    return target.kind !== 'internet' || publicAddress
      ? 'return'
      : barriers.drop({ by: 'public-address', natGatewayId: id });
  };
  return [...checkAcl(subnet, 'egress'), ...lookUp(subnet, barriers, follow, id)];
}
