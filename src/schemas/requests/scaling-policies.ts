import { invalid } from './groups.ts';
import { firstRefusal, type RequestRule, type Verdict } from './rules.ts';

// These are the rules of PutScalingPolicy that its reference states only in prose.

export interface Step {
  MetricIntervalLowerBound?: number;
  MetricIntervalUpperBound?: number;
  ScalingAdjustment: number;
}

export interface PolicyRequest {
  PolicyType?: string;
  AdjustmentType?: string;
  ScalingAdjustment?: number;
  MinAdjustmentMagnitude?: number;
  MetricAggregationType?: string;
  EstimatedInstanceWarmup?: number;
  StepAdjustments?: Step[];
  TargetTrackingConfiguration?: {
    PredefinedMetricSpecification?: { PredefinedMetricType?: string; ResourceLabel?: string };
    CustomizedMetricSpecification?: object;
  };
  PredictiveScalingConfiguration?: object;
}

type Member = keyof PolicyRequest;

/** What each type of policy needs and refuses. AWS passes over the other members that do not apply, such as Cooldown. */
const MEMBERS = new Map<string, { needs: Member[]; refuses: Member[] }>(
  Object.entries({
    SimpleScaling: {
      needs: ['AdjustmentType', 'ScalingAdjustment'],
      refuses: ['MetricAggregationType', 'EstimatedInstanceWarmup', 'StepAdjustments', 'TargetTrackingConfiguration'],
    },
    StepScaling: {
      needs: ['AdjustmentType', 'StepAdjustments'],
      refuses: ['ScalingAdjustment', 'TargetTrackingConfiguration'],
    },
    TargetTrackingScaling: {
      needs: ['TargetTrackingConfiguration'],
      refuses: ['MetricAggregationType', 'ScalingAdjustment', 'StepAdjustments', 'PredictiveScalingConfiguration'],
    },
    PredictiveScaling: {
      needs: ['PredictiveScalingConfiguration'],
      refuses: ['AdjustmentType', 'ScalingAdjustment', 'StepAdjustments', 'TargetTrackingConfiguration'],
    },
  }),
);

export const POLICY_TYPES = [...MEMBERS.keys()];

const TRACKING = 'TargetTrackingConfiguration';
const PER_TARGET = 'ALBRequestCountPerTarget';

function has(policy: PolicyRequest, member: Member): boolean {
  const value = policy[member];
  return Array.isArray(value) ? value.length > 0 : value !== undefined && value !== '';
}

export const POLICY_RULES: RequestRule<PolicyRequest>[] = [
  (policy) => {
    const { PolicyType: type = 'SimpleScaling' } = policy;
    const why = (member: Member): string | undefined =>
      policy.PolicyType ? undefined : `A policy without a PolicyType is a SimpleScaling policy, and needs ${member}.`;
    return firstRefusal(
      MEMBERS.get(type)?.needs,
      (member) =>
        !has(policy, member) && invalid([], `${member} is required for a policy of type ${type}.`, why(member)),
    );
  },
  (policy) => {
    const { PolicyType: type = 'SimpleScaling' } = policy;
    return firstRefusal(
      MEMBERS.get(type)?.refuses,
      (member) => has(policy, member) && invalid([member], `${member} is not supported for a ${type} policy`),
    );
  },
  (policy) => {
    const path = ['MinAdjustmentMagnitude'];
    if (policy.MinAdjustmentMagnitude === undefined) return undefined;
    if (policy.AdjustmentType !== 'PercentChangeInCapacity')
      return invalid(path, 'MinAdjustmentMagnitude is not supported by the specified adjustment type');
    return (
      policy.MinAdjustmentMagnitude < 1 &&
      invalid(path, 'If specified, MinAdjustmentMagnitude must be greater than zero')
    );
  },
  (policy) =>
    policy.AdjustmentType === 'ExactCapacity' &&
    [policy, ...(policy.StepAdjustments ?? [])].some(({ ScalingAdjustment = 0 }) => ScalingAdjustment < 0) &&
    invalid(['AdjustmentType'], 'The scaling adjustment cannot be negative for the adjustment type ExactCapacity'),
  ({ StepAdjustments }) => StepAdjustments && stepsRefusal(StepAdjustments),
  ({ [TRACKING]: tracking }) =>
    tracking &&
    !tracking.PredefinedMetricSpecification === !tracking.CustomizedMetricSpecification &&
    invalid([TRACKING], 'You should provide either a CustomizedMetricSpecification or a PredefinedMetricSpecification'),
  ({ [TRACKING]: tracking }) => {
    const metric = tracking?.PredefinedMetricSpecification;
    if (!metric || (metric.PredefinedMetricType === PER_TARGET) === Boolean(metric.ResourceLabel)) return undefined;
    return invalid(
      [TRACKING, 'PredefinedMetricSpecification'],
      `Resource label should ${metric.ResourceLabel ? 'not ' : ''}be specified for predefined metric type ${metric.PredefinedMetricType}`,
    );
  },
];

/** The steps must cover one unbroken range, which is open on each side of the threshold that it reaches into. */
function stepsRefusal(steps: Step[]): Verdict {
  const ranges = steps
    .map(({ MetricIntervalLowerBound: lower = -Infinity, MetricIntervalUpperBound: upper = Infinity }, index) => ({
      lower,
      upper,
      path: ['StepAdjustments', index],
    }))
    .sort((a, b) => a.lower - b.lower || 0);
  const relative = "Bounds are counted from the alarm's threshold, and are not values of the metric.";
  return firstRefusal(ranges, ({ lower, upper, path }, index) => {
    const [before, after] = [ranges[index - 1], ranges[index + 1]];
    if (lower === -Infinity && upper === Infinity)
      return invalid(path, 'Both lower and upper bounds of a StepAdjustment cannot be left unspecified');
    if (lower >= upper) return invalid(path, 'LowerBound must be less than the UpperBound for StepAdjustment');
    if (before && lower < before.upper) return invalid(path, 'StepAdjustment intervals cannot overlap');
    if (before && lower > before.upper) return invalid(path, 'StepAdjustment intervals cannot have gaps between them');
    if (!before && lower < 0 && lower > -Infinity) {
      const message =
        'There must be a StepAdjustment with an unspecified lower bound when one StepAdjustment has a negative lower bound';
      return invalid(path, message, `Leave out the lowest step's lower bound. ${relative}`);
    }
    const message =
      'There must be a StepAdjustment with an unspecified upper bound when one StepAdjustment has a positive upper bound';
    return (
      !after &&
      upper > 0 &&
      upper < Infinity &&
      invalid(path, message, `Leave out the highest step's upper bound. ${relative}`)
    );
  });
}
