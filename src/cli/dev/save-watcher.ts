import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';

const POLL_MS = 50;
/** A file that has just gone or been emptied is most likely in the middle of a save. */
const HALF_SAVED_MS = 1000;
const NOTHING = '';

/**
 * The files that one deployment read, as they were just before. They are polled by path, which sees what a watch on the
 * file or its folder can miss: a save by rename, through a link or on a shared disk, and a file that is yet to be made.
 */
export class SaveWatcher {
  private readonly stamps = new Map<string, string>();

  watch(file: string): void {
    if (!this.stamps.has(file)) this.stamps.set(file, stampOf(file));
  }

  /** Resolves with the files that have been saved since, once a burst of saves has ended. */
  async next(signal: AbortSignal): Promise<string[]> {
    let last = this.stamps;
    let quietMs = 0;
    for (;;) {
      await sleep(POLL_MS, undefined, { signal });
      const now = new Map([...this.stamps.keys()].map((file) => [file, stampOf(file)]));
      quietMs = isDeepStrictEqual(now, last) ? quietMs + POLL_MS : 0;
      last = now;
      const saved = [...now.keys()].filter((file) => now.get(file) !== this.stamps.get(file));
      const settleMs = saved.some((file) => now.get(file) === NOTHING) ? HALF_SAVED_MS : POLL_MS;
      if (saved.length > 0 && quietMs >= settleMs) return saved;
    }
  }
}

function stampOf(file: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(file);
    return size === 0 ? NOTHING : [ino, size, mtimeMs, ctimeMs].join();
  } catch {
    return NOTHING;
  }
}
