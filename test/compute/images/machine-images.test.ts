import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { MachineImages } from '../../../src/compute/images/machine-images.ts';
import { installedPath } from '../../../src/lib/installed-path.ts';
import { run, scratchStackyard } from '../../support/stackyard.ts';

const yard = scratchStackyard();
afterAll(() => yard.dispose());
afterEach(() => vi.unstubAllEnvs());

/** Neither the runtime nor the builder can do anything, so what passes here has built and booted nothing. */
const imagesOn = (architecture) =>
  new MachineImages({
    runtime: { architecture },
    builder: { debian: () => ({}), stack: () => ({}) },
    node: { key: '' },
    anyImage: async () => '',
  });
const qcow2 = (backingOffset) => Buffer.from(`514649fb00000003${backingOffset.padStart(16, '0')}`, 'hex');

test('KVM is not tried when it is turned off', async () => {
  vi.stubEnv('STACKYARD_KVM', 'off');
  const images = imagesOn('amd64');
  expect(await images.describe()).toEqual({ emulated: true, text: expect.stringContaining('STACKYARD_KVM') });
  expect(await images.fromDisk(yard.write('whole.qcow2', qcow2('0')))).toMatchObject({ emulated: true });
});

test('with KVM, QEMU is asked for no more addresses than the memory needs, since a processor may have only 36 bits', async () => {
  chmodSync(yard.write('bin/setpriv', '#!/bin/sh\necho "$@"\n'), 0o755);
  const env = { PATH: `${join(yard.folder, 'bin')}:${process.env.PATH}` };
  const { stdout } = await run('sh', [installedPath('images/machine/qemu/qemu'), 'kvm', '1024'], { env });
  expect(stdout).toMatch(/ -m 1024M .* -accel kvm /);
});

test('another architecture is refused as a limit of ours', async () => {
  await expect(imagesOn('arm64').fromGuest({})).rejects.toThrow('Stackyard has virtual machines only for amd64');
});

test.each([
  ['raw.img', Buffer.alloc(512), 'is not a qcow2 image'],
  ['empty.qcow2', '', 'is not a qcow2 image'],
  ['overlay.qcow2', qcow2('210'), 'has a backing file'],
])('%s is refused before anything is built', async (name, content, message) => {
  await expect(imagesOn('amd64').fromDisk(yard.write(name, content))).rejects.toThrow(message);
});

test('--image takes a file by a relative path with spaces, and refuses one that is absent', async () => {
  const missing = await yard.cli(['serve', '--detach', '--no-boot', '--image', 'ami-12345678=absent.qcow2']);
  expect(missing).toMatchObject({ code: 2, stderr: expect.stringContaining('There is no disk image at') });

  const file = yard.write('my disk.qcow2', qcow2('0'));
  await yard.serve('--no-boot', '--image', 'ami-12345678=my disk.qcow2');
  const { options } = JSON.parse(readFileSync(join(yard.home, 'server.json'), 'utf8'));
  expect(options.images).toEqual([{ id: 'ami-12345678', reference: file }]);
});
