import { createHash } from 'node:crypto';
import type { PoolPlan } from '../../protocol/router/balancer-plan.ts';
import { Target } from './target.ts';

/** A target group, or a classic balancer's instances. */
export class Pool {
  targets: Target[] = [];
  #leastBusy = false;
  #turn = 0;

  constructor(
    /** Whether the pool tries all its targets when none is healthy. */
    private readonly failsOpen: boolean,
    private readonly onHealthChange: () => void,
  ) {}

  follow({ targets, check, leastBusy }: PoolPlan): void {
    const known = new Map(this.targets.map((target) => [target.plan.id, target]));
    this.#leastBusy = leastBusy;
    this.targets = targets.map((plan) => {
      const target = known.get(plan.id) ?? new Target(plan, check, this.onHealthChange);
      known.delete(plan.id);
      target.follow(plan, check);
      return target;
    });
    for (const target of known.values()) target.disconnect();
  }

  /** Closes a pool that no listener leads to any more. Requests under way finish. */
  retire(): void {
    for (const target of this.targets) target.health.stop();
  }

  /** Chooses the next target in turn, unless the one that a sticky cookie names can serve. */
  choose(stuckTo?: string): Target | undefined {
    let usable = this.#usable();
    const stuck = stuckTo && usable.find(({ cookie }) => cookie === stuckTo);
    if (stuck) return stuck;
    if (this.#leastBusy) {
      const least = Math.min(...usable.map(({ load }) => load));
      usable = usable.filter(({ load }) => load === least);
    }
    return usable[this.#turn++ % usable.length];
  }

  /** Chooses the same target for one client for as long as the targets stay the same. */
  chooseFor(client: string): Target | undefined {
    const usable = this.#usable();
    return usable[createHash('sha256').update(client).digest().readUInt32BE() % usable.length];
  }

  #usable(): Target[] {
    const registered = this.targets.filter(({ plan }) => !plan.draining);
    const healthy = registered.filter(({ health }) => health.state === 'healthy');
    return healthy.length === 0 && this.failsOpen ? registered : healthy;
  }
}
