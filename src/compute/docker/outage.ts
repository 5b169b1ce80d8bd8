import { setTimeout as sleep } from 'node:timers/promises';
import { HostError, messageOf } from '../../lib/host-error.ts';
import type { ContainerRuntime } from './connect.ts';

/** Docker Desktop takes about a minute to restart. */
const LONGEST_OUTAGE_MS = 180_000;
const PING_MS = 250;
const ATTEMPTS = 4;

/** Carries work over a restart of the container runtime. */
export class Outages {
  #wait?: Promise<boolean>;

  constructor(
    private readonly runtime: ContainerRuntime,
    private readonly closing: AbortSignal,
  ) {}

  /** Runs `work`, which must be safe to run twice, and again if it failed because the runtime was away. */
  async retry<T>(work: () => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await work();
      } catch (error) {
        if (this.closing.aborted || attempt === ATTEMPTS) throw error;
        if (!isBrokenConnection(error) && (await this.#answers())) throw error;
        this.#wait ??= this.#awaitReturn().finally(() => (this.#wait = undefined));
        if (await this.#wait) continue;
        const problem = `The container runtime has not answered for ${LONGEST_OUTAGE_MS / 60_000} minutes: ${messageOf(error)}.`;
        throw new HostError(problem, 'Start it, and try again.', { cause: error });
      }
    }
  }

  async #awaitReturn(): Promise<boolean> {
    for (const deadline = Date.now() + LONGEST_OUTAGE_MS; Date.now() < deadline; ) {
      await sleep(PING_MS, undefined, { signal: this.closing });
      if (await this.#answers()) return true;
    }
    return false;
  }

  #answers(): Promise<boolean> {
    return this.runtime.docker.ping().then(
      () => true,
      () => false,
    );
  }
}

/** The runtime may be back by the time that it is asked. */
function isBrokenConnection(error: unknown): boolean {
  const { code, syscall } = Object(error) as NodeJS.ErrnoException;
  return syscall === 'connect' || code === 'ECONNRESET' || code === 'EPIPE';
}
