import { type Resource, ResourceFailure } from '../../../engine/contract.ts';
import { GROUP_RULES, type HookRequest } from '../../../schemas/requests/groups.ts';
import { enforce } from '../../../schemas/requests/rules.ts';
import { ignoredIfSet } from '../../common/resources/notices.ts';
import { requireVersionNumber } from '../../ec2/resources/launch-template.ts';
import type { GroupSettings, GroupTag, LaunchSettings, Notification } from '../model.ts';
import { templateOf, withinBounds } from '../settings.ts';

type Unchanged =
  | 'AvailabilityZones'
  | 'HealthCheckType'
  | 'HealthCheckGracePeriod'
  | 'LoadBalancerNames'
  | 'TargetGroupARNs'
  | 'DefaultInstanceWarmup'
  | 'DesiredCapacityType'
  | 'InstanceMaintenancePolicy'
  | 'TerminationPolicies'
  | 'NewInstancesProtectedFromScaleIn';

export interface Properties extends LaunchSettings, Partial<Pick<GroupSettings, Unchanged>> {
  AutoScalingGroupName?: string;
  MinSize: string;
  MaxSize: string;
  DesiredCapacity?: string;
  Cooldown?: string;
  InstanceId?: string;
  VPCZoneIdentifier?: string[];
  TrafficSources?: { Identifier: string; Type: string }[];
  Tags?: GroupTag[];
  LifecycleHookSpecificationList?: HookRequest[];
  NotificationConfiguration?: Notification;
  NotificationConfigurations?: Notification[];
}

const WITHOUT_EFFECT = new Map([
  ['MaxInstanceLifetime', 'instances are not replaced for their age'],
  [
    'InstanceMaintenancePolicy',
    'an unhealthy instance is terminated as its replacement is launched, and only a refresh follows the policy',
  ],
  ['DeletionProtection', 'a group goes when its stack does'],
  ['AvailabilityZoneIds', 'zones are given by name or by subnet'],
]);

/** The property that says what the group launches. */
export function sourceProperty({ LaunchTemplate, MixedInstancesPolicy }: Properties): keyof LaunchSettings {
  return LaunchTemplate ? 'LaunchTemplate' : MixedInstancesPolicy ? 'MixedInstancesPolicy' : 'LaunchConfigurationName';
}

/** Fills in AWS's defaults, with a notice for each property that is ignored. `capacity` is what the group now desires. */
export function readSettings(resource: Resource<Properties>, capacity: number): GroupSettings {
  const { properties } = resource;
  const {
    LaunchConfigurationName,
    LaunchTemplate,
    MixedInstancesPolicy,
    DesiredCapacity,
    TrafficSources = [],
  } = properties;
  if (properties.InstanceId) {
    throw new ResourceFailure('Stackyard cannot make a group from an instance.', {
      explanation: "That is Stackyard's limit and not AWS's. Give the group a launch template instead of InstanceId.",
      path: ['Properties', 'InstanceId'],
    });
  }
  enforce(GROUP_RULES, properties);
  requireVersionNumber(templateOf(properties).reference, sourceProperty(properties));
  ignoredIfSet(resource, properties, WITHOUT_EFFECT);
  const sources = (type: string): string[] =>
    TrafficSources.filter(({ Type }) => Type === type).map(({ Identifier }) => Identifier);
  const bounds = { MinSize: Number(properties.MinSize), MaxSize: Number(properties.MaxSize) };
  return {
    ...bounds,
    LaunchConfigurationName,
    LaunchTemplate,
    MixedInstancesPolicy,
    DesiredCapacity: DesiredCapacity ? Number(DesiredCapacity) : withinBounds(capacity, bounds),
    DefaultCooldown: Number(properties.Cooldown ?? 300),
    AvailabilityZones: properties.AvailabilityZones ?? [],
    VPCZoneIdentifier: properties.VPCZoneIdentifier?.join(',') ?? '',
    HealthCheckType: properties.HealthCheckType ?? 'EC2',
    HealthCheckGracePeriod: properties.HealthCheckGracePeriod ?? 0,
    LoadBalancerNames: [...(properties.LoadBalancerNames ?? []), ...sources('elb')],
    TargetGroupARNs: [...(properties.TargetGroupARNs ?? []), ...sources('elbv2')],
    DefaultInstanceWarmup: properties.DefaultInstanceWarmup,
    DesiredCapacityType: properties.DesiredCapacityType,
    InstanceMaintenancePolicy: properties.InstanceMaintenancePolicy,
    TerminationPolicies: properties.TerminationPolicies ?? ['Default'],
    NewInstancesProtectedFromScaleIn: properties.NewInstancesProtectedFromScaleIn ?? false,
  };
}
