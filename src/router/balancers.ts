import { type ChildProcess, spawn } from 'node:child_process';
import { IP_BATCH, run } from '../lib/run.ts';
import type { BalancerPlan, HealthReport } from '../protocol/router/balancer-plan.ts';
import type { GuestPlan } from '../protocol/router/network-plan.ts';
import type { RouterConfig } from '../protocol/router/tunnel.ts';
import { ipv4, linkName, reservedAddress } from './addresses.ts';
import { BALANCER_ARGUMENT, type BalancerConfig, type BalancerStatus } from './balancer/messages.ts';
import { addLink, inNamespaceOf, type Links } from './links.ts';

const RESTART_MS = 500;

export interface BalancerEvents {
  onHealth(health: HealthReport): void;
  /** A balancer's process has died. Following the configuration again starts another. */
  onLost(): void;
}

/**
 * Runs each load balancer as a process with a network namespace of its own, linked to the router once for each node.
 * So its packets meet the rules that an instance's do, and its load does not hold up DNS or instance metadata.
 */
export class Balancers {
  readonly #processes = new Map<string, BalancerProcess>();

  constructor(
    private readonly links: Links,
    private readonly events: BalancerEvents,
  ) {}

  async follow({ plan: { balancers = [], guests }, certificates }: RouterConfig): Promise<void> {
    for (const [id, running] of this.#processes) {
      if (balancers.some((plan) => plan.id === id)) continue;
      this.#processes.delete(id);
      running.child.kill();
    }
    await Promise.all(
      balancers.map(async (plan) => {
        const running = this.#processes.get(plan.id) ?? (await this.#start(plan));
        const nodes = guests.filter(({ instanceId }) => plan.nodeIds.includes(instanceId));
        const boots = plan.nodeIds.map((instanceId) => ({
          instanceId,
          pid: running.child.pid!,
          startedAt: running.startedAt,
        }));
        const [problem] = Object.values(await this.links.add(nodes, boots, linkNode));
        if (problem) throw new Error(`${plan.id} could not be linked: ${problem}`);
        const addresses = nodes.map(({ address }) => address);
        await running.configure({ plan, addresses, certificate: certificates?.[plan.hosts.join()] });
      }),
    );
    // A server that has just attached knows nothing yet.
    this.#report();
  }

  async #start({ id }: BalancerPlan): Promise<BalancerProcess> {
    const running = new BalancerProcess(() => this.#report());
    this.#processes.set(id, running);
    running.child.on('close', () => {
      if (this.#processes.get(id) !== running) return;
      this.#processes.delete(id);
      setTimeout(() => this.events.onLost(), RESTART_MS);
    });
    await running.ready();
    return running;
  }

  #report(): void {
    this.events.onHealth(
      Object.fromEntries([...this.#processes.values()].flatMap(({ health }) => Object.entries(health))),
    );
  }
}

class BalancerProcess {
  readonly startedAt = new Date().toISOString();
  readonly child: ChildProcess = spawn('unshare', ['--net', process.execPath, process.argv[1]!, BALANCER_ARGUMENT], {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  health: HealthReport = {};
  #waiting?: { resolve(): void; reject(error: Error): void };
  #configured = '';

  constructor(onHealth: () => void) {
    this.child
      .on('error', console.error)
      .on('close', () => this.#waiting?.reject(new Error("A load balancer's process ended.")));
    this.child.on('message', ({ ready, health }: BalancerStatus) => {
      this.health = health;
      if (ready) this.#waiting?.resolve();
      else onHealth();
    });
  }

  ready(): Promise<void> {
    return new Promise((resolve, reject) => (this.#waiting = { resolve, reject }));
  }

  async configure(config: BalancerConfig): Promise<void> {
    const text = JSON.stringify(config);
    if (text === this.#configured) return;
    this.#configured = text;
    this.child.send(config, (error) => error && this.#waiting?.reject(error));
    await this.ready();
  }
}

/** Each node has a routing table of its own, since the router takes an address only from the link that it belongs to. */
async function linkNode(node: GuestPlan, pid: number): Promise<void> {
  const [device, address] = [linkName(node.address), ipv4(node.address)];
  const table = `0x${device.slice(-8)}`;
  await addLink(node, pid, device);
  // Public addresses are loopback ones, and clients may have them.
  const script = `echo 1 >/proc/sys/net/ipv4/conf/all/route_localnet && exec ${IP_BATCH.join(' ')}`;
  await run(
    [...inNamespaceOf(pid), 'sh', '-c', script],
    [
      `address add ${address}/32 dev ${device}`,
      `link set ${device} up`,
      `route add default via ${reservedAddress(node.subnetCidr, 1)} dev ${device} onlink table ${table}`,
      `rule add from ${address} table ${table}`,
    ],
  );
}
