import type { WarmPackage } from '../../compute/images/images.ts';
import type { JsonPath } from '../../lib/json.ts';
import type { HookRequest, Override } from '../../schemas/requests/groups.ts';
import type { Tag } from '../common/tags.ts';
import type { GuestRequest } from '../ec2/guest-kind.ts';
import type { LaunchTemplateReference } from '../ec2/launch-templates.ts';

export interface GroupTag extends Tag {
  PropagateAtLaunch: boolean;
}

export interface MixedInstancesPolicy {
  LaunchTemplate?: {
    LaunchTemplateSpecification?: LaunchTemplateReference;
    Overrides?: (Override & { LaunchTemplateSpecification?: LaunchTemplateReference })[];
  };
  InstancesDistribution?: { OnDemandBaseCapacity?: number; OnDemandPercentageAboveBaseCapacity?: number };
}

/** What a group launches. Exactly one is set. */
export interface LaunchSettings {
  LaunchConfigurationName?: string;
  LaunchTemplate?: LaunchTemplateReference;
  MixedInstancesPolicy?: MixedInstancesPolicy;
}

/** A group's settings, in the shape that templates and Auto Scaling's API share. */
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
  DefaultInstanceWarmup?: number;
  DesiredCapacityType?: string;
  InstanceMaintenancePolicy?: { MinHealthyPercentage?: number; MaxHealthyPercentage?: number };
}

export interface LifecycleHook extends HookRequest {
  DefaultResult: 'CONTINUE' | 'ABANDON';
  HeartbeatTimeout: number;
  /** Where a template declares it. */
  declared?: { stackId: string; path: JsonPath };
}

/** One hook's hold on one instance. It is open until it has a result. */
export interface LifecycleAction {
  hook: LifecycleHook;
  token: string;
  heartbeatAt?: number;
  /** Why its notification did not reach the hook's target. */
  undelivered?: string;
  result?: LifecycleHook['DefaultResult'];
  timedOut?: boolean;
  /** Why it ended, if not by CompleteLifecycleAction. */
  reason?: string;
}

export interface RefreshPreferences {
  MinHealthyPercentage?: number;
  MaxHealthyPercentage?: number;
  InstanceWarmup?: number;
  CheckpointPercentages?: number[];
  CheckpointDelay?: number;
  BakeTime?: number;
  SkipMatching?: boolean;
  AutoRollback?: boolean;
  ScaleInProtectedInstances?: 'Refresh' | 'Ignore' | 'Wait';
}

export interface Refresh {
  id: string;
  status:
    | 'InProgress'
    | 'Baking'
    | 'Successful'
    | 'Failed'
    | 'Cancelled'
    | `Rollback${'InProgress' | 'Successful' | 'Failed'}`;
  reason?: string;
  startedAt: number;
  endedAt?: number;
  preferences: RefreshPreferences & { MinHealthyPercentage: number; InstanceWarmup: number };
  /** What the group launches meanwhile, and keeps if the refresh succeeds. */
  desired?: LaunchSettings;
  /** The instances that it replaces, and how many of them have no warm replacement yet. */
  obsolete: string[];
  remaining: number;
  /** The capacity that the group holds above its desired one. */
  surge: number;
  checkpointsPassed: number;
  /** The end of a checkpoint's delay or of the bake time. */
  pausedUntil?: number;
  /** Since when only protected instances have been left. */
  blockedAt?: number;
  /** `remaining` and `total` say how far the refresh had come. */
  rollback?: { reason: string; startedAt: number; remaining: number; total: number };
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
  /** The stack resource that declares the group. Its instances belong to that resource too. */
  owner: GuestRequest & { stackId: string; logicalId: string; bootstrapHint?: string; warmPackages?: WarmPackage[] };
  settings: GroupSettings;
  tags: GroupTag[];
  /** The tag keys that the template set, and that its next update may therefore remove. */
  declaredTagKeys: string[];
  notifications: Notification[];
  hooks?: LifecycleHook[];
  /** Its latest instance refreshes, newest first. */
  refreshes?: Refresh[];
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
  /** The capacity units that it counts for, if not one. */
  weight?: number;
  spot?: boolean;
  /** The lifecycle actions of its launch or its termination, and when they were announced. */
  actions?: LifecycleAction[];
  waitingSince?: number;
  /** Why it is unhealthy, in the words of an activity's cause. */
  unhealthy?: string;
  protectedFromScaleIn: boolean;
  /** The load balancers' names and target groups' ARNs that it may be registered with. */
  registrations: string[];
  /** Whether registering has begun and is not known to have succeeded. */
  registering?: boolean;
  /** Whether it was launched while AddToLoadBalancer was suspended. Resuming the process does not register it. */
  unbalanced: boolean;
  /** The key of its launch or its termination, whichever is the later. */
  activityKey: string;
}
