import { expect, onTestFinished, test } from 'vitest';
import { startStackyard } from '../../support/stackyard.ts';
import { base64, startWorld } from './world.ts';

const DOCKER = { UserData: base64('#!/bin/sh\ndocker run nginx') };
const mapped = (DeviceName) => ({ BlockDeviceMappings: [{ DeviceName, Ebs: { VolumeSize: 10 } }] });
const declaring = (...resources) => ({
  declared: () =>
    [['Instance', 'EC2::Instance'], ['Other', 'EC2::Instance'], ...resources].map(
      ([logicalId, type, dependsOn = [], properties]) => ({
        logicalId,
        type: `AWS::${type}`,
        dependsOn,
        properties: () => properties,
      }),
    ),
});
const SWAPS = { Name: 'AWS-RunShellScript', Parameters: { commands: ['swapon /s'] } };

test.each([
  ['nothing special', {}, {}, 'container'],
  ['a larger root', mapped('/dev/sda1'), {}, 'container'],
  ['Docker', DOCKER, {}, 'vm', 'It gets a virtual machine, because its bootstrap runs docker.'],
  ['a data volume', mapped('/dev/sdf'), {}, 'vm', 'a volume at /dev/sdf'],
  ['an attachment', {}, declaring(['Link', 'EC2::VolumeAttachment', ['Instance']]), 'vm', 'a volume is attached'],
  ["another's attachment", {}, declaring(['Link', 'EC2::VolumeAttachment', ['Other']]), 'container'],
  ['an association', {}, declaring(['Setup', 'SSM::Association', [], SWAPS]), 'vm', 'the script of Setup runs swapon'],
  ["another's association", {}, declaring(['Setup', 'SSM::Association', ['Other'], SWAPS]), 'container'],
  ['--guests vm', {}, { shortcuts: { guests: 'vm' } }, 'vm'],
  ['--guests container', DOCKER, { shortcuts: { guests: 'container' } }, 'container', '--guests gave it a container'],
])('the guest of an instance with %s', async (_, properties, members, kind, notice) => {
  const world = startWorld();
  const { physicalId, notices } = await world.launch(properties, members);
  expect(world.compute.specs.get(physicalId).kind).toBe(kind);
  const said = notices.flatMap(({ message }) => (message.includes('a virtual machine, because') ? message : []));
  expect(said).toEqual(notice ? [expect.stringContaining(notice)] : []);
});

test("what a container turned out to lack gives the resource's later instances machines too", async () => {
  const world = startWorld();
  await world.launch({}, { path: 'Instance', shortcuts: { containerLimits: { Instance: 'it swapped' } } });
  const [next, other] = [await world.launch(), await world.launch({}, { logicalId: 'Other' })];
  expect([next, other].map(({ physicalId }) => world.compute.specs.get(physicalId).kind)).toEqual(['vm', 'container']);
});

test('a type that is larger than the host is capped, and says so', async () => {
  const world = startWorld();
  world.compute.machines.memoryBytes = 8 * 2 ** 30;
  const { physicalId, notices } = await world.launch({ InstanceType: 'r5.large' });
  expect(world.compute.specs.get(physicalId).memoryBytes).toBe(6 * 2 ** 30);
  expect(notices.map(({ message }) => message)).toContain(
    'r5.large has 16 GiB of memory on AWS, and is capped at 6 GiB on this host.',
  );
});

test("check and plan say which kind each gets, and plan follows the server's option unless it has its own", async () => {
  const yard = await startStackyard('--no-boot', '--guests', 'container');
  onTestFinished(() => yard.dispose());
  const template = `Parameters:
  Docker: { Type: String, Default: 'No' }
Resources:
  Box:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: ami-12345678
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          if [ "\${Docker}" = Yes ]; then dnf install -y docker; fi
`;
  yard.write('box.yaml', template);
  const said = async (...args) => (await yard.cli([...args, 'box.yaml'])).stdout;
  const why = 'its bootstrap installs docker (line 11)';
  expect(await said('check')).toContain('box.yaml: Box gets a container.');
  expect(await said('check', '-p', 'Docker=Yes')).toContain(`Box gets a virtual machine, because ${why}.`);
  expect(await said('plan', '-p', 'Docker=Yes')).toContain(`gets a container, although ${why}`);
  expect(await said('plan', '--guests', 'vm')).toContain('gets a virtual machine\n');
  expect(await yard.cli(['up', 'box.yaml', '--guests', 'kvm'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('auto, container, vm'),
  });
});
