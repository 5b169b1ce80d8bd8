import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

type Database = 'passwd' | 'group';

export interface Account {
  id: number;
  /** A user's home directory. */
  home?: string;
}

function rowsOf(text: string): string[][] {
  return text.split('\n').map((line) => line.split(':'));
}

/** The local file answers nearly always, without the cost of a process; getent knows directory services too. */
export function findAccount(database: Database, name: string): Account | undefined {
  const named = (text: string): string[] | undefined => rowsOf(text).find((row) => row[0] === name && row.length > 2);
  const row =
    named(readFileSync(`/etc/${database}`, 'utf8')) ??
    named(spawnSync('getent', [database, '--', name], { encoding: 'utf8' }).stdout ?? '');
  return row && { id: Number(row[2]), home: row[5] };
}

export function supplementaryGroupIds(user: string): number[] {
  const groups = rowsOf(readFileSync('/etc/group', 'utf8'));
  return groups.filter((row) => row[3]?.split(',').includes(user)).map((row) => Number(row[2]));
}
