import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import { openImageLab } from '../support/image-lab.ts';

test('an image that is removed between its preparing and its use is built again', async () => {
  const runFolder = mkdtempSync(join(tmpdir(), 'stackyard-removed-'));
  const [lab, engine] = await Promise.all([openImageLab(), connectRuntime({ runFolder, log() {} })]);
  const base = await lab.compute.images.prepare({ family: 'stand-in' }, () => {});
  // The random name makes this a layer that no other test has.
  const image = await lab.compute.images.warm(base, ['yum:tree', `yum:absent-${randomUUID()}`], () => {});
  expect(image.reference).not.toBe(base.reference);
  const removeImage = () => engine.docker.getImage(image.reference).remove({ noprune: true });
  onTestFinished(async () => {
    await lab.close();
    await removeImage();
    await engine.close();
    rmSync(runFolder, { recursive: true });
  });

  await removeImage();
  const guest = await lab.boot(image);
  expect(await guest.sh('command -v tree')).toBe('/usr/bin/tree');
});
