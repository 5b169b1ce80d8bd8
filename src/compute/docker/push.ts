import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { HostError } from '../../lib/host-error.ts';
import type { ContainerRuntime } from './connect.ts';
import { findProgram } from './programs.ts';

/** Pushes with the runtime's own client, which alone knows what `login` stored and which helper holds a credential. */
export async function pushImage(
  { kind, docker }: ContainerRuntime,
  reference: string,
  progress: (line: string) => void,
): Promise<void> {
  const program = findProgram(kind);
  if (!program) {
    throw new HostError(`${reference} is built, and pushing it takes the \`${kind}\` program.`, 'Install it.');
  }
  const address = process.env.DOCKER_HOST || `unix://${(docker.modem as { socketPath?: string }).socketPath}`;
  const client = spawn(program, [kind === 'docker' ? '--host' : '--url', address, 'push', reference], {
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  progress(`Pushing ${reference}`);
  let lastLine = '';
  client.stdout.resume();
  createInterface({ input: client.stderr }).on('line', (line) => (lastLine = line.trim() || lastLine));
  await once(client, 'close');
  if (client.exitCode === 0) return;
  throw new HostError(
    `${reference} is built, and could not be pushed: ${lastLine.replace(/^Error: /, '')}\n`,
    `Check the name, run \`${kind} login ${reference.split('/')[0]}\`, and try again.`,
  );
}
