import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Containers } from '../../src/compute/containers.ts';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import { ContainerImages } from '../../src/compute/images/container-images.ts';
import { ContainerStorage } from '../../src/compute/storage/container-storage.ts';
import { cacheFolder } from '../support/image-lab.ts';

test('a volume that is removed while its holder is being replaced does not come back empty', async () => {
  const log = () => {};
  const runFolder = mkdtempSync(join(tmpdir(), 'stackyard-test-'));
  const runtime = await connectRuntime({ runFolder, log });
  const containers = new Containers(runtime, randomBytes(4).toString('hex'));
  const image = await new ContainerImages(runtime, { cacheFolder, egress: 'packages', log }).router(log);
  let beforeHolder = async () => {};
  const storage = new ContainerStorage(containers, () => beforeHolder().then(() => image));
  onTestFinished(async () => {
    await storage.removeAll();
    await runtime.close();
    rmSync(runFolder, { recursive: true });
  });

  expect(await storage.openFileStore('fs-1', true)).toBeUndefined();
  expect(await storage.openFileStore('fs-1', false)).toBeGreaterThan(0);
  await containers.remove('fs-1');
  expect(await storage.openFileStore('fs-1', true)).toBeGreaterThan(0);

  await containers.remove('fs-1');
  beforeHolder = () => runtime.docker.getVolume(containers.nameOf('fs-1')).remove();
  expect(await storage.openFileStore('fs-1', true)).toBeUndefined();
  expect(await storage.has('fs-1')).toBe(false);
  expect(await storage.openFileStore('fs-1', false)).toBeUndefined();
});
