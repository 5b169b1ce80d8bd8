// An emulated boot is costly, so these tests share two machines and run in order. test/machines has the rest.
import { randomBytes } from 'node:crypto';
import { EC2 } from '@aws-sdk/client-ec2';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { admitting, attribute, FILE_SYSTEM, instance, mountTarget, outputs, ref } from '../support/data-templates.ts';
import { killContainer } from '../support/engine.ts';
import { awaitsSignals, classicBalancer, oneGroup, SIGNAL } from '../support/group-templates.ts';
import { BOX, STAND_IN } from '../support/guest-templates.ts';
import { run, startStackyard, until } from '../support/stackyard.ts';

const PORT = 18094;
const serving = (port) => `hostname > /srv/index.html
printf '[Service]\\nExecStart=/usr/bin/python3 -m http.server -d /srv ${port}\\n[Install]\\nWantedBy=multi-user.target\\n' > /etc/systemd/system/web.service
systemctl enable --no-reload web && systemctl start web`;

let yard, ec2, created, member;

function template(subnet) {
  const mounting = `mkdir /data
echo "\${Files}.efs.\${AWS::Region}.amazonaws.com:/ /data nfs4 nfsvers=4.1,_netdev 0 0" >> /etc/fstab
mount -a`;
  const Box = instance(
    `sysctl vm.swappiness=7\necho run >> /root/runs\n${mounting}\n${serving(PORT)}\n/opt/aws/bin/cfn-signal ${BOX}`,
    {
      SubnetId: subnet,
      InstanceType: 't3.small',
      MetadataOptions: { HttpTokens: 'required' },
      BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs: { VolumeSize: 12 } }],
    },
    { DependsOn: 'Target', CreationPolicy: { ResourceSignal: { Timeout: 'PT5M' } } },
  );
  const { Resources } = oneGroup(`modprobe loop\n${serving(80)}\n${SIGNAL}`, {
    properties: { MinSize: 1, LoadBalancerNames: [ref('Balancer')] },
    others: { Balancer: classicBalancer('machines') },
    ...awaitsSignals(1),
  });
  Resources.Launch.Properties.LaunchTemplateData.ImageId = STAND_IN;
  const Neighbour = instance(
    `${mounting}\necho from a container > /data/greeting`,
    { SubnetId: subnet },
    { DependsOn: 'Target' },
  );
  const Target = mountTarget('Files', subnet, 'Open');
  return {
    Resources: {
      ...Resources,
      Box,
      Neighbour,
      Clients: admitting(),
      Open: admitting(2049),
      Files: FILE_SYSTEM,
      Target,
    },
    Outputs: outputs({
      id: ref('Box'),
      address: attribute('Box.PublicIp'),
      name: attribute('Box.PrivateDnsName'),
      vpc: attribute('Box.VpcId'),
      group: attribute('Clients.GroupId'),
      balancer: attribute('Balancer.DNSName'),
    }),
  };
}

const said = async (script, target = 'machines/Box') => (await yard.sh(target, `exec 2>&1; ${script}`)).stdout.trim();
const page = async () =>
  (await fetch(`http://${created.outputs.address}:${PORT}/`, { signal: AbortSignal.timeout(5000) })).text();
const hostName = () => `${created.outputs.name.split('.')[0]}\n`;
const described = async (InstanceIds) =>
  (await ec2.describeInstances({ InstanceIds })).Reservations.flatMap(({ Instances }) => Instances);

beforeAll(async () => {
  yard = await startStackyard();
  ec2 = new EC2(yard.settings());
  const [{ SubnetId }] = (await ec2.describeSubnets({})).Subnets;
  created = await yard.up(yard.write('machines.json', template(SubnetId)));
  expect(created, created.stderr).toMatchObject({ code: 0, diagnosis: [] });
  member = (await described()).find(({ Tags }) => Tags.some(({ Key }) => Key === 'aws:autoscaling:groupName'));
}, 1_800_000);
afterAll(() => yard.dispose());

test('up says that time-outs stretch, and the machine has the kernel, memory and root disk that it asked for', async () => {
  expect(created.stderr).toContain('time-outs are 10 times as long');
  const script = `cat /proc/sys/vm/swappiness; awk '/MemTotal/ { print $2 }' /proc/meminfo; df -k --output=size / | tail -1`;
  const [swappiness, memoryKiB, diskKiB] = (await said(script)).split('\n').map(Number);
  expect(swappiness).toBe(7);
  expect(memoryKiB / 2 ** 20).toBeCloseTo(1.95, 1);
  expect(diskKiB / 2 ** 20).toBeCloseTo(12, 0);
});

