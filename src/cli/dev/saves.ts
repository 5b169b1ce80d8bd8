import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 50;

/**
 * The files that one deployment read, as they were just before. They are polled by path, which sees what a watch on the
 * file or its folder can miss: a save by rename, through a link or on a shared disk, and a file that is yet to be made.
 */
export class Saves {
  private readonly stamps = new Map<string, string>();

  watch(file: string): void {
    if (!this.stamps.has(file)) this.stamps.set(file, stampOf(file));
  }

  /** Resolves with the files that have been saved since, once a burst of saves has ended. */
  async next(signal: AbortSignal): Promise<string[]> {
    const files = [...this.stamps.keys()];
    for (let last = [...this.stamps.values()]; ; ) {
      await sleep(POLL_MS, undefined, { signal });
      const now = files.map(stampOf);
      const saved = files.filter((file, index) => now[index] !== this.stamps.get(file));
      if (saved.length > 0 && now.every((stamp, index) => stamp === last[index])) return saved;
      last = now;
    }
  }
}

function stampOf(file: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(file);
    return [ino, size, mtimeMs, ctimeMs].join();
  } catch {
    return 'absent';
  }
}
