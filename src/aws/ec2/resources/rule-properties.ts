import { type Resource, ResourceFailure } from '../../../engine/contract.ts';
import { cloudFrontListOf } from '../cloudfront-lists.ts';
import type { Direction, Peer, Rule } from '../model.ts';
import type { Region } from '../region.ts';
import { buildRule } from '../security-group-rules.ts';
import { resolveGroup } from '../security-groups.ts';

/** The properties that can name the other end of a rule. */
const PEERS = {
  ingress: [
    ['CidrIp', 'ipv4'],
    ['CidrIpv6', 'ipv6'],
    ['SourceSecurityGroupId', 'group'],
    ['SourceSecurityGroupName', 'group'],
    ['SourcePrefixListId', 'prefix-list'],
  ],
  egress: [
    ['CidrIp', 'ipv4'],
    ['CidrIpv6', 'ipv6'],
    ['DestinationSecurityGroupId', 'group'],
    ['DestinationPrefixListId', 'prefix-list'],
  ],
} as const;

export type RuleProperties = Partial<Record<(typeof PEERS)[Direction][number][0], string>> & {
  IpProtocol: string;
  FromPort?: number;
  ToPort?: number;
  Description?: string;
  SourceSecurityGroupOwnerId?: string;
};

/** Reads a rule as templates write it, inside a group or as a resource of its own. */
export function ruleFrom(
  region: Region,
  resource: Resource<unknown>,
  direction: Direction,
  properties: RuleProperties,
): Rule {
  const { IpProtocol: protocol, FromPort: fromPort, ToPort: toPort, Description: description } = properties;
  const peer = peerFrom(region, direction, properties);
  const isUnknownList = peer.kind === 'prefix-list' && !cloudFrontListOf(peer.value);
  if (isUnknownList && direction === 'egress') {
    const message = `Stackyard does not know what ${peer.value} holds, and takes it for the list of S3 or DynamoDB.`;
    resource.notice({ kind: 'lenient', name: 'prefix-list', message, path: ['Properties'] });
  } else if (isUnknownList) {
    const message = `The rule for ${peer.value} matches no traffic: Stackyard does not know what a prefix list holds.`;
    resource.notice({ kind: 'ignored-property', message, path: ['Properties'] });
  }
  if (peer.kind === 'foreign-group') {
    const message = `The rule for ${peer.value} is not checked and matches no traffic: that group belongs to a recorded resource or to another account.`;
    resource.notice({ kind: 'lenient', name: 'foreign-group', message, path: ['Properties'] });
  }
  return buildRule({ direction, protocol, fromPort, toPort, description, peer });
}

function peerFrom(region: Region, direction: Direction, properties: RuleProperties): Peer {
  const peers = PEERS[direction].flatMap(([name, kind]) =>
    properties[name] ? [{ kind, value: properties[name] }] : [],
  );
  const [peer] = peers;
  if (!peer || peers.some(({ kind }) => kind !== peer.kind)) {
    const names = PEERS[direction].map(([name]) => name).join(', ');
    throw new ResourceFailure(`Exactly one of ${names} must be specified and not empty`);
  }
  if (peer.kind !== 'group') return peer;
  // A recorded resource makes up an id that begins with `recorded-`.
  const owner = properties.SourceSecurityGroupOwnerId || region.account.id;
  if (owner !== region.account.id || peer.value.startsWith('recorded-')) return { ...peer, kind: 'foreign-group' };
  return { kind: 'group', value: resolveGroup(region, peer.value).id };
}
