import { validationError } from '../../lib/api-error.ts';
import { enforce } from '../../schemas/requests/rules.ts';
import { POLICY_RULES, POLICY_TYPES, type PolicyRequest } from '../../schemas/requests/scaling-policies.ts';
import type { Collection } from '../../store/collection.ts';
import { checkChoice } from '../common/constraints.ts';
import type { ServiceContext } from '../common/context.ts';
import type { Group } from './group.ts';
import { autoScalingArn } from './groups.ts';

const ADJUSTMENT_TYPES = ['ChangeInCapacity', 'ExactCapacity', 'PercentChangeInCapacity'];

export interface PolicySettings extends PolicyRequest {
  PolicyType: string;
  Cooldown?: number;
}

export interface Policy {
  name: string;
  arn: string;
  settings: PolicySettings;
}

/** How far a metric is past its alarm's threshold decides the step of a step policy. */
export interface Breach {
  MetricValue?: number;
  BreachThreshold?: number;
}

/** Each group's scaling policies. */
export class Policies {
  private readonly stored: Collection<Policy>;

  constructor(private readonly context: ServiceContext) {
    this.stored = context.store.collection('autoscaling.policy');
  }

  list({ record }: Group): Policy[] {
    return this.stored.list(record.arn);
  }

  put({ record }: Group, name: string, settings: PolicySettings): Policy {
    checkPolicy(settings);
    const path = `autoScalingGroupName/${record.name}:policyName/${name}`;
    const arn =
      this.stored.get(record.arn, name)?.arn ?? autoScalingArn(this.context, record.region, 'scalingPolicy', path);
    const policy = { name, arn, settings };
    this.stored.put(record.arn, name, policy);
    return policy;
  }

  delete({ record }: Group, name: string): void {
    this.stored.delete(record.arn, name);
  }

  clear({ record }: Group): void {
    this.stored.clear(record.arn);
  }
}

/** Parses the names in a policy's ARN. */
export function namesInPolicyArn(arn: string): { groupName?: string; policyName?: string } {
  const [, groupName, policyName] = /^arn:.*?:autoScalingGroupName\/(.*):policyName\/(.*)$/.exec(arn) ?? [];
  return { groupName, policyName };
}

/** Returns the capacity that executing a policy asks for, before the group's bounds are applied. */
export function adjustedCapacity({ settings }: Policy, capacity: number, breach: Breach): number {
  const { AdjustmentType, MinAdjustmentMagnitude = 1 } = settings;
  const adjustment = adjustmentOf(settings, breach);
  if (AdjustmentType === 'ExactCapacity') return adjustment;
  if (AdjustmentType === 'ChangeInCapacity') return capacity + adjustment;
  const change = Math.floor(Math.abs(capacity * adjustment) / 100);
  return capacity + Math.sign(adjustment) * Math.max(change, MinAdjustmentMagnitude);
}

function adjustmentOf(settings: PolicySettings, { MetricValue, BreachThreshold }: Breach): number {
  const { PolicyType, ScalingAdjustment = 0, StepAdjustments = [] } = settings;
  if (PolicyType === 'SimpleScaling') return ScalingAdjustment;
  if (PolicyType !== 'StepScaling') throw validationError(`A policy of type ${PolicyType} cannot be executed.`);
  if (MetricValue === undefined || BreachThreshold === undefined) {
    throw validationError('You must specify both a metric value and a breach threshold for a StepScaling policy.');
  }
  // A step includes whichever of its two bounds is nearer the threshold.
  const excess = MetricValue - BreachThreshold;
  const steps = StepAdjustments.filter(
    ({ MetricIntervalLowerBound: lower = -Infinity, MetricIntervalUpperBound: upper = Infinity }) =>
      excess >= lower && excess <= upper,
  ).sort((a, b) => (a.MetricIntervalLowerBound ?? -Infinity) - (b.MetricIntervalLowerBound ?? -Infinity));
  const step = steps.at(excess < 0 ? 0 : -1);
  if (step) return step.ScalingAdjustment;
  throw validationError(
    `No step adjustment found for metric value ${MetricValue} and breach threshold ${BreachThreshold}`,
  );
}

function checkPolicy(settings: PolicySettings): void {
  const { PolicyType, AdjustmentType, Cooldown } = settings;
  checkChoice('policyType', PolicyType, POLICY_TYPES);
  checkChoice('adjustmentType', AdjustmentType, ADJUSTMENT_TYPES);
  if (Cooldown !== undefined && !(Cooldown >= 0)) throw validationError('The cooldown must be a number of seconds.');
  enforce(POLICY_RULES, settings);
}
