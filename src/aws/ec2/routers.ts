import type { Networks } from '../../compute/networks/networks.ts';
import { Serial } from '../../lib/serial.ts';
import type { NetworkPlan } from '../../protocol/router/network-plan.ts';
import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from '../common/context.ts';
import { networkPlan } from './network-plan.ts';
import type { Region } from './region.ts';

interface Router {
  region: string;
  vpcId: string;
}

/** Keeps a router, with the current plan, in each VPC that needs one, and in no other. */
export class Routers {
  /** The functions by which other services add to each plan. */
  readonly extensions: ((plan: NetworkPlan) => NetworkPlan)[] = [];
  /** The functions by which other services learn that a plan is in force. */
  readonly followUps: ((plan: NetworkPlan) => Promise<void>)[] = [];
  private readonly routers: Collection<Router>;
  private readonly appliedPlans = new Map<string, string>();
  private readonly turns = new Serial();

  constructor(
    private readonly context: ServiceContext,
    private readonly networks: Networks | undefined,
  ) {
    this.routers = context.store.collection('ec2.router');
  }

  /** Lists the routers that this home has recorded the intent to make. */
  list(): Router[] {
    return this.routers.all();
  }

  get isBusy(): boolean {
    return !this.turns.isIdle;
  }

  plan(region: Region, vpcId: string): NetworkPlan | undefined {
    const plan = networkPlan(region, vpcId, this.context.secret);
    return plan && this.extensions.reduce((extended, extend) => extend(extended), plan);
  }

  /** Resolves once the VPC's network matches all that was stored before the call. */
  async reconcile(region: Region, vpcId: string, progress?: (line: string) => void): Promise<void> {
    const { networks } = this;
    if (!networks) return;
    await this.turns.runFor(vpcId, async () => {
      const plan = this.plan(region, vpcId);
      if (!plan) return this.remove(networks, region, vpcId);
      const text = JSON.stringify(plan);
      if (this.appliedPlans.get(vpcId) === text) return;
      this.appliedPlans.delete(vpcId);
      this.routers.put(region.name, vpcId, { region: region.name, vpcId });
      await this.context.store.synced();
      await networks.apply(plan, progress);
      for (const followUp of this.followUps) await followUp(plan);
      this.appliedPlans.set(vpcId, text);
    });
  }

  private async remove(networks: Networks, region: Region, vpcId: string): Promise<void> {
    if (!this.routers.get(region.name, vpcId)) return;
    this.appliedPlans.delete(vpcId);
    await this.context.store.synced();
    await networks.remove(vpcId);
    this.routers.delete(region.name, vpcId);
  }
}
