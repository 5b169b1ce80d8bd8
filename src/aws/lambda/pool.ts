import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../lib/host-error.ts';
import { type ServiceContext, scaledMs } from '../common/context.ts';
import type { Environment } from './environments.ts';

const MOST = { ofVersion: 10, inAll: 32 };
/** Starting a sandbox takes about this long, so an event waits this long for a busy one before another is started. */
const PATIENCE_MS = 1000;
const RECHECK_MS = 100;
const IDLE_SECONDS = 60;
/** An environment's keys last for five hours at least. */
const LONGEST_LIFE_MS = 4 * 3600_000;
/** A provider's answer arrives before its invocation ends, so its function may be deleted while it logs its last lines. */
const DELETE_GRACE_MS = 2000;

export interface Demand {
  functionArn: string;
  /** Environments with the same key can take each other's events. */
  key: string;
  limit?: number;
  start: () => Promise<Environment>;
}

/** The use of an environment for one invocation. */
export interface Lease {
  environment: Environment;
  /** Notes that the handler has the event. */
  begin(): void;
  release(isReusable: boolean): void;
}

/** The function was deleted, or the server is stopping. */
export class Withdrawn extends Error {}

interface Slot extends Pick<Demand, 'functionArn' | 'key'> {
  environment: Promise<Environment>;
  createdAt: number;
  /** Resolves when the present lease ends. It is absent from an idle slot. */
  leased?: Promise<void>;
  beganAt?: number;
  isRetired?: boolean;
  idleTimer?: NodeJS.Timeout;
  stopped?: Promise<void>;
}

interface Waiter {
  demand: Demand;
  resolve(lease: Promise<Lease>): void;
}

/** Starts execution environments as events need them, uses them again, and stops those that are idle. */
export class Pool {
  private readonly slots = new Set<Slot>();
  private readonly stopping = new Set<Slot>();
  private waiters: Waiter[] = [];
  private recheck?: NodeJS.Timeout;

  constructor(private readonly context: ServiceContext) {}

  acquire(demand: Demand): Promise<Lease> {
    return new Promise((resolve) => {
      this.waiters.push({ demand, resolve });
      this.dispatch();
    });
  }

  /** Stops a function's idle environments now, and its busy ones when their invocations end. */
  async retire(functionArn: string): Promise<void> {
    const own = [...this.slots].filter((slot) => slot.functionArn === functionArn);
    for (const slot of own) slot.isRetired = true;
    for (const slot of own) if (!slot.leased) void this.stop(slot);
    await Promise.all([...this.stopping].flatMap((slot) => (slot.functionArn === functionArn && slot.stopped) || []));
  }

  /** Ends all of a function's invocations, and resolves once its environments are gone. */
  async remove(functionArn: string): Promise<void> {
    this.withdraw(({ demand }) => demand.functionArn === functionArn);
    const busy = [...this.slots].filter((slot) => slot.functionArn === functionArn && slot.leased !== undefined);
    const finish = async (slot: Slot): Promise<void> => {
      await Promise.race([slot.leased, sleep(DELETE_GRACE_MS, undefined, { ref: false })]);
      await this.stop(slot);
    };
    await Promise.all([this.retire(functionArn), ...busy.map(finish)]);
  }

  /** The sandboxes end with the compute driver. */
  close(): void {
    this.withdraw(() => true);
    clearTimeout(this.recheck);
    for (const slot of this.slots) clearTimeout(slot.idleTimer);
    this.slots.clear();
  }

  private withdraw(isGone: (waiter: Waiter) => boolean): void {
    for (const waiter of this.waiters.filter(isGone)) waiter.resolve(Promise.reject(new Withdrawn()));
    this.waiters = this.waiters.filter((waiter) => !isGone(waiter));
  }

  private dispatch(): void {
    this.waiters = this.waiters.filter((waiter) => {
      const slot = this.slotFor(waiter.demand);
      if (slot) waiter.resolve(this.lease(slot, waiter.demand));
      return !slot;
    });
    clearTimeout(this.recheck);
    if (this.waiters.length > 0) this.recheck = setTimeout(() => this.dispatch(), RECHECK_MS);
  }

  /** While all of a version's environments are slow to come free, their number doubles. */
  private slotFor({ functionArn, key, limit = Infinity, start }: Demand): Slot | undefined {
    const own = [...this.slots].filter((slot) => slot.key === key && !slot.isRetired);
    const idle = own.findLast(({ leased }) => !leased);
    if (idle) return idle;
    const running = own.flatMap(({ beganAt }) => beganAt ?? []);
    const areSlow = running.every((beganAt) => Date.now() - beganAt > PATIENCE_MS);
    if (!areSlow || own.length >= Math.min(limit, MOST.ofVersion, 2 * running.length || 1)) return undefined;
    if (this.slots.size >= MOST.inAll) {
      const spare = [...this.slots].find(({ leased }) => !leased);
      if (!spare) return undefined;
      void this.stop(spare);
    }
    const slot = { functionArn, key, environment: start(), createdAt: Date.now() };
    this.slots.add(slot);
    return slot;
  }

  private async lease(slot: Slot, demand: Demand): Promise<Lease> {
    let end!: () => void;
    const isWarm = slot.idleTimer !== undefined;
    slot.leased = new Promise((resolve) => (end = resolve));
    clearTimeout(slot.idleTimer);
    const release = (isReusable: boolean): void => {
      slot.leased = slot.beganAt = undefined;
      end();
      if (!this.slots.has(slot)) return;
      if (!isReusable || slot.isRetired || Date.now() - slot.createdAt > LONGEST_LIFE_MS) void this.stop(slot);
      else slot.idleTimer = setTimeout(() => void this.stop(slot), scaledMs(this.context, IDLE_SECONDS)).unref();
      this.dispatch();
    };
    const environment = await slot.environment.catch((error: unknown) => {
      release(false);
      throw error;
    });
    if (!isWarm || !environment.sandbox.hasEnded) {
      return { environment, release, begin: () => void (slot.beganAt = Date.now()) };
    }
    // Its container was removed while it was idle.
    release(false);
    return this.acquire(demand);
  }

  private stop(slot: Slot): Promise<void> {
    if (this.slots.delete(slot)) {
      clearTimeout(slot.idleTimer);
      this.stopping.add(slot);
      slot.stopped = slot.environment
        .then(
          (environment) => environment.stop(),
          () => {},
        )
        .catch((error: unknown) => this.context.log(`Could not stop ${slot.functionArn}: ${messageOf(error)}`))
        .finally(() => this.stopping.delete(slot));
    }
    return slot.stopped ?? Promise.resolve();
  }
}
