import type * as Sdk from '@aws-sdk/client-auto-scaling';
import {
  DeleteAutoScalingGroup$,
  ResumeProcesses$,
  SetDesiredCapacity$,
  SuspendProcesses$,
  UpdateAutoScalingGroup$,
} from '@aws-sdk/client-auto-scaling';
import { isAllowed } from '../../../api/auth/authorize.ts';
import type { Call } from '../../../api/call.ts';
import { ApiError, validationError } from '../../../lib/api-error.ts';
import { launchTemplateOf, versionOf } from '../../ec2/launch-templates.ts';
import { PROCESSES } from '../group.ts';
import type { GroupSettings } from '../model.ts';
import { templateOf, withinBounds } from '../settings.ts';
import { groupAction, groupNamed } from './common.ts';

const SOURCES = ['LaunchConfigurationName', 'LaunchTemplate', 'MixedInstancesPolicy'];
const UPDATABLE = [
  ...SOURCES,
  'MinSize',
  'MaxSize',
  'DesiredCapacity',
  'DefaultCooldown',
  'DefaultInstanceWarmup',
  'DesiredCapacityType',
  'InstanceMaintenancePolicy',
  'AvailabilityZones',
  'VPCZoneIdentifier',
  'HealthCheckType',
  'HealthCheckGracePeriod',
  'TerminationPolicies',
  'NewInstancesProtectedFromScaleIn',
];

function updated(current: GroupSettings, request: Sdk.UpdateAutoScalingGroupType): GroupSettings {
  const { AutoScalingGroupName: _, ...input } = request;
  const unknown = Object.keys(input).find((name) => !UPDATABLE.includes(name));
  if (unknown) throw validationError(`Stackyard does not implement ${unknown} for a group.`);
  const replaced = SOURCES.some((name) => name in input) ? SOURCES : [];
  const settings = {
    ...current,
    ...Object.fromEntries(replaced.map((name) => [name, undefined])),
    ...(input.VPCZoneIdentifier && { AvailabilityZones: [] }),
    ...input,
  };
  return { ...settings, DesiredCapacity: input.DesiredCapacity ?? withinBounds(current.DesiredCapacity, settings) };
}

/** Whoever gives a group a launch template must be allowed to pass the role that its instances get. */
export function authorizeTemplate(call: Call, settings: Parameters<typeof templateOf>[0]): void {
  const { ec2, iam } = call.services;
  const { reference } = templateOf(settings);
  const template = launchTemplateOf(ec2.region(call.region), reference);
  const profile = versionOf(template, reference.Version).data.IamInstanceProfile;
  const role = iam.roles.find(iam.findInstanceProfile(profile?.Arn || profile?.Name || '')?.roleName ?? '');
  const context = { 'iam:PassedToService': 'ec2.amazonaws.com' };
  if (!role || isAllowed(call, { action: 'iam:PassRole', resource: role.arn, context })) return;
  throw new ApiError('AccessDenied', `You are not authorized to use launch template: ${template.id}`, {
    status: 403,
    explanation: `The caller needs iam:PassRole on ${role.arn}.`,
  });
}

const processesOf = ({ ScalingProcesses = [] }: Sdk.ScalingProcessQuery): readonly string[] =>
  ScalingProcesses.length > 0 ? ScalingProcesses : PROCESSES;

export const groupActions = [
  groupAction<Sdk.UpdateAutoScalingGroupType>(UpdateAutoScalingGroup$, groupNamed, (input, group, call) => {
    const { autoScaling } = call.services;
    const checked = autoScaling.check({ ...group.record, settings: updated(group.record.settings, input) });
    if (input.LaunchTemplate ?? input.MixedInstancesPolicy) authorizeTemplate(call, input);
    autoScaling.configure(group, checked);
  }),

  groupAction<Sdk.DeleteAutoScalingGroupType>(
    DeleteAutoScalingGroup$,
    groupNamed,
    ({ ForceDelete }, group, { services }) => {
      if (!ForceDelete && group.members.length > 0) {
        const message = 'You cannot delete an AutoScalingGroup while there are instances still in the group.';
        throw new ApiError('ResourceInUse', message);
      }
      // A forced deletion ends the lifecycle actions with the hooks.
      group.beginDeletion();
      for (const { LifecycleHookName } of group.hooks) services.autoScaling.hooks.delete(group, LifecycleHookName);
    },
  ),

  groupAction<Sdk.SetDesiredCapacityType>(SetDesiredCapacity$, groupNamed, (input, group, { services }) => {
    const { DesiredCapacity: capacity = 0, HonorCooldown: honorCooldown } = input;
    const { MinSize, MaxSize } = group.record.settings;
    const refusal = (problem: string): Error =>
      validationError(`New SetDesiredCapacity value ${capacity} is ${problem} for the AutoScalingGroup.`);
    if (!Number.isInteger(capacity)) throw refusal('not a whole number');
    if (capacity > MaxSize) throw refusal(`above max value ${MaxSize}`);
    if (capacity < MinSize) throw refusal(`below min value ${MinSize}`);
    services.autoScaling.scale(group, capacity, { requester: 'a user request', honorCooldown });
  }),

  groupAction<Sdk.ScalingProcessQuery>(SuspendProcesses$, groupNamed, (input, group) =>
    group.suspend(processesOf(input)),
  ),
  groupAction<Sdk.ScalingProcessQuery>(ResumeProcesses$, groupNamed, (input, group) =>
    group.resume(processesOf(input)),
  ),
];
