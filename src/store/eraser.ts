import type Database from 'libsql';

/** The server waits this many times as long as a rebuild took before it starts the next. */
const REST_RATIO = 20;
/** A rebuild holds the whole store in memory and blocks the server, so a larger one is rebuilt only as it closes. */
const MOST_PAGES_REBUILT_LIVE = 8192;

/**
 * Removes deleted documents from the store's files. SQLite's `secure_delete` zeroes a deleted row, but the write-ahead
 * log keeps earlier versions of its page, and a row that was once moved between pages can leave a copy behind. Emptying
 * the log removes the former, and rebuilding the database the latter.
 */
export class Eraser {
  private owesRebuild = false;
  private restsUntil = 0;
  private timer: NodeJS.Timeout | undefined;

  /** `again` must lead to another call of `erase`. */
  constructor(
    private readonly database: Database.Database,
    private readonly again: () => void,
  ) {}

  /** Call this between transactions. It returns false if the disk refused, which loses nothing. */
  erase(): boolean {
    this.cancel();
    this.owesRebuild = true;
    const rest = this.restsUntil - performance.now();
    const { page_count: pages } = this.database.prepare('PRAGMA page_count').get() as { page_count: number };
    try {
      if (rest > 0) this.timer = setTimeout(this.again, rest).unref();
      else if (pages <= MOST_PAGES_REBUILT_LIVE) this.rebuild();
      this.database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
      return true;
    } catch {
      return false;
    }
  }

  /** Does the rebuild that was put off, if there is one. */
  finish(): void {
    if (this.owesRebuild) this.rebuild();
  }

  cancel(): void {
    clearTimeout(this.timer);
  }

  private rebuild(): void {
    const start = performance.now();
    this.database.exec('VACUUM');
    this.owesRebuild = false;
    this.restsUntil = performance.now() + (performance.now() - start) * REST_RATIO;
  }
}
