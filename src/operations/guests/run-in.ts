import { addAbortListener } from 'node:events';
import type { Readable } from 'node:stream';
import type { Instance } from '../../aws/ec2/ec2.ts';
import { explainDiskLoss } from '../../aws/ec2/instance-states.ts';
import type { Compute } from '../../compute/compute.ts';
import type { GuestCommand, GuestProcess } from '../../compute/machines/machines.ts';
import type { Sources } from '../../diagnose/collect/sources.ts';
import { ApiError } from '../../lib/api-error.ts';

const PRINTING_ITS_PID = ['sh', '-c', 'echo $$; exec "$@"', 'sh'];

/** Starts a command in a running guest, and lets go of it when the client does. */
export async function runIn(
  { compute }: Sources,
  instance: Instance,
  command: GuestCommand,
  closed: AbortSignal,
): Promise<GuestProcess> {
  if (!compute || !instance.image) {
    throw new ApiError(
      'IncorrectInstanceState',
      `${instance.id} has no guest: it has not booted, or the server runs with --no-boot.`,
    );
  }
  if (instance.disk === 'lost' && instance.state !== 'terminated') {
    throw new ApiError('IncorrectInstanceState', `${instance.id} is stopped. ${explainDiskLoss(instance)}`);
  }
  if (instance.state !== 'running') {
    const advice = instance.state === 'terminated' ? ' Its logs remain; `up --keep` keeps a failed guest.' : '';
    throw new ApiError('IncorrectInstanceState', `${instance.id} is ${instance.state}.${advice}`);
  }
  if (command.terminal) return runInTerminal(compute, instance.id, command, closed);
  const process = await compute.machines.exec(instance.id, command);
  addAbortListener(closed, () => letGo(process));
  return process;
}

/**
 * The container runtime keeps a terminal open when we detach, so its shell must be told that its user has left. A
 * second process does that when its own input closes, which it does however the server ends.
 */
async function runInTerminal(
  compute: Compute,
  instanceId: string,
  { command, terminal }: GuestCommand,
  closed: AbortSignal,
): Promise<GuestProcess> {
  const shell = await compute.machines.exec(instanceId, { command: [...PRINTING_ITS_PID, ...command], terminal });
  const watcher = await readNumber(shell.stdout)
    .then((pid) => compute.machines.exec(instanceId, { command: ['sh', '-c', `read -r _ || kill -HUP ${pid}`] }))
    .catch((error: unknown) => {
      letGo(shell);
      throw error;
    });
  for (const output of [watcher.stdout, watcher.stderr]) output.resume();
  const release = (line: string): unknown => watcher.stdin.writableEnded || watcher.stdin.end(line);
  void shell.exitCode.then(() => release('ended\n'));
  addAbortListener(closed, () => {
    release('');
    letGo(shell);
  });
  return shell;
}

function letGo(process: GuestProcess): void {
  process.stdin.end(() => process.detach());
}

/** The number that a command prints on its first line. What follows is left in the stream. */
export async function readNumber(output: Readable): Promise<number> {
  let read = Buffer.alloc(0);
  for await (const chunk of output.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    read = Buffer.concat([read, chunk]);
    if (read.includes('\n')) break;
  }
  const line = /^\d+\r?\n/.exec(read.toString())?.[0];
  if (!line) throw new Error(`The guest did not start the command. ${read.toString()}`.trim());
  output.unshift(read.subarray(line.length));
  return Number(line);
}
