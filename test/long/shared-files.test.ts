import { EC2 } from '@aws-sdk/client-ec2';
import { EFS } from '@aws-sdk/client-efs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { admitting, attribute, FILE_SYSTEM, instance, mountTarget, outputs, ref } from '../support/data-templates.ts';
import { engineHolds, killContainer, removeContainer } from '../support/engine.ts';
import { DEBIAN } from '../support/guest-templates.ts';
import { until } from '../support/stacks.ts';
import { startStackyard } from '../support/stackyard.ts';

let yard, stack, subnets;
const nameOf = (id) => `${id}.efs.us-east-1.amazonaws.com`;

function template({ instances = true } = {}) {
  const [near, far] = subnets;
  const waits = { DependsOn: ['Target', 'ShutTarget'] };
  const mounting = `mkdir /data
echo "\${Files}.efs.\${AWS::Region}.amazonaws.com:/ /data nfs4 nfsvers=4.1,_netdev 0 0" >> /etc/fstab
echo > /dev/tcp/\${Files}.efs.\${AWS::Region}.amazonaws.com/2049
mount -a`;
  const CreationInfo = { OwnerUid: '1234', OwnerGid: '99', Permissions: '750' };
  return {
    Resources: {
      Clients: admitting(),
      Open: admitting(2049),
      Shut: admitting(22),
      Files: FILE_SYSTEM,
      ShutFiles: FILE_SYSTEM,
      Target: mountTarget('Files', near, 'Open'),
      ShutTarget: mountTarget('ShutFiles', near, 'Shut'),
      Point: {
        Type: 'AWS::EFS::AccessPoint',
        Properties: { FileSystemId: ref('Files'), RootDirectory: { Path: '/apps/one', CreationInfo } },
      },
      ...(instances && {
        One: instance(mounting, { SubnetId: near }, waits),
        Two: instance(mounting, { SubnetId: near }, waits),
        Far: instance('', { SubnetId: far, ImageId: DEBIAN }, waits),
      }),
    },
    Outputs: outputs({
      files: ref('Files'),
      shut: ref('ShutFiles'),
      point: ref('Point'),
      address: attribute('Target.IpAddress'),
    }),
  };
}

async function up(options) {
  const result = await yard.up(yard.write('files.json', template(options)));
  expect(result, result.stderr).toMatchObject({ code: 0, diagnosis: [] });
  return result.outputs;
}
const said = async (guest, script) => (await yard.sh(`files/${guest}`, `exec 2>&1; ${script}`)).stdout.trim();

beforeAll(async () => {
  yard = await startStackyard();
  subnets = (await new EC2(yard.settings()).describeSubnets({})).Subnets.map(({ SubnetId }) => SubnetId);
  stack = await up();
}, 900_000);
afterAll(() => yard.dispose(), 120_000);

test('instances share a folder, and stay unprivileged', async () => {
  await said('One', 'echo hello > /data/greeting');
  expect(await said('Two', 'mount -a; cat /data/greeting; grep -c " /data " /proc/mounts')).toBe('hello\n1');
  expect(await said('Two', 'mount -t tmpfs none /mnt')).toContain('permission denied');
});

test('a file in EFS may be larger than the disks of its instance', async () => {
  const script =
    'truncate -s 20G /data/big; systemd-run -q --wait truncate -s 30G /data/big; du -bh /data/big; rm /data/big';
  expect(await said('One', script)).toBe('30G\t/data/big');
});

test('a folder is mounted read-only, and unmounted unless it is busy', async () => {
  const script = `mkdir -p /data/part; echo inner > /data/part/file
    mount -t nfs -o ro ${stack.address}:/part /mnt; cat /mnt/file; touch /mnt/new
    (cd /mnt; umount /mnt); umount /mnt; ls /mnt`;
  expect((await said('One', script)).split('\n')).toEqual([
    'inner',
    expect.stringContaining('Read-only file system'),
    'umount: /mnt: target is busy.',
  ]);
});

