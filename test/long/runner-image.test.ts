import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import { withHelper } from '../../src/compute/docker/helper-container.ts';
import { ContainerImages } from '../../src/compute/images/container-images.ts';
import { Home } from '../../src/lib/home.ts';
import { installedPath } from '../../src/lib/installed-path.ts';
import { pack } from '../support/package.ts';
import { launchRegistry, trustLoopbackRegistries } from '../support/registry.ts';
import { run, scratchStackyard } from '../support/stackyard.ts';

const PASSWORD = 'for-tests-only';
const PASSWORD_HASH = '$2b$04$abcdefghijklmnopqrstuuv0jPYSUY6YRgWcH83pl9TPZKFIEECry';
const PROBE = '/usr/local/lib/stackyard/examples/probe.yaml';

const yard = scratchStackyard();
let runtime, registry, name, env;

/** Runs the command from the packed files, so that it has nothing that only a checkout has. */
const runnerImage = (...flags) =>
  run(join(yard.folder, 'package/bin/stackyard'), ['runner-image', name, '--with', 'amazon-linux-2', ...flags], {
    env,
  });

/** Runs a script as CI systems do: in a container whose entry point they have replaced. It has no network. */
const inContainer = (image, script, hostConfig = {}) =>
  withHelper(runtime, { image, command: ['sh', '-ec', script], hostConfig }, async ({ stdout, stderr, exitCode }) => {
    const [out, errors, code] = await Promise.all([text(stdout), text(stderr), exitCode]);
    return { stdout: out, stderr: errors, code };
  });

beforeAll(async () => {
  trustLoopbackRegistries(yard.folder);
  const { CONTAINERS_REGISTRIES_CONF } = process.env;
  const logins = { DOCKER_CONFIG: join(yard.folder, 'docker'), REGISTRY_AUTH_FILE: yard.write('auth.json', {}) };
  env = { ...yard.env, CONTAINERS_REGISTRIES_CONF, ...logins };
  const auth = { htpasswd: { realm: 'test', path: yard.write('htpasswd', `builder:${PASSWORD_HASH}\n`) } };
  registry = await launchRegistry(yard.folder, { auth });
  name = `${registry.address}/team/runner:1`;
  runtime = await connectRuntime({ runFolder: join(yard.folder, 'engine'), log: () => {} });
  execFileSync('tar', ['-xf', pack(yard.folder), '-C', yard.folder]);
  symlinkSync(installedPath('node_modules'), join(yard.folder, 'package/node_modules'));

  const built = await runnerImage('--no-push');
  expect(built, built.stderr).toMatchObject({ code: 0, stdout: `Built ${name}.\n` });
});

afterAll(async () => {
  registry?.stop();
  await runtime?.docker
    .getImage(name)
    .remove({ noprune: true })
    .catch(() => {});
  await runtime?.close();
  await yard.dispose();
});

test('`test` boots a guest in a privileged container, with no build, and within its memory limit', async () => {
  const commands = [{ instance: 'Probe', run: 'grep MemTotal /proc/meminfo', contains: ` ${768 * 1024} kB` }];
  const script = `cp ${PROBE} . && echo '${JSON.stringify({ commands })}' >probe.test.yaml
    stackyard test probe.yaml
    podman images --quiet --filter readonly=false`;
  const { code, stdout, stderr } = await inContainer(name, script, { Privileged: true, Memory: 2 ** 30 });
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/1 passed, 0 failed\. The report is \S+\n$/);
});

test('a guest image has the same files in the runner, without those that a layer deleted', async () => {
  const images = new ContainerImages(runtime, { cacheFolder: new Home().cacheFolder, egress: 'none', log: () => {} });
  const { reference } = await images.prepare({ family: 'stand-in', release: '2' }, () => {});
  // The runtime mounts or makes what is left out.
  const list = `find / -xdev -mindepth 1 -regextype egrep -regex '/(dev|proc|sys|run|.dockerenv|etc/(hosts|hostname|resolv.conf|mtab))' -prune \\
    -o -type d -printf '%p %m %U:%G\\n' -o -printf '%p %y %m %U:%G %n %s %l\\n'`;
  const here = await inContainer(reference, list);
  const there = await inContainer(name, `podman run --rm --network none --ulimit host ${reference} ${list}`, {
    Privileged: true,
  });
  expect(there.code, there.stderr).toBe(0);
  const [expected, found] = [here, there].map(({ stdout }) => new Set(stdout.split('\n')));
  expect(expected.size).toBeGreaterThan(10_000);
  expect([...found].filter((line) => !expected.has(line))).toEqual([]);
  expect([...expected].filter((line) => !found.has(line))).toEqual([]);
});

test('a container that is not privileged says so, and still tests without booting', async () => {
  const refused = await inContainer(name, `stackyard test ${PROBE}`);
  expect(refused.code).not.toBe(0);
  expect(refused.stdout).toContain(
    'Guests cannot boot in a container that is not privileged. Start it with --privileged',
  );
  expect(await inContainer(name, `stackyard test --no-boot ${PROBE}`)).toMatchObject({ code: 0 });
});

test("the push is refused without the user's login, and succeeds with it", async () => {
  const refused = await runnerImage();
  expect(refused.code).toBe(1);
  expect(refused.stderr).toMatch(/could not be pushed: .*(authentication required|no basic auth credentials)/);
  expect(refused.stderr).toContain(`${runtime.kind} login ${registry.address}`);

  const login = ['login', '--username', 'builder', '--password-stdin', registry.address];
  expect(await run(runtime.kind, login, { env, input: PASSWORD })).toMatchObject({ code: 0 });
  const { Id } = await runtime.docker.getImage(name).inspect();
  const pushed = await runnerImage();
  expect(pushed, pushed.stderr).toMatchObject({ code: 0, stdout: `Pushed ${name}.\n` });
  expect(pushed.stderr).not.toMatch(/Adding|Installing|Exporting/);
  const headers = {
    authorization: `Basic ${btoa(`builder:${PASSWORD}`)}`,
    accept: 'application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json',
  };
  const manifest = await fetch(`http://${registry.address}/v2/team/runner/manifests/1`, { headers });
  expect((await manifest.json()).config.digest).toBe(Id);
});

test.each([
  [['stackyard:1'], 'REGISTRY/NAME:TAG'],
  [['team/stackyard:1'], 'REGISTRY/NAME:TAG'],
  [['localhost:5000/stackyard'], 'REGISTRY/NAME:TAG'],
  [['localhost:5000/stackyard:1', '--with', 'common,windows'], 'no image "windows"'],
])('%j is refused before any build', async (args, message) => {
  expect(await yard.cli(['runner-image', ...args])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});
