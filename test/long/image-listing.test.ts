import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { create } from 'tar';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import { inspectImages, listImages } from '../../src/compute/docker/list-images.ts';

const PREFIX = 'localhost/stackyard-test-listing-';

test('images are listed while others are being removed', async () => {
  // A store of its own spares other tests the removals.
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-test-'));
  const settings = `[storage]\ndriver="vfs"\ngraphroot="${folder}/root"\nrunroot="${folder}/run"\n`;
  writeFileSync(join(folder, 'storage.conf'), settings);
  vi.stubEnv('CONTAINERS_STORAGE_CONF', join(folder, 'storage.conf'));
  const runtime = await connectRuntime({ runFolder: folder, log() {} });
  onTestFinished(async () => {
    await runtime.close();
    rmSync(folder, { recursive: true, force: true });
  });
  const names = Array.from({ length: 40 }, (_, index) => `n${index}`);
  for (const name of [...names, 'kept']) {
    writeFileSync(join(folder, 'name'), name);
    await text(
      await runtime.docker.importImage(Readable.from(create({ cwd: folder }, ['name'])), { repo: `${PREFIX}${name}` }),
    );
  }

  const remove = (name) => runtime.docker.getImage(`${PREFIX}${name}`).remove();
  const removeOneByOne = async () => {
    while (names.length > 0) await remove(names.pop());
  };
  const keepListing = async (list) => {
    while (names.length > 0)
      expect((await list()).flatMap(({ RepoTags }) => RepoTags)).toContain(`${PREFIX}kept:latest`);
  };
  await Promise.all([
    removeOneByOne(),
    keepListing(() => listImages(runtime)),
    keepListing(async () => (await inspectImages(runtime)).map(([, details]) => details)),
  ]);
  await remove('kept');
});
