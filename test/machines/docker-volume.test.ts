import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { PAGE, useDockerVolume } from '../support/docker-volume.ts';
import { until } from '../support/stackyard.ts';

const COMPOSE_URL = 'https://github.com/docker/compose/releases/latest/download/docker-compose-linux-x86_64';

/** Debian has only the Compose of old, which is no plugin. */
function composeProgram() {
  const prefix = installedPath('node_modules/.cache/compose');
  if (!existsSync(prefix))
    execFileSync('micromamba', ['create', '-qy', '-p', prefix, '-c', 'conda-forge', 'docker-compose']);
  return join(prefix, 'bin/docker-compose');
}

const site = useDockerVolume(() => ['--mirror', `${COMPOSE_URL}=${composeProgram()}`]);
const { yard, inGuest } = site;

test("Docker's containers trust our endpoints, and it pulls nothing that egress forbids", async () => {
  const libraries = '-v /usr:/usr -v /lib:/lib -v /lib64:/lib64';
  const said = await inGuest(`docker pull alpine 2>&1 || true
    docker run --rm ${libraries} public.ecr.aws/docker/library/busybox:stable curl -fsS https://public.ecr.aws/v2/`);
  expect(said).toMatch(/lookup registry-1\.docker\.io.*no such host\n\{\}$/);
});

test("Compose is installed as on Amazon Linux, and its service reaches another container's port", async () => {
  const said =
    await inGuest(`cd /usr/libexec/docker/cli-plugins; curl -fsSL -o docker-compose ${COMPOSE_URL}; chmod +x *
    echo 'services: {probe: {image: public.ecr.aws/docker/library/busybox:stable}}' > /tmp/compose.yaml
    docker compose -f /tmp/compose.yaml run --rm -T probe busybox wget -qO- http://$(hostname -I | cut -d' ' -f1)/`);
  expect(`${said}\n`).toBe(PAGE);
});

test('its image and its final snapshot reach a Xen instance by cloud-config, whose root then fills up', async () => {
  const {
    ec2,
    attachment: { InstanceId },
  } = site;
  await inGuest('systemctl disable docker; echo baked > /srv/note; echo imaged > /data/note');
  const { ImageId } = await ec2.createImage({ InstanceId, Name: 'site', NoReboot: true });
  await until(async () =>
    expect((await ec2.describeImages({ ImageIds: [ImageId] })).Images[0].State).toBe('available'),
  );
  await inGuest('echo unsynced > /data/note');
  expect(await yard.cli(['down', 'site'])).toMatchObject({ code: 0 });
  const final = { Filters: [{ Name: 'description', Values: ['Created by CloudFormation*'] }] };
  const [{ SnapshotId }] = (await ec2.describeSnapshots(final)).Snapshots;
  const userData = `#cloud-config
fs_setup: [{device: /dev/xvdc, filesystem: ext4}]
mounts: [[/dev/sdb, /old, xfs, nouuid], [/dev/xvdc, /new]]
swap: {filename: /new/swap, size: 16M}
runcmd:
  - echo "found $(cat /srv/note /data/note /old/note | xargs) $(findmnt -no SOURCE /new) $(grep -o /new/swap /proc/swaps)" > /new/found
  - fallocate -l 9G /big`;
  const Properties = {
    ImageId,
    InstanceType: 't2.micro',
    BlockDeviceMappings: [
      { DeviceName: '/dev/sdb', Ebs: { SnapshotId } },
      { DeviceName: '/dev/sdc', Ebs: { VolumeSize: 1 } },
      { DeviceName: '/dev/sdf', Ebs: { DeleteOnTermination: true } },
    ],
    UserData: { 'Fn::Base64': userData },
  };
  const result = await yard.up(
    yard.write('next.json', { Resources: { Next: { Type: 'AWS::EC2::Instance', Properties } } }),
    '--keep',
  );
  expect(result.diagnosis, result.stderr).toMatchObject([
    {
      cause: 'disk-full',
      message: expect.stringContaining('It has 8 GiB'),
    },
  ]);
  expect((await yard.sh('next', 'cat /new/found')).stdout).toBe('found baked imaged unsynced /dev/xvdc /new/swap\n');
  await ec2.deregisterImage({ ImageId });
});
