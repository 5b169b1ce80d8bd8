import { EC2 } from '@aws-sdk/client-ec2';
import { expect, onTestFinished, test } from 'vitest';
import { withDocker } from '../support/engine.ts';
import { AWAITS_SIGNAL, BOX, oneInstance } from '../support/guest-templates.ts';
import { startStackyard, until } from '../support/stackyard.ts';

test('a stack launches from an image that the AWS CLI baked, after its instance has gone and a restart', async () => {
  const yard = await startStackyard();
  const ec2 = new EC2(yard.settings());
  const aws = async (...args) => {
    const { code, stdout, stderr } = await yard.aws('ec2', ...args, '--output', 'text');
    expect(code, stderr).toBe(0);
    return stdout.trim();
  };
  const script = '#!/bin/sh\necho "baked on $(hostname)" >>/srv/runs\n';
  const launch = ['--image-id', 'ami-12345678', '--private-ip-address', '172.31.0.99', '--user-data', script];
  const id = await aws('run-instances', ...launch, '--query', 'Instances[0].InstanceId');
  onTestFinished(async () => {
    await yard.aws('ec2', 'terminate-instances', '--instance-ids', id);
    for (const { ImageId } of (await ec2.describeImages({ Owners: ['self'] })).Images)
      await ec2.deregisterImage({ ImageId });
    await yard.dispose();
  });
  await until(async () =>
    expect((await yard.sh(id, 'cloud-init status --wait; cat /srv/runs')).stdout).toMatch(/baked/),
  );
  const identity = 'hostname; cat /etc/ssh/ssh_host_ed25519_key.pub /var/lib/cloud/data/instance-id';
  const first = (await yard.sh(id, identity)).stdout.trim().split('\n');

  const image = await aws('create-image', '--instance-id', id, '--name', 'web');
  await until(async () => expect((await ec2.describeImages({ ImageIds: [image] })).Images[0].State).toBe('available'));
  await aws('wait', 'image-available', '--image-ids', image);
  expect((await yard.sh(id, 'cloud-init status --wait >/dev/null; wc -l </srv/runs')).stdout).toBe('1\n');
  await aws('terminate-instances', '--instance-ids', id);
  await yard.killAndServe();
  const pruned = await yard.cli(['prune', '--all', '--dry-run']);
  expect(pruned.code).toBe(0);
  expect(pruned.stdout).not.toContain(image);

  const userData = `#!/bin/bash -e\necho again >>/srv/runs\n/opt/aws/bin/cfn-signal ${BOX}\n`;
  const deployed = await yard.up(yard.write('baked.json', oneInstance(userData, { image, ...AWAITS_SIGNAL })));
  expect(deployed.code, deployed.stderr).toBe(0);
  expect((await yard.sh('baked', 'cat /srv/runs')).stdout).toBe(`baked on ${first[0]}\nagain\n`);
  const second = (await yard.sh('baked', identity)).stdout.trim().split('\n');
  expect(second.map((line) => first.includes(line))).toEqual([false, false, false]);

  await aws('deregister-image', '--image-id', image);
  expect((await yard.cli(['down', 'baked'])).code).toBe(0);
  const names = async (docker) => (await docker.listImages()).flatMap(({ RepoTags }) => RepoTags ?? []).join();
  await until(async () => expect(await withDocker(yard, names)).not.toContain(image));
});
