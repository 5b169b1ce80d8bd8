import { once } from 'node:events';
import type { ServerOptions } from '../../protocol/control.ts';
import { Home } from '../../protocol/home.ts';
import { HomeInUseError, HostError, messageOf } from '../../protocol/host-error.ts';
import { describeServer, findServer, type StartReport, startDetached } from '../connect.ts';
import { type ServeFlags, serverOptions } from '../server-options.ts';

export async function serve(flags: ServeFlags & { detach?: boolean }): Promise<void> {
  const home = new Home();
  const options = serverOptions(flags);
  const running = process.send ? undefined : await findServer(home);
  if (running) {
    throw new HostError(
      `A server is already running for ${home.folder} (process ${running.server.pid}, at ${running.server.endpoint}).`,
      'Run `stackyard stop` first, or set STACKYARD_HOME to another folder.',
    );
  }
  if (!flags.detach) return serveHere(home, options);
  const report = await startDetached(home, options);
  if ('failure' in report) throw new Error(report.failure);
  console.error(describeServer(report.status));
}

async function serveHere(home: Home, options: ServerOptions): Promise<never> {
  const log = (message: string): void => console.error(`${new Date().toISOString()} ${message}`);
  // The command that detached us may be gone by now.
  const tell = (report: StartReport): void => void process.send?.(report, undefined, undefined, () => {});
  const stopRequested = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  const { startServer } = await import('../../server/server.ts');
  const server = await startServer(home, options, log).catch((error: unknown) => {
    tell({ failure: messageOf(error), homeInUse: error instanceof HomeInUseError });
    throw error;
  });
  log(describeServer(server.status));
  tell({ status: server.status });
  await stopRequested;
  await server.close();
  log('Stopped.');
  // What is still under way, such as an image build, is taken up again at the next start.
  process.exit(0);
}
