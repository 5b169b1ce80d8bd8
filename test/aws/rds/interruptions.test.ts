import { PassThrough } from 'node:stream';
import { expect, test, vi } from 'vitest';
import { dbInstance } from '../../../src/aws/rds/resources/db-instance.ts';
import { createServices } from '../../../src/aws/services.ts';
import { database } from '../../support/data-templates.ts';
import { hangAt, REGION, startWorld } from '../ec2/world.ts';

test('a database whose set-up hangs can be cancelled and deleted', async () => {
  const { compute, services, declare } = startWorld();
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  compute.images.database = async (system) => ({ reference: system });
  compute.machines.exec = vi.fn(async () => ({
    stdin,
    stdout,
    stderr,
    exitCode: new Promise(() => {}),
    detach: () => stderr.destroy(),
  }));
  const cancel = new AbortController();
  const resource = declare('Database', database().Properties, { abort: cancel.signal });

  const created = dbInstance.create(resource, services);
  await vi.waitFor(() => expect(compute.machines.exec).toHaveBeenCalled(), 60_000);
  cancel.abort();
  await expect(created).rejects.toThrow('aborted');
  await dbInstance.delete(resource, services);
  expect(compute.guests.size).toBe(0);
  expect(stderr.destroyed).toBe(true);
});

/** A world with the database `shop`, whose server does at once whatever it is told. */
async function withDatabase() {
  const world = startWorld();
  const empty = () => new PassThrough().end();
  world.compute.images.database = async (system) => ({ reference: system });
  world.compute.machines.exec = async () => ({
    stdin: new PassThrough(),
    stdout: empty(),
    stderr: empty(),
    exitCode: Promise.resolve(0),
    detach() {},
  });
  const resource = world.declare('Database', database({ DBInstanceIdentifier: 'shop' }).Properties);
  await dbInstance.create(resource, world.services);
  const restart = async () => {
    world.services.rds.servers.close();
    await world.restart();
    world.services.rds.start();
  };
  return { world, resource, restart, shop: world.services.rds.databases.get(REGION, 'shop') };
}

test('a snapshot and a deletion that a kill interrupts are finished by the next server', async () => {
  const { world, resource, restart, shop } = await withDatabase();
  const statuses = () => world.services.rds.snapshots.list().map(({ status }) => status);
  const copying = hangAt(world.compute, 'copyVolume');
  const { volumeId } = world.services.rds.snapshot(shop, { id: 'early', tags: [] });
  await copying;
  await restart();
  await expect.poll(statuses).toEqual(['available']);

  const removing = hangAt(world.compute, 'removeGuest');
  void dbInstance.delete(resource, world.services, 'Snapshot');
  await removing;
  await restart();
  await expect.poll(statuses).toEqual(['available', 'available']);
  expect(world.services.rds.databases.list()).toEqual([]);
  expect([world.compute.guests.size, ...world.compute.volumes]).toEqual([0, shop.resourceId, volumeId]);
});

test('with --no-boot, real data gets no empty snapshot, and its volume is removed by the next server that boots', async () => {
  const { world, resource, restart, shop } = await withDatabase();
  const unbooted = createServices(world.context, { compute: undefined, imageOverrides: new Map() });
  await expect(dbInstance.delete(resource, unbooted, 'Snapshot')).rejects.toThrow('Stackyard runs with --no-boot');
  await dbInstance.delete(resource, unbooted, 'Delete');
  expect([...world.compute.volumes]).toEqual([shop.resourceId]);
  await restart();
  await expect.poll(() => [...world.compute.volumes]).toEqual([]);
});

test('a snapshot that is only a record is not restored as if it had data', async () => {
  const { context, services, declare } = startWorld();
  const unbooted = createServices(context, { compute: undefined, imageOverrides: new Map() });
  const original = declare('Database', database().Properties);
  await dbInstance.create(original, unbooted);
  await dbInstance.delete(original, unbooted, 'Snapshot');
  const [{ id }] = services.rds.snapshots.list();
  const restored = dbInstance.create(declare('Restored', { DBSnapshotIdentifier: id }), services);
  await expect(restored).rejects.toThrow('it was made with --no-boot, and holds no data');
});
