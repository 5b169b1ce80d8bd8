import { expect, test } from 'vitest';
import { attachVolume, detachVolume, setDeleteOnTermination } from '../../../src/aws/ec2/volume-attachments.ts';
import { volumesOf } from '../../../src/aws/ec2/volume-contents.ts';
import {
  createSnapshot,
  createVolume,
  deleteSnapshot,
  deleteVolume,
  modifyVolume,
} from '../../../src/aws/ec2/volumes.ts';
import { until } from '../../support/stackyard.ts';
import { hangAt, REGION, startWorld } from './world.ts';

const AvailabilityZone = `${REGION}a`;
const GIB = 2 ** 30;
const mapping = (DeviceName, Ebs = {}) => ({ DeviceName, Ebs: { VolumeSize: 10, ...Ebs } });

/** A virtual machine whose volume at /dev/sdf holds `data`, and whose root holds `system`. */
async function machine(mappings = [mapping('/dev/sdf')], world = startWorld()) {
  const instance = await world.launch({ InstanceType: 't3.micro', AvailabilityZone, BlockDeviceMappings: mappings });
  const id = instance.physicalId;
  const change = (work) => world.ec2.change(REGION, work);
  const region = () => world.ec2.region(REGION);
  const [root, data] = volumesOf(region(), id).map(({ volume }) => volume.id);
  const { contents } = world.compute;
  contents.set(id, 'system').set(data, 'data');
  const snapshotOf = (volumeId) =>
    change((each) => createSnapshot(each, each.volumes.get(volumeId), { description: '' }));
  return { world, compute: world.compute, instance, id, root, data, contents, change, region, snapshotOf };
}

test("a machine starts with its root's own size, and its volumes in the order of their names", async () => {
  const { compute, id } = await machine([mapping('xvdh', { VolumeSize: 3 }), mapping('/dev/sdf')]);
  expect(compute.specs.get(id).diskBytes).toBe(8 * GIB);
  expect(compute.attached.get(id)).toMatchObject({
    hypervisor: 'nitro',
    root: { device: 'xvda', bytes: 8 * GIB },
    others: [
      { device: 'sdf', bytes: 10 * GIB },
      { device: 'xvdh', bytes: 3 * GIB },
    ],
  });
});

test('a running machine follows attaching, growing and detaching', async () => {
  const { compute, id, data, change } = await machine();
  const sizes = () => compute.attached.get(id).others.map(({ device, bytes }) => `${device} ${bytes / GIB}`);
  const added = await change((region) => createVolume(region, { AvailabilityZone, Size: 1 }));
  await change((region) => attachVolume(region, added.id, id, '/dev/sdb'));
  await change((region) => modifyVolume(region, region.volumes.get(added.id), { ...added.settings, Size: 2 }));
  expect(sizes()).toEqual(['sdf 10', 'sdb 2']);
  await change((region) => detachVolume(region, data, {}));
  expect(sizes()).toEqual(['sdb 2']);
});

test('volumes that no machine has had cause no work', async () => {
  const { ec2, compute } = startWorld();
  await ec2.change(REGION, (region) => {
    const volume = createVolume(region, { AvailabilityZone, Size: 1 });
    deleteSnapshot(region, createSnapshot(region, volume, { description: '' }).id);
    deleteVolume(region, volume.id);
  });
  expect(compute.calls).toEqual([]);
});

test('termination deletes what DeleteOnTermination says, and shuts down first for the rest', async () => {
  const kept = { DeleteOnTermination: false };
  const { compute, instance, root, contents } = await machine([mapping('/dev/xvda', kept), mapping('/dev/sdf')]);
  compute.calls = [];
  await instance.delete();
  await until(() => expect([...contents]).toEqual([[root, 'system']]));
  const steps = compute.calls.map(([method]) => method).filter((method) => /Guest|copy/.test(method));
  expect(steps).toEqual(['stopGuest', 'copyDisk', 'removeGuest']);
});

test('a root that outlives its instance is a real disk, and keeps its data', async () => {
  const { instance, id, root, region, contents } = await machine([
    mapping('/dev/xvda', { DeleteOnTermination: false }),
  ]);
  expect(region().instances.get(id).kind).toBe('vm');
  await instance.delete();
  expect(contents.get(root)).toBe('system');
});

test("a container's root that is later told to outlive it keeps its files, which no machine boots from", async () => {
  const { world, instance, id, root, region, change, contents } = await machine([mapping('/dev/xvda')]);
  expect(region().instances.get(id).kind).toBe('container');
  await change((each) => setDeleteOnTermination(each, id, '/dev/xvda', false));
  await instance.delete();
  expect(contents.get(root)).toBe('system');

  const other = await machine(undefined, world);
  await world.ec2.instances.command(other.id, 'stop');
  await change((each) => detachVolume(each, other.root, {}));
  await expect(change((each) => attachVolume(each, root, other.id, '/dev/xvda'))).rejects.toThrow("container's files");
});

test('a container takes its root back only if no machine can have changed it', async () => {
  const { world, id, root, change } = await machine([mapping('/dev/xvda')]);
  const rescuer = await machine(undefined, world);
  const detach = () => change((region) => detachVolume(region, root, {}));
  const attach = (to, device) => change((region) => attachVolume(region, root, to, device));
  await world.ec2.instances.command(id, 'stop');
  await detach();
  await attach(id, '/dev/xvda');
  await detach();
  await attach(rescuer.id, '/dev/sdg');
  await detach();
  await expect(attach(id, '/dev/xvda')).rejects.toThrow('is a container');
});

