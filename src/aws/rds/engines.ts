import type { DatabaseSystem } from '../../compute/images/images.ts';
import { invalidValue } from '../../lib/api-error.ts';
import type { DatabaseRequest } from './model.ts';

/** What RDS asks of a database engine's instances, and the system that stands in for the engine here. */
export interface Engine {
  port: number;
  longestUser: number;
  longestPassword: number;
  longestName?: number;
  reservedUsers?: string[];
  reservedNames?: string[];
  system?: DatabaseSystem;
}

/** The database servers that Debian 12 ships. */
export const SYSTEMS: Record<DatabaseSystem, { title: string; engine: string; version: string }> = {
  mariadb: { title: 'MariaDB', engine: 'mariadb', version: '10.11' },
  postgresql: { title: 'PostgreSQL', engine: 'postgres', version: '15' },
};

const MYSQL: Engine = {
  port: 3306,
  longestUser: 32,
  longestPassword: 41,
  reservedUsers: ['rdsadmin'],
  reservedNames: ['mysql', 'information_schema', 'performance_schema', 'sys', 'database'],
};
const POSTGRES: Engine = {
  port: 5432,
  longestUser: 63,
  longestPassword: 128,
  reservedUsers: ['rdsadmin', 'admin', 'user', 'public'],
  reservedNames: ['rdsadmin', 'template0', 'template1', 'database'],
};

const ENGINES: [names: RegExp, engine: Engine][] = [
  [/^mysql$/, { ...MYSQL, system: 'mariadb' }],
  [/^mariadb$/, { ...MYSQL, longestUser: 16, system: 'mariadb' }],
  [/^postgres$/, { ...POSTGRES, longestName: 63, system: 'postgresql' }],
  [/^aurora(-mysql)?$/, MYSQL],
  [/^aurora-postgresql$/, POSTGRES],
  [/^(custom-)?oracle-(ee|se2)(-cdb)?$/, { port: 1521, longestUser: 30, longestPassword: 30 }],
  [/^(custom-)?sqlserver-(ee|se|ex|web|dev|dev-ee)$/, { port: 1433, longestUser: 128, longestPassword: 128 }],
  [/^db2-(ae|se|ce)$/, { port: 50_000, longestUser: 16, longestPassword: 255 }],
];

/** The properties that take an instance's data, engine and users from a source that Stackyard does not have. */
const SOURCES = [
  'DBClusterIdentifier',
  'DBClusterSnapshotIdentifier',
  'SourceDBInstanceIdentifier',
  'SourceDBClusterIdentifier',
  'SourceDbiResourceId',
  'SourceDBInstanceAutomatedBackupsArn',
] as const;

export function sourceOf(request: DatabaseRequest): string | undefined {
  return SOURCES.find((property) => request[property]);
}

/** An instance that has a source may leave its engine out. */
export function engineOf(request: DatabaseRequest): Engine {
  const name = request.Engine?.toLowerCase() ?? '';
  const engine =
    ENGINES.find(([names]) => names.test(name))?.[1] ??
    (!name && (sourceOf(request) || request.DBSnapshotIdentifier) ? MYSQL : undefined);
  if (engine) return sourceOf(request) ? { ...engine, system: undefined } : engine;
  throw invalidValue(
    'Invalid DB engine',
    'Engine is one of mysql, mariadb, postgres, aurora-*, oracle-*, sqlserver-* and db2-*.',
  );
}

/** Whether a version, such as `15.4`, is of a series, such as `15`. */
export function isOfSeries(version: string, series: string): boolean {
  return `${version}.`.startsWith(`${series}.`);
}
