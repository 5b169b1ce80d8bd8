import type * as Sdk from '@aws-sdk/client-auto-scaling';
import {
  DescribeAutoScalingGroups$,
  DescribeAutoScalingInstances$,
  DescribeLaunchConfigurations$,
  DescribeScalingActivities$,
} from '@aws-sdk/client-auto-scaling';
import { action } from '../../../api/service-api.ts';
import { validationError } from '../../../lib/api-error.ts';
import type { Group } from '../group.ts';
import { groupNamed, isAmong, page } from './common.ts';
import { activityShape, configurationShape, groupShape, memberShape } from './shapes.ts';

// These actions describe groups, their instances, launch configurations and scaling activities.

function matcherFor({ Name = '', Values }: Sdk.Filter): (group: Group) => boolean {
  if (!/^tag(-key$|-value$|:)/.test(Name)) throw validationError(`Filter name ${Name} is not valid.`);
  return ({ record }) =>
    record.tags.some(({ Key, Value }) =>
      Name === 'tag-key'
        ? isAmong(Values, Key)
        : (Name === 'tag-value' || Name === `tag:${Key}`) && isAmong(Values, Value),
    );
}

/** Returns a key that puts higher numbers first. */
const descending = (number: number): string => String(Number.MAX_SAFE_INTEGER - number);

export const readActions = [
  action<Sdk.AutoScalingGroupNamesType, Sdk.AutoScalingGroupsType>(
    DescribeAutoScalingGroups$,
    (input, { services, region }) => {
      const matchers = (input.Filters ?? []).map(matcherFor);
      const found = services.autoScaling.groups
        .list(region)
        .filter(
          (group) =>
            isAmong(input.AutoScalingGroupNames, group.record.name) && matchers.every((matches) => matches(group)),
        );
      const { items, NextToken } = page(found, ({ record }) => record.name, input);
      return { AutoScalingGroups: items.map((group) => groupShape(group, services)), NextToken };
    },
  ),

  action<Sdk.DescribeAutoScalingInstancesType, Sdk.AutoScalingInstancesType>(
    DescribeAutoScalingInstances$,
    (input, { services, region }) => {
      const found = services.autoScaling.groups
        .list(region)
        .flatMap(({ record, members }) => members.map((member) => ({ member, name: record.name })))
        .filter(({ member }) => isAmong(input.InstanceIds, member.id));
      const { items, NextToken } = page(found, ({ member }) => member.id, input);
      const AutoScalingInstances = items.map(({ member, name }) => {
        const shape = memberShape(member, services);
        // This call alone gives the status in capitals.
        return { ...shape, HealthStatus: shape.HealthStatus?.toUpperCase(), AutoScalingGroupName: name };
      });
      return { AutoScalingInstances, NextToken };
    },
  ),

  action<Sdk.LaunchConfigurationNamesType, Sdk.LaunchConfigurationsType>(
    DescribeLaunchConfigurations$,
    (input, { services, region }) => {
      const found = services.autoScaling.configurations
        .list(region)
        .filter(({ name }) => isAmong(input.LaunchConfigurationNames, name));
      const { items, NextToken } = page(found, ({ name }) => name, input);
      return { LaunchConfigurations: items.map(configurationShape), NextToken };
    },
  ),

  action<Sdk.DescribeScalingActivitiesType, Sdk.ActivitiesType>(DescribeScalingActivities$, (input, call) => {
    const { groups, activities } = call.services.autoScaling;
    const found = (input.AutoScalingGroupName ? [groupNamed(input, call)] : groups.list(call.region))
      .flatMap((group) => activities.list(group).map((activity) => ({ group, activity })))
      .filter(({ activity }) => isAmong(input.ActivityIds, activity.id));
    const { items, NextToken } = page(
      found,
      ({ activity: { startedAt, key, id } }) => `${descending(startedAt)} ${descending(Number(key))} ${id}`,
      { MaxRecords: 100, ...input },
    );
    return { Activities: items.map(({ group, activity }) => activityShape(group, activity)), NextToken };
  }),
];
