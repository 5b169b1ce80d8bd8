import type { HealthCheckPlan, PoolPlan, TargetPlan } from '../../protocol/router/balancer-plan.ts';
import type { NetworkPlan } from '../../protocol/router/network-plan.ts';
import { type ServiceContext, scaledMs } from '../common/context.ts';
import { contains, EVERYWHERE } from '../ec2/cidr.ts';
import { ALL_PROTOCOLS, TCP, UDP } from '../ec2/security-group-rules.ts';
import { attributesOf } from './attributes.ts';
import { isSecure, parseCheckTarget } from './classic-settings.ts';
import { whyUnchecked } from './health.ts';
import { proxyProtocolOf } from './listener-plan.ts';
import type { Balancer, ClassicBalancer, Registration, TargetGroup } from './model.ts';
import type { BalancingRegion } from './region.ts';
import type { Pool } from './registrations.ts';
import { parseStatuses } from './target-groups.ts';

// This file converts a pool's targets and health check for the router.

/** However far the time scale shortens the interval, checks must not flood the target. */
const MIN_INTERVAL_MS = 200;

interface PlanContext {
  region: BalancingRegion;
  balancer: Balancer;
  network: NetworkPlan;
  context: ServiceContext;
}

export function poolPlan(planContext: PlanContext, pool: Pool): PoolPlan {
  const { region, balancer, context } = planContext;
  const check = healthCheckPlan(pool);
  return {
    id: pool.id,
    leastBusy: 'classic' in pool || pool.attributes['load_balancing.algorithm.type'] === 'least_outstanding_requests',
    // Only the interval is scaled. The time-out depends on the target's own speed, which no time scale changes.
    check: { ...check, intervalMs: Math.max(MIN_INTERVAL_MS, scaledMs(context, check.intervalMs / 1000)) },
    targets: region
      .registrationsOf(pool.id)
      .filter((registration) => !whyUnchecked(region, balancer, registration))
      .flatMap((registration) => targetPlan(planContext, pool, registration) ?? []),
  };
}

export function healthCheckPlan(pool: Pool): HealthCheckPlan {
  return 'classic' in pool ? classicCheck(pool) : groupCheck(pool);
}

export function addressOf(region: BalancingRegion, { targetId }: Registration): string | undefined {
  if (targetId.startsWith('arn:')) return region.nodesOf(targetId)[0]?.privateAddress;
  return region.ec2.instances.find(targetId)?.privateAddress ?? targetId;
}

function classicCheck({ classic: { healthCheck: check } }: ClassicBalancer): HealthCheckPlan {
  const { protocol, port, path } = parseCheckTarget(check.Target);
  return {
    port,
    secure: isSecure(protocol),
    http: path ? { path: encodeURI(path).replaceAll('%25', '%'), statuses: [[200, 200]] } : undefined,
    intervalMs: check.Interval * 1000,
    timeoutMs: check.Timeout * 1000,
    healthyThreshold: check.HealthyThreshold,
    unhealthyThreshold: check.UnhealthyThreshold,
  };
}

function groupCheck(group: TargetGroup): HealthCheckPlan {
  const { healthCheck: check } = group;
  const [path, codes] = [check.HealthCheckPath, check.Matcher?.HttpCode];
  return {
    port: Number(check.HealthCheckPort) || undefined,
    secure: isSecure(check.HealthCheckProtocol),
    proxyProtocol: proxyProtocolOf(group),
    http: path && codes ? { path, statuses: parseStatuses(codes) } : undefined,
    intervalMs: check.HealthCheckIntervalSeconds * 1000,
    timeoutMs: check.HealthCheckTimeoutSeconds * 1000,
    healthyThreshold: check.HealthyThresholdCount,
    unhealthyThreshold: check.UnhealthyThresholdCount,
  };
}

function targetPlan(planContext: PlanContext, pool: Pool, registration: Registration): TargetPlan | undefined {
  const { region, balancer } = planContext;
  const address = addressOf(region, registration);
  if (!address) return undefined;
  const zone = region.ec2.subnets.inVpc(balancer.vpcId).find(({ cidr }) => contains(cidr, address))?.zone;
  const nodes = region.nodesOf(balancer.id);
  const node = nodes.find((each) => region.zoneOf(each) === zone) ?? nodes[0]!;
  const port = registration.port ?? balancer.classic!.listeners[0]!.InstancePort;
  const showsClient = !('classic' in pool) && attributesOf(pool)['preserve_client_ip.enabled'] === 'true';
  return {
    id: registration.id,
    address,
    port,
    source: node.privateAddress,
    draining: registration.drainingUntil !== undefined,
    admittedClients: showsClient
      ? admittedClients(planContext, address, port, pool.protocol === 'UDP' || pool.protocol === 'QUIC' ? UDP : TCP)
      : undefined,
  };
}

/**
 * Lists the client addresses that a target's security groups admit. A rule that names one of the balancer's groups
 * admits whatever comes through it.
 */
function admittedClients(
  { region, balancer, network }: PlanContext,
  address: string,
  port: number,
  protocol: number,
): string[] {
  const own = network.guests.find((guest) => guest.address === address)?.securityGroupIds ?? [];
  const trusted = region.groupIdsOf(balancer.id);
  return network.securityGroups
    .flatMap(({ id, ingress }) => (own.includes(id) ? ingress : []))
    .filter(
      (rule) => rule.protocol === ALL_PROTOCOLS || (rule.protocol === protocol && rule.from <= port && port <= rule.to),
    )
    .flatMap(({ peer }) => {
      if ('cidr' in peer) return peer.cidr;
      if (trusted.includes(peer.groupId)) return EVERYWHERE;
      return network.guests
        .filter((guest) => guest.securityGroupIds.includes(peer.groupId))
        .map((guest) => guest.address);
    });
}
