import type * as Sdk from '@aws-sdk/client-auto-scaling';
import { DescribePolicies$, ExecutePolicy$ } from '@aws-sdk/client-auto-scaling';
import type { Call } from '../../../api/call.ts';
import { action } from '../../../api/service-api.ts';
import { validationError } from '../../../lib/api-error.ts';
import type { Group } from '../group.ts';
import { adjustedCapacity, namesInPolicyArn } from '../policies.ts';
import { withinBounds } from '../settings.ts';
import { groupAction, groupNamed, isAmong, page } from './common.ts';

function groupOfPolicy({ AutoScalingGroupName, PolicyName = '' }: Sdk.ExecutePolicyType, call: Call): Group {
  const name = AutoScalingGroupName ?? namesInPolicyArn(PolicyName).groupName;
  if (name === undefined)
    throw validationError('AutoScalingGroupName is required unless the policy is given by its ARN.');
  return groupNamed({ AutoScalingGroupName: name }, call);
}

export const policyActions = [
  groupAction<Sdk.ExecutePolicyType>(ExecutePolicy$, groupOfPolicy, (input, group, { services: { autoScaling } }) => {
    const { PolicyName, HonorCooldown: honorCooldown } = input;
    const policy = autoScaling.policies.list(group).find(({ name, arn }) => name === PolicyName || arn === PolicyName);
    if (!policy) throw validationError(`Policy '${PolicyName}' not found for AutoScalingGroup ${group.record.name}`);
    const { settings } = group.record;
    const capacity = withinBounds(adjustedCapacity(policy, settings.DesiredCapacity, input), settings);
    const requester = `a user request that executed policy ${policy.name}`;
    autoScaling.scale(group, capacity, { requester, honorCooldown, cooldown: policy.settings.Cooldown });
  }),

  action<Sdk.DescribePoliciesType, Sdk.PoliciesType>(DescribePolicies$, (input, call) => {
    const { groups, policies } = call.services.autoScaling;
    const found = (input.AutoScalingGroupName ? [groupNamed(input, call)] : groups.list(call.region)).flatMap((group) =>
      policies
        .list(group)
        .filter(
          ({ name, arn, settings }) =>
            isAmong(input.PolicyNames, name, arn) && isAmong(input.PolicyTypes, settings.PolicyType),
        )
        .map(({ name, arn, settings }) => ({
          StepAdjustments: [],
          ...(settings as Sdk.ScalingPolicy),
          AutoScalingGroupName: group.record.name,
          PolicyName: name,
          PolicyARN: arn,
          Alarms: [],
          Enabled: true,
        })),
    );
    const { items, NextToken } = page(found, (each) => `${each.AutoScalingGroupName} ${each.PolicyName}`, input);
    return { ScalingPolicies: items, NextToken };
  }),
];
