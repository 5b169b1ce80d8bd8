import type * as Sdk from '@aws-sdk/client-ec2';
import { EVERYWHERE } from '../cidr.ts';
import { required } from '../errors.ts';
import type { Direction, Peer, Rule, SecurityGroup } from '../model.ts';
import type { Region } from '../region.ts';
import { buildRule, distinctRules } from '../security-group-rules.ts';
import { resolveGroup } from '../security-groups.ts';
import { arnOf } from './actions.ts';

// These functions convert between security group rules and the API's IpPermissions.

/** Rules come as a list of permissions or, one at a time, as members of the request itself. */
export type PermissionRequest = Sdk.RevokeSecurityGroupIngressRequest;

export function rulesIn(region: Region, direction: Direction, input: PermissionRequest): Rule[] {
  const permissions = input.IpPermissions?.length ? input.IpPermissions : [singlePermission(input)];
  return permissions.flatMap((permission) => {
    const { IpRanges = [], Ipv6Ranges = [], UserIdGroupPairs = [], PrefixListIds = [] } = permission;
    const rule = (kind: Peer['kind'], value: string | undefined, description: string | undefined): Rule =>
      buildRule({
        direction,
        protocol: required('ipProtocol', permission.IpProtocol),
        fromPort: permission.FromPort,
        toPort: permission.ToPort,
        peer: { kind, value: value ?? '' },
        description,
      });
    return [
      ...IpRanges.map((each) => rule('ipv4', each.CidrIp, each.Description)),
      ...Ipv6Ranges.map((each) => rule('ipv6', each.CidrIpv6, each.Description)),
      ...PrefixListIds.map((each) => rule('prefix-list', each.PrefixListId, each.Description)),
      ...UserIdGroupPairs.map((each) => rule('group', groupNamedBy(region, each).id, each.Description)),
    ];
  });
}

export function groupNamedBy(region: Region, by: { GroupId?: string; GroupName?: string }): SecurityGroup {
  return by.GroupId
    ? region.groups.get(by.GroupId)
    : resolveGroup(region, required('groupName or groupId', by.GroupName));
}

/** EC2 gathers the rules for one protocol and port range into one permission. */
export function describePermissions(region: Region, group: SecurityGroup, direction: Direction): Sdk.IpPermission[] {
  const rules = distinctRules(group.rules.filter((rule) => rule.direction === direction));
  const trafficOf = (rule: Rule): string => `${rule.protocol} ${rule.fromPort} ${rule.toPort}`;
  return [...new Map(rules.map((rule) => [trafficOf(rule), rule]))].map(([traffic, { protocol, fromPort, toPort }]) => {
    const peers = (kind: Peer['kind'], member: string, others = {}): object[] =>
      rules
        .filter((rule) => trafficOf(rule) === traffic && rule.peer.kind === kind)
        .map((rule) => ({ [member]: rule.peer.value, Description: rule.description, ...others }));
    return {
      IpProtocol: protocol,
      ...(/^[a-z]/.test(protocol) && { FromPort: fromPort, ToPort: toPort }),
      IpRanges: peers('ipv4', 'CidrIp'),
      Ipv6Ranges: peers('ipv6', 'CidrIpv6'),
      PrefixListIds: peers('prefix-list', 'PrefixListId'),
      UserIdGroupPairs: [
        ...peers('group', 'GroupId', { UserId: region.account.id }),
        ...peers('foreign-group', 'GroupName'),
      ],
    };
  });
}

export function describeRule(region: Region, group: SecurityGroup, rule: Rule): Sdk.SecurityGroupRule {
  const { kind, value } = rule.peer;
  const peers: Record<Peer['kind'], Sdk.SecurityGroupRule> = {
    ipv4: { CidrIpv4: value },
    ipv6: { CidrIpv6: value },
    'foreign-group': { ReferencedGroupInfo: { GroupId: value } },
    'prefix-list': { PrefixListId: value },
    group: { ReferencedGroupInfo: { GroupId: value, UserId: region.account.id } },
  };
  return {
    SecurityGroupRuleId: rule.id,
    SecurityGroupRuleArn: arnOf(region, rule.id, 'security-group-rule'),
    GroupId: group.id,
    GroupOwnerId: region.account.id,
    IsEgress: rule.direction === 'egress',
    IpProtocol: rule.protocol,
    FromPort: rule.fromPort,
    ToPort: rule.toPort,
    Description: rule.description,
    ...peers[kind],
  };
}

function singlePermission(input: PermissionRequest): Sdk.IpPermission {
  const { IpProtocol, FromPort, ToPort, CidrIp = EVERYWHERE, SourceSecurityGroupName: GroupName } = input;
  if (GroupName) return { IpProtocol: '-1', UserIdGroupPairs: [{ GroupName }] };
  return { IpProtocol, FromPort, ToPort, IpRanges: [{ CidrIp }] };
}
