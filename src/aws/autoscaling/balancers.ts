import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, validationError } from '../../lib/api-error.ts';
import type { LoadBalancing, PoolName } from '../load-balancing/load-balancing.ts';
import type { Pool } from '../load-balancing/registrations.ts';
import type { Group } from './group.ts';
import type { NewGroup } from './groups.ts';
import type { GroupSettings, Member } from './model.ts';

const RETRY_PAUSES_MS = [250, 1000, 4000];

export const poolNamed = (name: string): PoolName =>
  name.startsWith('arn:') ? { targetGroupArn: name } : { balancerName: name };
const poolsOf = (settings: GroupSettings): string[] => [...settings.LoadBalancerNames, ...settings.TargetGroupARNs];

/** Keeps a group's instances registered with its classic load balancers and its target groups. */
export class Balancers {
  constructor(private readonly loadBalancing: LoadBalancing) {}

  check({ region, settings }: NewGroup, vpcId: string): void {
    const check = (what: string, name: PoolName): Pool => {
      const refusal = `Provided ${what} may not be valid. Please ensure they exist and try again.`;
      let pool: Pool;
      try {
        pool = this.loadBalancing.pool(region, name);
      } catch (error) {
        throw error instanceof ApiError ? validationError(refusal, error.message) : error;
      }
      if (!pool.vpcId || pool.vpcId === vpcId) return pool;
      throw validationError(refusal, `${pool.name} is in ${pool.vpcId}, and the group's instances are in ${vpcId}.`);
    };
    for (const balancerName of settings.LoadBalancerNames) check('Load Balancers', { balancerName });
    for (const targetGroupArn of settings.TargetGroupARNs) {
      const pool = check('Target Groups', { targetGroupArn });
      if ('targetType' in pool && pool.targetType !== 'instance') {
        throw validationError(
          `Provided Target Groups '${targetGroupArn}' has invalid target type. Please ensure all provided Target Groups have target type of instance.`,
        );
      }
    }
  }

  isRegisteredAsWanted(group: Group, member: Member): boolean {
    const { missing, surplus } = this.differences(group, member);
    return missing.length + surplus.length === 0;
  }

  /** Registers a member where it belongs, and waits for it to drain from where it does not. */
  async follow(group: Group, member: Member, abort: AbortSignal): Promise<void> {
    const { loadBalancing } = this;
    const { region } = group.record;
    const targets = [{ Id: member.id }];
    const { missing, surplus } = this.differences(group, member);
    if (missing.length > 0)
      group.updateMember(member, {
        registrations: [...new Set([...member.registrations, ...missing])],
        registering: true,
      });
    await Promise.all([
      ...missing.map((name) => this.register(region, name, member, abort)),
      ...surplus.map((name) => loadBalancing.deregister(region, poolNamed(name), targets)),
    ]);
    abort.throwIfAborted();
    if (missing.length + surplus.length === 0) return;
    const registrations = member.registrations.filter((name) => !surplus.includes(name));
    group.updateMember(member, { registrations, registering: undefined });
  }

  findsUnhealthy(group: Group, member: Member): boolean {
    return this.finds(group, member, ['unhealthy']);
  }

  /** Says whether the member has yet to pass a health check of one of its load balancers. */
  doubts(group: Group, member: Member): boolean {
    return this.finds(group, member, ['initial', 'unhealthy']);
  }

  /** A refusal is final. Any other failure is of this machine, such as a router that is restarting, and may pass. */
  private async register(region: string, name: string, { id: Id }: Member, abort: AbortSignal): Promise<void> {
    for (const pause of RETRY_PAUSES_MS) {
      try {
        return await this.loadBalancing.register(region, poolNamed(name), [{ Id }]);
      } catch (error) {
        if (error instanceof ApiError) throw error;
        await sleep(pause, undefined, { signal: abort });
      }
    }
    return this.loadBalancing.register(region, poolNamed(name), [{ Id }]);
  }

  private finds({ record }: Group, { id: Id, registrations }: Member, states: string[]): boolean {
    return registrations.some((name) => {
      try {
        return states.includes(this.loadBalancing.health(record.region, poolNamed(name), { Id }).state);
      } catch (error) {
        // A deleted load balancer or target group finds no instance unhealthy.
        if (error instanceof ApiError) return false;
        throw error;
      }
    });
  }

  private differences({ record }: Group, member: Member): { missing: string[]; surplus: string[] } {
    const wanted = member.state === 'Terminating' || member.unbalanced ? [] : poolsOf(record.settings);
    return {
      missing: wanted.filter((name) => member.registering || !member.registrations.includes(name)),
      surplus: member.registrations.filter((name) => !wanted.includes(name)),
    };
  }
}
