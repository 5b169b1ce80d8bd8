import { PRIVATE_RANGES, PUBLIC_RANGE } from '../protocol/addresses.ts';
import { METADATA_ADDRESS } from '../protocol/aws-hosts.ts';
import type { GuestPlan, NetworkPlan } from '../protocol/network-plan.ts';
import type { RouterConfig } from '../protocol/tunnel.ts';
import {
  DNS_ADDRESS,
  ipv4,
  LINK_PREFIX,
  linkName,
  NAT_ADDRESS,
  reservedAddress,
  VPC_ENDPOINT_ADDRESS,
  WEB_ADDRESS,
  WEB_PORT,
} from './addresses.ts';
import { dropSets, noteDrop } from './drops.ts';
import { addressSet, anyOf, baseChain, block, namedSet } from './nft.ts';
import { securityGroupChains } from './security-groups.ts';

const TABLE = 'table inet stackyard';
const GUEST_LINK = `"${LINK_PREFIX}*"`;
const WEB_ADDRESSES = anyOf([WEB_ADDRESS, VPC_ENDPOINT_ADDRESS]);
const KEEP_CONNECTIONS = 'ct state established,related accept';

/**
 * The whole ruleset, as one transaction that replaces the last. What AWS would drop is dropped, so a client waits as
 * it would there. What only Stackyard forbids is refused at once.
 */
export function firewallRules({ plan, internet }: Pick<RouterConfig, 'plan' | 'internet'>): string[] {
  const contents = [
    ...dropSets(),
    ...securityGroupChains(plan),
    ...fromGuests(plan),
    ...translation(plan),
    ...toRouter(),
    ...throughRouter(plan, internet),
    ...toGuests(),
  ];
  return [TABLE, `delete ${TABLE}`, ...block(TABLE, contents)];
}

/** Runs before addresses are translated, so it judges the destination that the guest asked for. */
function fromGuests({ guests, cidr }: NetworkPlan): string[] {
  const addressesOf = (test: (guest: GuestPlan) => boolean): string[] =>
    guests.filter(test).map((guest) => guest.address);
  const links = guests.map(({ address }) => `"${linkName(address)}" . ${ipv4(address)}`);
  const online = addressesOf((guest) => guest.reachesInternet);
  const withEndpoints = addressesOf((guest) => guest.endpointServices.length > 0);
  return [
    ...namedSet('links', 'ifname . ipv4_addr', links),
    ...addressSet('online', online),
    ...addressSet('with_endpoints', withEndpoints),
    // Ahead of connection tracking, so a forged packet cannot disturb another guest's connection.
    ...baseChain('source_check', 'filter hook prerouting priority raw', 'drop', [
      `iifname != ${GUEST_LINK} accept`,
      'iifname . ip saddr @links accept',
    ]),
    ...block('chain routes', [
      `ip daddr ${ipv4(cidr)} return`,
      `ip daddr ${VPC_ENDPOINT_ADDRESS} ip saddr @with_endpoints return`,
      'ip saddr @online return',
      noteDrop('route'),
      'drop',
    ]),
    ...baseChain('from_guests', 'filter hook prerouting priority mangle', 'drop', [
      `iifname != ${GUEST_LINK} accept`,
      KEEP_CONNECTIONS,
      'ct state invalid drop',
      `ip daddr ${anyOf([DNS_ADDRESS, reservedAddress(cidr, 2)])} meta l4proto { tcp, udp } th dport 53 accept`,
      `ip daddr ${METADATA_ADDRESS} accept`,
      'jump routes',
      'jump egress_groups',
      noteDrop('egress'),
    ]),
  ];
}

function translation({ guests, cidr }: NetworkPlan): string[] {
  const pairs = guests.flatMap(({ address, publicAddress }) =>
    publicAddress ? { inside: ipv4(address), outside: ipv4(publicAddress) } : [],
  );
  // As on AWS, a connection to a public address comes from a public address, even from next door.
  const toPublicAddress = `ct status dnat ct original ip daddr ${PUBLIC_RANGE}`;
  return [
    ...baseChain('destinations', 'nat hook prerouting priority dstnat', 'accept', [
      `iifname != ${GUEST_LINK} accept`,
      `ip daddr ${reservedAddress(cidr, 2)} dnat ip to ${DNS_ADDRESS}`,
      `ip daddr ${WEB_ADDRESSES} meta l4proto tcp dnat ip to ip daddr : ${WEB_PORT}`,
      ...pairs.map(({ inside, outside }) => `ip daddr ${outside} dnat ip to ${inside}`),
    ]),
    ...baseChain('sources', 'nat hook postrouting priority srcnat', 'accept', [
      ...pairs.map(({ inside, outside }) => `${toPublicAddress} ip saddr ${inside} snat ip to ${outside}`),
      `${toPublicAddress} snat ip to ${NAT_ADDRESS}`,
      `iifname ${GUEST_LINK} oifname != ${GUEST_LINK} masquerade`,
    ]),
  ];
}

function toRouter(): string[] {
  return [
    ...block('chain refuse', ['meta l4proto tcp reject with tcp reset', 'reject']),
    ...baseChain('to_router', 'filter hook input priority filter', 'drop', [
      KEEP_CONNECTIONS,
      `iifname != ${GUEST_LINK} drop`,
      `ip daddr ${DNS_ADDRESS} meta l4proto { tcp, udp } th dport 53 accept`,
      `ip daddr ${METADATA_ADDRESS} tcp dport 80 accept`,
      `ip daddr ${WEB_ADDRESSES} meta l4proto { tcp, icmp } accept`,
      `ip daddr ${PUBLIC_RANGE} meta l4proto tcp accept`,
      'goto refuse',
    ]),
  ];
}

function throughRouter({ cidr }: NetworkPlan, internet: RouterConfig['internet']): string[] {
  const forbidden = [...PRIVATE_RANGES, ...(internet?.hostAddresses ?? [])];
  return baseChain('through_router', 'filter hook forward priority filter', 'drop', [
    KEEP_CONNECTIONS,
    `iifname != ${GUEST_LINK} drop`,
    `oifname ${GUEST_LINK} accept`,
    `ip daddr ${ipv4(cidr)} drop`,
    ...(internet ? [...forbidden.map((range) => `ip daddr ${ipv4(range)} goto refuse`), 'oifname != "lo" accept'] : []),
    'goto refuse',
  ]);
}

/** Runs last, so it sees the translated source, and the router's own connections too. */
function toGuests(): string[] {
  return baseChain('to_guests', 'filter hook postrouting priority srcnat + 10', 'drop', [
    `oifname != ${GUEST_LINK} accept`,
    KEEP_CONNECTIONS,
    'jump ingress_groups',
    noteDrop('ingress'),
  ]);
}
