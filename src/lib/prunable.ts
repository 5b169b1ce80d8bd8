import { existsSync, lstatSync, readdirSync, rmSync, type Stats } from 'node:fs';
import { join } from 'node:path';

export const HOUR_MS = 60 * 60 * 1000;
/** Something that can be built or downloaded again is stale after this long without a use. */
export const STALE_AFTER_MS = 30 * 24 * HOUR_MS;

export type PrunableKind = 'image' | 'build-container' | 'build-file' | 'package' | 'instance-log' | 'server-log';

/** Something that `prune` may remove. */
export interface Prunable {
  kind: PrunableKind;
  /** A path, or the runtime's name for it. */
  name: string;
  bytes: number;
  /** Throws, saying why, if it has to stay after all. */
  remove: () => Promise<unknown>;
}

/** The entries of a folder that have such a name and have not been touched for `idleMs`. */
export function idleFiles(kind: PrunableKind, folder: string, names: RegExp, idleMs: number): Prunable[] {
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((entry) => {
    const name = join(folder, entry);
    const stats = names.test(entry) ? lstatSync(name, { throwIfNoEntry: false }) : undefined;
    if (!stats || (idleMs > 0 && Date.now() - lastTouched(stats) < idleMs)) return [];
    return { kind, name, bytes: sizeOf(name), remove: async () => rmSync(name, { recursive: true, force: true }) };
  });
}

/** Reading a file counts. Reading a folder does not, since a dry run does that. */
function lastTouched(stats: Stats): number {
  return Math.max(stats.mtimeMs, stats.isFile() ? stats.atimeMs : 0);
}

function sizeOf(path: string): number {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  return readdirSync(path).reduce((sum, entry) => sum + sizeOf(join(path, entry)), 0);
}
