import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startPodmanService } from '../../../src/compute/docker/podman-service.ts';

/** Does as rootless Podman can: it starts a pause process, and serves from a child that it passes no signal to. */
const ROOTLESS_PODMAN = `#!/bin/sh
cd "$(dirname "$0")"
for address; do :; done
_PODMAN_PAUSE=1 setsid sh -c 'echo $$ >pause.pid; exec sleep 600' &
until [ -s pause.pid ]; do sleep 0.01; done
sh -c 'echo $$ >child.pid; exec "$@"' sh '${process.execPath}' -e 'net.createServer().listen(process.argv[1])' "\${address#unix://}" &
wait`;

test.each([
  ['stop', ['pause']],
  ['abandon', []],
])('after %s, what is left of a rootless Podman is %j', async (end, left) => {
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-test-'));
  const pidOf = (name) => Number(readFileSync(join(folder, `${name}.pid`), 'utf8'));
  const runs = (pid) => existsSync(`/proc/${pid}`) && readFileSync(`/proc/${pid}/cmdline`).length > 0;
  const running = () => ['child', 'pause'].filter((name) => runs(pidOf(name)));
  onTestFinished(() => {
    for (const name of running()) process.kill(pidOf(name));
    rmSync(folder, { recursive: true });
  });
  writeFileSync(join(folder, 'podman'), ROOTLESS_PODMAN, { mode: 0o755 });

  const service = await startPodmanService(join(folder, 'podman'), folder);
  expect(running()).toEqual(['child', 'pause']);
  await service[end]();
  await expect.poll(running).toEqual(left);
});
