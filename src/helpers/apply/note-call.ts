import { existsSync } from 'node:fs';
import { messageOf } from '../../protocol/host-error.ts';
import { INIT_CALLS_FILE, type InitCall } from '../../protocol/init-calls.ts';
import { inGuest } from '../common/events.ts';
import { readText, writeStateFile } from '../common/files.ts';
import { log } from '../common/log.ts';

/** In one of Stackyard's guests, notes a call that the user data made. A retry of it is not noted again. */
export function noteCall({ stack, resource }: { stack?: string; resource?: string }, configSets: string[]): void {
  if (!inGuest || !stack || !resource) return;
  try {
    if (!isCalledByUserData()) return;
    const args = process.argv.slice(2);
    const calls = existsSync(INIT_CALLS_FILE) ? (JSON.parse(readText(INIT_CALLS_FILE)) as InitCall[]) : [];
    if (calls.some((earlier) => earlier.args.join('\0') === args.join('\0'))) return;
    calls.push({ stack, resource, configSets, args, cwd: process.cwd(), env: process.env });
    writeStateFile(INIT_CALLS_FILE, JSON.stringify(calls));
  } catch (error) {
    log.debug(`This call was not noted: ${messageOf(error)}`);
  }
}

/** A hook of cfn-hup or a command of another cfn-init does not count, though cloud-init started those too. */
function isCalledByUserData(): boolean {
  const ancestors: number[] = [];
  for (let pid = process.ppid; pid > 1; pid = Number(/^PPid:\s*(\d+)/m.exec(readText(`/proc/${pid}/status`))?.[1])) {
    ancestors.push(pid);
  }
  return (
    [process.pid, ...ancestors].some((pid) => /\/cloud-[\w-]+\.service$/m.test(readText(`/proc/${pid}/cgroup`))) &&
    !ancestors.some((pid) => /\/cfn-(init|hup)\.cjs\0/.test(readText(`/proc/${pid}/cmdline`)))
  );
}
