import { availableParallelism } from 'node:os';
import { containerCoreLimit, containerMemoryLimit } from '../../lib/container-limits.ts';
import { UsageError } from '../usage-error.ts';

const MIB = 1024 * 1024;
/** A case has a server. If it boots it also has a router and, as most stacks do, a few guests. */
const BYTES_PER_CASE = { boot: 2048 * MIB, records: 256 * MIB };

/** Jobs that a cluster has no room for only wait, but all of them download their packages at once. */
const JOBS_ON_A_CLUSTER = 20;

/** Reads `--jobs`. On this machine the default is as many as cores and free memory allow. */
export function jobsFor(flag: string | undefined, kind: 'boot' | 'records' | 'cluster'): number {
  if (flag === undefined) {
    if (kind === 'cluster') return JOBS_ON_A_CLUSTER;
    const memory = Math.min(process.availableMemory(), containerMemoryLimit());
    const room = Math.floor(memory / BYTES_PER_CASE[kind]);
    return Math.max(1, Math.min(availableParallelism(), containerCoreLimit(), room));
  }
  if (!/^[1-9]\d*$/.test(flag.trim())) throw new UsageError('--jobs must be a whole number, of at least 1.');
  return Number(flag);
}

/**
 * Runs up to `jobs` items at once, and gives their results in order. The first unfinished item prints as it goes, and
 * the lines of the others are held until it is their turn.
 */
export async function sideBySide<Item, Result>(
  items: Item[],
  jobs: number,
  run: (item: Item, print: (line: string) => void) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const held = items.map((): string[] => []);
  let printing = 0;
  const waiting = items.entries();
  async function work(): Promise<void> {
    for (const [index, item] of waiting) {
      results[index] = await run(item, (line) => (index === printing ? console.error(line) : held[index]?.push(line)));
      while (printing in results) for (const line of held[++printing]?.splice(0) ?? []) console.error(line);
    }
  }
  await Promise.all(Array.from({ length: Math.min(jobs, items.length) }, work));
  return results;
}
