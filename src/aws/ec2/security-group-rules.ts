import { Address6 } from 'ip-address';
import { ApiError, invalidValue } from '../../lib/api-error.ts';
import { blockOf, EVERYWHERE, isCidr } from './cidr.ts';
import { newId } from './ids.ts';
import type { Direction, Peer, Rule } from './model.ts';

// These functions check and normalise the rules of security groups.

/** IP protocol numbers, and EC2's number for every protocol. */
export const ICMP = 1;
export const TCP = 6;
export const UDP = 17;
export const ALL_PROTOCOLS = -1;

const PROTOCOL_NUMBERS = new Map([
  ['icmp', ICMP],
  ['tcp', TCP],
  ['udp', UDP],
  ['icmpv6', 58],
]);

/** What EC2 allows in the name and description of a group, and the description of a rule. */
export const PLAIN_TEXT = /^[a-zA-Z0-9. _\-:/()#,@[\]+=&;{}!$*]{0,255}$/;
export const PLAIN_TEXT_ADVICE =
  'are strings less than 256 characters from the following set:  a-zA-Z0-9. _-:/()#,@[]+=&;{}!$*';

export interface RuleRequest {
  direction: Direction;
  protocol: string;
  fromPort?: number;
  toPort?: number;
  peer: Peer;
  description?: string;
}

/** Checks a rule and puts it in the form that EC2 reports. */
export function buildRule(request: RuleRequest): Rule {
  const { direction, description } = request;
  if (description !== undefined && !PLAIN_TEXT.test(description)) {
    throw invalidValue(`Invalid rule description. Valid descriptions ${PLAIN_TEXT_ADVICE}`);
  }
  const protocol = protocolName(request.protocol);
  const peer = checkPeer(request.peer);
  return { id: newId('sgr'), direction, protocol, ...checkPorts(protocol, request), peer, description };
}

/** A new group lets everything out. A VPC's default group, given as `trustedGroupId`, also lets its members in. */
export function defaultRules(trustedGroupId?: string): Rule[] {
  const requests: RuleRequest[] = [{ direction: 'egress', protocol: '-1', peer: { kind: 'ipv4', value: EVERYWHERE } }];
  if (trustedGroupId) {
    requests.push({ direction: 'ingress', protocol: '-1', peer: { kind: 'group', value: trustedGroupId } });
  }
  return requests.map((request) => ({ ...buildRule(request), origin: 'default' }));
}

/** Returns a key that is equal for two rules that allow the same traffic. */
export function ruleKey(rule: Rule): string {
  return [rule.direction, rule.protocol, rule.fromPort, rule.toPort, rule.peer.value].join(' ');
}

export function distinctRules(rules: Rule[]): Rule[] {
  return [...new Map(rules.map((rule) => [ruleKey(rule), rule])).values()];
}

export function protocolNumber(protocol: string): number {
  return PROTOCOL_NUMBERS.get(protocol) ?? Number(protocol);
}

export function protocolName(written: string): string {
  const name = written.toLowerCase();
  if (PROTOCOL_NUMBERS.has(name)) return name;
  if (name === '-1' || name === 'all') return '-1';
  if (!/^\d{1,3}$/.test(name) || Number(name) > 255) {
    throw invalidValue(`Invalid value '${written}' for IP protocol. Unknown protocol.`);
  }
  return [...PROTOCOL_NUMBERS].find(([, number]) => number === Number(name))?.[0] ?? String(Number(name));
}

export function checkPorts(
  protocol: string,
  { fromPort, toPort }: Pick<RuleRequest, 'fromPort' | 'toPort'>,
): Pick<Rule, 'fromPort' | 'toPort'> {
  if (!PROTOCOL_NUMBERS.has(protocol)) return { fromPort: -1, toPort: -1 };
  if (protocol.startsWith('icmp')) {
    const [type, code] = [fromPort ?? -1, toPort ?? -1];
    if (type < -1 || type > 255) throw invalidValue(`ICMP type (${type}) out of range`);
    if (code < -1 || code > 255) throw invalidValue(`ICMP code (${code}) out of range`);
    return { fromPort: type, toPort: code };
  }
  if (fromPort === undefined || toPort === undefined) {
    throw invalidValue('Invalid value for portRange. Must specify both from and to ports with TCP/UDP.');
  }
  if (fromPort < 0 || fromPort > 65535) throw invalidValue(`TCP/UDP (from) port (${fromPort}) out of range`);
  if (toPort < 0 || toPort > 65535) throw invalidValue(`TCP/UDP (to) port (${toPort}) out of range`);
  if (fromPort > toPort) throw invalidValue(`Invalid TCP/UDP port range(${fromPort}:${toPort})`);
  return { fromPort, toPort };
}

function checkPeer(peer: Peer): Peer {
  const { kind, value } = peer;
  if (kind === 'ipv4' && isCidr(value)) return { kind, value: blockOf(value).cidr };
  if (kind === 'ipv4' || (kind === 'ipv6' && !(value.includes('/') && Address6.isValid(value)))) {
    throw invalidValue(`CIDR block ${value} is malformed`);
  }
  if (kind === 'prefix-list' && !value.startsWith('pl-')) {
    throw new ApiError('InvalidPrefixListId.Malformed', `The prefix list ID '${value}' is malformed`);
  }
  return peer;
}
