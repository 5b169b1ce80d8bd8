import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../lib/host-error.ts';
import type { CheckFailure, HealthReport, TargetReport } from '../../protocol/router/balancer-plan.ts';
import type { ServiceContext } from '../common/context.ts';
import type { Ec2 } from '../ec2/ec2.ts';
import { withBalancers } from './balancer-plan.ts';
import { balancerOf, NOT_REGISTERED, reportedHealth, type TargetHealth, whyUnchecked } from './health.ts';
import type { Registration } from './model.ts';
import { BalancingRegion } from './region.ts';
import { beginDraining, findRegistration, type Pool, registerTargets, type Target } from './registrations.ts';

export type { TargetHealth } from './health.ts';

/** How other services name a classic balancer or a target group. */
export type PoolName = { balancerName: string } | { targetGroupArn: string };

const DRAIN_CHECK_MS = 100;

interface Events {
  /** A target has become unhealthy for the reason in `failure` or, if that is undefined, has recovered. */
  verdict: [region: BalancingRegion, registration: Registration, failure: CheckFailure | undefined];
}

/** Load balancers of all three kinds, and the health of their targets. */
export class LoadBalancing extends EventEmitter<Events> {
  private readonly regions = new Map<string, BalancingRegion>();
  /** The last report of each VPC's router, which the router sends again whenever a server attaches. */
  private readonly reports = new Map<string, HealthReport>();
  private readonly closing = new AbortController();

  constructor(
    private readonly context: ServiceContext,
    private readonly ec2: Ec2,
  ) {
    super();
    ec2.extendPlans((plan) => withBalancers(plan, this.region(plan.region), context));
    ec2.dependencies.compute?.networks.onTargetHealth((vpcId, report) => this.receiveReport(vpcId, report));
  }

  /** Finishes the draining that a restart interrupted. */
  start(): void {
    for (const name of this.ec2.regionNames()) {
      const draining = this.region(name)
        .registrations.list()
        .filter(({ drainingUntil }) => drainingUntil);
      this.finishDraining(name, draining);
    }
  }

  close(): void {
    this.closing.abort();
  }

  /** Returns a region for reading. Write through `change`, so that routers follow. */
  region(name: string): BalancingRegion {
    const region = this.regions.get(name) ?? new BalancingRegion(this.ec2.region(name), this.context.store);
    this.regions.set(name, region);
    return region;
  }

  /** Runs `work`, which must be synchronous, and resolves once the balancers that it touched have followed. */
  change<T>(regionName: string, work: (region: BalancingRegion) => T): Promise<T> {
    return this.ec2.change(regionName, () => work(this.region(regionName)));
  }

  /** Returns a pool, or throws AWS's error if there is none. The pool's instances must be in its `vpcId`. */
  pool(regionName: string, name: PoolName): Pool {
    const region = this.region(regionName);
    return 'balancerName' in name ? region.classic(name.balancerName) : region.targetGroups.get(name.targetGroupArn);
  }

  /** Registers targets, and is safe to call twice. An instance may still be pending. */
  register(regionName: string, name: PoolName, targets: Target[]): Promise<void> {
    return this.change(regionName, (region) => registerTargets(region, this.pool(regionName, name), targets));
  }

  /** Resolves once the targets get no new traffic. They drain in the background. */
  async beginDeregistering(regionName: string, name: PoolName, targets: Target[]): Promise<void> {
    this.finishDraining(regionName, await this.stopTraffic(regionName, name, targets));
  }

  /**
   * Resolves once the targets have drained. A target that is not registered, or whose pool is gone, counts as drained.
   */
  async deregister(regionName: string, name: PoolName, targets: Target[]): Promise<void> {
    const region = this.region(regionName);
    const id = 'balancerName' in name ? region.classicArn(name.balancerName) : name.targetGroupArn;
    if (region.registrationsOf(id).length === 0) return;
    const draining = await this.stopTraffic(regionName, name, targets);
    await Promise.all(draining.map((registration) => this.drain(regionName, registration.id)));
  }

  health(regionName: string, name: PoolName, target: Target): TargetHealth {
    const region = this.region(regionName);
    const pool = this.pool(regionName, name);
    const registration = findRegistration(region, pool, target);
    return registration ? this.healthOf(region, pool, registration) : NOT_REGISTERED;
  }

  /** Returns a registered target's health. With nothing booted, every target that would be checked is taken to pass. */
  healthOf(region: BalancingRegion, pool: Pool, registration: Registration): TargetHealth {
    if (registration.drainingUntil) {
      const description = 'Target deregistration is in progress';
      return { state: 'draining', reason: 'Target.DeregistrationInProgress', description };
    }
    const balancer = balancerOf(region, pool);
    return whyUnchecked(region, balancer, registration) ?? reportedHealth(this.reportOn(registration));
  }

  private receiveReport(vpcId: string, report: HealthReport): void {
    const before = this.reports.get(vpcId) ?? {};
    if (Object.keys(report).length > 0) this.reports.set(vpcId, report);
    else this.reports.delete(vpcId);
    if (this.closing.signal.aborted) return;
    for (const region of this.regions.values()) {
      for (const registration of region.registrations.inVpc(vpcId)) {
        const now = report[registration.id];
        if (now && failureOf(now) !== failureOf(before[registration.id]))
          this.emit('verdict', region, registration, failureOf(now));
      }
    }
  }

  private reportOn({ id, vpcId = '' }: Registration): TargetReport | undefined {
    if (!this.ec2.dependencies.compute) return { state: 'healthy', lastCheck: 'passed', drained: true };
    return this.reports.get(vpcId)?.[id];
  }

  private stopTraffic(regionName: string, name: PoolName, targets: Target[]): Promise<Registration[]> {
    return this.change(regionName, (region) =>
      beginDraining(region, this.pool(regionName, name), targets, this.context),
    );
  }

  private finishDraining(regionName: string, registrations: Registration[]): void {
    for (const { id, targetId } of registrations) {
      this.drain(regionName, id).catch((error: unknown) => {
        if (!this.closing.signal.aborted) this.context.log(`Could not drain ${targetId}: ${messageOf(error)}`);
      });
    }
  }

  private async drain(regionName: string, id: string): Promise<void> {
    const region = this.region(regionName);
    for (;;) {
      const registration = region.registrations.find(id);
      if (!registration?.drainingUntil) return;
      if (Date.now() >= registration.drainingUntil || this.hasDrained(region, registration)) break;
      await sleep(DRAIN_CHECK_MS, undefined, { signal: this.closing.signal });
    }
    await this.change(regionName, () => region.registrations.delete(id));
  }

  private hasDrained(region: BalancingRegion, registration: Registration): boolean {
    const balancer = balancerOf(region, region.pool(registration.poolId));
    return Boolean(whyUnchecked(region, balancer, registration) ?? this.reportOn(registration)?.drained);
  }
}

function failureOf(report: TargetReport | undefined): CheckFailure | undefined {
  return report?.state === 'unhealthy' && report.lastCheck !== 'passed' ? report.lastCheck : undefined;
}
