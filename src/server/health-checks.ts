import type { CheckFailure, HealthCheckPlan } from '../protocol/balancer-plan.ts';
import { isInForce } from '../protocol/drops.ts';
import { messageOf } from '../protocol/host-error.ts';
import { logicalName } from '../services/ec2/tags.ts';
import { balancerOf } from '../services/load-balancing/health.ts';
import type { Registration } from '../services/load-balancing/model.ts';
import { addressOf, healthCheckPlan } from '../services/load-balancing/pool-plan.ts';
import type { BalancingRegion } from '../services/load-balancing/region.ts';
import { noteOfGuest } from './guest-calls.ts';
import type { Parts } from './parts.ts';

export function groupNames({ ec2 }: BalancingRegion, groupIds: string[]): string {
  const groups = groupIds.map((id) => ec2.groups.get(id));
  return groups
    .map((group) => (group.name === 'default' ? `the VPC's default group (${group.id})` : logicalName(group)))
    .join(', ');
}

/** Keeps, with each guest's reports, why its health check fails. A rollback takes the balancer away before anyone asks. */
export function noteHealthChecks(parts: Parts): void {
  parts.services.loadBalancing.on('verdict', (region, registration, failure) => {
    const explained = failure ? explainCheck(parts, region, registration, failure) : Promise.resolve(undefined);
    explained.then(
      (text) => noteOfGuest(parts, registration.targetId, { kind: 'health-check', failure: text }),
      (error: unknown) => parts.services.context.log(`A health check could not be explained: ${messageOf(error)}`),
    );
  });
}

/** What was asked of a target, and why that fails. */
export async function explainCheck(
  parts: Parts,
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
  const barrier = failure === 'timeout' ? await barrierTo(parts, region, registration, port) : undefined;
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
  { compute }: Parts,
  region: BalancingRegion,
  registration: Registration,
  port: number | undefined,
): Promise<string | undefined> {
  const balancer = balancerOf(region, region.pool(registration.poolId));
  if (!balancer || !compute) return undefined;
  const sources = region.nodesOf(balancer.id).map(({ privateAddress }) => privateAddress);
  const address = addressOf(region, registration);
  const [own, theirs] = [
    region.groupIdsOf(balancer.id),
    region.ec2.instances.find(registration.targetId)?.securityGroupIds ?? [],
  ];
  const source = own.length > 0 ? groupNames(region, own) : "the balancer's subnets";
  const drops = (await compute.drops(balancer.vpcId)).filter((each) => isInForce(each));
  const drop = drops.findLast((each) => sources.includes(each.from) && each.to === address && each.port === port);
  if (drop?.by === 'egress') return `the balancer may not connect to it. Add an egress rule to ${source}.`;
  if (drop?.by === 'ingress') {
    return `its security groups do not admit the balancer. Add an ingress rule for ${source} to ${groupNames(region, theirs) || 'one of them'}.`;
  }
  if (drop?.by !== 'acl') return undefined;
  const subnet = logicalName(region.ec2.subnets.get(drop.subnetId));
  return `the network ACL of ${subnet} drops the ${drop.reply ? 'reply' : 'request'} on its way ${drop.direction === 'ingress' ? 'in' : 'out'}.`;
}
