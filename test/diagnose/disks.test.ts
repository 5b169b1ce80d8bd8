import { expect, test } from 'vitest';
import { diagnoseBootstrap } from '../../src/diagnose/causes/bootstrap.ts';

const DISKS = {
  instanceType: 't3.micro',
  system: { distribution: 'ubuntu', release: '24.04', variant: 'standard' },
  devices: ['/dev/sda1', '/dev/sdf'],
  rootGiB: 8,
  withoutData: [],
};

function failing(line, userDataOutput, { fileSystems = [], ...disks } = {}) {
  return diagnoseBootstrap({
    logicalId: 'Box',
    userData: `#!/bin/bash -e\n${line}\n`,
    userDataOutput,
    disks: { ...DISKS, ...disks },
    events: [
      { kind: 'script-error', line: 2, status: 1 },
      { kind: 'cloud-init', state: 'finished', errors: ['failed'] },
      { kind: 'snapshot', running: [], drops: [], fileSystems },
    ],
  });
}

const ABSENT = 'The file /dev/sdf does not exist and no size was specified.';
const NO_ROOM = "dd: error writing 'big': No space left on device";
const ROOT = { mountPoint: '/', mib: 7900, isFull: false };

test.each([
  ['mkfs.ext4 /dev/sdf', ABSENT, {}, 'no-such-device', 'the volume at /dev/sdf is /dev/nvme1n1.'],
  ['mkfs.ext4 "$disk"', ABSENT, {}, 'no-such-device', 'has no /dev/sdf'],
  ['false', ABSENT, {}, 'user-data-failed', ''],
  ['resize2fs /dev/nvme1n1', 'resize2fs: Bad magic number in super-block', {}, 'user-data-failed', ''],
  ['mount /dev/nvme1n1 /data', 'mount: /data: wrong fs type', { withoutData: ['/dev/sdf'] }, 'unsupported', 'not here'],
  ['mkfs.ext4 /dev/nvme2n1', '', { instanceType: 'm5d.large' }, 'unsupported', 'no instance store'],
  ['dd if=/dev/zero of=big', NO_ROOM, { fileSystems: [ROOT] }, 'disk-full', '8 GiB, as on AWS: give /dev/sda1 a'],
  ['make', '', { fileSystems: [{ ...ROOT, isFull: true }] }, 'disk-full', 'The root volume'],
  ['make', NO_ROOM, { fileSystems: [ROOT, { mountPoint: '/data', mib: 960, isFull: true }] }, 'disk-full', '/data'],
  ['dd if=/dev/zero of=big', NO_ROOM, { rootGiB: undefined }, 'user-data-failed', ''],
])('%j, which says %j, with %j has the cause %s', (line, output, disks, cause, words) => {
  expect(failing(line, output, disks)).toMatchObject({ cause, scriptLine: 2, message: expect.stringContaining(words) });
});

test('a script that waits for a device is told why none comes', () => {
  const waiting = (disks) =>
    diagnoseBootstrap({
      userData: '#!/bin/bash\nuntil [ -e /dev/nvme2n1 ]; do sleep 1; done',
      userDataOutput: '',
      logicalId: 'Box',
      wait: 'timed-out',
      disks: { ...DISKS, ...disks },
      events: [
        { kind: 'cloud-init', state: 'started' },
        { kind: 'snapshot', running: ['sleep 1'], drops: [], lines: [{ line: 2, at: 1 }] },
      ],
    });
  expect(waiting({}).message).toContain('has no /dev/nvme2n1. On Ubuntu');
  expect(waiting({ devices: ['/dev/sda1'], awaitsAttachment: true }).message).toContain('after its signal');
});

test('a disk that cloud-init could not find is named, though cloud-init only warns', () => {
  const configured = (device) =>
    diagnoseBootstrap({
      userData: `#cloud-config\nfs_setup:\n  - {device: ${device}, filesystem: xfs}`,
      userDataOutput: '',
      disks: DISKS,
      events: [{ kind: 'cloud-init', state: 'finished' }],
    });
  expect(configured('/dev/sdz')).toMatchObject({ cause: 'no-such-device', scriptLine: 3 });
  expect(configured('/dev/nvme1n1')).toBeUndefined();
});
