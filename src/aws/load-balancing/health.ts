import type { TargetReport } from '../../protocol/router/balancer-plan.ts';
import { balancerUsing } from './forwarding.ts';
import type { Balancer, Registration } from './model.ts';
import type { BalancingRegion } from './region.ts';
import type { Pool } from './registrations.ts';

/** A target's health, in the words of DescribeTargetHealth. */
export interface TargetHealth {
  state: 'initial' | 'healthy' | 'unhealthy' | 'unused' | 'draining' | 'unavailable';
  reason?: string;
  description?: string;
  /** How the latest check went, which the state follows only after its threshold. */
  lastCheck?: TargetReport['lastCheck'];
}

export const NOT_REGISTERED: TargetHealth = {
  state: 'unused',
  reason: 'Target.NotRegistered',
  description: 'Target is not registered to the target group',
};

export const WRONG_ZONE = 'Target is in an Availability Zone that is not enabled for the load balancer';

export function balancerOf(region: BalancingRegion, pool: Pool): Balancer | undefined {
  return 'classic' in pool ? pool : balancerUsing(region, pool.id);
}

/** Says why the balancer does not check this target at all, if it does not. */
export function whyUnchecked(
  region: BalancingRegion,
  balancer: Balancer | undefined,
  { targetId }: Registration,
): TargetHealth | undefined {
  const unused = (reason: string, description: string): TargetHealth => ({ state: 'unused', reason, description });
  if (!balancer)
    return unused('Target.NotInUse', 'Target group is not configured to receive traffic from the load balancer');
  if (targetId.includes(':lambda:') || balancer.kind === 'gateway') {
    return {
      state: 'unavailable',
      reason: 'Target.HealthCheckDisabled',
      description: 'Health checks are not enabled for this target',
    };
  }
  const instance = region.ec2.instances.find(targetId);
  if (!instance) return undefined;
  if (instance.state !== 'running' && instance.state !== 'pending') {
    return unused(
      'Target.InvalidState',
      `Target is in the ${instance.state.startsWith('stop') ? 'stopped' : 'terminated'} state`,
    );
  }
  const inZone = region.nodesOf(balancer.id).some((node) => region.zoneOf(node) === instance.zone);
  return inZone ? undefined : unused('Target.NotInUse', WRONG_ZONE);
}

export function reportedHealth({ state, lastCheck }: TargetReport = { state: 'initial' }): TargetHealth {
  const health = (reason: string, description: string): TargetHealth => ({ state, reason, description, lastCheck });
  if (state === 'healthy') return { state, lastCheck };
  if (state === 'initial') {
    return lastCheck === undefined
      ? health('Elb.RegistrationInProgress', 'Target registration is in progress')
      : health('Elb.InitialHealthChecking', 'Initial health checks in progress');
  }
  if (typeof lastCheck === 'number') {
    return health('Target.ResponseCodeMismatch', `Health checks failed with these codes: [${lastCheck}]`);
  }
  return lastCheck === 'timeout'
    ? health('Target.Timeout', 'Request timed out')
    : health('Target.FailedHealthChecks', 'Health checks failed');
}
