import { hash, pbkdf2Sync, randomBytes } from 'node:crypto';
import type { DatabaseSystem } from '../../compute/images/images.ts';
import { hmac } from '../../lib/hmac.ts';

// This file writes the SQL that makes a database and its master user, and sets that user's password.

/** The privileges that RDS grants its master user. SUPER and FILE are not among them, and `GRANT ALL` on a database takes DELETE HISTORY here. */
const MASTER_PRIVILEGES = `SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, RELOAD, PROCESS, REFERENCES, INDEX, ALTER,
  SHOW DATABASES, CREATE TEMPORARY TABLES, LOCK TABLES, EXECUTE, REPLICATION SLAVE, REPLICATION CLIENT, CREATE VIEW,
  SHOW VIEW, CREATE ROUTINE, ALTER ROUTINE, CREATE USER, EVENT, TRIGGER, DELETE HISTORY`;
const SCRAM_ROUNDS = 4096;

/** SQL that is safe to run twice. Names have been checked to be words, and a password goes in only as its hash. */
interface Dialect {
  setUp(user: string, database: string | undefined): string;
  setPassword(user: string, password: string): string;
}

export const STATEMENTS: Record<DatabaseSystem, Dialect> = {
  mariadb: {
    setUp: (user, database) => `
      CREATE USER IF NOT EXISTS '${user}'@'%' ACCOUNT LOCK;
      GRANT ${MASTER_PRIVILEGES} ON *.* TO '${user}'@'%' WITH GRANT OPTION;
      ${database ? `CREATE DATABASE IF NOT EXISTS \`${database}\`;` : ''}`,
    setPassword: (user, password) => `
      ALTER USER '${user}'@'%' IDENTIFIED BY PASSWORD '${nativeHash(password)}' ACCOUNT UNLOCK;`,
  },
  postgresql: {
    setUp: (user, database) => `
      ${unlessPresent('CREATE ROLE rds_superuser IN ROLE pg_monitor, pg_signal_backend', 'pg_roles', 'rolname', 'rds_superuser')}
      ${unlessPresent(`CREATE ROLE "${user}" LOGIN CREATEDB CREATEROLE IN ROLE rds_superuser`, 'pg_roles', 'rolname', user)}
      ALTER DATABASE postgres OWNER TO "${user}";
      ${database ? unlessPresent(`CREATE DATABASE "${database}" OWNER "${user}"`, 'pg_database', 'datname', database) : ''}`,
    setPassword: (user, password) => `
      ALTER ROLE "${user}" PASSWORD '${scramVerifier(password)}';`,
  },
};

function unlessPresent(statement: string, table: string, column: string, name: string): string {
  return `SELECT '${statement}' WHERE NOT EXISTS (SELECT FROM ${table} WHERE ${column} = '${name}') \\gexec`;
}

function nativeHash(password: string): string {
  return `*${hash('sha1', hash('sha1', password, 'buffer')).toUpperCase()}`;
}

/** Gives the verifier of RFC 5802, in the form in which PostgreSQL stores it. */
function scramVerifier(password: string): string {
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password, salt, SCRAM_ROUNDS, 32, 'sha256');
  const storedKey = hash('sha256', hmac(salted, 'Client Key'), 'base64');
  const serverKey = hmac(salted, 'Server Key').toString('base64');
  return `SCRAM-SHA-256$${SCRAM_ROUNDS}:${salt.toString('base64')}$${storedKey}:${serverKey}`;
}
