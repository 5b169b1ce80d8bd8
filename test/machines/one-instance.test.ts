// These tests follow one instance through its life, in order, since an emulated boot is costly.
import { once } from 'node:events';
import { EC2 } from '@aws-sdk/client-ec2';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { startDev } from '../support/dev.ts';
import { volumesBeside, withDocker } from '../support/engine.ts';
import { AWAITS_SIGNAL, BOX, oneInstance } from '../support/guest-templates.ts';
import { startStackyard, until } from '../support/stackyard.ts';

const BOOT_ID = 'cat /proc/sys/kernel/random/boot_id';
const SYSCTL = 'sysctl vm.swappiness=7';
const BUILD = `${SYSCTL} && python3 -c "b'x' * (600 << 20)"`;

let yard, ec2, dev, endDev, keptRoot;
beforeAll(async () => {
  yard = await startStackyard();
  ec2 = new EC2(yard.settings());
});
afterAll(async () => {
  endDev?.();
  await yard.dispose();
});

function save(content, command, InstanceType = 't3.nano') {
  const config = { files: { '/srv/mark': { content } }, commands: { build: { command } } };
  const script = `#!/bin/bash\ncfn-init ${BOX}\ncfn-signal -e $? ${BOX}\n`;
  const template = oneInstance(script, { ...AWAITS_SIGNAL, Metadata: { 'AWS::CloudFormation::Init': { config } } });
  Object.assign(template.Resources.Box.Properties, { InstanceType, AvailabilityZone: 'us-east-1a' });
  return yard.write('site.json', template);
}
const said = async (script, target = 'site') => (await yard.sh(target, `exec 2>&1; ${script}`)).stdout.trim();
const instanceOf = async (query) => (await ec2.describeInstances(query)).Reservations[0].Instances[0];
const box = () => instanceOf({ Filters: [{ Name: 'tag:aws:cloudformation:logical-id', Values: ['Box'] }] });

test('dev swaps a container for a machine when a save needs one, and then runs cfn-init again in that', async () => {
  dev = startDev(yard, [save('first', 'true')], (end) => (endDev = end));
  expect((await dev.next()).diagnosis).toEqual([]);
  save('first', SYSCTL);
  const { diagnosis, stderr } = await dev.next();
  expect(diagnosis, stderr).toEqual([]);
  expect(stderr).toContain('it needs a virtual machine, because its bootstrap sets vm.swappiness');

  const booted = await said(BOOT_ID);
  save('second', SYSCTL);
  expect((await dev.next()).diagnosis).toEqual([]);
  expect(await said(`sysctl -n vm.swappiness; ${BOOT_ID}; cat /srv/mark`)).toBe(`7\n${booted}\nsecond`);
});

test("the console's terminal has its size, and its shell ends with the page", async () => {
  const { host, origin, hash } = new URL((await yard.cli(['console', '--print'])).stdout.trim());
  const url = `ws://${host}/_stackyard/api/console/terminal?target=site/Box`;
  const socket = new WebSocket(url, ['stackyard', hash.replace('#token=', '')], { origin });
  let screen = '';
  socket.on('message', (bytes: Buffer) => (screen += bytes.toString()));
  await once(socket, 'open');
  socket.send(JSON.stringify({ columns: 99, rows: 31 }));
  socket.send(JSON.stringify({ keys: 'echo "é $(stty size) $(uname -r)"; sleep 4321\r' }));
  await until(() => expect(screen).toMatch(/é 31 99 \S+-cloud-amd64/));
  const sleepers = () => said('pgrep -cfx "sleep 4321"');
  await until(async () => expect(await sleepers()).toBe('1'));
  socket.close();
  await until(async () => expect(await sleepers()).toBe('0'));
});

test('a build runs out of memory, and passes on a larger type with the same disk', async () => {
  await said('echo kept >/srv/note');
  save('second', BUILD);
  const failed = await dev.next();
  expect(failed.diagnosis, failed.stderr).toMatchObject([
    { cause: 'out-of-memory', message: expect.stringContaining('t3.nano has 0.5 GiB') },
  ]);
  save('second', BUILD, 't3.micro');
  const passed = await dev.next();
  expect(passed.diagnosis, passed.stderr).toEqual([]);
  await dev.interrupt();
  const [note, kib] = (await said(`cat /srv/note; awk '/MemTotal/ { print $2 }' /proc/meminfo`)).split('\n');
  expect(note).toBe('kept');
  expect(kib / 2 ** 20).toBeCloseTo(0.95, 1);
});

test("a container's root that was told to outlive it can be read on a machine", async () => {
  const Placement = { AvailabilityZone: 'us-east-1a' };
  const launch = { ImageId: (await box()).ImageId, MinCount: 1, MaxCount: 1, Placement };
  const [{ InstanceId }] = (await ec2.runInstances(launch)).Instances;
  const InstanceIds = [InstanceId];
  await until(async () => expect(await said('echo precious | tee /srv/data', InstanceId)).toBe('precious'));
  const BlockDeviceMappings = [{ DeviceName: '/dev/xvda', Ebs: { DeleteOnTermination: false } }];
  await ec2.modifyInstanceAttribute({ InstanceId, BlockDeviceMappings });
  keptRoot = (await instanceOf({ InstanceIds })).BlockDeviceMappings[0].Ebs.VolumeId;
  await ec2.terminateInstances({ InstanceIds });
  await until(async () => expect((await instanceOf({ InstanceIds })).State.Name).toBe('terminated'));

  await ec2.attachVolume({ VolumeId: keptRoot, InstanceId: (await box()).InstanceId, Device: '/dev/sdf' });
  expect(await said('mount /dev/sdf1 /mnt && cat /mnt/srv/data')).toBe('precious');
});

test("a volume whose data was removed from the container runtime is in the state 'error'", async () => {
  const volumes = await volumesBeside(yard, (await box()).InstanceId);
  expect(await yard.cli(['down', 'site'])).toMatchObject({ code: 0 });
  const [disks] = await volumes();
  await withDocker(yard, (docker) => docker.getVolume(disks).remove());
  await expect(ec2.createSnapshot({ VolumeId: keptRoot })).rejects.toThrow('Its data is gone');
  expect((await ec2.describeVolumes({ VolumeIds: [keptRoot] })).Volumes).toMatchObject([{ State: 'error' }]);
  await ec2.deleteVolume({ VolumeId: keptRoot });
});
