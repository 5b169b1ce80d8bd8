import { once } from 'node:events';
import { chmodSync, chownSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { connectRuntime } from '../../src/compute/docker/connect.ts';

export const NOBODY = 65534;
/** Goes before a command. */
export const AS_NOBODY = ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];

/** Gives `nobody` the folder, and in it the access to the engine that the docker group would give. */
export async function engineForNobody(folder) {
  const engine = await connectRuntime({ runFolder: join(folder, 'run'), log: () => {} });
  const { socketPath } = engine.docker.modem;
  const relay = createServer({ allowHalfOpen: true }, (client) => {
    const upstream = connect({ path: socketPath, allowHalfOpen: true });
    client.on('error', () => upstream.destroy()).pipe(upstream);
    upstream.on('error', () => client.destroy()).pipe(client);
  });
  const socket = join(folder, 'engine.sock');
  await once(relay.listen(socket), 'listening');
  chmodSync(socket, 0o600);
  for (const path of [folder, socket]) chownSync(path, NOBODY, NOBODY);
  return { address: `unix://${socket}`, close: () => engine.close().finally(() => relay.close()) };
}
