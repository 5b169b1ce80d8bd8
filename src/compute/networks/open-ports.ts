import { isIPv4 } from 'node:net';
import { addressMatcher } from '../../lib/addresses.ts';
import type { GuestPlan, NetworkPlan } from '../../protocol/router/network-plan.ts';

const [ALL, TCP] = [-1, 6];
const LAST_PORT = 65_535;
/** The server listens on every port of a range up to this size. */
const NARROW_RANGE = 32;

export interface PortRange {
  from: number;
  to: number;
}

/** The TCP ports of a guest that its security groups open to this source address. */
export function openRanges(plan: NetworkPlan, guest: GuestPlan, source: string): PortRange[] {
  return plan.securityGroups
    .filter(({ id }) => guest.securityGroupIds.includes(id))
    .flatMap(({ ingress }) => ingress)
    .filter(({ protocol }) => protocol === ALL || protocol === TCP)
    .filter(
      ({ peer }) => 'cidr' in peer && isIPv4(peer.cidr.split('/')[0] ?? '') && addressMatcher([peer.cidr])(source),
    )
    .map(({ protocol, from, to }) =>
      protocol === ALL || from < 0
        ? { from: 1, to: LAST_PORT }
        : { from: Math.max(from, 1), to: to < 0 ? LAST_PORT : to },
    );
}

export function isWide({ from, to }: PortRange): boolean {
  return to - from >= NARROW_RANGE;
}

/** Every port of the narrow ranges, and of the wide ones those in use. */
export function portsToListenOn(ranges: PortRange[], inUse: number[]): number[] {
  const ports = ranges.flatMap((range) =>
    isWide(range)
      ? inUse.filter((port) => port >= range.from && port <= range.to)
      : Array.from({ length: range.to - range.from + 1 }, (_, index) => range.from + index),
  );
  return [...new Set(ports)];
}
