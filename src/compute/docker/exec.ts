import { type Duplex, PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Exec } from 'dockerode';
import type { GuestCommand, GuestProcess } from '../machines/machines.ts';
import type { ContainerRuntime } from './connect.ts';
import { readFrames } from './frames.ts';

/** The exit code of a process that we lost sight of, as with ssh. */
const CONNECTION_LOST = 255;

/** Runs a command in a guest, without the SYS_ADMIN that the runtime gives to every new process there. */
export function execInGuest(runtime: ContainerRuntime, containerId: string, run: GuestCommand): Promise<GuestProcess> {
  return execIn(runtime, containerId, { ...run, command: ['/opt/stackyard/bin/unprivileged', ...run.command] });
}

/** Runs a command in a container. As with pipes, it stalls while its output is not read. `exitCode` never rejects. */
export async function execIn(
  runtime: ContainerRuntime,
  containerId: string,
  { command, terminal, variables = {} }: GuestCommand & { variables?: Record<string, string> },
): Promise<GuestProcess> {
  const Tty = terminal !== undefined;
  const exec = await runtime.docker.getContainer(containerId).exec({
    Cmd: command,
    // Without a locale, bash drops every typed character that is not ASCII.
    Env: Object.entries({ ...(terminal && { TERM: terminal.name, LANG: 'C.UTF-8' }), ...variables }).map((pair) =>
      pair.join('='),
    ),
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
    Tty,
  });
  const socket = await exec.start({ hijack: true, stdin: true, Tty });
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  // Ending the socket closes only our half of it, which the process sees as the end of its input.
  stdin.pipe(socket);
  // Writing to a process that has ended fails. Its exit code tells the caller all there is to know.
  socket.on('error', () => {});

  const exitCode = copyOutput(socket, Tty, { stdout, stderr })
    .then(() => exitCodeOf(exec))
    .catch(() => CONNECTION_LOST)
    .finally(() => stdin.unpipe(socket).resume());
  const resize = async (columns: number, rows: number): Promise<void> => {
    // The runtime refuses once the process has ended, and then there is nothing to resize.
    if (terminal) await exec.resize({ w: columns, h: rows }).catch(() => {});
  };
  if (terminal) await resize(terminal.columns, terminal.rows);

  const detach = (): void => {
    for (const stream of [socket, stdin, stdout, stderr]) stream.destroy();
  };
  return { stdin, stdout, stderr, exitCode, resize, detach };
}

async function copyOutput(socket: Duplex, raw: boolean, to: Record<'stdout' | 'stderr', PassThrough>): Promise<void> {
  try {
    if (raw) for await (const data of socket) await write(to.stdout, data);
    else for await (const { stream, data } of readFrames(socket)) await write(to[stream], data);
  } catch (error) {
    // The runtime resets the connection when a process ends with input unread.
    if (!['EPIPE', 'ECONNRESET'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  } finally {
    to.stdout.end();
    to.stderr.end();
  }
}

async function write(output: PassThrough, data: Buffer): Promise<void> {
  if (output.destroyed || output.write(data)) return;
  await new Promise<void>((resolve) => {
    const proceed = (): void => {
      output.off('drain', proceed).off('close', proceed);
      resolve();
    };
    output.on('drain', proceed).on('close', proceed);
  });
}

/** The runtime records the exit code a moment after it closes the streams. */
async function exitCodeOf(exec: Exec): Promise<number> {
  for (let pause = 5; pause < 10_000; pause *= 2) {
    const { Running, ExitCode } = await exec.inspect();
    if (!Running && ExitCode !== null) return ExitCode;
    await sleep(pause);
  }
  return CONNECTION_LOST;
}
