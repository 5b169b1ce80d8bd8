import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Failure } from '../common/failure.ts';

/** Node hands a script with no `#!` line to the shell. Python refuses it, and so must we. */
export function requireInterpreter(program: string, env = process.env, cwd = '.'): void {
  const directories = program.includes('/') ? ['.'] : (env.PATH ?? '/bin:/usr/bin').split(':');
  const path = directories.map((directory) => resolve(cwd, directory, program)).find(isExecutable);
  if (path && !['#!', '\x7fE', undefined].includes(startOf(path))) {
    throw new Failure(`Exec format error: '${program}'`, {
      hint: 'Start the script with #!, or write the command as a string.',
    });
  }
}

function isExecutable(path: string): boolean {
  try {
    const stats = statSync(path);
    return stats.isFile() && (stats.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}

/** Undefined for a program that may be run but not read. */
function startOf(path: string): string | undefined {
  try {
    const descriptor = openSync(path, 'r');
    const start = Buffer.alloc(2);
    readSync(descriptor, start);
    closeSync(descriptor);
    return start.toString('latin1');
  } catch {
    return undefined;
  }
}
