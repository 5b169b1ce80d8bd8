import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Client } from '../../src/cli/connection/client.ts';
import { Home } from '../../src/lib/home.ts';
import { smallDisk } from '../support/faults/small-disk.ts';
import { eventually, faultWorld, PAUSE, page, SERVICE, signalling } from '../support/faults/world.ts';
import { oneInstance } from '../support/guest-templates.ts';

const LARGE = 'https://files.example.org/large';
let world, disk, url, box;

beforeAll(async () => {
  disk = smallDisk(96);
  const file = join(disk.folder, 'large');
  writeFileSync(file, randomBytes(48 * 2 ** 20));
  const variables = { STACKYARD_HOME: join(disk.folder, 'home') };
  world = await faultWorld({ flags: ['--mirror', `${LARGE}=${file}`], variables });
  const result = await world.up('web', signalling(SERVICE));
  expect(result, result.stderr).toMatchObject({ code: 0 });
  [url, box] = [result.urls.URL, await world.instance('web')];
});
afterAll(async () => {
  disk.free();
  await world.dispose();
  disk.dispose();
});

const served = () => eventually(async () => expect(await page(url)).toBe('ran\n'));
const down = (name) => onTestFinished(() => world.yard.cli(['down', name]), 600_000);

async function killRouter() {
  const since = await world.startOf(box.VpcId);
  await world.engine.kill(box.VpcId);
  return async () => {
    await eventually(async () => expect(await world.startOf(box.VpcId)).not.toBe(since));
    await served();
  };
}

test('an idle router that is killed is replaced, and its guests run on', async () => {
  const since = await world.startOf(box.InstanceId);
  await (await killRouter())();
  expect(await world.startOf(box.InstanceId)).toBe(since);
});

test('a bootstrap that ends just as its router is killed still signals and reports', async () => {
  down('ending');
  const deploying = world.up('ending', signalling(PAUSE));
  const { InstanceId } = await world.paused('ending');
  const replaced = await killRouter();
  await world.engine.run(InstanceId, ['touch', '/released']);
  expect(await deploying).toMatchObject({ code: 0, status: 'CREATE_COMPLETE' });
  await replaced();
});

test('a download that a killed router breaks off fails, and the diagnosis owns up to it', async () => {
  // The reader stalls after the first byte, which holds the download in its middle.
  const lines = `set -o pipefail\ncurl -fsS ${LARGE} | { head -c 1; ${PAUSE}; cat; } >/dev/null`;
  const deploying = world.up('download', signalling(lines));
  const instance = await world.paused('download');
  await (await killRouter())();
  await world.release(instance);
  expect(await deploying).toMatchObject({
    code: 1,
    diagnosis: [{ cause: 'user-data-failed', message: expect.stringContaining('the failure may be ours') }],
  });
});

test("while the engine's API is away guests run on, and a deployment waits for it", async () => {
  down('patient');
  const since = await world.startOf(box.InstanceId);
  world.engine.goAway();
  const deploying = world.up('patient', signalling('true'));
  await eventually(() => world.formation.describeStacks({ StackName: 'patient' }));
  expect(await world.why('web')).toMatchObject({ status: 'CREATE_COMPLETE', diagnosis: [] });
  await world.engine.comeBack();
  expect(await deploying).toMatchObject({ code: 0, status: 'CREATE_COMPLETE' });
  await served();
  expect(await world.startOf(box.InstanceId)).toBe(since);
});

test.each(['stop', 'kill'])('a host that restarts, ending containers with %s, gets back what ran', async (how) => {
  down('resting');
  await world.up('resting', signalling('true'));
  const { InstanceId } = await world.instance('resting');
  await world.ec2.stopInstances({ InstanceIds: [InstanceId] });
  await eventually(async () => expect((await world.instance('resting')).State.Name).toBe('stopped'));

  await world.withoutServer(async () => {
    await world.engine.goDown(how);
    await world.engine.comeBack();
  });
  await served();
  expect(await world.instance('web')).toMatchObject({ State: { Name: 'running' } });
  expect((await world.engine.container(InstanceId).inspect()).State.Running).toBe(false);
});

test('a stack is deleted across a restart of the engine', async () => {
  await world.up('doomed', signalling('true'));
  await world.engine.goDown('stop');
  await world.formation.deleteStack({ StackName: 'doomed' });
  await world.engine.comeBack();
  await eventually(async () => expect((await world.why('doomed')).status).toBe('DELETE_COMPLETE'));
  await served();
  expect(await world.engine.containers()).toHaveLength(2);
});

test('what a guest reports while the server is down reaches the next one', async () => {
  down('unheard');
  const TemplateBody = JSON.stringify(oneInstance(`#!/bin/bash -e\n${PAUSE}\nls /missing\n`));
  await world.formation.createStack({ StackName: 'unheard', TemplateBody });
  const { InstanceId } = await world.paused('unheard');
  const finish = 'touch /released; until systemctl --quiet is-failed cloud-final; do sleep 0.1; done';
  await world.withoutServer(() => world.engine.run(InstanceId, ['sh', '-c', finish]));
  await eventually(async () =>
    expect((await world.why('unheard')).diagnosis).toMatchObject([
      { cause: 'user-data-failed', message: expect.stringContaining('`ls /missing`') },
    ]),
  );
});

test('a shell ends when the server dies', async () => {
  const home = new Home(world.yard.env.STACKYARD_HOME);
  const client = new Client(home.readServerRecord());
  const command = JSON.stringify(['sleep', '7777']);
  const request = client.open('POST', 'exec', {
    target: 'web/Box',
    command,
    terminal: 'xterm',
    columns: '80',
    rows: '24',
  });
  request.flushHeaders();
  (await client.answerTo(request)).on('error', () => {}).resume();
  const shells = () => world.engine.run(box.InstanceId, ['pgrep', '-c', '-x', '-f', 'sleep 7777']);
  await eventually(async () => expect(await shells()).toBe('1\n'));
  await world.withoutServer(() => eventually(async () => expect(await shells()).toBe('0\n')));
});

test('a signal that meets a full disk is taken once there is room, and up says what it waits for', async () => {
  down('full');
  const deploying = world.up('full', signalling(PAUSE));
  const instance = await world.paused('full');
  disk.fill();
  const Resources = { Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' } };
  const TemplateBody = JSON.stringify({ Description: 'x'.repeat(1000), Resources });
  const fillStore = async () => {
    for (let count = 0; count < 1000; count++)
      await world.formation.createStack({ StackName: `s${count}`, TemplateBody });
  };
  await expect(fillStore()).rejects.toMatchObject({ name: 'ServiceUnavailable' });
  await world.release(instance);
  await eventually(async () =>
    expect((await world.yard.sh('full/Box', 'cat /var/log/cfn-init.log')).stdout).toContain('trying again'),
  );
  await served();
  disk.free();
  expect(await deploying).toMatchObject({ code: 0, stderr: expect.stringContaining('is full') });
});
