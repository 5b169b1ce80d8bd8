import type { WarmPackage } from '../../compute/compute.ts';
import type { LaunchTemplateReference } from '../ec2/launch-templates.ts';
import type { Tag } from '../tags.ts';

export interface GroupTag extends Tag {
  PropagateAtLaunch: boolean;
}

export interface MixedInstancesPolicy {
  LaunchTemplate?: {
    LaunchTemplateSpecification?: LaunchTemplateReference;
    Overrides?: { InstanceType?: string; LaunchTemplateSpecification?: LaunchTemplateReference }[];
  };
}

/** What a group launches. Exactly one is set. */
export interface LaunchSettings {
  LaunchConfigurationName?: string;
  LaunchTemplate?: LaunchTemplateReference;
  MixedInstancesPolicy?: MixedInstancesPolicy;
}

/** In the shape that a template and Auto Scaling's API share. */
export interface GroupSettings extends LaunchSettings {
  MinSize: number;
  MaxSize: number;
  DesiredCapacity: number;
  DefaultCooldown: number;
  AvailabilityZones: string[];
  /** Subnet ids, separated by commas. Without any, instances go to the default VPC. */
  VPCZoneIdentifier: string;
  HealthCheckType: string;
  HealthCheckGracePeriod: number;
  LoadBalancerNames: string[];
  TargetGroupARNs: string[];
  TerminationPolicies: string[];
  NewInstancesProtectedFromScaleIn: boolean;
}

export interface Notification {
  TopicARN: string;
  NotificationTypes?: string[];
}

export interface GroupRecord {
  name: string;
  region: string;
  arn: string;
  createdAt: number;
  /** The stack resource that it is, which its instances belong to as well. */
  owner: { stackId: string; logicalId: string; bootstrapHint?: string; warmPackages?: WarmPackage[] };
  settings: GroupSettings;
  tags: GroupTag[];
  /** The keys that the template set, and so that its next update may remove. */
  declaredTagKeys: string[];
  notifications: Notification[];
  /** When each suspended process was suspended. */
  suspended: Record<string, number>;
  /** The last change of the desired capacity, as the cause of the activities that follow from it. */
  resizing?: string;
  coolsDownAt?: number;
  deleting?: boolean;
}

/** What an instance was launched from, with the template's version as a number. */
export interface LaunchSource {
  configuration?: string;
  template?: Required<LaunchTemplateReference>;
  instanceType?: string;
  subnets: string;
}

/** An instance of a group. `Pending` and `Terminating` are intents, which a restarted server carries out. */
export interface Member {
  id: string;
  zone: string;
  source: LaunchSource;
  state: 'Pending' | 'InService' | 'Terminating';
  inServiceAt?: number;
  /** Why it is unhealthy, in the words of an activity's cause. */
  unhealthy?: string;
  protectedFromScaleIn: boolean;
  /** The load balancers' names and target groups' ARNs that it may be registered with. */
  registrations: string[];
  /** It was launched while AddToLoadBalancer was suspended, and resuming that does not add it. */
  unbalanced: boolean;
  /** The key of its launch or its termination, whichever is the later. */
  activityKey: string;
}
