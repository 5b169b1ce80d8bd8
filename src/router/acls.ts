import type { NetworkPlan } from '../protocol/router/network-plan.ts';
import type { Hop, SubnetPlan } from '../protocol/router/route-plan.ts';
import { ipv4, markOf } from './addresses.ts';
import type { Barriers } from './drops.ts';
import { hopsOf } from './hops.ts';
import { block } from './nft.ts';
import { trafficOf } from './security-groups.ts';

type Direction = 'ingress' | 'egress';

/**
 * Network ACLs keep no state, so these chains see every packet, and return those that they allow. `acls` judges by a
 * packet's addresses. `acls_of_hops` is for a reply, which also crosses the subnet of the NAT that it came back by.
 */
export function aclChains(plan: NetworkPlan, barriers: Barriers): string[] {
  const directions: Direction[] = ['egress', 'ingress'];
  const each = (rules: (subnet: SubnetPlan, direction: Direction) => string[]): string[] =>
    directions.flatMap((direction) => plan.subnets.flatMap((subnet) => rules(subnet, direction)));
  const crossing = (subnet: SubnetPlan, direction: Direction): string[] => {
    const [own, other] = direction === 'ingress' ? ['daddr', 'saddr'] : ['saddr', 'daddr'];
    return checkAcl(subnet, direction, `ip ${own} ${ipv4(subnet.cidr)} ip ${other} != ${ipv4(subnet.cidr)}`);
  };
  const ofHops = hopsOf(plan).flatMap((hop) => {
    const subnet = subnetOf(plan, hop);
    const match = `ct mark ${markOf(hop.address)} ct direction reply`;
    return [
      // What comes back to an instance has its own address, and has been judged by that.
      ...(hop.kind === 'nat-gateway' ? checkAcl(subnet, 'ingress', match) : []),
      ...checkAcl(subnet, 'egress', `${match} ip daddr != ${ipv4(subnet.cidr)}`),
    ];
  });
  return [
    ...each((subnet, direction) => aclChain(subnet, direction, barriers)),
    ...block('chain acls', each(crossing)),
    ...block('chain acls_of_hops', ofHops),
  ];
}

/** Returns a rule that puts matching packets through one direction of the subnet's ACL, if that can deny anything. */
export function checkAcl(subnet: SubnetPlan, direction: Direction, match = ''): string[] {
  return subnet.acl ? [`${match} jump ${chainName(subnet, direction)}`] : [];
}

export function subnetOf({ subnets }: NetworkPlan, { subnetId }: Hop): SubnetPlan {
  const subnet = subnets.find(({ id }) => id === subnetId);
  if (subnet) return subnet;
  throw new Error(`The plan does not list ${subnetId}.`);
}

function chainName({ cidr }: SubnetPlan, direction: Direction): string {
  return `acl_${direction}_${markOf(cidr)}`;
}

function aclChain(subnet: SubnetPlan, direction: Direction, barriers: Barriers): string[] {
  const { acl, id: subnetId } = subnet;
  if (!acl) return [];
  const deny = (rule?: number): string => barriers.drop({ by: 'acl', aclId: acl.id, subnetId, direction, rule });
  const peer = direction === 'ingress' ? 'saddr' : 'daddr';
  const rules = acl[direction].map(
    (rule) => `ip ${peer} ${ipv4(rule.cidr)} ${trafficOf(rule)} ${rule.allow ? 'return' : deny(rule.number)}`,
  );
  return block(`chain ${chainName(subnet, direction)}`, [...rules, deny()]);
}
