import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { resolve as resolvePath } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Home, type ServerRecord } from '../../lib/home.ts';
import { installedPath } from '../../lib/installed-path.ts';
import { TRUST_VARIABLES } from '../../lib/proxy/settings.ts';
import type { ServerOptions, ServerStatus } from '../../protocol/control/control.ts';
import { Client, type LocalClient } from './client.ts';
import { announceRemembered, withRemembered } from './remembered-options.ts';
import { asFlags, NO_OPTION_VARIABLES, serverOptions } from './server-options.ts';
import { sharedServer } from './shared-server.ts';
import { variable } from './variables.ts';

// This file finds the server that a command should use, and starts one if none runs.

/** What a detached server tells the command that started it. */
export type StartReport = { status: ServerStatus } | { failure: string; homeInUse: boolean };

const OTHER_START_MS = 10_000;

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** The home's server, if it runs. After a kill its process id and its port may both have passed to others. */
export async function findServer(home: Home): Promise<LocalClient | undefined> {
  const record = home.readServerRecord();
  if (!record || !isAlive(record.pid)) return undefined;
  // A home that was copied while its server ran has the record of the original's.
  if (record.folderId !== undefined && record.folderId !== home.folderId()) return undefined;
  const client = new Client(record, home.logFile);
  const status = await client.get<ServerStatus>('status').catch(() => undefined);
  return status?.pid === record.pid ? client : undefined;
}

/** The server that commands use, unless it would have to be started. */
export async function runningServer(): Promise<Client | undefined> {
  return sharedServer() ?? findServer(new Home());
}

/**
 * A shared server, or else the home's, which is started if need be. One that was killed comes back with the options and
 * keys that it had.
 */
export async function connect(): Promise<Client> {
  const running = await runningServer();
  if (running) return running;
  const home = new Home();
  const killed = home.readServerRecord();
  const options = withRemembered(home, serverOptions({}, killed?.options));
  announceRemembered(home);
  const report = await startDetached(home, options, killed && keyVariables(killed));
  if ('status' in report) console.error(describeServer(report.status));
  else if (!report.homeInUse) throw new Error(report.failure);

  // Two commands may have started a server at once, and the one that won may still be starting.
  for (const deadline = Date.now() + OTHER_START_MS; Date.now() < deadline; await setTimeout(50)) {
    const client = await findServer(home);
    if (client) return client;
  }
  throw new Error('failure' in report ? report.failure : `The server does not answer. Its log is ${home.logFile}.`);
}

/** The home's own keys may be ones that were replaced because they had leaked. */
function keyVariables({ accessKeyId, secretAccessKey }: ServerRecord): NodeJS.ProcessEnv {
  return {
    STACKYARD_ACCESS_KEY_ID: variable('ACCESS_KEY_ID') ?? accessKeyId,
    STACKYARD_SECRET_ACCESS_KEY: variable('SECRET_ACCESS_KEY') ?? secretAccessKey,
  };
}

export async function startDetached(
  home: Home,
  options: ServerOptions,
  variables?: NodeJS.ProcessEnv,
): Promise<StartReport> {
  home.create();
  const log = openSync(home.logFile, 'a', 0o600);
  // The server runs in another folder.
  const trustFiles = TRUST_VARIABLES.flatMap((name) =>
    process.env[name] ? [[name, resolvePath(process.env[name])]] : [],
  );
  const server = spawn(process.execPath, [installedPath('dist/host/stackyard.js'), 'serve', ...asFlags(options)], {
    detached: true,
    cwd: home.folder,
    stdio: ['ignore', log, log, 'ipc'],
    env: {
      ...process.env,
      ...variables,
      ...Object.fromEntries(trustFiles),
      STACKYARD_HOME: home.folder,
      STACKYARD_CACHE: home.cacheFolder,
      STACKYARD_DETACHED: '1',
      ...NO_OPTION_VARIABLES,
    },
  });
  closeSync(log);
  const report = await new Promise<StartReport>((resolve, reject) => {
    server.once('message', resolve).once('error', reject);
    server.once('close', () =>
      resolve({ failure: `The server ended as it started. Its log is ${home.logFile}.`, homeInUse: false }),
    );
  });
  if (server.connected) server.disconnect();
  server.unref();
  return report;
}

/** The options of the home's server, whether or not it is running, for commands that work without it. */
export async function usualOptions(home: Home): Promise<ServerOptions> {
  return withRemembered(home, serverOptions({}, (await findServer(home))?.server.options));
}

export function describeServer({ endpoint, shared, engine, options, proxy }: ServerStatus): string {
  const places = shared ? `${endpoint}, and for other machines at ${shared.endpoint}` : endpoint;
  return `Stackyard is serving at ${places} (${engine ? `${engine}, egress ${options.egress}` : 'no boot'}${proxy ? `, proxy ${proxy}` : ''}).`;
}
