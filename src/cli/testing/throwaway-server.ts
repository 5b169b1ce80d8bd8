import { setMaxListeners } from 'node:events';
import { existsSync, lstatSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Home } from '../../lib/home.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { ThrowawayLogs } from '../../operations/cleanup/throwaway-home.ts';
import type { ServerOptions } from '../../protocol/control/control.ts';
import { stopServer } from '../commands/stop.ts';
import type { LocalClient } from '../connection/client.ts';
import { findServer, isAlive, startDetached } from '../connection/connect.ts';

const PREFIX = 'stackyard-case';

/** A server with a home of its own, so that a case sees nothing of the user's or of another's, and leaves nothing. */
export interface ThrowawayServer {
  client: LocalClient;
  /** Removes its server, containers and home. */
  close(secrets: string[]): Promise<ThrowawayLogs & { serverLog: string }>;
}

/** Makes a folder whose name tells a later run that it may clear it. */
export function throwawayFolder(kind: 'boot' | 'records' | 'commit'): string {
  return mkdtempSync(join(tmpdir(), `${PREFIX}-${kind}-${process.pid}-`));
}

export async function startThrowawayServer(options: ServerOptions): Promise<ThrowawayServer> {
  const kind = options.boot ? 'boot' : 'records';
  const home = new Home(throwawayFolder(kind));
  const variables = { STACKYARD_SIDE_BY_SIDE: String(options.sideBySide ?? 1) };
  const started = await startDetached(home, { ...options, port: 0, sharing: undefined }, variables);
  const client = await findServer(home);
  if (client) return { client, close: (secrets) => dismantle(home, options.boot, secrets) };
  const log = readFileSync(home.logFile, 'utf8');
  rmSync(home.folder, { recursive: true, force: true });
  throw new Error('failure' in started ? started.failure : `The server does not answer.\n${log}`);
}

/** If this fails the home stays, as it alone says which containers are left, and the next run tries again. */
async function dismantle(home: Home, boot: boolean, secrets: string[]): ReturnType<ThrowawayServer['close']> {
  await stopServer(home);
  const { clearThrowawayHome } = await import('../../operations/cleanup/throwaway-home.ts');
  const logs = await clearThrowawayHome(home, { boot }, secrets);
  const serverLog = existsSync(home.logFile) ? readFileSync(home.logFile, 'utf8') : '';
  rmSync(home.folder, { recursive: true, force: true });
  return { ...logs, serverLog };
}

/** Clears up after runs that had no chance to, such as one that was sent SIGKILL. */
export async function removeAbandonedServers(): Promise<void> {
  for (const name of readdirSync(tmpdir())) {
    const [, kind, owner] = new RegExp(`^${PREFIX}-(boot|records|commit)-(\\d+)-\\w{6}$`).exec(name) ?? [];
    if (owner === undefined || isAlive(Number(owner))) continue;
    const folder = join(tmpdir(), name);
    if (lstatSync(folder, { throwIfNoEntry: false })?.uid !== process.getuid?.()) continue;
    const clearing =
      kind === 'commit'
        ? rm(folder, { recursive: true, force: true })
        : dismantle(new Home(folder), kind === 'boot', []);
    await clearing.catch((error: unknown) =>
      console.error(`An earlier run left ${folder}, which cannot be cleared: ${messageOf(error)}`),
    );
  }
}

/** Further signals are heard too, or an impatient second Ctrl-C would cut the cleaning short. */
export function stopOnSignals(): AbortSignal {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      console.error('Cleaning up first.');
      process.exitCode ??= 128 + constants.signals[signal];
      stop.abort(new Error(`The run was interrupted by ${signal}.`));
    });
  }
  return stop.signal;
}
