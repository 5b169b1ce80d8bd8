import { Serial } from '../../lib/serial.ts';
import type { HealthReport, ListenerPlan } from '../../protocol/router/balancer-plan.ts';
import { listenForHttp } from './http.ts';
import type { ListenerSocket, ListenerState } from './listener.ts';
import type { BalancerConfig, BalancerStatus } from './messages.ts';
import { Pool } from './pool.ts';
import { listenForTcp } from './tcp.ts';
import { listenForUdp } from './udp.ts';

const LISTEN = { http: listenForHttp, tcp: listenForTcp, udp: listenForUdp };

/** A load balancer. A new configuration changes only what differs, so it costs no connection and no health. */
class Balancer {
  readonly #pools = new Map<string, Pool>();
  readonly #listeners = new Map<string, { state: ListenerState; listening: ListenerSocket }>();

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

    const sockets = config.addresses.flatMap((address) => listeners.map((listener) => ({ address, listener })));
    const wanted = new Map(sockets.map((socket) => [keyOf(socket, config), socket]));
    for (const [key, { state, listening }] of this.#listeners) {
      const listener = wanted.get(key)?.listener;
      if (listener) {
        if (config.certificate) listening.setSecureContext?.(config.certificate);
        Object.assign(state, config, { listener });
      } else {
        listening.close();
        this.#listeners.delete(key);
      }
    }
    for (const [key, { address, listener }] of wanted) {
      if (this.#listeners.has(key)) continue;
      const state = { ...config, listener, pools: this.#pools };
      this.#listeners.set(key, { state, listening: await LISTEN[listener.protocol](state, address) });
    }
  }
}

/** Joins the settings of a listener that cannot change without a new socket. */
function keyOf({ address, listener }: { address: string; listener: ListenerPlan }, { plan }: BalancerConfig): string {
  return [address, listener.port, listener.protocol, listener.secure, listener.secure && plan.http.http2].join();
}

/** Runs one load balancer as a child of the router. An error ends the process, and the router starts another. */
export function runBalancer(): void {
  const sendStatus = (ready: boolean): void =>
    void process.send?.({ ready, health: balancer.health() } satisfies BalancerStatus);
  const balancer = new Balancer(() => sendStatus(false));
  const changes = new Serial();
  process.on('disconnect', () => process.exit());
  process.on('message', (config: BalancerConfig) => {
    void changes.run(() => balancer.configure(config)).then(() => sendStatus(true));
  });
  sendStatus(true);
}
