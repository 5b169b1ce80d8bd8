import type { JsonPath } from '../../lib/json.ts';
import { firstRefusal, indexOfRepeat, type RequestRule, refusal, type Verdict } from './rules.ts';

// These are the rules of CreateAutoScalingGroup that its reference states only in prose.

export interface InstanceRequirements {
  BurstablePerformance?: string;
  CpuManufacturers?: string[];
  AllowedInstanceTypes?: string[];
  ExcludedInstanceTypes?: string[];
  VCpuCount?: Range;
  MemoryMiB?: Range;
}

interface Range {
  Min?: number;
  Max?: number;
}

export interface Override {
  InstanceType?: string;
  WeightedCapacity?: string;
  InstanceRequirements?: InstanceRequirements;
}

export interface HookRequest {
  LifecycleHookName: string;
  LifecycleTransition: string;
  DefaultResult?: string;
  HeartbeatTimeout?: number;
  NotificationTargetARN?: string;
  NotificationMetadata?: string;
  RoleARN?: string;
}

export interface GroupRequest {
  AutoScalingGroupName?: string;
  AvailabilityZones?: string[];
  AvailabilityZoneIds?: string[];
  HealthCheckType?: string;
  MaxInstanceLifetime?: number;
  InstanceMaintenancePolicy?: { MinHealthyPercentage?: number; MaxHealthyPercentage?: number };
  MetricsCollection?: { Granularity: string }[];
  LifecycleHookSpecificationList?: HookRequest[];
  MixedInstancesPolicy?: {
    LaunchTemplate?: { Overrides?: Override[] };
    InstancesDistribution?: {
      OnDemandAllocationStrategy?: string;
      OnDemandPercentageAboveBaseCapacity?: number;
      SpotAllocationStrategy?: string;
      SpotInstancePools?: number;
    };
  };
}

export function invalid(path: JsonPath, message: string, explanation?: string): Verdict {
  return refusal('ValidationError', path, message, explanation);
}

const OVERRIDES = ['MixedInstancesPolicy', 'LaunchTemplate', 'Overrides'];
const DISTRIBUTION = ['MixedInstancesPolicy', 'InstancesDistribution'];
const MAX_OVERRIDES = 40;
const MAX_REQUIREMENTS = 4;

const overridesOf = (group: GroupRequest): Override[] => group.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];

const OVERRIDE_RULES: RequestRule<GroupRequest>[] = [
  (group) =>
    overridesOf(group).length > MAX_OVERRIDES &&
    invalid(OVERRIDES, `The number of LaunchTemplateOverrides must be fewer than ${MAX_OVERRIDES}`),
  (group) => {
    const index = indexOfRepeat(overridesOf(group).map((each) => each.InstanceType));
    return index >= 0 && invalid([...OVERRIDES, index], 'Cannot add same instance type override more than once');
  },
  (group) => {
    const weighted = overridesOf(group).map((each) => Boolean(each.WeightedCapacity));
    const [path, cure] = [[...OVERRIDES, weighted.indexOf(false)], 'Give every override a weight, or none.'];
    const isMixed = weighted.includes(true) && weighted.includes(false);
    return isMixed && invalid(path, 'Not all instance types have a defined WeightedCapacity', cure);
  },
  (group) =>
    overridesOf(group).filter((each) => each.InstanceRequirements).length > MAX_REQUIREMENTS &&
    invalid(
      OVERRIDES,
      `You can only have ${MAX_REQUIREMENTS} launch template overrides using instance requirements at most`,
    ),
  (group) =>
    firstRefusal(overridesOf(group), (override, index) => {
      if (!override.InstanceRequirements) return undefined;
      if (!override.InstanceType)
        return requirementsRefusal(override.InstanceRequirements, [...OVERRIDES, index, 'InstanceRequirements']);
      const message =
        'The parameter InstanceType cannot be used in a launch template override using instance requirements';
      return invalid([...OVERRIDES, index, 'InstanceType'], message);
    }),
];

function requirementsRefusal(requirements: InstanceRequirements, at: JsonPath): Verdict {
  if (requirements.AllowedInstanceTypes?.length && requirements.ExcludedInstanceTypes?.length)
    return invalid(at, 'You can specify either AllowedInstanceTypes or ExcludedInstanceTypes, but not both');
  return firstRefusal(['VCpuCount', 'MemoryMiB'] as const, (name) => {
    const { Min = 0, Max = Infinity } = requirements[name] ?? {};
    const message = `Invalid instance requirements. The Min value (${Min}) in ${name} must be less or equal to the Max value (${Max})`;
    return Min > Max && invalid([...at, name], message);
  });
}

const DISTRIBUTION_RULES: RequestRule<GroupRequest>[] = [
  ({ MixedInstancesPolicy }) => {
    const distribution = MixedInstancesPolicy?.InstancesDistribution;
    return (
      distribution?.SpotInstancePools &&
      (distribution.SpotAllocationStrategy || 'lowest-price') !== 'lowest-price' &&
      invalid(
        [...DISTRIBUTION, 'SpotInstancePools'],
        'SpotInstancePools option is only available with the lowest-price allocation strategy',
      )
    );
  },
  ({ MixedInstancesPolicy }) =>
    (MixedInstancesPolicy?.InstancesDistribution?.OnDemandPercentageAboveBaseCapacity ?? 0) > 100 &&
    invalid(
      [...DISTRIBUTION, 'OnDemandPercentageAboveBaseCapacity'],
      'OnDemandPercentageAboveBaseCapacity must be between 0 and 100',
    ),
  (group) =>
    overridesOf(group).some((each) => each.InstanceRequirements) &&
    firstRefusal(['OnDemandAllocationStrategy', 'SpotAllocationStrategy'] as const, (name) => {
      const strategy = group.MixedInstancesPolicy?.InstancesDistribution?.[name];
      const message = `The ${strategy} allocation strategy is not compatible with instance requirements`;
      return strategy?.endsWith('prioritized') && invalid([...DISTRIBUTION, name], message);
    }),
];

