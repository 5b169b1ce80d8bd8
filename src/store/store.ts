import Database from 'libsql';
import { HomeInUseError } from '../protocol/host-error.ts';
import { Collection } from './collection.ts';
import { migrate } from './migrations.ts';

/**
 * Documents in one SQLite file. Reads and writes are synchronous, and a read sees every earlier write.
 * Writes are committed in groups, between turns of the event loop, so all that one turn writes is atomic.
 * Await `synced()` before acknowledging a request or acting on the world outside the store.
 */
export class Store {
  private readonly database: Database.Database;
  private readonly statements = new Map<string, Database.Statement>();
  private commit: Promise<void> | undefined;

  /** Pass `:memory:` for a store that is not kept. */
  constructor(file: string) {
    this.database = new Database(file, { timeout: 0 });
    try {
      // The exclusive lock is what keeps a second server out of a home; the kernel frees it if we are killed.
      this.database.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
      migrate(this.database, file);
    } catch (error) {
      this.database.close();
      if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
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
      },
    });
  }

  /** Resolves once everything written so far is on disk. */
  synced(): Promise<void> {
    return this.commit ?? Promise.resolve();
  }

  async close(): Promise<void> {
    while (this.commit) await this.commit;
    // The library keeps the file open until its statements are collected, so the lock is given up by hand.
    this.database.exec('PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; SELECT 1 FROM documents LIMIT 1');
    this.database.close();
  }

  private begin(): Promise<void> {
    this.database.exec('BEGIN');
    // A failed commit is left to end the process: memory is then ahead of the disk, and a restart resumes from the disk.
    return new Promise((resolve) => {
      setImmediate(() => {
        this.commit = undefined;
        this.database.exec('COMMIT');
        resolve();
      });
    });
  }

  private statement(sql: string): Database.Statement {
    let statement = this.statements.get(sql);
    if (!statement) this.statements.set(sql, (statement = this.database.prepare(sql)));
    return statement;
  }
}
