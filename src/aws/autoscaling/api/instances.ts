import type * as Sdk from '@aws-sdk/client-auto-scaling';
import {
  SetInstanceHealth$,
  SetInstanceProtection$,
  TerminateInstanceInAutoScalingGroup$,
} from '@aws-sdk/client-auto-scaling';
import type { Call } from '../../../api/call.ts';
import { validationError } from '../../../lib/api-error.ts';
import { checkChoice } from '../../common/constraints.ts';
import { scaledMs } from '../../common/context.ts';
import type { Group } from '../group.ts';
import type { Member } from '../model.ts';
import { groupAction, groupNamed } from './common.ts';
import { activityShape } from './shapes.ts';

function groupHolding({ InstanceId }: { InstanceId?: string }, { services, region }: Call): Group {
  return services.autoScaling.groups.holding(region, InstanceId);
}

function activeMember(group: Group, id = ''): Member {
  const member = group.member(id);
  if (!member) throw validationError(`The instance ${id} is not part of Auto Scaling group ${group.record.name}.`);
  if (member.state === 'Terminating') throw validationError(`The instance ${id} is not in InService or Pending.`);
  return member;
}

export const instanceActions = [
  groupAction<Sdk.SetInstanceHealthQuery>(SetInstanceHealth$, groupHolding, (input, group, { services }) => {
    const { InstanceId, HealthStatus, ShouldRespectGracePeriod = true } = input;
    checkChoice('healthStatus', HealthStatus, ['Healthy', 'Unhealthy']);
    const member = activeMember(group, InstanceId);
    const graceMs = scaledMs(services.context, group.record.settings.HealthCheckGracePeriod);
    if (ShouldRespectGracePeriod && Date.now() - (member.inServiceAt ?? Date.now()) < graceMs) return;
    group.updateMember(member, { unhealthy: HealthStatus === 'Unhealthy' ? 'a user health-check' : undefined });
  }),

  groupAction<Sdk.SetInstanceProtectionQuery>(SetInstanceProtection$, groupNamed, (input, group) => {
    const { InstanceIds = [], ProtectedFromScaleIn: protectedFromScaleIn } = input;
    for (const member of InstanceIds.map((id) => activeMember(group, id)))
      group.updateMember(member, { protectedFromScaleIn });
  }),

  groupAction<Sdk.TerminateInstanceInAutoScalingGroupType, Sdk.ActivityType>(
    TerminateInstanceInAutoScalingGroup$,
    groupHolding,
    ({ InstanceId, ShouldDecrementDesiredCapacity }, group, { services: { autoScaling } }) => {
      const member = activeMember(group, InstanceId);
      const { MinSize, DesiredCapacity } = group.record.settings;
      if (ShouldDecrementDesiredCapacity) {
        if (DesiredCapacity <= MinSize) {
          throw validationError(
            `Currently, desiredSize equals minSize (${MinSize}). Terminating instance without replacement will violate group's min size constraint. Either set shouldDecrementDesiredCapacity flag to false or lower group's min size.`,
          );
        }
        autoScaling.configure(
          group,
          { DesiredCapacity: Math.max(MinSize, DesiredCapacity - (member.weight ?? 1)) },
          'a user request',
        );
      }
      return { Activity: activityShape(group, autoScaling.members.retire(group, member, 'a user request')) };
    },
  ),
];
