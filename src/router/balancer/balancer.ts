import type { HealthReport, ListenerPlan } from '../../protocol/balancer-plan.ts';
import type { Front, Listening } from './front.ts';
import { listenForHttp } from './http.ts';
import type { BalancerConfig } from './messages.ts';
import { Pool } from './pool.ts';
import { listenForTcp } from './tcp.ts';
import { listenForUdp } from './udp.ts';

const LISTEN = { http: listenForHttp, tcp: listenForTcp, udp: listenForUdp };

/** A load balancer. A new configuration changes only what differs, so it costs no connection and no health. */
export class Balancer {
  readonly #pools = new Map<string, Pool>();
  readonly #listeners = new Map<string, { front: Front; listening: Listening }>();

  constructor(private readonly onHealthChange: () => void) {}

  health(): HealthReport {
    const targets = [...this.#pools.values()].flatMap((pool) => pool.targets);
    return Object.fromEntries(targets.map((target) => [target.plan.id, target.report()]));
  }

  async configure(config: BalancerConfig): Promise<void> {
    const { pools, listeners, kind } = config.plan;
    for (const [id, pool] of this.#pools) {
      if (pools.some((plan) => plan.id === id)) continue;
      pool.retire();
      this.#pools.delete(id);
    }
    for (const plan of pools) {
      const pool = this.#pools.get(plan.id) ?? new Pool(kind !== 'classic', this.onHealthChange);
      this.#pools.set(plan.id, pool);
      pool.follow(plan);
    }

    const wanted = new Map(listeners.map((listener) => [socketOf(listener, config), listener]));
    for (const [key, { front, listening }] of this.#listeners) {
      const listener = wanted.get(key);
      if (listener) Object.assign(front, config, { listener });
      else {
        listening.close();
        this.#listeners.delete(key);
      }
    }
    for (const [key, listener] of wanted) {
      if (this.#listeners.has(key)) continue;
      const front = { ...config, listener, pools: this.#pools };
      this.#listeners.set(key, { front, listening: await LISTEN[listener.protocol](front) });
    }
  }
}

/** What cannot change without listening afresh. */
function socketOf({ protocol, port, secure }: ListenerPlan, { plan, addresses }: BalancerConfig): string {
  return JSON.stringify([protocol, port, secure, secure && plan.http.http2, protocol === 'udp' && addresses]);
}
