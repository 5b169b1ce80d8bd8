import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Engine } from '../../../src/engine/engine.ts';
import { sweepOldRecords } from '../../../src/operations/cleanup/old-records.ts';
import { base64, hangAt, IMAGE, REGION, STACK_ID, startWorld } from './world.ts';

describe('updating', () => {
  test('new user data stops and starts the same guest', async () => {
    const { launch, compute } = startWorld();
    const instance = await launch({ UserData: base64('one') });
    compute.calls = [];
    await instance.update({ UserData: base64('two') });
    expect(compute.calls.map(([method]) => method).filter((method) => method.endsWith('Guest'))).toEqual([
      'stopGuest',
      'startGuest',
    ]);
    expect(compute.guestPlan(instance.physicalId)).toMatchObject({
      publicAddress: instance.attributes.PublicIp,
      imds: { userDataBase64: base64('two') },
    });
  });

  test('rolling back a restart that failed starts the guest again', async () => {
    const { launch, compute } = startWorld();
    const instance = await launch({ InstanceType: 't3.nano' });
    compute.before.startGuest = () => Promise.reject(new Error('Out of memory.'));
    await expect(instance.update({ InstanceType: 't3.large' })).rejects.toThrow('Out of memory.');
    compute.before = {};
    instance.checkpoint = {};
    await instance.update({ InstanceType: 't3.nano' });
    expect(compute.guests.get(instance.physicalId)).toBe('running');
  });

  test('groups and tags change without interruption, and tags set from outside stay', async () => {
    const { launch, create, compute, ec2 } = startWorld();
    const { physicalId: id, update } = await launch({ Tags: [{ Key: 'Old', Value: '1' }] });
    const { instances } = ec2.region(REGION);
    instances.update(id, { tags: [...instances.get(id).tags, { Key: 'Manual', Value: '2' }] });
    const { GroupId } = (await create('SecurityGroup', { GroupDescription: 'web' })).attributes;
    await update({ SecurityGroupIds: [GroupId], Tags: [{ Key: 'New', Value: '3' }] });

    expect(compute.callsTo('stopGuest')).toEqual([]);
    expect(compute.guestPlan(id).securityGroupIds).toEqual([GroupId]);
    expect(instances.get(id).tags.map(({ Key }) => Key)).toEqual(['Manual', 'aws:cloudformation:stack-name', 'New']);
  });
});

describe('ending', () => {
  test('the last instances take the router with them, and their logs remain', async () => {
    const { launch, compute, ec2 } = startWorld();
    const [first, ...others] = await Promise.all([launch(), launch(), launch()]);
    compute.files.set('/var/log/cfn-init.log', 'it failed');
    await first.delete();
    expect(compute.plans.size).toBe(1);
    await Promise.all(others.map((each) => each.delete()));
    expect([compute.guests.size, compute.plans.size]).toEqual([0, 0]);

    await first.delete();
    expect(await ec2.instances.logs(first.physicalId)).toEqual([
      { name: 'console', text: `console of ${first.physicalId}` },
      { name: '/var/log/cfn-init.log', text: 'it failed' },
    ]);
  });

  test('a protected instance is not terminated', async () => {
    const instance = await startWorld().launch({ DisableApiTermination: true });
    await expect(instance.delete()).rejects.toMatchObject({ code: 'OperationNotPermitted' });
  });

  test.each([
    ['stop', 'stopped'],
    ['terminate', 'terminated'],
  ])('a guest that powers off with behaviour %s is %s', async (InstanceInitiatedShutdownBehavior, state) => {
    const { launch, compute, ec2 } = startWorld();
    const { physicalId: id } = await launch({ InstanceInitiatedShutdownBehavior });
    compute.halt(id);
    await vi.waitFor(() => expect(compute.plans.size).toBe(0), 60_000);
    expect(ec2.instances.find(id)).toMatchObject({ state, publicAddress: undefined });
  });

  test.each(['prepareImage', 'applyNetwork', 'startGuest'])('a failure in %s rolls back cleanly', async (method) => {
    const { declare, compute, ec2 } = startWorld();
    compute.before[method] = () => Promise.reject(new Error('No container runtime.'));
    const instance = declare('Instance', { ImageId: IMAGE });
    await expect(instance.create()).rejects.toThrow('No container runtime.');
    await instance.delete();
    expect(ec2.instances.find(instance.physicalId).state).toBe('terminated');
    expect([compute.guests.size, compute.plans.size]).toEqual([0, 0]);
  });

  test('a cancelled operation does not wait for the image build', async () => {
    const { launch, compute } = startWorld();
    const cancel = new AbortController();
    void hangAt(compute, 'prepareImage').then(() => cancel.abort(new Error('cancelled')));
    await expect(launch({}, { abort: cancel.signal })).rejects.toThrow('cancelled');
  });
});