const HOOKS = 'LifecycleHookSpecificationList';
export const TRANSITIONS = ['autoscaling:EC2_INSTANCE_LAUNCHING', 'autoscaling:EC2_INSTANCE_TERMINATING'];

/** Makes a rule for one member of a hook. `judge` gives the message of its refusal. */
function forMember(
  member: keyof HookRequest,
  judge: (hook: HookRequest) => string | false | undefined,
): RequestRule<HookRequest> {
  return (hook) => {
    const message = judge(hook);
    return message && invalid([member], message);
  };
}

export const HOOK_RULES: RequestRule<HookRequest>[] = [
  forMember(
    'LifecycleTransition',
    (hook) =>
      !TRANSITIONS.includes(hook.LifecycleTransition) &&
      `'LifecycleTransition' must be one of: ${TRANSITIONS.join(', ')}`,
  ),
  forMember(
    'DefaultResult',
    ({ DefaultResult }) =>
      !['CONTINUE', 'ABANDON'].includes(DefaultResult || 'ABANDON') &&
      "'DefaultResult' must be one of: CONTINUE, ABANDON",
  ),
  forMember(
    'HeartbeatTimeout',
    ({ HeartbeatTimeout: seconds = 3600 }) =>
      (seconds < 30 || seconds > 7200) && 'HeartbeatTimeout must be between 30 and 7200 seconds',
  ),
  forMember(
    'RoleARN',
    (hook) =>
      !hook.NotificationTargetARN &&
      hook.RoleARN &&
      "'NotificationTargetARN' parameter required when 'RoleARN' parameter is specified",
  ),
  forMember(
    'NotificationTargetARN',
    ({ NotificationTargetARN: target = '', RoleARN }) =>
      /^arn:[^:]*:(sns|sqs):/.test(target) &&
      !RoleARN &&
      "'RoleARN' parameter required when 'NotificationTargetARN' parameter is specified",
  ),
];

const HOOK_LIST_RULES: RequestRule<GroupRequest>[] = [
  (group) => {
    const names = (group[HOOKS] ?? []).map((hook) => hook.LifecycleHookName);
    const index = indexOfRepeat(names);
    const message = `Multiple lifecycle hooks found for name '${names[index]}'`;
    return index >= 0 && invalid([HOOKS, index, 'LifecycleHookName'], message);
  },
  ...HOOK_RULES.map(
    (rule): RequestRule<GroupRequest> =>
      (group) =>
        firstRefusal(group[HOOKS], (hook, index) => {
          const verdict = rule(hook);
          return verdict && invalid([HOOKS, index, ...(verdict.member ?? [])], verdict.message);
        }),
  ),
];

const LIFETIME = { min: 86_400, max: 31_536_000 };

export const GROUP_RULES: RequestRule<GroupRequest>[] = [
  ({ AutoScalingGroupName }) =>
    AutoScalingGroupName?.includes(':') &&
    invalid(['AutoScalingGroupName'], 'The name of an Auto Scaling group cannot contain a colon (:)'),
  (group) =>
    group.AvailabilityZoneIds?.length &&
    group.AvailabilityZones?.length &&
    invalid(['AvailabilityZoneIds'], "AvailabilityZones and AvailabilityZoneIds can't be used together"),
  ({ HealthCheckType = '' }) => {
    const types = new Set(HealthCheckType.split(',').map((type) => type.trim()));
    const message = 'Specifying EC2 in addition to other health check types is not supported';
    return (
      types.size > 1 &&
      types.has('EC2') &&
      invalid(['HealthCheckType'], message, 'Leave EC2 out of HealthCheckType: its check is always on.')
    );
  },
  ({ MaxInstanceLifetime: seconds }) =>
    seconds &&
    (seconds < LIFETIME.min || seconds > LIFETIME.max) &&
    invalid(
      ['MaxInstanceLifetime'],
      `maxInstanceLifetime must be between ${LIFETIME.min} and ${LIFETIME.max} seconds (inclusive)`,
    ),
  ({ InstanceMaintenancePolicy }) => {
    const { MinHealthyPercentage: min = -1, MaxHealthyPercentage: max = -1 } = InstanceMaintenancePolicy ?? {};
    const message =
      'The difference between MaxHealthyPercentage and MinHealthyPercentage must be less than or equal to 100';
    return min >= 0 && max - min > 100 && invalid(['InstanceMaintenancePolicy'], message);
  },
  ({ MetricsCollection }) =>
    firstRefusal(
      MetricsCollection,
      ({ Granularity }, index) =>
        Granularity !== '1Minute' &&
        invalid(['MetricsCollection', index, 'Granularity'], 'Valid metrics granularity type is: [1Minute]'),
    ),
  ...OVERRIDE_RULES,
  ...DISTRIBUTION_RULES,
  ...HOOK_LIST_RULES,
];
