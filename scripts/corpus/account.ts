import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { addAbortSignal } from 'node:stream';
import type { LocalClient } from '../../src/cli/connection/client.ts';
import { findServer } from '../../src/cli/connection/connect.ts';
import { readEnding } from '../../src/cli/connection/follow.ts';
import { startThrowawayServer, type ThrowawayServer } from '../../src/cli/testing/throwaway-server.ts';
import { Home } from '../../src/lib/home.ts';
import { timeLimit } from '../../src/lib/time-limit.ts';
import { clearThrowawayHome } from '../../src/operations/cleanup/throwaway-home.ts';
import type { DeployRequest, Ending, ServerOptions } from '../../src/protocol/control/control.ts';
import { startServer } from '../../src/server/server.ts';

/** An empty account. Without guests its server runs in this process, since starting one costs more than most stacks. */
export async function openAccount(options: ServerOptions): Promise<ThrowawayServer> {
  if (options.boot) return startThrowawayServer(options);
  const home = new Home(mkdtempSync(join(tmpdir(), 'stackyard-corpus-')));
  const log: string[] = [];
  const server = await startServer(home, { ...options, port: 0 }, (line) => log.push(line));
  return {
    client: (await findServer(home))!,
    async close(secrets) {
      await server.close();
      const logs = await clearThrowawayHome(home, { boot: false }, secrets);
      rmSync(home.folder, { recursive: true, force: true });
      return { ...logs, serverLog: log.join('\n') };
    },
  };
}

/** Deploys the request, or else deletes the stack of that name. */
export async function operate(
  client: LocalClient,
  request: DeployRequest | string,
  { seconds, stop }: { seconds: number; stop: AbortSignal },
): Promise<Ending> {
  const limit = timeLimit(seconds, stop);
  const answer =
    typeof request === 'string'
      ? client.send('POST', 'delete', { name: request })
      : client.send('POST', 'deploy', {}, request);
  let last = '';
  try {
    return await readEnding(client, addAbortSignal(limit, await answer), (update) => {
      if (update.type === 'step') last = ` The last step was ${update.resource}: ${update.text}`;
      if (update.type === 'resource') last = ` The last event was ${update.resource}: ${update.status}`;
    });
  } catch (error) {
    stop.throwIfAborted();
    throw limit.aborted ? new Error(`It did not end in ${seconds} s.${last}`) : error;
  }
}