test('the type efs needs its package, and an access point gives its own root', async () => {
  const mount = `mkdir -p /app; mount -t efs -o tls,accesspoint=${stack.point} ${stack.files}:/.. /app`;
  expect(await said('Two', mount)).toContain("unknown filesystem type 'efs'");
  const script = `yum install -y amazon-efs-utils nfs-utils >/dev/null 2>&1; ${mount}
    touch /app/mine; stat -c '%u %g %a' /app; ls /data/apps/one`;
  expect(await said('Two', script)).toBe('1234 99 750\nmine');
});

test('Debian needs nfs-common, and the name resolves only in the zone of a mount target', async () => {
  const mount = (host) => `mount -t nfs4 ${host}:/ /mnt`;
  expect(await said('Far', mount(stack.address))).toContain('you might need a /sbin/mount.<type> helper');
  expect(await said('Far', 'apt-get install -y nfs-common >/dev/null 2>&1; echo $?')).toBe('0');
  expect(await said('Far', mount(nameOf(stack.files)))).toContain('Failed to resolve server');
  expect(await said('Far', `${mount(`us-east-1a.${nameOf(stack.files)}`)}; cat /mnt/greeting`)).toBe('hello');
});

test('a closed port 2049 gives no mount', async () => {
  const script = `timeout 2 mount -t nfs4 ${nameOf(stack.shut)}:/ /mnt; echo $?; mountpoint /mnt`;
  expect(await said('One', script)).toBe('124\n/mnt is not a mountpoint');
});

test('paths stay inside the file system and the guest', async () => {
  const script = `ln -s /../.. /data/out; mkdir /inside; ln -s /../../inside /link
    mount -t nfs4 ${stack.address}:/../out/etc /mnt
    . /opt/stackyard/mounts.sh
    ask ${stack.address} mount target=/../../link folder=/../out; cat /inside/greeting
    ask ${stack.address} umount target=/proc/sys
    curl -s 'http://${stack.address}:2049/mount?target=/mnt'`;
  expect((await said('One', script)).split('\n')).toEqual([
    expect.stringContaining('reason given by server: No such file or directory'),
    'hello',
    '/proc/sys: not mounted.',
    'access denied by server',
  ]);
});

test("fstab mounts it again after a reboot, also once the data's container has died", async () => {
  await killContainer(yard, stack.files);
  await until(async () => expect(await said('Two', `mount -t nfs4 ${stack.address}:/part /mnt`)).toBe(''));
  await said('One', 'touch /run/before; reboot');
  await vi.waitFor(
    async () => expect(await said('One', 'cat /data/greeting /run/before')).toMatch(/^hello\n.*No such/),
    {
      timeout: 120_000,
      interval: 500,
    },
  );
});

test('data outlives the instances and the server', async () => {
  await up({ instances: false });
  await yard.killAndServe();
  await up();
  expect(await said('Two', 'cat /data/greeting')).toBe('hello');
  expect(await engineHolds(yard, stack.files)).toEqual(['container', 'volume']);
});

test('a file system whose volume is gone says so, and does not come back empty', async () => {
  await yard.kill();
  await removeContainer(yard, stack.shut, { volume: true });
  await yard.serve();
  const lost = [{ resource: 'ShutFiles', cause: 'container-lost', message: expect.stringContaining('is gone') }];
  const opened = template();
  opened.Resources.Shut = admitting(2049);
  expect(await yard.up(yard.write('files.json', opened))).toMatchObject({ code: 1, diagnosis: lost });
  expect(await said('Two', `mount -t nfs4 ${nameOf(stack.shut)}:/ /mnt`)).toContain(`data of ${stack.shut} is gone`);
  const { FileSystems } = await new EFS(yard.settings()).describeFileSystems({ FileSystemId: stack.shut });
  expect(FileSystems).toMatchObject([{ LifeCycleState: 'error' }]);
  expect(await engineHolds(yard, stack.shut)).toEqual([]);
  expect(await said('Two', 'cat /data/greeting')).toBe('hello');
});

test('data goes with the file system', async () => {
  expect(await yard.cli(['down', 'files'])).toMatchObject({ code: 0 });
  expect(await engineHolds(yard, stack.files)).toEqual([]);
});