test('a root whose copy fails stays where its data is', async () => {
  const { world, compute, id, root, contents, change, region } = await machine();
  const detach = () => change((each) => detachVolume(each, root, {}));
  const attach = () => change((each) => attachVolume(each, root, id, '/dev/xvda'));
  async function withoutRoom(work) {
    compute.before.copyDisk = () => Promise.reject(new Error('No space left on device'));
    await expect(work()).rejects.toThrow('No space left');
    compute.before = {};
    const { attachments, copyFailure } = region().volumes.get(root);
    return [attachments.length, copyFailure];
  }
  await world.ec2.instances.command(id, 'stop');
  expect(await withoutRoom(detach)).toEqual([1, undefined]);
  await detach();
  contents.set(root, `mended ${contents.get(root)}`);
  expect(await withoutRoom(attach)).toEqual([0, undefined]);
  await attach();
  await world.ec2.instances.command(id, 'start');
  expect(contents.get(id)).toBe('mended system');
});

test('contents that were removed from outside never come back blank, and the next server says so unasked', async () => {
  const { world, compute, id, data, contents, change, region, snapshotOf } = await machine();
  const { id: SnapshotId } = await snapshotOf(data);
  await world.ec2.instances.command(id, 'stop');
  contents.clear();
  await world.restart();
  await until(() => expect(region().snapshots.get(SnapshotId).copyFailure).toContain('was removed'));
  await expect(change((each) => createVolume(each, { AvailabilityZone, SnapshotId }))).rejects.toThrow('is gone');
  await expect(world.ec2.instances.command(id, 'start')).rejects.toThrow(`${data} is in the 'error' state`);
  expect([...contents]).toEqual([]);

  await until(() => expect(region().instances.get(id).state).toBe('stopped'));
  await change((each) => detachVolume(each, data, {}));
  await change((each) => deleteVolume(each, data));
  await world.ec2.instances.command(id, 'start');
  expect(compute.attached.get(id).others).toEqual([]);
});

test('an instance does not boot with a blank volume in place of a snapshot that has just gone', async () => {
  const { world, compute, data, contents, snapshotOf } = await machine();
  const { id: SnapshotId } = await snapshotOf(data);
  contents.delete(SnapshotId);
  await expect(world.launch({ BlockDeviceMappings: [mapping('/dev/sdf', { SnapshotId })] })).rejects.toThrow('is gone');
  expect(compute.callsTo('startGuest')).toHaveLength(1);
});

test('a volume is filled from its snapshot before that is deleted, even across a kill', async () => {
  const { world, compute, data, contents, change, snapshotOf } = await machine();
  const snapshot = await snapshotOf(data);
  contents.set(data, 'later');
  const copying = hangAt(compute, 'copyDisk');
  let restored;
  void change((region) => {
    restored = createVolume(region, { AvailabilityZone, SnapshotId: snapshot.id });
    deleteSnapshot(region, snapshot.id);
  });
  await copying;
  await world.restart();
  await until(() => expect(contents.has(snapshot.id)).toBe(false));
  expect(contents.get(restored.id)).toBe('data');
});

test('a final snapshot takes over the contents, and a launch from it gets them', async () => {
  const { world, instance, data, contents, change, region } = await machine([
    mapping('/dev/sdf', { DeleteOnTermination: false }),
  ]);
  await instance.delete();
  await change((each) => deleteVolume(each, data, { description: 'final' }));
  const [{ id: SnapshotId }] = region().snapshots.list();
  expect([...contents]).toEqual([[SnapshotId, 'data']]);
  const next = await world.launch({ BlockDeviceMappings: [mapping('/dev/sdf', { SnapshotId })] });
  expect(contents.get(world.compute.attached.get(next.physicalId).others[0].volumeId)).toBe('data');
});

test('a root can be mended on another machine, and its instance does not start without it', async () => {
  const { world, id, root, contents, change } = await machine();
  const rescuer = await machine(undefined, world);
  await world.ec2.instances.command(id, 'stop');
  await change((region) => detachVolume(region, root, {}));
  await expect(world.ec2.instances.command(id, 'start')).rejects.toThrow('does not have a volume attached at root');
  await change((region) => attachVolume(region, root, rescuer.id, '/dev/sdg'));
  contents.set(root, `mended ${contents.get(root)}`);
  await change((region) => detachVolume(region, root, {}));
  await change((region) => attachVolume(region, root, id, '/dev/xvda'));
  await world.ec2.instances.command(id, 'start');
  expect(contents.get(id)).toBe('mended system');
});

test('a snapshot that could not be written is in error, and fills no volume', async () => {
  const { compute, data, change, region, snapshotOf } = await machine();
  compute.before.copyDisk = () => Promise.reject(new Error('No space left on device'));
  await expect(snapshotOf(data)).rejects.toThrow('No space left');
  const [{ id: SnapshotId, copyFailure }] = region().snapshots.list();
  expect(copyFailure).toBe('No space left on device');
  await expect(change((each) => createVolume(each, { AvailabilityZone, SnapshotId }))).rejects.toThrow("'error' state");
});

test("a fresh guest gets blank volumes, as the instance's replacement would", async () => {
  const { world, compute, id, data, contents } = await machine();
  await world.ec2.instances.discardGuest(id);
  await world.ec2.instances.boot(id, world.ec2.instances.find(id).image);
  expect(compute.attached.get(id).others).toMatchObject([{ device: 'sdf', volumeId: expect.not.stringMatching(data) }]);
  await until(() => expect(contents.has(data)).toBe(false));
});
