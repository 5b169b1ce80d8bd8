// The tests share one virtual machine. test/machines has more of Docker, and of images.
import { expect, test, vi } from 'vitest';
import { PAGE, useDockerVolume } from '../support/docker-volume.ts';
import { until } from '../support/stackyard.ts';

vi.setConfig({ testTimeout: 30 * 60_000 });

const site = useDockerVolume();
const { yard, page, inGuest } = site;

test('with no flag, a container serves the page from a volume that has its size and its names', async () => {
  const { VolumeId } = site.attachment;
  expect(await page()).toBe(PAGE);
  const byId = `/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_${VolumeId.replace('-', '')}`;
  const facts = await inGuest(`readlink -f /dev/sdf ${byId}; /sbin/ebsnvme-id /dev/nvme1n1; findmnt -no SOURCE /
    lsblk -dnro NAME,SIZE; nvme id-ctrl --raw-binary /dev/nvme1n1 | tail -c 1024 | head -c 3`);
  expect(facts.split('\n')).toEqual([
    '/dev/nvme1n1',
    '/dev/nvme1n1',
    `Volume ID: ${VolumeId}`,
    'sdf',
    '/dev/nvme0n1p1',
    'nvme0n1 8G',
    'nvme1n1 10G',
    'sdf',
  ]);
});

test('a snapshot of the mounted volume attaches to the running instance, and detaches', async () => {
  const {
    ec2,
    attachment: { InstanceId, VolumeId },
  } = site;
  await inGuest('echo before > /data/note; sync');
  const { SnapshotId } = await ec2.createSnapshot({ VolumeId });
  await inGuest('echo after > /data/note');
  const copy = (await ec2.createVolume({ SnapshotId, AvailabilityZone: 'us-east-1a', Size: 11 })).VolumeId;
  await ec2.deleteSnapshot({ SnapshotId });
  await ec2.attachVolume({ VolumeId: copy, InstanceId, Device: '/dev/xvdg' });
  const read = 'mount -o nouuid /dev/xvdg /mnt; cat /mnt/note; umount /mnt; lsblk -nro NAME,SIZE /dev/xvdg';
  expect(await inGuest(read)).toBe('before\nnvme2n1 11G');
  await ec2.detachVolume({ VolumeId: copy });
  expect(await inGuest('udevadm settle; ls /dev/nvme?n1 /dev/xvd?')).not.toMatch(/nvme2n1|xvdg/);
  await ec2.deleteVolume({ VolumeId: copy });
});

test('after a reboot it still mounts, swaps and serves', async () => {
  const bootId = 'cat /proc/sys/kernel/random/boot_id';
  const before = await inGuest(bootId);
  await yard.sh('site/Server', 'reboot');
  await until(async () => expect(await inGuest(bootId)).not.toBe(before), 900_000);
  await until(async () => expect(await page()).toBe(PAGE), 900_000);
  expect(await inGuest('swapon --show=NAME --noheadings; sysctl -n vm.swappiness')).toBe('/swapfile\n10');
});
