import { isIPv4 } from 'node:net';
import { addressMatcher } from '../../lib/addresses.ts';
import { ApiError, validationError } from '../../lib/api-error.ts';
import { checkRange } from '../common/constraints.ts';
import { type ServiceContext, scaledMs } from '../common/context.ts';
import { newId } from '../ec2/ids.ts';
import { isLocal } from '../ec2/vpcs.ts';
import { attributesOf } from './attributes.ts';
import type { ClassicBalancer, Registration, TargetGroup } from './model.ts';
import type { BalancingRegion } from './region.ts';

/** Whatever holds targets: a target group or a classic balancer. */
export type Pool = TargetGroup | ClassicBalancer;

export interface Target {
  Id: string;
  Port?: number | undefined;
}

const isPrivate = addressMatcher(['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16']);

export function findRegistration(region: BalancingRegion, pool: Pool, target: Target): Registration | undefined {
  const port = portOf(pool, target);
  return region.registrationsOf(pool.id).find((each) => each.targetId === target.Id && each.port === port);
}

export function portOf(pool: Pool, { Port }: Target): number | undefined {
  return 'classic' in pool ? undefined : (Port ?? pool.port);
}

/** Registers targets. A target that is still draining takes traffic again. */
export function registerTargets(region: BalancingRegion, pool: Pool, targets: Target[]): void {
  for (const target of targets) {
    if ('classic' in pool) checkClassicInstance(region, pool, target.Id);
    else checkTarget(region, pool, target);
  }
  for (const stale of region.registrations.list()) if (region.isGone(stale)) region.registrations.delete(stale.id);
  for (const target of targets) {
    const id = findRegistration(region, pool, target)?.id ?? newId('target');
    const { id: poolId, vpcId } = pool;
    region.registrations.put({ id, vpcId, poolId, targetId: target.Id, port: portOf(pool, target), tags: [] });
  }
}

/** Stops new traffic to those of these targets that are registered, and returns their registrations. */
export function beginDraining(
  region: BalancingRegion,
  pool: Pool,
  targets: Target[],
  context: ServiceContext,
): Registration[] {
  const drainingUntil = Date.now() + scaledMs(context, drainSeconds(pool));
  return targets
    .flatMap((target) => findRegistration(region, pool, target) ?? [])
    .map((registration) => region.registrations.put({ drainingUntil, ...registration }));
}

export function forgetTargets(region: BalancingRegion, poolId: string): void {
  for (const each of region.registrations.list()) if (each.poolId === poolId) region.registrations.delete(each.id);
}

function drainSeconds(pool: Pool): number {
  if (!('classic' in pool)) return Number(attributesOf(pool)['deregistration_delay.timeout_seconds']);
  return pool.classic.draining.Enabled ? pool.classic.draining.Timeout : 0;
}

function checkClassicInstance({ ec2 }: BalancingRegion, balancer: ClassicBalancer, id: string): void {
  const instance = ec2.instances.find(id);
  if (!instance || instance.state === 'terminated') {
    throw new ApiError('InvalidInstance', `The requested instance ${id} is invalid: it does not exist`);
  }
  if (instance.vpcId !== balancer.vpcId) {
    throw new ApiError('InvalidInstance', `EC2 instance ${id} is not in the same VPC as ELB.`);
  }
}

function checkTarget(region: BalancingRegion, { targetType, vpcId = '' }: TargetGroup, { Id, Port }: Target): void {
  const refuse = (problem: string): never => {
    throw new ApiError('InvalidTarget', `The following targets ${problem}: '${Id}'`);
  };
  checkRange('targets.member.port', Port, 1, 65_535);
  if (targetType === 'instance') {
    if (!Id.startsWith('i-')) throw validationError(`Instance ID '${Id}' is not valid`);
    const instance = region.ec2.instances.find(Id) ?? refuse('are not valid instances');
    if (!['pending', 'running'].includes(instance.state)) refuse('are not in a running state and cannot be registered');
    if (instance.vpcId !== vpcId) refuse(`are not in the target group VPC '${vpcId}'`);
  } else if (targetType === 'ip') {
    if (!isIPv4(Id)) throw validationError(`The IP address '${Id}' is not a valid IPv4 address`);
    const inVpc = isLocal(region.ec2.vpcs.get(vpcId), Id);
    if (!inVpc && !isPrivate(Id)) refuse('are not within the VPC or a private range');
  } else if (targetType === 'alb') {
    const balancer = region.balancers.find(Id);
    if (balancer?.kind !== 'application' || balancer.vpcId !== vpcId)
      refuse('are not application load balancers of the VPC');
  }
}