describe('a lost disk', () => {
  const losses = {
    'seen at once': (world, id) => world.compute.halt(id, 'removed'),
    'while the server is away': (world, id) => world.compute.guests.delete(id) && world.restart(),
  };

  test.each(['running', 'stopped'].flatMap((state) => Object.keys(losses).map((when) => [state, when])))(
    'of a %s instance, %s, is recorded, and no start or update makes a new one',
    async (state, when) => {
      const world = startWorld();
      const instance = await world.launch({ InstanceInitiatedShutdownBehavior: 'terminate' });
      const id = instance.physicalId;
      if (state === 'stopped') await world.ec2.instances.command(id, 'stop');
      await losses[when](world, id);
      const lost = {
        state: 'stopped',
        disk: 'lost',
        stateReason: { message: expect.stringContaining('disk is gone') },
      };
      await expect.poll(() => world.ec2.instances.find(id)).toMatchObject(lost);

      await expect(world.ec2.instances.command(id, 'start')).rejects.toMatchObject({
        code: 'IncorrectInstanceState',
        message: expect.stringContaining('disk is gone'),
      });
      await instance.update({ InstanceType: 't3.large' });
      expect(world.ec2.instances.find(id)).toMatchObject(lost);
      expect(world.compute.guests.size).toBe(0);
      await instance.delete();
      expect(world.ec2.instances.find(id).state).toBe('terminated');
    },
  );

  test('that nothing has noticed fails the start', async () => {
    const { launch, compute, ec2 } = startWorld();
    const { physicalId: id } = await launch();
    await ec2.instances.command(id, 'stop');
    compute.guests.delete(id);
    await expect(ec2.instances.command(id, 'start')).rejects.toThrow('its disk with it');
    await expect.poll(() => ec2.instances.find(id)).toMatchObject({ state: 'stopped', disk: 'lost' });
    expect(compute.guests.size).toBe(0);
  });
});

describe('after a kill', () => {
  test.each(['prepareImage', 'applyNetwork', 'startGuest'])('in %s, the launch ends with one guest', async (method) => {
    const world = startWorld();
    const instance = world.declare('Instance', { ImageId: IMAGE });
    await Promise.race([hangAt(world.compute, method), instance.create()]);
    await world.restart();
    await instance.create();
    expect(world.ec2.instances.ofStack(STACK_ID).map(({ state }) => state)).toEqual(['running']);
    expect([...world.compute.guests.keys()]).toEqual([instance.physicalId]);
  });

  test.each(['stopGuest', 'startGuest'])('in %s, an update still restarts the guest', async (method) => {
    const world = startWorld();
    const instance = await world.launch();
    await Promise.race([hangAt(world.compute, method), instance.update({ InstanceType: 't3.large' })]);
    await world.restart();
    await instance.update({});
    expect(world.ec2.instances.find(instance.physicalId)).toMatchObject({ state: 'running', type: 't3.large' });
    expect(world.compute.guests.get(instance.physicalId)).toBe('running');
  });

  test.each(['removeGuest', 'removeNetwork'])('in %s, the termination finishes by itself', async (method) => {
    const world = startWorld();
    const instance = await world.launch();
    await Promise.race([hangAt(world.compute, method), instance.delete()]);
    await world.restart();
    expect([world.compute.guests.size, world.compute.plans.size]).toEqual([0, 0]);
    expect(await world.ec2.instances.logs(instance.physicalId)).toHaveLength(1);
  });

  test('running guests are adopted', async () => {
    const world = startWorld();
    const { physicalId: id, attributes } = await world.launch();
    await world.restart();
    expect(world.compute.calls).toEqual([
      ['applyNetwork', attributes.VpcId],
      ['resumeGuest', id],
    ]);
  });

  test('the guest of a terminated instance is removed, and what the home has no record of stays', async () => {
    const world = startWorld();
    const instance = await world.launch();
    await instance.delete();
    world.compute.guests.set(instance.physicalId, 'running').set('i-newer', 'running');
    world.compute.plans.set('vpc-newer', { guests: [] });
    await world.restart();
    expect([...world.compute.guests.keys(), ...world.compute.plans.keys()]).toEqual(['i-newer', 'vpc-newer']);
    expect(world.logged).toEqual([
      expect.stringContaining('i-newer alone'),
      expect.stringContaining('vpc-newer alone'),
    ]);
  });

  test('an instance leaves EC2 an hour after its end, and is forgotten with its logs after a week', async () => {
    vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'] });
    onTestFinished(() => vi.useRealTimers());
    const world = startWorld();
    const { ec2, guestReports } = world.services;
    const { instances } = ec2;
    const engine = new Engine({ store: world.context.store });
    onTestFinished(sweepOldRecords({ engine, services: world.services }));
    const { physicalId: running } = await world.launch();
    const { physicalId: id, delete: terminate } = await world.launch();
    guestReports.add(instances.find(id), { kind: 'blocked', host: 'example.com' });
    await terminate();
    const afterMinutes = async (minutes) => {
      vi.setSystemTime(Date.now() + (minutes - 10) * 60_000);
      await vi.advanceTimersByTimeAsync(10 * 60_000);
      return ec2
        .region(REGION)
        .instances.list()
        .map((each) => each.id);
    };

    expect(await afterMinutes(50)).toEqual([running, id]);
    expect(await afterMinutes(20)).toEqual([running]);
    expect(instances.ofStack(STACK_ID).map((each) => each.id)).toEqual([id, running]);
    expect(await instances.logs(id)).toEqual([{ name: 'console', text: `console of ${id}` }]);
    await terminate();

    await afterMinutes(7 * 24 * 60);
    await vi.waitFor(() => expect(instances.ofStack(STACK_ID)).toHaveLength(1), 60_000);
    expect(readdirSync(join(world.context.dataFolder, 'instance-logs'))).toEqual([]);
    const stored = world.context.store.database.prepare('SELECT * FROM documents').all();
    expect(JSON.stringify(stored)).not.toContain(id);
  });
});
