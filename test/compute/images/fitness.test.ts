import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { scratchStackyard } from '../../support/stackyard.ts';

/** As Podman 4.3 describes itself to an ordinary user of Debian 12, but for the kernel. */
const ROOTLESS_PODMAN = {
  ServerVersion: '4.3.1',
  Architecture: 'amd64',
  Rootless: true,
  SecurityOptions: ['name=apparmor', 'name=seccomp,profile=default'],
  CgroupVersion: '2',
  CgroupDriver: 'systemd',
  Driver: 'vfs',
  KernelVersion: 'elsewhere',
  MemTotal: 2 ** 32,
};

/** Runs the command against an engine that describes itself so, and has and does nothing. */
async function onEngine(info, args: string[]) {
  const answers = {
    '/info': { ...ROOTLESS_PODMAN, ...info },
    '/containers/json': [],
    '/_ping': 'OK',
  };
  const engine = createServer((request, response) => {
    const answer = answers[request.url.split('?')[0]];
    response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer ?? {}));
  });
  await once(engine.listen(0, '127.0.0.1'), 'listening');
  const yard = scratchStackyard();
  onTestFinished(() => yard.dispose().finally(() => engine.close()));
  const env = { ...yard.env, DOCKER_HOST: `tcp://127.0.0.1:${engine.address().port}`, STACKYARD_EGRESS: 'none' };
  return yard.cli(args, { env });
}

test.each([
  [{ CgroupVersion: '1', CgroupDriver: 'cgroupfs' }, 'this host has cgroup v1'],
  [{ CgroupDriver: 'cgroupfs' }, 'loginctl enable-linger'],
  [{ Rootless: undefined, SecurityOptions: ['name=rootless'], CgroupDriver: 'none' }, 'loginctl enable-linger'],
])('a rootless engine that cannot boot guests is refused before any image is built: %j', async (info, said) => {
  const { code, stderr } = await onEngine(info, ['serve', '--detach']);
  expect(stderr).toContain(said);
  expect(code).toBe(1);
});

test('doctor knows a rootless Podman, and warns of a storage driver that copies images', async () => {
  const { stdout } = await onEngine({}, ['doctor']);
  expect(stdout).toMatch(/^ok +Container runtime: Podman 4.3.1 \(amd64, cgroup v2, rootless\)\nnote .* is vfs/m);
  expect(stdout).toContain('to ~/.config/containers/storage.conf.');
});

test("the cure for a Podman of root's names the system's settings", async () => {
  const { stdout } = await onEngine({ Rootless: false }, ['doctor']);
  expect(stdout).toContain('to /etc/containers/storage.conf.');
});
