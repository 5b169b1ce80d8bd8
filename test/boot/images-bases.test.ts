import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { create as createTar } from 'tar';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { connectEngine } from '../../src/compute/docker/connect.ts';
import { pullImage } from '../../src/compute/images/bases.ts';
import { Builder } from '../../src/compute/images/builder.ts';
import { Images } from '../../src/compute/images/images.ts';
import { cacheFolder } from '../support/image-lab.ts';

const folder = mkdtempSync(join(tmpdir(), 'stackyard-bases-'));
const log = () => {};
let engine;

beforeAll(async () => {
  // Docker takes plain HTTP from loopback by itself; Podman must be told to.
  process.env.CONTAINERS_REGISTRIES_CONF = join(folder, 'registries.conf');
  writeFileSync(process.env.CONTAINERS_REGISTRIES_CONF, '[[registry]]\nlocation = "127.0.0.1"\ninsecure = true\n');
  engine = await connectEngine({ runFolder: folder, log });
});
afterAll(async () => {
  await engine?.close();
  rmSync(folder, { recursive: true });
});

async function startRegistry() {
  const settings = join(folder, 'registry.yml');
  writeFileSync(settings, "version: 0.1\nstorage: {inmemory: {}}\nhttp: {addr: '127.0.0.1:0'}\n");
  const registry = spawn('docker-registry', ['serve', settings], { stdio: ['ignore', 'ignore', 'pipe'] });
  onTestFinished(() => registry.kill());
  await once(registry, 'spawn');
  return new Promise<string>((resolve) => {
    createInterface({ input: registry.stderr }).on('line', (line) => {
      const address = /listening on ([\d.:]+)/.exec(line)?.[1];
      if (address) resolve(address);
    });
  });
}

test('a base is pulled from a registry, and one that it lacks is an error', async () => {
  const base = `${await startRegistry()}/base`;
  writeFileSync(join(folder, 'file'), randomUUID());
  await text(await engine.docker.importImage(Readable.from(createTar({ cwd: folder }, ['file'])), { repo: base }));
  const image = engine.docker.getImage(`${base}:latest`);
  await text(await image.push({ authconfig: {} }));
  await image.remove();

  await pullImage(engine, base, log);
  onTestFinished(() => image.remove());
  expect((await image.inspect()).RepoTags).toEqual([`${base}:latest`]);
  await expect(pullImage(engine, `${base}:other`, log)).rejects.toThrow(/manifest unknown|not found/);
});

test("the user's own base is not pulled unless egress is open", async () => {
  const images = new Images(engine, { cacheFolder, egress: 'packages', log });
  await expect(images.prepare({ base: '127.0.0.1:1/absent' }, log)).rejects.toThrow('only with --egress open');
});

test('with egress none a cached image serves at once, and its sources are known', async () => {
  const built = await new Images(engine, { cacheFolder, egress: 'packages', log }).prepare({ family: 'stand-in' }, log);
  const offline = new Images(engine, { cacheFolder, egress: 'none', log });
  expect(await offline.packageSources()).toContainEqual(expect.stringMatching(/^https?:\/\/.+\/debian\/$/));
  expect(await offline.prepare({ family: 'stand-in' }, (line) => expect.unreachable(line))).toEqual(built);
});

test('a layer that needs packages is refused with egress none, and one that fails says how and is not kept', async () => {
  const layer = { name: 'test', title: 'Failing', inputs: { folder }, command: ['sh', '-c', 'echo no luck; exit 1'] };
  const stack = (egress, online) => {
    const builder = new Builder(engine, { cacheFolder, egress, log });
    return { builder, image: builder.stack(builder.debian('12'), [{ ...layer, online }]) };
  };
  await expect(stack('none', true).image.ensure(log)).rejects.toThrow('egress is `none`');
  const { builder, image } = stack('packages', false);
  await expect(image.ensure(log)).rejects.toThrow('"Failing" ended with:\nno luck');
  expect(await builder.inspect(image.reference)).toBeUndefined();
});
