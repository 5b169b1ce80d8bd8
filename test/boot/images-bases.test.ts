import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { create as createTar } from 'tar';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import { pullImage } from '../../src/compute/images/bases.ts';
import { Builder } from '../../src/compute/images/builder.ts';
import { choose } from '../../src/compute/images/catalog.ts';
import { ContainerImages } from '../../src/compute/images/container-images.ts';
import { digest } from '../../src/compute/images/layer.ts';
import { aptInput } from '../../src/compute/images/recipes.ts';
import { cacheFolder } from '../support/image-lab.ts';
import { startRegistry, trustLoopbackRegistries } from '../support/registry.ts';

const folder = mkdtempSync(join(tmpdir(), 'stackyard-bases-'));
const log = () => {};
let engine;

beforeAll(async () => {
  trustLoopbackRegistries(folder);
  engine = await connectRuntime({ runFolder: folder, log });
});
afterAll(async () => {
  await engine?.close();
  rmSync(folder, { recursive: true });
});

test('a base is pulled from a registry, and one that it lacks is an error', async () => {
  const base = `${await startRegistry(folder)}/base`;
  writeFileSync(join(folder, 'file'), randomUUID());
  await text(await engine.docker.importImage(Readable.from(createTar({ cwd: folder }, ['file'])), { repo: base }));
  const image = engine.docker.getImage(`${base}:latest`);
  await text(await image.push({ authconfig: {} }));
  await image.remove();

  await pullImage(engine, base, log);
  onTestFinished(() => image.remove());
  expect((await image.inspect()).RepoTags).toEqual([`${base}:latest`]);
  await expect(pullImage(engine, `${base}:other`, log)).rejects.toThrow(/manifest unknown|not found/);
});

test('a base that does not build gives way to the substitute, which says why, and is not tried again', async () => {
  const base = `localhost/unbuildable-${randomUUID()}`;
  writeFileSync(join(folder, 'file'), base);
  await text(await engine.docker.importImage(Readable.from(createTar({ cwd: folder }, ['file'])), { repo: base }));
  onTestFinished(() => engine.docker.getImage(base).remove());
  const { asked, official } = choose('amazon-linux-2023');
  const choice = { asked, official: { ...official, base: { image: base } }, substitute: choose('stand-in').official };

  const images = new ContainerImages(engine, { cacheFolder, egress: 'packages', log });
  const image = await images.prepareChoice(choice, log);
  expect(image.substitution).toMatch(
    `played by the Amazon Linux stand-in (Debian 12): no guest could be built on ${base}`,
  );
  expect(await images.prepareChoice(choice, (line) => expect.unreachable(line))).toEqual(image);
});

test("the user's own base is not pulled unless egress is open", async () => {
  const images = new ContainerImages(engine, { cacheFolder, egress: 'packages', log });
  await expect(images.prepare({ base: '127.0.0.1:1/absent' }, log)).rejects.toThrow('only with --egress open');
});

test('with egress none a cached image serves at once, and its sources are known', async () => {
  const built = await new ContainerImages(engine, { cacheFolder, egress: 'packages', log }).prepare(
    { family: 'stand-in' },
    log,
  );
  const offline = new ContainerImages(engine, { cacheFolder, egress: 'none', log });
  expect(await offline.packageSources()).toContainEqual(expect.stringMatching(/^https?:\/\/.+\/debian\/$/));
  expect(await offline.prepare({ family: 'stand-in' }, (line) => expect.unreachable(line))).toEqual(built);
});

test('a layer that needs packages is refused with egress none, and one that fails says how and is not kept', async () => {
  const layer = { name: 'test', title: 'Failing', inputs: { folder }, command: ['sh', '-c', 'echo no luck; exit 1'] };
  const stack = (egress, online) => {
    const builder = new Builder(engine, { cacheFolder, egress, log });
    return { builder, image: builder.stack(builder.debian('12'), [{ ...layer, online }]) };
  };
  await expect(stack('none', true).image.ensure(log)).rejects.toThrow('egress is `none`');
  const { builder, image } = stack('packages', false);
  const shown = [];
  const { message } = await image.ensure((line) => shown.push(line)).catch((error) => error);
  expect(message).toContain('"Failing" ended with:\nno luck');
  expect(readFileSync(/The whole log is in (.*)/.exec(message)[1], 'utf8')).toBe('no luck\n');
  expect(shown).toEqual(['Failing']);
  expect(await builder.inspect(image.reference)).toBeUndefined();
});

test("apt's lists are fetched unless they are under an hour old, and a chain that fails leaves no container", async () => {
  const script = `. apt/functions.sh
    apt-get() { echo fetched; }
    rm -rf /var/lib/apt/lists/*
    echo "none: $(refresh_lists)"
    touch /var/lib/apt/lists/main_Packages
    echo "new: $(refresh_lists)"
    touch -d '2 hours ago' /var/lib/apt/lists
    echo "old: $(refresh_lists)"
    exit 1`;
  const builder = new Builder(engine, { cacheFolder, egress: 'packages', log });
  const first = { name: 'test', title: 'First', inputs: aptInput(), command: ['touch', `/${randomUUID()}`] };
  const second = { name: 'test', title: 'Second', inputs: aptInput(), command: ['bash', '-c', script] };
  await expect(builder.stack(builder.debian('12'), [first, second]).ensure(log)).rejects.toThrow(
    'none: fetched\nnew: \nold: fetched\n',
  );
  const { reference } = builder.stack(builder.debian('12'), [first]);
  onTestFinished(() => engine.docker.getImage(reference).remove({ noprune: true }));
  const names = (await engine.docker.listContainers({ all: true })).flatMap(({ Names }) => Names);
  for (const layers of [[first], [first, second]]) {
    const image = builder.stack(builder.debian('12'), layers);
    expect(names).not.toContain(`/stackyard-build-${digest(`${cacheFolder} ${image.reference}`)}`);
  }
});
