import type * as Sdk from '@aws-sdk/client-auto-scaling';
import { isoToTheSecond } from '../../common/timestamps.ts';
import type { Services } from '../../services.ts';
import { type Activity, describeActivity, detailsOf } from '../activities.ts';
import type { Group } from '../group.ts';
import { lifecycleStateOf } from '../hooks.ts';
import type { LaunchConfiguration } from '../launch-configurations.ts';
import type { Member } from '../model.ts';

// These functions convert Auto Scaling's records to the API's replies.

export function groupShape(group: Group, services: Services): Sdk.AutoScalingGroup {
  const { name, arn, createdAt, settings, suspended, deleting } = group.record;
  return {
    ...settings,
    MixedInstancesPolicy: settings.MixedInstancesPolicy as Sdk.MixedInstancesPolicy | undefined,
    AutoScalingGroupName: name,
    AutoScalingGroupARN: arn,
    CreatedTime: new Date(createdAt),
    Instances: group.members.map((member) => memberShape(member, services)),
    SuspendedProcesses: Object.entries(suspended).map(([ProcessName, at]) => ({
      ProcessName,
      SuspensionReason: `User suspended at ${isoToTheSecond(at)}`,
    })),
    EnabledMetrics: [],
    Status: deleting ? 'Delete in progress' : undefined,
    Tags: tagShapes(group),
  };
}

export function memberShape(member: Member, { ec2 }: Services): Sdk.Instance {
  return {
    InstanceId: member.id,
    InstanceType: ec2.instances.find(member.id)?.type,
    AvailabilityZone: member.zone,
    LifecycleState: lifecycleStateOf(member),
    WeightedCapacity: (member.weight ?? 1) === 1 ? undefined : String(member.weight),
    HealthStatus: member.unhealthy ? 'Unhealthy' : 'Healthy',
    LaunchConfigurationName: member.source.configuration,
    LaunchTemplate: member.source.template,
    ProtectedFromScaleIn: member.protectedFromScaleIn,
  };
}

export function tagShapes({ record }: Group): Sdk.TagDescription[] {
  return record.tags.map((tag) => ({ ...tag, ResourceId: record.name, ResourceType: 'auto-scaling-group' }));
}

export function activityShape({ record }: Group, activity: Activity): Sdk.Activity {
  return {
    ...describeActivity(activity),
    AutoScalingGroupName: record.name,
    AutoScalingGroupARN: record.arn,
    Details: JSON.stringify(detailsOf(activity)),
  };
}

export function configurationShape({ name, arn, createdAt, settings }: LaunchConfiguration): Sdk.LaunchConfiguration {
  return {
    SecurityGroups: [],
    BlockDeviceMappings: [],
    ...(settings as Omit<Partial<Sdk.LaunchConfiguration>, 'InstanceMonitoring'>),
    ImageId: settings.ImageId,
    InstanceType: settings.InstanceType,
    InstanceMonitoring: { Enabled: settings.InstanceMonitoring ?? true },
    LaunchConfigurationName: name,
    LaunchConfigurationARN: arn,
    CreatedTime: new Date(createdAt),
  };
}
