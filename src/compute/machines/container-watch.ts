import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../lib/host-error.ts';
import type { Containers } from '../containers.ts';

const RETRY_MS = 500;
const SWEEP_MS = 15_000;

export interface WatchOptions {
  containers: Containers;
  /** The instances and VPCs whose containers should be running. */
  wantedIds: () => string[];
  /** The instances whose containers should exist without running. */
  stoppedIds: () => string[];
  /** Hears of a container that may have ended or been removed, perhaps more than once. */
  onEnded: (id: string) => void;
  log: (message: string) => void;
  signal: AbortSignal;
}

/** Follows the runtime's events until the signal aborts. A slow sweep catches what they miss: Podman may keep none. */
export function watchContainers(options: WatchOptions): void {
  const { log, signal } = options;
  const repeat = async (task: (options: WatchOptions) => Promise<void>, pause: number): Promise<void> => {
    let lastProblem: string | undefined;
    while (!signal.aborted) {
      const problem = await task(options).then(() => undefined, messageOf);
      if (problem && problem !== lastProblem && !signal.aborted) log(`Cannot watch the container runtime: ${problem}`);
      lastProblem = problem;
      await sleep(pause, undefined, { signal }).catch(() => {});
    }
  };
  void repeat(followEvents, RETRY_MS);
  void repeat(sweep, SWEEP_MS);
}

async function followEvents({ containers, wantedIds, onEnded, signal }: WatchOptions): Promise<void> {
  // Docker calls the events `die` and `destroy`, and Podman filters on `died` and `remove`.
  const filters = { type: ['container' as const], event: ['die', 'died', 'destroy', 'remove'] };
  const events = (await containers.runtime.docker.getEvents({ filters, abortSignal: signal })) as Readable;
  // Any of them may have ended while the runtime could not be heard.
  for (const id of wantedIds()) onEnded(id);
  for await (const line of createInterface({ input: events, signal })) {
    const { Actor } = JSON.parse(line) as { Actor?: { Attributes?: { name?: string } } };
    const id = containers.idOf(Actor?.Attributes?.name ?? '');
    if (id) onEnded(id);
  }
}

async function sweep({ containers, wantedIds, stoppedIds, onEnded }: WatchOptions): Promise<void> {
  const [wanted, stopped] = [wantedIds(), stoppedIds()];
  if (wanted.length + stopped.length === 0) return;
  const runs = new Map(
    (await containers.list()).map(({ instanceId, vpcId, running }) => [instanceId ?? vpcId, running]),
  );
  for (const id of wanted) if (!runs.get(id)) onEnded(id);
  for (const id of stopped) if (!runs.has(id)) onEnded(id);
}
