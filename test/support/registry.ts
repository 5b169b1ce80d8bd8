import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';

/** Docker takes plain HTTP from loopback by itself. Podman must be told to, before its service starts. */
export function trustLoopbackRegistries(folder) {
  process.env.CONTAINERS_REGISTRIES_CONF = join(folder, 'registries.conf');
  writeFileSync(process.env.CONTAINERS_REGISTRIES_CONF, '[[registry]]\nlocation = "127.0.0.1"\ninsecure = true\n');
}

/** Resolves to the address of a registry that lasts as long as the test. */
export async function startRegistry(folder) {
  const { address, stop } = await launchRegistry(folder);
  onTestFinished(stop);
  return address;
}

export async function launchRegistry(folder, more = {}) {
  const settings = join(folder, 'registry.yml');
  const storage = { filesystem: { rootdirectory: join(folder, 'registry') } };
  writeFileSync(settings, JSON.stringify({ version: '0.1', storage, http: { addr: '127.0.0.1:0' }, ...more }));
  const registry = spawn('docker-registry', ['serve', settings], { stdio: ['ignore', 'ignore', 'pipe'] });
  await once(registry, 'spawn');
  const address = await new Promise<string>((resolve) => {
    createInterface({ input: registry.stderr }).on('line', (line) => {
      const found = /listening on ([\d.:]+)/.exec(line)?.[1];
      if (found) resolve(found);
    });
  });
  return { address, stop: () => void registry.kill() };
}

/** Uploads an image whose one layer is a folder. */
export async function pushImage(address, name, tag, folder) {
  const base = `http://${address}/v2/${name}`;
  const upload = async (mediaType, body) => {
    const digest = `sha256:${createHash('sha256').update(body).digest('hex')}`;
    const { headers } = await fetch(`${base}/blobs/uploads/`, { method: 'POST' });
    expect((await fetch(`${headers.get('location')}&digest=${digest}`, { method: 'PUT', body })).status).toBe(201);
    return { mediaType, digest, size: body.length };
  };
  const layer = await upload(
    'application/vnd.oci.image.layer.v1.tar',
    execFileSync('tar', ['-cC', folder, '.'], { maxBuffer: Infinity }),
  );
  const settings = {
    architecture: 'amd64',
    os: 'linux',
    config: {},
    rootfs: { type: 'layers', diff_ids: [layer.digest] },
  };
  const config = await upload('application/vnd.oci.image.config.v1+json', Buffer.from(JSON.stringify(settings)));
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const body = JSON.stringify({ schemaVersion: 2, mediaType, config, layers: [layer] });
  const put = await fetch(`${base}/manifests/${tag}`, { method: 'PUT', headers: { 'content-type': mediaType }, body });
  expect(put.status).toBe(201);
}
