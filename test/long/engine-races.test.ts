import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { create } from 'tar';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Containers } from '../../src/compute/containers.ts';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import { readFile } from '../../src/compute/docker/files.ts';
import { unlessAbsent } from '../../src/compute/docker/not-found.ts';
import { findProgram } from '../../src/compute/docker/programs.ts';
import { inspectImages } from '../../src/compute/images/inspect-images.ts';

const PREFIX = 'localhost/stackyard-test-race-';

let folder;
let runtime;
let containers;

async function importImage(name, ...files) {
  writeFileSync(join(folder, 'name'), name);
  const archive = Readable.from(create({ cwd: folder }, ['name', ...files]));
  await text(await runtime.docker.importImage(archive, { repo: `${PREFIX}${name}` }));
}

const removeImage = (name) => runtime.docker.getImage(`${PREFIX}${name}`).remove();

async function start(id, seconds) {
  const container = await runtime.docker.createContainer({
    name: containers.nameOf(id),
    Image: `${PREFIX}kept`,
    Labels: containers.labelsOf({ vpcId: id }),
    Entrypoint: ['/busybox', 'sleep', String(seconds)],
    HostConfig: { NetworkMode: 'none' },
  });
  await container.start();
  return container;
}

/** Makes each request again and again, until `work` has ended. */
async function during(work, ...requests) {
  const progress = { done: false };
  const repeat = async (request) => {
    while (!progress.done) await request();
  };
  await Promise.all([work.finally(() => (progress.done = true)), ...requests.map(repeat)]);
}

beforeAll(async () => {
  // A store of its own spares other tests the removals.
  folder = mkdtempSync(join(tmpdir(), 'stackyard-test-'));
  const settings = `[storage]\ndriver="vfs"\ngraphroot="${folder}/root"\nrunroot="${folder}/run"\n`;
  writeFileSync(join(folder, 'storage.conf'), settings);
  vi.stubEnv('CONTAINERS_STORAGE_CONF', join(folder, 'storage.conf'));
  runtime = await connectRuntime({ runFolder: folder, log() {} });
  containers = new Containers(runtime, 'races');
  copyFileSync(findProgram('busybox'), join(folder, 'busybox'));
  await importImage('kept', 'busybox');
});
afterAll(async () => {
  for (const { vpcId } of await containers.list()) await containers.remove(vpcId);
  await removeImage('kept');
  await runtime.close();
  rmSync(folder, { recursive: true, force: true });
});

test('images are listed while others are being removed', async () => {
  const names = Array.from({ length: 40 }, (_, index) => `n${index}`);
  for (const name of names) await importImage(name);
  const removeOneByOne = async () => {
    for (const name of names) await removeImage(name);
  };
  const expectKept = (images) => expect(images.flatMap(({ RepoTags }) => RepoTags)).toContain(`${PREFIX}kept:latest`);
  await during(
    removeOneByOne(),
    async () => expectKept(await runtime.docker.listImages()),
    async () => expectKept((await inspectImages(runtime)).map(([, details]) => details)),
  );
});

test('a container that is removed under a request is absent, and no failure', async () => {
  for (let round = 0; round < 8; round++) {
    await start('removed', 600);
    await during(
      containers.remove('removed'),
      () => containers.inspect('removed'),
      () => containers.list(),
      () => unlessAbsent(containers.get('removed').wait()),
    );
    expect(await containers.inspect('removed')).toBeUndefined();
  }
});

test("a container's files are read while it ends", async () => {
  for (let round = 0; round < 8; round++) {
    const container = await start('ending', 0.2);
    const read = async () => expect(await readFile(runtime, container.id, '/name', 100)).toBe('kept');
    await during(container.wait(), read, read);
    await containers.remove('ending');
  }
});
