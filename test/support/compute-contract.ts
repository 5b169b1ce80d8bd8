import { afterAll, beforeAll, expect, test } from 'vitest';
import { GuestAbsent } from '../../src/compute/machines/machines.ts';
import { guestPlan, networkPlan } from './network-plans.ts';

/**
 * What every Compute does. The tests follow one guest through its life, in order. `open` gives a back end with:
 *
 * - `compute`, and `restart()`, which replaces it as a new server would
 * - `stateOf(id)`: `running`, `stopped` or undefined, as seen from outside
 * - `writeFile(id, path, text)` and `powerOff(id)`, from inside a running guest
 * - `destroy(id)`, which removes a guest from outside, and `dispose()`
 */
export function testComputeContract(open, kind = 'container') {
  const vpcId = 'vpc-contract';
  const plan = networkPlan(vpcId, [guestPlan('box', '10.0.1.10')]);
  const known = { guests: [{ id: 'box', expected: 'running' }], vpcIds: [vpcId] };
  const halts = [];
  let world, image;

  const start = (more = {}) =>
    world.compute.machines.start({ instanceId: 'box', vpcId, hostname: 'box', image, kind, ...more });
  const note = () => world.compute.machines.readFile('box', '/root/note', 100);
  const listen = () => world.compute.machines.onHalted((...halt) => halts.push(halt));
  async function restart(knownNow) {
    await world.restart();
    listen();
    return world.compute.adopt(knownNow);
  }

  beforeAll(async () => {
    world = await open();
    listen();
  });
  afterAll(() => world.dispose());

  test('an image is the same each time that it is asked for', async () => {
    const { images } = world.compute;
    async function prepare() {
      const guest = await images.prepare({ family: 'stand-in', release: '2' }, () => {});
      return kind === 'vm' ? images.virtualMachine(guest, () => {}) : guest;
    }
    image = await prepare();
    expect(image).toMatchObject({ reference: expect.any(String), standIn: true });
    expect(await prepare()).toEqual(image);
  });

  test('what is absent can be stopped and removed, and has no logs', async () => {
    const { machines, networks, storage } = world.compute;
    await machines.stop('box');
    await machines.remove('box');
    await networks.remove(vpcId);
    await storage.remove('fs-never');
    expect([await machines.readConsole('box', 100), await note()]).toEqual(['', undefined]);
  });

  test('a guest starts only once a plan lists it, and is not made if it should exist', async () => {
    await expect(start()).rejects.toThrow('does not list box');
    await Promise.all([world.compute.networks.apply(plan), world.compute.networks.apply(plan)]);
    await expect(start({ mustExist: true })).rejects.toThrow(GuestAbsent);
    expect(await world.stateOf('box')).toBeUndefined();
    await Promise.all([start({ volumeFolder: '/srv' }), start({ volumeFolder: '/srv' })]);
    expect(await world.stateOf('box')).toBe('running');
  });

  test('a volume can be copied, and the copy removed alone', async () => {
    const { storage } = world.compute;
    expect([await storage.has('box'), await storage.has('snapshot')]).toEqual([true, false]);
    await storage.copy('box', 'snapshot');
    expect([await storage.has('snapshot'), await world.stateOf('box')]).toEqual([true, 'running']);
    await storage.remove('snapshot');
    expect([await storage.has('box'), await storage.has('snapshot')]).toEqual([true, false]);
  });

  test('a stopped guest keeps its disk and its console, and a stop is no halt', async () => {
    await world.writeFile('box', '/root/note', 'kept');
    await world.compute.machines.stop('box');
    await world.compute.machines.stop('box');
    expect([await world.stateOf('box'), await note()]).toEqual(['stopped', 'kept']);
    expect(await world.compute.machines.readConsole('box', 1000)).not.toBe('');
    await start({ mustExist: true, pendingPlan: { domain: plan.domain, isApplied: Promise.resolve(true) } });
    expect([await world.stateOf('box'), await note(), halts]).toEqual(['running', 'kept', []]);
  });

  test('a server lists what its home does not know, and leaves it running', async () => {
    const others = await restart({ guests: [], vpcIds: [] });
    expect(others.map(({ id }) => id).sort()).toEqual(['box', vpcId]);
    expect(await world.stateOf('box')).toBe('running');
  });

  test('a server adopts what its home knows, and hears when it powers off', async () => {
    expect(await restart(known)).toEqual([]);
    await world.compute.networks.apply(plan);
    await world.compute.machines.resume('box', vpcId);
    expect([await note(), halts]).toEqual(['kept', []]);
    await world.powerOff('box');
    await expect.poll(() => halts).toEqual([['box', 'powered-off']]);
    expect(await world.stateOf('box')).toBe('stopped');
  });

  test('a guest that is removed from outside is reported, then and by the next server', async () => {
    halts.length = 0;
    await world.destroy('box');
    await expect.poll(() => halts).toEqual([['box', 'removed']]);
    halts.length = 0;
    await restart(known);
    expect(halts).toEqual([['box', 'removed']]);
  });

  test('a volume outlives its guest, and removal leaves nothing', async () => {
    const { machines, networks, storage } = world.compute;
    await machines.remove('box');
    expect(await storage.has('box')).toBe(true);
    await storage.remove('box');
    await networks.remove(vpcId);
    expect([await storage.has('box'), await restart({ guests: [], vpcIds: [] })]).toEqual([false, []]);
  });
}
