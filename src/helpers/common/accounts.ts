import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

type Database = 'passwd' | 'group';

export interface Account {
  id: number;
  /** A user's home directory. */
  home?: string;
}

/** The local file answers nearly always, without the cost of a process; getent knows directory services too. */
export function findAccount(database: Database, name: string): Account | undefined {
  const named = (text: string): string[] | undefined =>
    text
      .split('\n')
      .find((line) => line.startsWith(`${name}:`))
      ?.split(':');
  const row =
    named(readFileSync(`/etc/${database}`, 'utf8')) ??
    named(spawnSync('getent', [database, '--', name], { encoding: 'utf8' }).stdout ?? '');
  return row && { id: Number(row[2]), home: row[5] };
}

export function supplementaryGroupIds(user: string): number[] {
  const groups = readFileSync('/etc/group', 'utf8')
    .split('\n')
    .map((line) => line.split(':'));
  return groups.filter((row) => row[3]?.split(',').includes(user)).map((row) => Number(row[2]));
}
