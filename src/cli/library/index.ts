import { isDeepStrictEqual } from 'node:util';
import type { ServerOptions, ServerStatus } from '../../protocol/control/control.ts';
import { Client } from '../connection/client.ts';
import { serverOptions } from '../connection/server-options.ts';
import { sharedServer } from '../connection/shared-server.ts';
import type * as Contract from './index.d.cts';
import { Keeper } from './keeper.ts';
import { serverOf } from './server.ts';

// This is the entry point of the npm package, with which a JavaScript test starts a server and deploys to it.

export { DeploymentError } from './deployment-error.ts';

export const startServer: typeof Contract.startServer = async (asked = {}) => {
  const options = readOptions(asked);
  const shared = sharedServer();
  if (shared) checkOptions(await shared.get<ServerStatus>('status'), options, asked);
  const keeper = new Keeper();
  return serverOf(shared ?? new Client(await keeper.startThrowawayServer(options)), keeper);
};

function readOptions({
  egress,
  egressAllow,
  boot,
  mirrors,
  images,
  timeScale,
  guests,
}: Contract.ServerOptions): ServerOptions {
  const pairs = (map?: Record<string, string>): string[] | undefined =>
    map && Object.entries(map).map((pair) => pair.join('='));
  const flags = {
    egress,
    egressAllow,
    guests,
    mirror: pairs(mirrors),
    image: pairs(images),
    timeScale: timeScale?.toString(),
  };
  const options = serverOptions(flags);
  return { ...options, boot: boot ?? options.boot };
}

/** A test that counts on an option must not pass or fail for the lack of it. */
function checkOptions(status: ServerStatus, wanted: ServerOptions, asked: Contract.ServerOptions): void {
  const differing = (Object.keys(asked) as (keyof typeof asked)[]).find(
    (key) => asked[key] !== undefined && !isDeepStrictEqual(wanted[key], status.options[key]),
  );
  if (differing === undefined) return;
  const actual = JSON.stringify(status.options[differing]) ?? 'unset';
  throw new Error(`On the server that STACKYARD_URL names, ${differing} is ${actual}. Leave that option out.`);
}
