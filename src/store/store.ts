import { EventEmitter } from 'node:events';
import { dirname } from 'node:path';
import Database from 'libsql';
import { DiskError, explainingFullDisk, HomeInUseError, isDiskFull, messageOf } from '../lib/host-error.ts';
import { Collection, type Values } from './collection.ts';
import { Eraser } from './eraser.ts';
import { migrate } from './migrations.ts';

const RETRY_MS = 500;

/**
 * Documents in one SQLite file. Reads and writes are synchronous, and a read sees every earlier write.
 * Writes are committed in groups, between turns of the event loop, so all that one turn writes is atomic.
 * Await `synced()` before acting on the world outside the store, and answer requests through `durably`.
 *
 * When the disk refuses a commit the store stalls: it keeps the writes, and tries again until they are taken.
 */
export class Store extends EventEmitter<{ stalled: [error: DiskError] }> {
  private readonly database: Database.Database;
  private readonly statements = new Map<string, Database.Statement>();
  private commit: Promise<void> | undefined;
  /** SQLite forgets a transaction that it could not commit. */
  private uncommitted: [sql: string, values: Values][] = [];
  private readonly eraser: Eraser;
  private mustErase = false;
  private stall: { error: DiskError; retry: NodeJS.Timeout } | undefined;

  /** Pass `:memory:` for a store that is not kept. */
  constructor(private readonly file: string) {
    super();
    this.setMaxListeners(0);
    this.database = new Database(file, { timeout: 0 });
    this.eraser = new Eraser(this.database, () => this.eraseDeleted());
    try {
      // The exclusive lock is what keeps a second server out of a home; the kernel frees it if we are killed.
      this.database.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
      // Only a commit writes to the disk, so only a commit can find it full.
      this.database.exec('PRAGMA cache_spill = OFF; PRAGMA temp_store = MEMORY');
      // What is deleted may be a secret, so it is overwritten with zeros.
      this.database.exec('PRAGMA secure_delete = ON');
      migrate(this.database, file);
    } catch (error) {
      this.database.close();
      if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw explainingFullDisk(error);
      throw new HomeInUseError(
        `Another Stackyard server is using ${file}.`,
        'Run `stackyard stop` first, or set STACKYARD_HOME to another folder.',
      );
    }
  }

  collection<T>(name: string): Collection<T> {
    return new Collection<T>(name, {
      read: (sql, values) => this.statement(sql).all(values) as Record<string, string | number>[],
      write: (sql, values) => {
        this.commit ??= this.begin();
        this.statement(sql).run(values);
        this.uncommitted.push([sql, values]);
      },
    });
  }

  /** Once this turn's writes are committed, what they deleted or replaced is no longer in the store's files. */
  eraseDeleted(): void {
    this.commit ??= this.begin();
    this.mustErase = true;
  }

  /** Resolves once everything written so far is on disk. */
  synced(): Promise<void> {
    return this.commit ?? Promise.resolve();
  }

  /**
   * Gives the result of `work` once all that it wrote or saw is on disk. A stalled store does not start it, and one that
   * stalls meanwhile does not wait for it: either way this rejects with a `DiskError`.
   */
  async durably<T>(work: () => T | Promise<T>): Promise<T> {
    if (this.stall) throw this.stall.error;
    let giveUp!: (error: DiskError) => void;
    const stalled = new Promise<never>((_, reject) => (giveUp = reject));
    this.once('stalled', giveUp);
    try {
      return await Promise.race([stalled, (async () => work())().finally(() => this.synced())]);
    } finally {
      this.off('stalled', giveUp);
    }
  }

  /** What a stalled store holds is lost, as it would be by a kill. Nobody has been told that it was stored. */
  async close(): Promise<void> {
    try {
      while (this.commit) await this.durably(() => {});
      this.eraser.finish();
      // The library keeps the file open until its statements are collected, so the lock is given up by hand.
      this.database.exec('PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; SELECT 1 FROM documents LIMIT 1');
    } catch (error) {
      if (!this.stall && !isDiskFull(error)) throw error;
    } finally {
      clearTimeout(this.stall?.retry);
      this.eraser.cancel();
      this.database.close();
    }
  }

  private begin(): Promise<void> {
    this.database.exec('BEGIN');
    return new Promise((resolve) => setImmediate(() => this.tryCommit(resolve)));
  }

  private tryCommit(committed: () => void): void {
    try {
      this.database.exec('COMMIT');
    } catch (cause) {
      if (this.database.inTransaction) this.database.exec('ROLLBACK');
      this.database.exec('BEGIN');
      for (const [sql, values] of this.uncommitted) this.statement(sql).run(values);
      const [isNew, error] = [!this.stall, this.refusal(cause)];
      this.stall = { error, retry: setTimeout(() => this.tryCommit(committed), RETRY_MS) };
      if (isNew) this.emit('stalled', error);
      return;
    }
    this.commit = this.stall = undefined;
    this.uncommitted = [];
    if (this.mustErase) this.mustErase = !this.eraser.erase();
    committed();
  }

  private refusal(cause: unknown): DiskError {
    const state = isDiskFull(cause) ? 'is full' : `cannot be written to (${messageOf(cause)})`;
    return new DiskError(
      `The disk that holds ${dirname(this.file)} ${state}.`,
      'Free some space there, and Stackyard carries on from where it was.',
      { cause },
    );
  }

  private statement(sql: string): Database.Statement {
    let statement = this.statements.get(sql);
    if (!statement) this.statements.set(sql, (statement = this.database.prepare(sql)));
    return statement;
  }
}
