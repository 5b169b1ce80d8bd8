import type * as Sdk from '@aws-sdk/client-ec2';
import {
  AuthorizeSecurityGroupEgress$,
  AuthorizeSecurityGroupIngress$,
  CreateSecurityGroup$,
  DeleteSecurityGroup$,
  DescribeSecurityGroupRules$,
  DescribeSecurityGroups$,
  RevokeSecurityGroupEgress$,
  RevokeSecurityGroupIngress$,
} from '@aws-sdk/client-ec2';
import type { StaticOperationSchema } from '@smithy/types';
import type { Action } from '../../../api/service-api.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { Direction, Rule, SecurityGroup } from '../model.ts';
import { authorize, createGroup, deleteGroup, resolveGroup, revoke } from '../security-groups.ts';
import { arnOf, createTagged, ec2Action, tagSet } from './actions.ts';
import { byIds, type Fields, select } from './filters.ts';
import { describePermissions, describeRule, groupNamedBy, type PermissionRequest, rulesIn } from './ip-permissions.ts';

function ruleWithId<T extends { id: string }>(rules: T[], id: string): T {
  const rule = rules.find((each) => each.id === id);
  if (rule) return rule;
  throw new ApiError('InvalidSecurityGroupRuleId.NotFound', `The security group rule ID '${id}' does not exist`);
}

function ruleActions(
  direction: Direction,
  authorizing: StaticOperationSchema,
  revoking: StaticOperationSchema,
): Action[] {
  return [
    ec2Action<PermissionRequest, Sdk.AuthorizeSecurityGroupIngressResult>(authorizing, (input, region) => {
      const group = groupNamedBy(region, input);
      const rules = rulesIn(region, direction, input);
      authorize(region, group, rules);
      return { Return: true, SecurityGroupRules: rules.map((rule) => describeRule(region, group, rule)) };
    }),
    ec2Action<PermissionRequest, Sdk.RevokeSecurityGroupIngressResult>(revoking, (input, region) => {
      const group = groupNamedBy(region, input);
      const named = input.SecurityGroupRuleIds?.map((id) => ruleWithId(rulesOf(group, direction), id));
      revoke(region, group, named ?? rulesIn(region, direction, input));
      return { Return: true };
    }),
  ];
}

function rulesOf(group: SecurityGroup, direction: Direction): Rule[] {
  return group.rules.filter((rule) => rule.direction === direction);
}

function permissionFields(prefix: string, direction: Direction): Fields<SecurityGroup> {
  const readers: Record<string, (rule: Rule) => string | number | undefined> = {
    cidr: ({ peer }) => (peer.kind === 'ipv4' ? peer.value : undefined),
    'from-port': (rule) => rule.fromPort,
    'group-id': ({ peer }) => (peer.kind === 'group' ? peer.value : undefined),
    protocol: (rule) => rule.protocol,
    'to-port': (rule) => rule.toPort,
  };
  return Object.fromEntries(
    Object.entries(readers).map(([name, read]) => [
      `${prefix}.${name}`,
      (group) => rulesOf(group, direction).map(read),
    ]),
  );
}

export const securityGroupActions = [
  ec2Action<Sdk.CreateSecurityGroupRequest, Sdk.CreateSecurityGroupResult>(CreateSecurityGroup$, (input, region) => {
    const { GroupName: name = '', Description: description = '', VpcId: vpcId } = input;
    const group = createTagged(region.groups, input, () => createGroup(region, { name, description, vpcId }));
    return { GroupId: group.id, SecurityGroupArn: arnOf(region, group.id), Tags: tagSet(group) };
  }),

  ec2Action<Sdk.DeleteSecurityGroupRequest, Sdk.DeleteSecurityGroupResult>(DeleteSecurityGroup$, (input, region) => {
    const { id } = groupNamedBy(region, input);
    deleteGroup(region, id);
    return { Return: true, GroupId: id };
  }),

  ...ruleActions('ingress', AuthorizeSecurityGroupIngress$, RevokeSecurityGroupIngress$),
  ...ruleActions('egress', AuthorizeSecurityGroupEgress$, RevokeSecurityGroupEgress$),

  ec2Action<Sdk.DescribeSecurityGroupsRequest, Sdk.DescribeSecurityGroupsResult>(
    DescribeSecurityGroups$,
    (input, region) => {
      const named = input.GroupNames?.map((name) => resolveGroup(region, name).id) ?? [];
      const { page, NextToken } = select(byIds(region.groups, [...named, ...(input.GroupIds ?? [])]), input, {
        description: (group) => group.description,
        'group-id': (group) => group.id,
        'group-name': (group) => group.name,
        'owner-id': () => region.account.id,
        'vpc-id': (group) => group.vpcId,
        ...permissionFields('ip-permission', 'ingress'),
        ...permissionFields('egress.ip-permission', 'egress'),
      });
      const SecurityGroups = page.map((group) => ({
        GroupId: group.id,
        GroupName: group.name,
        Description: group.description,
        VpcId: group.vpcId,
        OwnerId: region.account.id,
        SecurityGroupArn: arnOf(region, group.id),
        IpPermissions: describePermissions(region, group, 'ingress'),
        IpPermissionsEgress: describePermissions(region, group, 'egress'),
        Tags: tagSet(group),
      }));
      return { SecurityGroups, NextToken };
    },
  ),

  ec2Action<Sdk.DescribeSecurityGroupRulesRequest, Sdk.DescribeSecurityGroupRulesResult>(
    DescribeSecurityGroupRules$,
    (input, region) => {
      const all = region.groups.list().flatMap((group) => group.rules.map((rule) => ({ ...rule, group })));
      const { page, NextToken } = select(input.SecurityGroupRuleIds?.map((id) => ruleWithId(all, id)) ?? all, input, {
        'group-id': (rule) => rule.group.id,
        'security-group-rule-id': (rule) => rule.id,
      });
      return { SecurityGroupRules: page.map((rule) => describeRule(region, rule.group, rule)), NextToken };
    },
  ),
];
