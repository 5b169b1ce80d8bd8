import type Database from 'libsql';
import { HostError } from '../protocol/host-error.ts';

/** Entry N takes a store from format N to N + 1. A released entry is never edited. */
const MIGRATIONS = [
  `CREATE TABLE documents (
     position INTEGER PRIMARY KEY,
     collection TEXT NOT NULL,
     scope TEXT NOT NULL,
     key TEXT NOT NULL,
     body TEXT NOT NULL
   );
   CREATE UNIQUE INDEX documents_by_key ON documents (collection, scope, key);`,
];

export const FORMAT_VERSION = MIGRATIONS.length;

export function migrate(database: Database.Database, file: string): void {
  database.exec('BEGIN EXCLUSIVE');
  const { user_version: version } = database.prepare('PRAGMA user_version').get() as { user_version: number };
  if (version > FORMAT_VERSION) {
    throw new HostError(
      `${file} has format ${version}, and this release of Stackyard reads up to format ${FORMAT_VERSION}.`,
      'Upgrade Stackyard, or set STACKYARD_HOME to another folder.',
    );
  }
  for (const migration of MIGRATIONS.slice(version)) database.exec(migration);
  database.exec(version < FORMAT_VERSION ? `PRAGMA user_version = ${FORMAT_VERSION}; COMMIT` : 'COMMIT');
}