test('machines that were restored from one have the time, and secrets of their own', async () => {
  const script =
    'date +%s; cat /etc/machine-id /etc/ssh/ssh_host_ed25519_key.pub | cut -d" " -f2; journalctl -qn 1 -u cloud-final';
  const before = Math.floor(Date.now() / 1000);
  const [one, other] = (await Promise.all([said(script), said(script, member.InstanceId)])).map((text) =>
    text.split('\n'),
  );
  expect(Number(one[0])).toBeGreaterThan(before - 30);
  expect(one).toHaveLength(4);
  expect(other.slice(1, 3).filter((line) => one.includes(line))).toEqual([]);
});

test('the metadata service knows the machine by its own address, and asks for a token', async () => {
  const script = `url=http://169.254.169.254/latest; curl -so /dev/null -w '%{http_code}\\n' $url/meta-data/mac
    token=$(curl -sX PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 600' $url/api/token)
    curl -s -H "X-aws-ec2-metadata-token: $token" $url/meta-data/mac | grep -c -f - /sys/class/net/eth0/address`;
  expect(await said(script)).toBe('401\n1');
});

test('a port opens with its security group, even within a wide range, and a load balancer reaches a group', async () => {
  await expect(page()).rejects.toThrow();
  const rule = { IpProtocol: 'tcp', FromPort: 1024, ToPort: 65_535, CidrIp: '0.0.0.0/0' };
  await ec2.authorizeSecurityGroupIngress({ GroupId: created.outputs.group, ...rule });
  expect(await until(page)).toBe(hostName());
  expect(await said(`curl -s ${created.outputs.address}:${PORT}`, member.InstanceId)).toBe(hostName().trim());

  const ofMember = member.PrivateDnsName.split('.')[0];
  await ec2.authorizeSecurityGroupIngress({ GroupName: 'default', ...rule, FromPort: 80, ToPort: 80 });
  await until(async () =>
    expect(await said(`curl -sm 5 ${created.outputs.balancer}`, 'machines/Neighbour')).toBe(ofMember),
  );
});

test('exec passes bytes, both outputs and the status, and a daemon does not hold it up', async () => {
  const input = randomBytes(600_000).toString('base64');
  const script = 'cat; echo é >&2; sleep 1000 & exit 7';
  expect(await yard.cli(['exec', 'machines/Box', '--', 'sh', '-c', script], { input })).toEqual({
    code: 7,
    stdout: input,
    stderr: 'é\n',
  });
  expect((await yard.cli(['exec', 'machines/Box', '--', 'no-such-program'])).code).toBe(127);
});

test('shell gives a terminal of the same size', async () => {
  const command = `stty rows 31 cols 99; ${installedPath('bin/stackyard')} shell machines/Box`;
  const input = 'until [ "$(stty size)" = "31 99" ]; do sleep 0.2; done; echo on-$(tty); exit 5\n';
  const session = await run('script', ['-qec', command, '/dev/null'], { env: yard.env, input });
  expect(session).toMatchObject({ code: 5, stdout: expect.stringContaining('on-/dev/pts/') });
});

test('a machine and a container share a file system', async () => {
  await until(async () => expect(await said('cat /data/greeting')).toBe('from a container'));
  expect(await said('mount -a; grep -c " /data " /proc/mounts; echo from a machine > /data/reply')).toBe('1');
  expect(await said('cat /data/reply', 'machines/Neighbour')).toBe('from a machine');
});

test('a machine outlives a killed server, router and agent', async () => {
  const booted = await said('cat /proc/sys/kernel/random/boot_id');
  await killContainer(yard, created.outputs.vpc);
  await yard.killAndServe();
  expect(await until(page)).toBe(hostName());
  expect((await yard.sh('machines/Box', 'kill -KILL $PPID; sleep 100')).code).toBe(255);
  expect(await said('cat /proc/sys/kernel/random/boot_id')).toBe(booted);
});

test('a stopped machine shows its logs, and starts again with its disk and its mounts', async () => {
  const InstanceIds = [created.outputs.id];
  const reaches = (state) => until(async () => expect((await described(InstanceIds))[0].State.Name).toBe(state));
  await ec2.stopInstances({ InstanceIds });
  await reaches('stopped');
  const { stdout } = await yard.cli(['logs', 'machines/Box']);
  expect(stdout).toMatch(/cloud-init-output\.log[^]*vm\.swappiness = 7/);

  await ec2.startInstances({ InstanceIds });
  await reaches('running');
  await until(async () => expect(await said('cat /root/runs /data/reply')).toBe('run\nfrom a machine'));
  await until(async () => expect(await said(`curl -s localhost:${PORT}`)).toBe(hostName().trim()));
});
