import { DNS_ADDRESS, FORBIDDEN_RANGES, PRIVATE_RANGES, PUBLIC_RANGE, WEB_ADDRESS } from '../lib/addresses.ts';
import { METADATA_ADDRESS } from '../lib/aws-hosts.ts';
import type { NetworkPlan } from '../protocol/router/network-plan.ts';
import type { OutboundPlan, RouterConfig } from '../protocol/router/tunnel.ts';
import { aclChains } from './acls.ts';
import {
  ipv4,
  LINK_PREFIX,
  linkName,
  markOf,
  NAT_ADDRESS,
  reservedAddress,
  WEB_ADDRESSES,
  WEB_PORT,
} from './addresses.ts';
import { Barriers, dropNotes, NOTE_ANSWER } from './drops.ts';
import { forwardersOf, hopsOf } from './hops.ts';
import { addressSet, anyOf, baseChain, block, namedSet } from './nft.ts';
import { OUTBOUND_PORT, OUTBOUND_RANGE } from './outbound.ts';
import { routeChains } from './routes.ts';
import { securityGroupChains } from './security-groups.ts';

const GUEST_LINK = `"${LINK_PREFIX}*"`;
const WEB = anyOf(WEB_ADDRESSES);
/** Only a packet on its way to a NAT instance has a mark. */
const FOR_FORWARDER = 'meta mark != 0';
const KEEP_CONNECTIONS = 'ct state established,related accept';

/**
 * All the sets and chains of the router's table. What AWS would drop is dropped, so a client waits as it would there.
 * What only Stackyard forbids is refused at once.
 */
export function firewallRules(
  { plan, internet, outbound }: Pick<RouterConfig, 'plan' | 'internet' | 'outbound'>,
  barriers = new Barriers(),
): string[] {
  return [
    ...dropNotes(),
    ...securityGroupChains(plan),
    ...aclChains(plan, barriers),
    ...routeChains(plan, barriers),
    ...fromGuests(plan, barriers),
    ...translation(plan, outbound),
    ...toRouter(plan, barriers),
    ...throughRouter(plan, internet, barriers),
    ...toGuests(plan, barriers),
  ];
}

/** These chains run before addresses are translated, so they judge the destination that the guest asked for. */
function fromGuests(plan: NetworkPlan, barriers: Barriers): string[] {
  const { guests, subnets, cidr } = plan;
  const links = guests.map(({ address }) => `"${linkName(address)}" . ${ipv4(address)}`);
  const unchecked = forwardersOf(plan).filter(({ checksDestination }) => !checksDestination);
  const fromOutside = subnets.map((subnet) => `ip saddr != ${ipv4(subnet.cidr)}`).join(' ');
  return [
    ...namedSet('links', 'ifname . ipv4_addr', links),
    // This chain runs ahead of connection tracking, so a forged packet cannot disturb another guest's connection.
    ...baseChain('source_check', 'filter hook prerouting priority raw', 'drop', [
      `iifname != ${GUEST_LINK} accept`,
      'iifname . ip saddr @links accept',
      ...unchecked.map(({ address }) => `iifname "${linkName(address)}" ${fromOutside} accept`),
    ]),
    // All that a guest may send from another address is the replies to what it was given to forward.
    ...block('chain passed_back', [
      ...unchecked.map(
        ({ address }) => `iifname "${linkName(address)}" ct mark ${markOf(address)} ct direction reply accept`,
      ),
      'drop',
    ]),
    ...baseChain('from_guests', 'filter hook prerouting priority mangle', 'drop', [
      `iifname != ${GUEST_LINK} accept`,
      'ct state invalid drop',
      'iifname . ip saddr != @links goto passed_back',
      `ip daddr ${resolvers(cidr)} meta l4proto { tcp, udp } th dport 53 accept`,
      `ip daddr ${METADATA_ADDRESS} accept`,
      'jump acls',
      'ct direction original jump routes',
      'ct direction reply ip saddr @with_public_address jump routes',
      KEEP_CONNECTIONS,
      'jump egress_groups',
      barriers.drop({ by: 'egress' }),
    ]),
  ];
}

function resolvers(cidr: string): string {
  return anyOf([DNS_ADDRESS, reservedAddress(cidr, 2)]);
}

function translation(plan: NetworkPlan, outbound: RouterConfig['outbound']): string[] {
  const { guests, cidr } = plan;
  const pairs = guests.flatMap(({ address, publicAddress }) =>
    publicAddress ? { inside: ipv4(address), outside: ipv4(publicAddress) } : [],
  );
  // As on AWS, a connection to a public address comes from a public address, even from next door.
  const toPublicAddress = `ct status dnat ct original ip daddr ${PUBLIC_RANGE}`;
  const throughGateways = hopsOf(plan).flatMap((hop) =>
    hop.kind === 'nat-gateway' && hop.publicAddress
      ? `${toPublicAddress} ct mark ${markOf(hop.address)} snat ip to ${ipv4(hop.publicAddress)}`
      : [],
  );
  return [
    ...baseChain('destinations', 'nat hook prerouting priority dstnat', 'accept', [
      `iifname != ${GUEST_LINK} accept`,
      `${FOR_FORWARDER} accept`,
      `ip daddr ${reservedAddress(cidr, 2)} dnat ip to ${DNS_ADDRESS}`,
      `ip daddr ${WEB} meta l4proto tcp dnat ip to ip daddr : ${WEB_PORT}`,
      ...pairs.map(({ inside, outside }) => `ip daddr ${outside} dnat ip to ${inside}`),
      ...(outbound ? toServer(plan, outbound) : []),
    ]),
    ...baseChain('sources', 'nat hook postrouting priority srcnat', 'accept', [
      ...throughGateways,
      ...pairs.map(({ inside, outside }) => `${toPublicAddress} ip saddr ${inside} snat ip to ${outside}`),
      `${toPublicAddress} snat ip to ${NAT_ADDRESS}`,
      `iifname ${GUEST_LINK} oifname != ${GUEST_LINK} masquerade`,
    ]),
  ];
}

