import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually, faultWorld, signalling } from '../support/faults/world.ts';

const MIB = 2 ** 20;
const SECRET = 'QZ1QZ2QZ3QZ4QZ5QZ6QZ7QZ8QZ9QZ';
let world, id;

/** Prints this many MiB, in long lines, which the journal takes quickly. */
const flood = (mebibytes) => `yes "$(printf '%016000d' 0)" | head -c ${mebibytes}M`;
const sh = async (script) => (await world.yard.sh(id, script)).stdout;
const bytesIn = async (paths) => Number(await sh(`du -cb ${paths} | tail -n 1 | cut -f1`));
const peakMemory = () => 1024 * /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${world.yard.pid()}/status`, 'utf8'))[1];
const homeBytes = () => Number.parseInt(execFileSync('du', ['-sb', world.yard.home], { encoding: 'utf8' }));

beforeAll(async () => {
  world = await faultWorld();
  const Metadata = {
    'AWS::CloudFormation::Init': { config: { commands: { loud: { command: `${flood(40)}; echo init-ends` } } } },
  };
  const lines = `echo first-words\n${flood(20)}\necho\ncfn-init --stack flood --resource Box\necho last-words\nls /missing`;
  const result = await world.up('flood', signalling(lines, { Metadata }), '--keep');
  expect(result.diagnosis).toMatchObject([
    { cause: 'user-data-failed', output: expect.stringContaining('last-words') },
  ]);
  id = result.diagnosis[0].instanceId;
});
afterAll(() => world.dispose());

test("user data's output keeps its beginning and its end, in the guest and on the host", async () => {
  expect(await bytesIn('/var/log/cloud-init-output.log')).toBeLessThan(11 * MIB);
  const { stdout } = await world.yard.cli(['logs', id]);
  expect(stdout).toMatch(/first-words[^]*left out[^]*last-words/);
  expect(stdout).toContain('init-ends');
  expect(stdout.length).toBeLessThan(1.5 * MIB);
});

test("cfn-init's logs rotate", async () => {
  expect(await bytesIn('/var/log/cfn-init-cmd.log*')).toBeLessThan(31 * MIB);
});

test('the journal and the system log are bounded', async () => {
  await sh(`for each in 1 2 3; do systemd-run --wait sh -c "head -c 24M /dev/urandom | base64 -w 32000"; done`);
  await sh('logger the-end; journalctl --sync');
  await eventually(async () => expect(await sh('tail -n 20 /var/log/messages')).toContain('the-end'));
  expect(await bytesIn('/var/log/journal')).toBeLessThan(81 * MIB);
  expect(await bytesIn('/var/log/messages')).toBeLessThan(9 * MIB);
  expect(await sh('grep -c "left out the middle" /var/log/messages')).toBe('1\n');
});

test("the engine keeps only the console's end", async () => {
  await sh(`{ ${flood(20)}; echo console-ends; } >/dev/console`);
  const log = await world.engine.container(id).logs({ stdout: true, stderr: true });
  expect(log.length).toBeLessThan(9 * MIB);
  const { Output } = await world.ec2.getConsoleOutput({ InstanceId: id });
  expect(atob(Output)).toContain('console-ends');
});

test('no file exceeds the root volume, whoever writes it', async () => {
  // Files with holes take no space.
  const tryBoth = 'truncate -s 8G /tmp/f && echo fits; truncate -s 9G /tmp/f || echo refused; rm /tmp/f';
  for (const way of ['sh -c', 'systemd-run --quiet --pipe sh -c', 'su ec2-user -c', 'sudo -u ec2-user sh -c'])
    expect(await sh(`${way} '${tryBoth}'`), way).toBe('fits\nrefused\n');
});

test('a flood of reports takes bounded space and memory, and the diagnosis stays', async () => {
  const before = { disk: homeBytes(), memory: peakMemory() };
  const post = `
import json, urllib.request
step = {"kind": "step", "state": "succeeded", "path": ["flood"], "title": "t", "output": "o" * 8000}
noise = {"kind": "warning", "lenient": False, "message": "m" * 8000}
for _ in range(600):
    urllib.request.urlopen("http://169.254.169.254/stackyard/events", json.dumps([step, noise] * 60).encode())
print("sent")`;
  expect(await sh(`python3 -c '${post}'`)).toBe('sent\n');
  expect(homeBytes() - before.disk).toBeLessThan(32 * MIB);
  // Of the 550 MiB that were sent, up to 160 may be garbage at one time.
  expect(peakMemory() - before.memory).toBeLessThan(256 * MIB);
  expect((await world.why('flood')).diagnosis).toMatchObject([{ message: expect.stringContaining('`ls /missing`') }]);
});

test('a secret that a cut divides is masked, in a diagnosis and in the logs that are saved', async () => {
  const repeated = `yes ${SECRET} | tr -d '\\n' | head -c ${SECRET.length * 100_000}`;
  const Metadata = {
    'AWS::CloudFormation::Init': { config: { commands: { loud: { command: `${repeated}; false` } } } },
  };
  const template = signalling(`${repeated}\ncfn-init --stack secret --resource Box`, { Metadata });
  template.Parameters = { Password: { Type: 'String', NoEcho: true } };
  const { diagnosis } = await world.up('secret', template, '-p', `Password=${SECRET}`);
  const { stdout } = await world.yard.cli(['logs', 'secret/Box']);
  expect(diagnosis).toMatchObject([{ cause: 'command-failed' }]);
  expect(stdout).toContain('left out');
  expect((stdout + JSON.stringify(diagnosis)).match(/.{0,20}QZ.{0,20}/)).toBeNull();
  expect(statSync(join(world.yard.home, `data/instance-logs/${diagnosis[0].instanceId}.json`)).size).toBeLessThan(
    2 * MIB,
  );
});
