import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { HostError } from '../../lib/host-error.ts';
import { installedPath } from '../../lib/installed-path.ts';
import type { ContainerRuntime } from '../docker/connect.ts';
import { execInGuest } from '../docker/exec.ts';
import { readConsole, readFile } from '../docker/files.ts';
import { guestContainerOptions } from '../docker/guest-container.ts';
import { discard } from '../docker/not-found.ts';

const TIMEOUT_SECONDS = '150';

/** Boots an image with no router, and throws unless cloud-init runs our checks there as user data. */
export async function selfTest(runtime: ContainerRuntime, image: string, containerName: string): Promise<void> {
  const container = await runtime.docker.createContainer(
    guestContainerOptions(runtime, {
      name: containerName,
      hostname: 'self-test',
      domain: 'ec2.internal',
      image,
      labels: {},
      caCertificate: '',
    }),
  );
  try {
    await container.start();
    const userData = readFileSync(installedPath('images/self-test/user-data.sh'), 'utf8');
    const errors = await bootAlone(runtime, container.id, userData).catch(String);
    if ((await readFile(runtime, container.id, '/var/lib/cloud/self-test-passed', 1)) !== undefined && !errors) return;
    throw new HostError(
      `A new image did not boot. ${errors}\nIts console ends with:\n${await readConsole(runtime, container.id, 3000)}\n`,
      'Guests need a Linux runtime that lets a container run systemd; see docs/install.md.',
    );
  } finally {
    await discard(container);
  }
}

/** Lets a started guest boot without a router, and returns cloud-init's errors once it has run the user data. */
async function bootAlone(runtime: ContainerRuntime, containerId: string, userData: string): Promise<string> {
  const program = readFileSync(installedPath('images/self-test/metadata.cjs'), 'utf8');
  const command = ['timeout', TIMEOUT_SECONDS, '/opt/stackyard/bin/node', '-e', program, userData];
  const { stdout, stderr, exitCode } = await execInGuest(runtime, containerId, { command });
  const said = (await Promise.all([text(stdout), text(stderr)])).join('').trim();
  return (await exitCode) === 0 ? '' : said || 'cloud-init did not finish.';
}
