import { appendFileSync, createReadStream, mkdtempSync, rmSync, statSync, truncateSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { SavedLogs } from '../../aws/ec2/instance-logs.ts';
import { connectRuntime } from '../../compute/docker/connect.ts';
import { prunableBuildFiles, prunableImages } from '../../compute/images/prunable.ts';
import { prunablePackages } from '../../egress/package-cache.ts';
import type { Home } from '../../lib/home.ts';
import { HostError, messageOf } from '../../lib/host-error.ts';
import type { Prunable } from '../../lib/prunable.ts';

const KEPT_LOG_BYTES = 1024 * 1024;

export interface PruneOptions {
  /** Whether to take what is not stale too, if it can be built or downloaded again. */
  all?: boolean;
  dryRun?: boolean;
}

export interface Pruned {
  removed: Omit<Prunable, 'remove'>[];
  /** Each note says what was left, and why. */
  notes: string[];
}

/** Pruning opens no store, so it needs no server and disturbs none. It never removes a guest, a router or a volume. */
export async function prune(home: Home, { all = false, dryRun = false }: PruneOptions): Promise<Pruned> {
  const pruned: Pruned = { removed: [], notes: [] };
  async function clear(prunable: Prunable[]): Promise<void> {
    for (const { remove, ...item } of prunable) {
      try {
        if (!dryRun) await remove();
        pruned.removed.push(item);
      } catch (error) {
        pruned.notes.push(`${item.name} stays: ${messageOf(error).trim()}`);
      }
    }
  }

  // Files go first, because on a full disk the runtime needs room to work.
  await clear([
    ...prunablePackages(home.cacheFolder, all),
    ...prunableBuildFiles(home.cacheFolder, all),
    ...new SavedLogs(home.path('data')).prunable(),
    ...prunableServerLog(home.logFile),
  ]);

  const runFolder = mkdtempSync(join(tmpdir(), 'stackyard-prune-'));
  try {
    const runtime = await connectRuntime({ runFolder, log: () => {} });
    await prunableImages(runtime, home.cacheFolder, all)
      .then(clear)
      .finally(() => runtime.close());
  } catch (error) {
    if (!(error instanceof HostError)) throw error;
    pruned.notes.push(`Images were not looked at. ${error.message}`);
  } finally {
    rmSync(runFolder, { recursive: true, force: true });
  }
  return pruned;
}

/** The log is shortened in place, since a running server goes on appending to the file that it opened. */
function prunableServerLog(name: string): Prunable[] {
  const start = (statSync(name, { throwIfNoEntry: false })?.size ?? 0) - KEPT_LOG_BYTES;
  async function remove(): Promise<void> {
    const tail = await buffer(createReadStream(name, { start }));
    truncateSync(name);
    appendFileSync(name, tail.subarray(tail.indexOf('\n') + 1));
  }
  // A few lines too many do not count, or every run would find something.
  return start > KEPT_LOG_BYTES ? [{ kind: 'server-log', name, bytes: start, remove }] : [];
}
