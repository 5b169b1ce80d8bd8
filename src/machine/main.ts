// The program of a virtual machine's container. Without a verb it is the first process, and runs the machine.
import { execFileSync } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { messageOf } from '../lib/host-error.ts';
import { MACHINE_VARIABLE, type MachineSettings, rootDiskOf } from '../protocol/machine.ts';
import { execute } from './commands.ts';
import { runMachine } from './machine.ts';
import { askToFollowList } from './volumes.ts';

const VERBS: Record<string, (args: string[]) => Promise<void>> = {
  run: () => runMachine(JSON.parse(process.env[MACHINE_VARIABLE] ?? '') as MachineSettings),
  exec: execute,
  volumes: askToFollowList,
  'read-disk': readDisk,
};

/** Prints a tar archive of some files of a root disk, which is left as it is. Its machine need not run. */
async function readDisk([instanceId = '', ...paths]: string[]): Promise<void> {
  cpSync('/opt/machine/read-files', '/tmp/task', { recursive: true });
  writeFileSync('/tmp/task/paths', paths.join('\n'));
  const drive = `file=${rootDiskOf(instanceId)},format=qcow2,snapshot=on,file.locking=off`;
  execFileSync('/opt/machine/appliance', ['tcg', '/tmp/task', drive], { stdio: 'inherit' });
}

const [verb = 'run', ...args] = process.argv.slice(2);
VERBS[verb]!(args).catch((error: unknown) => {
  console.error(`Stackyard: ${messageOf(error)}`);
  process.exit(1);
});
