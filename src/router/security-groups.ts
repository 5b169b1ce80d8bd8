import { Address4 } from 'ip-address';
import type { FirewallRule, NetworkPlan } from '../protocol/router/network-plan.ts';
import { ipv4, markOf } from './addresses.ts';
import { forwardersOf } from './hops.ts';
import { addressSet, block } from './nft.ts';

type Direction = 'ingress' | 'egress';

const [ALL, ICMP, TCP, UDP] = [-1, 1, 6, 17];

/**
 * Defines the chains `ingress_groups`, `egress_groups` and `forwarded_groups`. Each accepts a packet that a group allows,
 * and returns otherwise. Groups are named by position, so no id reaches the ruleset.
 */
export function securityGroupChains(plan: NetworkPlan): string[] {
  const { securityGroups } = plan;
  const holders = membersOf(plan);
  const names = new Map(securityGroups.map(({ id }, index) => [id, `group${index}`]));
  // A rule may name a group that the plan does not describe. Its members still count.
  for (const id of holders.flatMap((holder) => holder.securityGroupIds)) {
    if (!names.has(id)) names.set(id, `group${names.size}`);
  }
  const members = [...names].flatMap(([id, name]) => {
    const addresses = holders.filter((each) => each.securityGroupIds.includes(id)).map((each) => each.address);
    return addressSet(name, addresses);
  });

  const chain = (direction: Direction): string[] => {
    const [own, other] = direction === 'ingress' ? ['daddr', 'saddr'] : ['saddr', 'daddr'];
    const rules = securityGroups.flatMap((group) =>
      group[direction].flatMap((rule) => {
        const peer = peerOf(rule, names);
        return peer ? `ip ${own} @${names.get(group.id)} ip ${other} ${peer} ${trafficOf(rule)} accept` : [];
      }),
    );
    return block(`chain ${direction}_groups`, rules);
  };
  // What a NAT instance is to forward is not addressed to it, and bears its mark instead.
  const forwarded = forwardersOf(plan).flatMap(({ address }) => {
    const own = holders.find((holder) => holder.address === address)?.securityGroupIds ?? [];
    const rules = securityGroups.filter(({ id }) => own.includes(id)).flatMap(({ ingress }) => ingress);
    return rules.flatMap((rule) => {
      const peer = peerOf(rule, names);
      return peer ? `meta mark ${markOf(address)} ip saddr ${peer} ${trafficOf(rule)} accept` : [];
    });
  });
  return [...members, ...chain('ingress'), ...chain('egress'), ...block('chain forwarded_groups', forwarded)];
}

/** Every address that has security groups. */
function membersOf({
  guests,
  endpoints,
  mountTargets = [],
}: NetworkPlan): { address: string; securityGroupIds: string[] }[] {
  return [
    ...guests,
    ...[...endpoints, ...mountTargets].flatMap(({ addresses, securityGroupIds }) =>
      addresses.map((address) => ({ address, securityGroupIds })),
    ),
  ];
}

/** Gives nothing for a peer that no packet here can have: an IPv6 range, or a group with no members. */
function peerOf({ peer }: FirewallRule, names: Map<string, string>): string | undefined {
  if ('cidr' in peer) return Address4.isValid(peer.cidr) ? ipv4(peer.cidr) : undefined;
  return names.has(peer.groupId) ? `@${names.get(peer.groupId)}` : undefined;
}

export function trafficOf({ protocol, from, to }: Omit<FirewallRule, 'peer'>): string {
  if (protocol === ALL) return '';
  const matches = [`meta l4proto ${Number(protocol)}`];
  if ((protocol === TCP || protocol === UDP) && from >= 0) {
    matches.push(`th dport >= ${Number(from)} th dport <= ${to < 0 ? 65535 : Number(to)}`);
  }
  if (protocol === ICMP && from >= 0) matches.push(`icmp type ${Number(from)}`);
  if (protocol === ICMP && to >= 0) matches.push(`icmp code ${Number(to)}`);
  return matches.join(' ');
}
