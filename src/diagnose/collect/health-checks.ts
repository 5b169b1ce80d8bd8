import { logicalName } from '../../aws/ec2/tags.ts';
import { balancerOf } from '../../aws/load-balancing/health.ts';
import type { Registration } from '../../aws/load-balancing/model.ts';
import { addressOf, healthCheckPlan } from '../../aws/load-balancing/pool-plan.ts';
import type { BalancingRegion } from '../../aws/load-balancing/region.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { CheckFailure, HealthCheckPlan } from '../../protocol/router/balancer-plan.ts';
import { isInForce } from '../causes/drops.ts';
import { noteOfGuest } from './guest-notes.ts';
import type { Sources } from './sources.ts';

// This file explains why a target fails its load balancer's health check.

export function groupNames({ ec2 }: BalancingRegion, groupIds: string[]): string {
  const groups = groupIds.map((id) => ec2.groups.get(id));
  return groups
    .map((group) => (group.name === 'default' ? `the VPC's default group (${group.id})` : logicalName(group)))
    .join(', ');
}

/** Keeps, with each guest's reports, why its health check fails. A rollback takes the balancer away before anyone asks. */
export function noteHealthChecks(sources: Sources): void {
  sources.services.loadBalancing.on('verdict', (region, registration, failure) => {
    const explained = failure ? explainCheck(sources, region, registration, failure) : Promise.resolve(undefined);
    explained.then(
      (text) => noteOfGuest(sources, registration.targetId, { kind: 'health-check', failure: text }),
      (error: unknown) => sources.services.context.log(`A health check could not be explained: ${messageOf(error)}`),
    );
  });
}

/** What was asked of a target, and why that fails. */
export async function explainCheck(
  sources: Sources,
  region: BalancingRegion,
  registration: Registration,
  failure: CheckFailure,
): Promise<string> {
  const pool = region.pool(registration.poolId);
  const check = healthCheckPlan(pool);
  const port = check.port ?? registration.port;
  const asked = check.http ? `${check.secure ? 'HTTPS' : 'HTTP'} GET ${check.http.path}` : 'a connection';
  const instance = region.ec2.instances.find(registration.targetId);
  const target = instance?.logicalId ? `${instance.logicalId} (${instance.id})` : registration.targetId;
  const barrier = failure === 'timeout' ? await barrierTo(sources, region, registration, port) : undefined;
  return `The health check of ${logicalName(pool)}, ${asked} on port ${port}, fails on ${target}: ${barrier ?? outcomeOf(failure, check)}`;
}

function outcomeOf(failure: CheckFailure, { http, timeoutMs }: HealthCheckPlan): string {
  if (failure === 'refused') return 'nothing listens on that port.';
  if (failure === 'timeout') return `no answer comes within ${timeoutMs / 1000} seconds.`;
  if (failure === 'broken') return 'what listens there hangs up, or speaks another protocol.';
  const expected = http?.statuses.map(([from, to]) => (from === to ? from : `${from}-${to}`)).join(' or ');
  return `it answers ${failure}, and only ${expected} passes.`;
}

async function barrierTo(
  { compute }: Sources,
  region: BalancingRegion,
  registration: Registration,
  port: number | undefined,
): Promise<string | undefined> {
  const balancer = balancerOf(region, region.pool(registration.poolId));
  if (!balancer || !compute) return undefined;
  const nodes = region.nodesOf(balancer.id).map(({ privateAddress }) => privateAddress);
  const address = addressOf(region, registration);
  const [own, theirs] = [
    region.groupIdsOf(balancer.id),
    region.ec2.instances.find(registration.targetId)?.securityGroupIds ?? [],
  ];
  const source = own.length > 0 ? groupNames(region, own) : "the balancer's subnets";
  const drops = (await compute.networks.drops(balancer.vpcId)).filter((each) => isInForce(each));
  const drop = drops.findLast((each) => nodes.includes(each.from) && each.to === address && each.port === port);
  if (drop?.by === 'egress') return `the balancer may not connect to it. Add an egress rule to ${source}.`;
  if (drop?.by === 'ingress') {
    return `its security groups do not admit the balancer. Add an ingress rule for ${source} to ${groupNames(region, theirs) || 'one of them'}.`;
  }
  if (drop?.by !== 'acl') return undefined;
  const subnet = logicalName(region.ec2.subnets.get(drop.subnetId));
  return `the network ACL of ${subnet} drops the ${drop.reply ? 'reply' : 'request'} on its way ${drop.direction === 'ingress' ? 'in' : 'out'}.`;
}
