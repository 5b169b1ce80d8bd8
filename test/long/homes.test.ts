import { cpSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Containers } from '../../src/compute/containers.ts';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import { scratchStackyard } from '../support/stackyard.ts';

// The backup is taken when the home has the stack `older`, and before it has `newer`. Both share a router.
const yard = scratchStackyard();
const [backup, copy, moved] = ['backup', 'copy', 'moved'].map((name) => join(yard.folder, name));
const template = yard.write('box.json', {
  Resources: { Box: { Type: 'AWS::EC2::Instance', Properties: { ImageId: 'ami-0123456789abcdef0' } } },
});
const inHome = (STACKYARD_HOME, ...args) => yard.cli(args, { env: { ...yard.env, STACKYARD_HOME } });
const instancesIn = async (home) =>
  JSON.parse((await inHome(home, 'ls', '--json')).stdout).flatMap(({ instances }) => instances);
const logOf = (home) => readFileSync(join(home, 'server.log'), 'utf8');
let engine, containers, older, newer, boots;

/** Gives the start time of each running container, which changes if it is replaced or restarted. */
async function bootsNow() {
  const ids = (await containers.list()).map(({ instanceId, vpcId }) => instanceId ?? vpcId).sort();
  const states = await Promise.all(ids.map(async (id) => (await containers.inspect(id)).State));
  return states.map(({ Running, StartedAt }) => Running && StartedAt);
}

beforeAll(async () => {
  expect(await yard.up(template, '--name', 'older')).toMatchObject({ code: 0 });
  await yard.cli(['stop']);
  cpSync(yard.home, backup, { recursive: true });
  expect(await yard.up(template, '--name', 'newer')).toMatchObject({ code: 0 });
  [older, newer] = await instancesIn(yard.home);
  mkdirSync(join(yard.folder, 'observer'));
  engine = await connectRuntime({ runFolder: join(yard.folder, 'observer'), log: () => {} });
  containers = new Containers(engine, readFileSync(join(yard.home, 'server-id'), 'utf8'));
  boots = await bootsNow();
  expect(boots).toHaveLength(3);
});
afterAll(async () => {
  for (const home of [copy, moved, yard.home]) await inHome(home, 'stop');
  for (const { instanceId, vpcId } of (await containers?.list()) ?? []) await containers.remove(instanceId ?? vpcId);
  await engine?.close();
  rmSync(yard.folder, { recursive: true, force: true });
});

test("a copy of a home says that it has no disks, and its down leaves the original's guests alone", async () => {
  cpSync(backup, copy, { recursive: true });
  expect((await inHome(copy, 'ls')).stdout).toContain(`Its disk is not in this home, which is a copy of ${yard.home}`);
  expect(await inHome(copy, 'down', 'older')).toMatchObject({ code: 0 });
  await inHome(copy, 'stop');
  expect(await bootsNow()).toEqual(boots);
  const { stdout } = await yard.sh('newer', 'curl -sm 20 169.254.169.254/latest/meta-data/instance-id');
  expect(stdout).toBe(newer.id);
});

test('a home that is moved keeps its guests', async () => {
  await yard.cli(['stop']);
  renameSync(yard.home, moved);
  expect(await instancesIn(moved)).toEqual([older, newer]);
  expect(await inHome(moved, 'exec', 'newer', '--', 'true')).toMatchObject({ code: 0 });
  await inHome(moved, 'stop');
});

test('a home that is restored keeps the guests that it knows, and names the others without removing them', async () => {
  rmSync(moved, { recursive: true });
  cpSync(backup, yard.home, { recursive: true });
  expect(await instancesIn(yard.home)).toEqual([older]);
  expect(await yard.sh('older', 'true')).toMatchObject({ code: 0 });
  expect(logOf(yard.home)).toContain(`Left the container ${containers.nameOf(newer.id)} alone`);
  expect(await bootsNow()).toEqual(boots);
});

test('every command says that an instance has lost its disk, and none boots it afresh', async () => {
  await containers.get(older.id).remove({ force: true });
  await expect.poll(() => instancesIn(yard.home)).toMatchObject([{ state: 'stopped' }]);
  const said = expect.stringContaining('Its disk is gone');
  expect((await yard.cli(['ls'])).stdout).toEqual(said);
  expect((await yard.cli(['why', 'older'])).stdout).toEqual(said);
  expect((await yard.sh('older', 'true')).stderr).toEqual(said);
  expect(await yard.up(template, '--name', 'older')).toMatchObject({
    code: 1,
    diagnosis: [{ resource: 'Box', cause: 'container-lost', message: said }],
  });
  expect(await containers.inspect(older.id)).toBeUndefined();
  expect(await yard.cli(['down', 'older'])).toMatchObject({ code: 0 });
  expect(logOf(yard.home)).toMatch(/Removed the container stackyard-\w+-vpc-/);
});
