// The recipe for Amazon Linux 2023's own image, on a base that has Debian's dnf and rpm and no apt. The programs are
// Debian's, and the packages under Amazon Linux's names are empty, so this proves our steps and not those packages.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import { pullImage } from '../../src/compute/images/bases.ts';
import { Builder } from '../../src/compute/images/builder.ts';
import { choose } from '../../src/compute/images/catalog.ts';
import { ContainerImages } from '../../src/compute/images/container-images.ts';
import { guestLayers } from '../../src/compute/images/guest-recipes.ts';
import { nodeRuntime } from '../../src/compute/images/node-runtime.ts';
import { cacheFolder, openImageLab } from '../support/image-lab.ts';
import { startRegistry, trustLoopbackRegistries } from '../support/registry.ts';
import { buildRepository } from '../support/rpms.ts';

/** From the list of the standard AMI's packages in Amazon Linux 2023's user guide. */
const NAMES = `acl amazon-ssm-agent at aws-cfn-bootstrap awscli-2 bc bind-utils bzip2 ca-certificates chkconfig chrony
  cloud-init dbus dnf-plugins-core dnf-utils ec2-utils file findutils gettext gzip hostname iproute iputils jq less
  logrotate lsof net-tools nfs-utils openssh-clients openssh-server openssl perl-interpreter procps-ng psmisc rsync screen
  shadow-utils sudo systemd tar unzip util-linux vim-minimal wget which xz zip`.split(/\s+/);

const BECOME_RPM_SYSTEM = `apt-get -q update && apt-get -qy --no-install-recommends install dnf rpm
rm /usr/bin/apt-get
ln -s dnf /usr/bin/yum
mkdir -p /etc/rpm /etc/yum.repos.d
echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
cp -R repository /srv/
printf '[amazonlinux]\nname=local\nbaseurl=file:///srv/repository\ngpgcheck=0\n' >/etc/yum.repos.d/local.repo
chmod 000 /etc/shadow`;

test('a pulled base with dnf becomes a guest that has what the AMI has', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-dnf-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  trustLoopbackRegistries(folder);
  const log = () => {};
  const runtime = await connectRuntime({ runFolder: folder, log });
  onTestFinished(() => runtime.close());
  const options = { cacheFolder, egress: 'packages', log };

  const repository = buildRepository(folder, [
    ...NAMES.map((name) => ({ name })),
    { name: 'initscripts', tags: 'Provides: /usr/sbin/service' },
    { name: 'tree', files: { '/usr/bin/tree': '#!/bin/sh\necho a tree\n' } },
  ]);
  writeFileSync(join(folder, 'script'), BECOME_RPM_SYSTEM);
  const { official, ...choice } = choose('amazon-linux-2023');
  const [node, system] = guestLayers(nodeRuntime(runtime.architecture, cacheFolder, 'none'), official.recipe);
  const inputs = { repository, script: join(folder, 'script') };
  const builder = new Builder(runtime, options);
  const made = builder.stack(builder.debian('12'), [
    node,
    system,
    { name: 'test-dnf', title: 'Adding dnf', inputs, command: ['sh', '-e', 'script/script'], online: true },
  ]);
  await made.ensure(log);

  const base = `${await startRegistry(folder)}/amazonlinux:latest`;
  const image = runtime.docker.getImage(base);
  await runtime.docker.getImage(made.reference).tag({ repo: base.replace(/:latest$/, ''), tag: 'latest' });
  await text(await image.push({ authconfig: {} }));
  await image.remove();
  await pullImage(runtime, base, log);
  onTestFinished(() => image.remove({ noprune: true }).catch(log));

  const images = new ContainerImages(runtime, options);
  const prepared = await images.prepareChoice({ ...choice, official: { ...official, base: { image: base } } }, log);
  expect(prepared).toEqual({ reference: expect.any(String), description: 'Amazon Linux 2023', standIn: false });

  const lab = await openImageLab();
  onTestFinished(() => lab.close());
  const userData = `#!/bin/bash -e
yum update -y aws-cfn-bootstrap
echo '{"AWS::CloudFormation::Init":{"config":{"packages":{"yum":{"tree":[],"jq":[]}}}}}' | /opt/aws/bin/cfn-init -`;
  const guest = await lab.boot(prepared, { userData });
  expect(guest.events.at(-1)).toMatchObject({ state: 'finished', errors: [] });
  expect(await guest.sh('tree; sudo -u ec2-user sudo stat -c %a /etc/shadow')).toBe('a tree\n400');
  expect((await guest.sh("rpm -qa --qf '%{NAME} '")).split(' ').sort()).toEqual(
    [...NAMES, 'initscripts', 'tree'].sort(),
  );
});
