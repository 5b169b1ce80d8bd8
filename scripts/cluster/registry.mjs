// The test cluster's registry listens on a Unix socket, and so can be offered on the loopback of two network namespaces.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';

export function startRegistry(folder) {
  const settings = {
    version: '0.1',
    storage: { filesystem: { rootdirectory: join(folder, 'registry') } },
    http: { net: 'unix', addr: join(folder, 'registry.sock') },
  };
  writeFileSync(join(folder, 'registry.yml'), JSON.stringify(settings));
  spawn('docker-registry', ['serve', join(folder, 'registry.yml')], { stdio: 'ignore' });
}

/** Offers the registry at a free port of this namespace's loopback, and gives that address. */
export async function offerRegistry(folder) {
  const server = createServer((client) => pipeline(client, connect(join(folder, 'registry.sock')), client, () => {}));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `127.0.0.1:${server.address().port}`;
}
