import { ApiError, invalidValue } from '../../lib/api-error.ts';
import { CLOUDFRONT_LIST_IDS, CLOUDFRONT_LIST_WEIGHT, cloudFrontListOf } from './cloudfront-lists.ts';
import { invalidParameter, refuseIfUsed, required } from './errors.ts';
import { newId } from './ids.ts';
import type { Rule, SecurityGroup } from './model.ts';
import type { Region } from './region.ts';
import { defaultRules, distinctRules, PLAIN_TEXT, PLAIN_TEXT_ADVICE, ruleKey } from './security-group-rules.ts';
import { defaultVpc } from './vpcs.ts';

const MAX_RULES = 60;

export function createGroup(
  region: Region,
  request: { name: string; description: string; vpcId?: string },
  id = newId('sg'),
): SecurityGroup {
  const name = required('GroupName', request.name);
  const description = required('GroupDescription', request.description);
  if (!PLAIN_TEXT.test(name)) throw invalidValue(`Invalid security group name. Valid names ${PLAIN_TEXT_ADVICE}`);
  if (!PLAIN_TEXT.test(description)) {
    throw invalidValue(`Invalid security group description. Valid descriptions ${PLAIN_TEXT_ADVICE}`);
  }
  if (name.startsWith('sg-')) throw invalidParameter('GroupName', name, 'Group names may not be in the format sg-*.');
  if (name === 'default') throw invalidValue('Cannot use reserved security group name: default');
  const { id: vpcId } = request.vpcId ? region.vpcs.get(request.vpcId) : defaultVpc(region);
  if (findNamed(region, vpcId, name)) {
    throw new ApiError('InvalidGroup.Duplicate', `The security group '${name}' already exists for VPC '${vpcId}'`);
  }
  return region.groups.put({ id, vpcId, name, description, rules: defaultRules(), tags: [] });
}

export function deleteGroup(region: Region, id: string): void {
  if (region.groups.get(id).name === 'default') {
    throw new ApiError('CannotDelete', `the specified group: "${id}" name: "default" cannot be deleted by a user`);
  }
  const members = [...region.liveInstances(), ...region.interfaces.list(), ...region.endpoints.list()];
  refuseIfUsed(`resource ${id} has a dependent object`, [
    ...members.filter((member) => member.securityGroupIds.includes(id)),
    ...region.groups.list().filter((other) => other.id !== id && other.rules.some(({ peer }) => peer.value === id)),
  ]);
  region.groups.delete(id);
}

/** Finds a group by its id or name. A name stands for a group of the default VPC only. No name can look like an id. */
export function resolveGroup(region: Region, nameOrId: string): SecurityGroup {
  if (nameOrId.startsWith('sg-')) return region.groups.get(nameOrId);
  const vpc = defaultVpc(region);
  const group = findNamed(region, vpc.id, nameOrId);
  if (group) return group;
  throw new ApiError(
    'InvalidGroup.NotFound',
    `The security group '${nameOrId}' does not exist in default VPC '${vpc.id}'`,
  );
}

/** Returns the groups of something placed in a subnet: those given, or else the VPC's default one. */
export function groupsInSubnet(region: Region, subnetId: string, namesOrIds: string[]): string[] {
  const vpc = region.vpcs.get(region.subnets.get(subnetId).vpcId);
  const groups = namesOrIds.map((nameOrId) => resolveGroup(region, nameOrId));
  const inOtherVpc = groups.find((group) => group.vpcId !== vpc.id);
  if (inOtherVpc) {
    throw new ApiError(
      'InvalidParameter',
      `Security group ${inOtherVpc.id} and subnet ${subnetId} belong to different networks.`,
      { explanation: `The group is in ${inOtherVpc.vpcId} and the subnet in ${vpc.id}.` },
    );
  }
  return groups.length > 0 ? [...new Set(groups.map(({ id }) => id))] : [vpc.defaultGroupId];
}

/** Replaces all of a group's rules. Repeated ones are kept, as each may belong to a different stack resource. */
export function setRules(region: Region, groupId: string, rules: Rule[]): void {
  const group = region.groups.get(groupId);
  for (const { peer } of rules) {
    if (peer.kind === 'group' && region.groups.get(peer.value).vpcId !== group.vpcId) {
      throw new ApiError(
        'InvalidGroup.NotFound',
        'You have specified two resources that belong to different networks.',
        {
          explanation: `${peer.value} is not in ${group.vpcId}.`,
        },
      );
    }
  }
  const counts = new Map<string, number>();
  for (const rule of distinctRules(rules)) {
    const list = cloudFrontListOf(rule.peer.value);
    if (list && list.region !== region.name) {
      throw new ApiError('InvalidPrefixListID.NotFound', `The prefix list ID '${rule.peer.value}' does not exist`, {
        explanation: `${rule.peer.value} is CloudFront's list in ${list.region}. In ${region.name} it is ${CLOUDFRONT_LIST_IDS.get(region.name)?.[Number(list.isIpv6)] ?? 'another'}.`,
      });
    }
    const quota = `${rule.direction} ${list?.isIpv6 ?? rule.peer.kind === 'ipv6'}`;
    counts.set(quota, (counts.get(quota) ?? 0) + (list ? CLOUDFRONT_LIST_WEIGHT : 1));
  }
  if (Math.max(...counts.values()) > MAX_RULES) {
    throw new ApiError(
      'RulesPerSecurityGroupLimitExceeded',
      'The maximum number of rules per security group has been reached.',
      {
        explanation: rules.some(({ peer }) => cloudFrontListOf(peer.value))
          ? `A rule for CloudFront's prefix list counts as ${CLOUDFRONT_LIST_WEIGHT} of the ${MAX_RULES} that a group may have. Use one port, or a group for each.`
          : undefined,
      },
    );
  }
  region.groups.update(groupId, { rules });
}

export function authorize(region: Region, group: SecurityGroup, rules: Rule[]): void {
  if (distinctRules(rules).length < rules.length) {
    throw invalidValue('The same permission must not appear multiple times');
  }
  const present = new Set(group.rules.map(ruleKey));
  const repeated = rules.find((rule) => present.has(ruleKey(rule)));
  if (repeated) {
    throw new ApiError('InvalidPermission.Duplicate', `the specified rule "${summaryOf(repeated)}" already exists`);
  }
  const added = rules.map(
    (rule): Rule => (group.inlineKeys?.includes(ruleKey(rule)) ? { ...rule, origin: 'inline' } : rule),
  );
  setRules(region, group.id, [...group.rules, ...added]);
}

export function revoke(region: Region, group: SecurityGroup, rules: Rule[]): void {
  const present = new Set(group.rules.map(ruleKey));
  const unwanted = new Set(rules.map(ruleKey));
  if ([...unwanted].some((key) => !present.has(key))) {
    throw new ApiError('InvalidPermission.NotFound', 'The specified rule does not exist in this security group.');
  }
  region.groups.update(group.id, { rules: group.rules.filter((rule) => !unwanted.has(ruleKey(rule))) });
}

function findNamed(region: Region, vpcId: string, name: string): SecurityGroup | undefined {
  return region.groups.inVpc(vpcId).find((group) => group.name.toLowerCase() === name.toLowerCase());
}

function summaryOf({ peer, protocol, fromPort, toPort }: Rule): string {
  const traffic = protocol === '-1' ? 'ALL' : `${protocol.toUpperCase()}, from port: ${fromPort}, to port: ${toPort}`;
  return `peer: ${peer.value}, ${traffic}, ALLOW`;
}
