import { once } from 'node:events';
import { Home } from '../../lib/home.ts';
import { HomeInUseError, HostError, messageOf } from '../../lib/host-error.ts';
import type { ServerOptions } from '../../protocol/control/control.ts';
import { describeServer, findServer, type StartReport, startDetached } from '../connection/connect.ts';
import { announceRemembered, givenAsFlags, withRemembered } from '../connection/remembered-options.ts';
import { type ServeFlags, serverOptions } from '../connection/server-options.ts';
import { variable } from '../connection/variables.ts';

export async function serve({ detach, ...flags }: ServeFlags & { detach?: boolean }): Promise<void> {
  const home = new Home();
  const asked = serverOptions(flags);
  // The command that detached this process has settled the options, and remembers what it should.
  if (process.send && variable('DETACHED'))
    return serveHere(home, { ...asked, sideBySide: Number(variable('SIDE_BY_SIDE')) || undefined });
  const running = await findServer(home);
  if (running) {
    throw new HostError(
      `A server is already running for ${home.folder} (process ${running.server.pid}, at ${running.server.endpoint}).`,
      'Run `stackyard stop` first, or set STACKYARD_HOME to another folder.',
    );
  }
  const given = givenAsFlags(flags, asked);
  const hasFlags = Object.keys(given).length > 0;
  if (!hasFlags) announceRemembered(home);
  const options = hasFlags ? asked : withRemembered(home, asked);
  // Only options with which a server has started are remembered, or no later command could start one.
  const remember = (): void => {
    if (hasFlags) home.rememberOptions(given);
  };
  if (!detach) return serveHere(home, options, remember);
  const report = await startDetached(home, options);
  if ('failure' in report) throw new Error(report.failure);
  remember();
  console.error(describeServer(report.status));
}

async function serveHere(home: Home, options: ServerOptions, onStarted?: () => void): Promise<never> {
  const log = (message: string): void => console.error(`${new Date().toISOString()} ${message}`);
  // The command that detached us may be gone by now.
  const tell = (report: StartReport): void => void process.send?.(report, undefined, undefined, () => {});
  const stopRequested = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  const { startServer } = await import('../../server/server.ts');
  const server = await startServer(home, options, log).catch((error: unknown) => {
    tell({ failure: messageOf(error), homeInUse: error instanceof HomeInUseError });
    throw error;
  });
  onStarted?.();
  log(describeServer(server.status));
  tell({ status: server.status });
  await stopRequested;
  await server.close();
  log('Stopped.');
  // What is still under way, such as an image build, is taken up again at the next start.
  process.exit(0);
}
