import { setTimeout } from 'node:timers/promises';
import { Home } from '../../lib/home.ts';
import { HostError } from '../../lib/host-error.ts';
import { findServer, isAlive } from '../connection/connect.ts';
import { variable } from '../connection/variables.ts';

const TIMEOUT_MS = 30_000;

export async function stop(): Promise<void> {
  const stopped = await stopServer(new Home());
  console.error(stopped ? 'The server has stopped. Guests, if any, keep running.' : 'No server is running.');
  if (variable('URL')) console.error('The one that STACKYARD_URL names can be stopped only on its own host.');
}

/** Stops the home's server, and says whether there was one. */
export async function stopServer(home: Home): Promise<boolean> {
  const pid = (await findServer(home))?.server.pid;
  if (pid === undefined) return false;
  process.kill(pid, 'SIGTERM');
  // The record goes last. The process may stay as a zombie where nothing reaps orphans.
  for (
    const deadline = Date.now() + TIMEOUT_MS;
    isAlive(pid) && home.readServerRecord()?.pid === pid;
    await setTimeout(20)
  ) {
    if (Date.now() > deadline)
      throw new HostError('The server does not stop.', `It is safe to run \`kill -9 ${pid}\`.`);
  }
  return true;
}
