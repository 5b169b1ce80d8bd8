import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { CFN_HUP_PROMPT_FILE } from '../../protocol/guest/guest-events.ts';
import { flushEvents } from '../common/events.ts';
import { removeIfPresent } from '../common/files.ts';
import { log } from '../common/log.ts';
import { ownCommand } from '../common/program.ts';
import { holdPidFile } from './pid-file.ts';

const ALIVE_EVERY_MS = 5 * 60_000;
const JITTER_MS = 30_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Whether this process is the copy that `detach` starts. */
export const isDetached = process.env.CFN_HUP_DETACHED !== undefined;
delete process.env.CFN_HUP_DETACHED;

export async function detach(args: string[]): Promise<void> {
  const [program, ...prefix] = ownCommand;
  const env = { ...process.env, CFN_HUP_DETACHED: '1' };
  const daemon = spawn(program, [...prefix, ...args], { detached: true, stdio: 'ignore', env });
  daemon.unref();
  await once(daemon, 'spawn');
}

/** Polls now, then every interval and on each SIGUSR2, until SIGTERM. */
export async function serve(
  poll: () => Promise<void>,
  { minutes, umask }: { minutes: number; umask: number },
): Promise<never> {
  let prompted = false;
  let stopping = false;
  let wake = (): void => {};
  // The handler is set before the pid is published, because an unhandled SIGUSR2 kills.
  process.on('SIGUSR2', () => {
    prompted = true;
    wake();
  });
  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.once(signal, () => {
      stopping = true;
      void shutDown();
    });
  }
  process.chdir('/');
  process.umask(umask);
  await holdPidFile();
  for (let saidAliveAt = Number.NEGATIVE_INFINITY; ; ) {
    if (performance.now() - saidAliveAt >= ALIVE_EVERY_MS) {
      log.info('cfn-hup processing is alive.');
      saidAliveAt = performance.now();
    }
    prompted = false;
    await poll();
    await flushEvents();
    if (prompted) continue;
    // A poll that a stop cut short is left for the next daemon to answer.
    if (!stopping) removeIfPresent(CFN_HUP_PROMPT_FILE);
    await new Promise<void>((resolve) => {
      const timer = setTimeout(
        resolve,
        Math.min(minutes * 60_000 + (2 * Math.random() - 1) * JITTER_MS, LONGEST_TIMER_MS),
      );
      wake = (): void => resolve(clearTimeout(timer));
    });
  }
}

async function shutDown(): Promise<void> {
  log.info('Shutting down cfn-hup');
  await flushEvents();
  process.exit(0);
}
