import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';

// Node.js has no file locks, so these are SQLite's, on an empty database. The kernel frees the lock of a killed process,
// and keeps that of one which stalls or is suspended.

const LOCK_SUFFIX = '.held';
const RETRY_MS = 250;

/** Runs `work` while no other process or call does for this path, beside which the lock's file is made. */
export async function withLock<T>(subject: string, onWait: () => void, work: () => Promise<T>): Promise<T> {
  const path = subject + LOCK_SUFFIX;
  mkdirSync(dirname(path), { recursive: true });
  let lock = acquire(path);
  if (!lock) onWait();
  for (; !lock; lock = acquire(path)) await sleep(RETRY_MS);
  try {
    return await work();
  } finally {
    await rm(path, { force: true }).finally(() => lock.close());
  }
}

export function isAnyLockHeld(folder: string): boolean {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .filter((name) => name.endsWith(LOCK_SUFFIX))
    .some((name) => {
      const lock = acquire(join(folder, name));
      lock?.close();
      return !lock;
    });
}

/** Gives the lock, or undefined if another has it. */
function acquire(path: string): Database.Database | undefined {
  // SQLite would not say why it cannot make the file. One that exists is never opened here: a close would unlock it.
  if (!existsSync(path)) writeFileSync(path, '', { flag: 'a' });
  const before = identityOf(path);
  const database = new Database(path, { timeout: 0 });
  try {
    database.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
  } catch (error) {
    database.close();
    if ((error as { code?: string }).code === 'SQLITE_BUSY') return undefined;
    throw error;
  }
  // A holder removes the file as it lets go, so only a file that was there all along is the lock.
  if (before && before === identityOf(path)) return database;
  database.close();
  return acquire(path);
}

function identityOf(path: string): string | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.ctimeNs}`;
}