/** Redirects the connections that the server makes for guests. The VPC's own addresses win over an allowed range. */
function toServer({ cidr, subnets }: NetworkPlan, { internet, ranges }: OutboundPlan): string[] {
  const redirect = `meta l4proto tcp dnat ip to ${WEB_ADDRESS} : ${OUTBOUND_PORT}`;
  const keep = (range: string): string => `ip daddr ${ipv4(range)} accept`;
  return [
    ...[cidr, ...subnets.map((subnet) => subnet.cidr), ...FORBIDDEN_RANGES].map(keep),
    ...[OUTBOUND_RANGE, ...ranges].map((range) => `ip daddr ${ipv4(range)} ${redirect}`),
    ...(internet ? [...PRIVATE_RANGES.map(keep), redirect] : []),
  ];
}

function toRouter(plan: NetworkPlan, barriers: Barriers): string[] {
  const endpoints = [...plan.endpoints, ...(plan.mountTargets ?? [])];
  const dropOthers = endpoints.flatMap(({ id, addresses, securityGroupIds }) => {
    const drop = barriers.drop({ by: 'ingress', endpointId: id, endpointGroupIds: securityGroupIds });
    return addresses.map((address) => `ip daddr ${ipv4(address)} ${drop}`);
  });
  return [
    ...addressSet(
      'endpoints',
      endpoints.flatMap(({ addresses }) => addresses),
    ),
    ...block('chain to_endpoints', ['jump ingress_groups', ...dropOthers]),
    ...block('chain refuse', ['meta l4proto tcp reject with tcp reset', 'reject']),
    ...baseChain('to_router', 'filter hook input priority filter', 'drop', [
      `iifname ${GUEST_LINK} ${FOR_FORWARDER} drop`,
      KEEP_CONNECTIONS,
      `iifname != ${GUEST_LINK} drop`,
      'ip daddr @endpoints goto to_endpoints',
      `ip daddr ${DNS_ADDRESS} meta l4proto { tcp, udp } th dport 53 accept`,
      `ip daddr ${METADATA_ADDRESS} tcp dport 80 accept`,
      `ip daddr ${WEB} meta l4proto { tcp, icmp } accept`,
      `ip daddr ${PUBLIC_RANGE} meta l4proto tcp accept`,
      'goto refuse',
    ]),
  ];
}

function throughRouter({ cidr }: NetworkPlan, internet: RouterConfig['internet'], barriers: Barriers): string[] {
  const refuse = (range: string): string => `ip daddr ${ipv4(range)} goto refuse`;
  const allowable = PRIVATE_RANGES.filter((range) => !FORBIDDEN_RANGES.includes(range));
  return baseChain('through_router', 'filter hook forward priority filter', 'drop', [
    `oifname != ${GUEST_LINK} ${FOR_FORWARDER} drop`,
    KEEP_CONNECTIONS,
    `iifname != ${GUEST_LINK} drop`,
    `oifname ${GUEST_LINK} accept`,
    `ip daddr ${ipv4(cidr)} drop`,
    ...FORBIDDEN_RANGES.map(refuse),
    `ip daddr ${anyOf(allowable)} meta l4proto tcp ${barriers.note({ by: 'private-address' })}`,
    ...(internet ? [...[...allowable, ...internet.hostAddresses].map(refuse), 'oifname != "lo" accept'] : []),
    'goto refuse',
  ]);
}

/** This chain runs last, so it sees the translated source, and the router's own connections too. */
function toGuests(plan: NetworkPlan, barriers: Barriers): string[] {
  const dropOthers = forwardersOf(plan).map(
    ({ id, address }) => `meta mark ${markOf(address)} ${barriers.drop({ by: 'ingress', forwarderId: id })}`,
  );
  return baseChain('to_guests', 'filter hook postrouting priority srcnat + 10', 'drop', [
    // The container runtime's network may have the same range as a subnet.
    `oifname != ${GUEST_LINK} oifname != "lo" accept`,
    `ip saddr ${resolvers(plan.cidr)} ct direction reply accept`,
    `ip saddr ${METADATA_ADDRESS} accept`,
    'jump acls_of_hops',
    'jump acls',
    `oifname != ${GUEST_LINK} accept`,
    NOTE_ANSWER,
    KEEP_CONNECTIONS,
    'jump forwarded_groups',
    ...dropOthers,
    'jump ingress_groups',
    barriers.drop({ by: 'ingress' }),
  ]);
}
