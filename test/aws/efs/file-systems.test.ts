import { EFS } from '@aws-sdk/client-efs';
import { expect, test } from 'vitest';
import { attribute, FILE_SYSTEM, instance, mountTarget, outputs, ref, subnet } from '../../support/data-templates.ts';
import { refusal, useStacks } from '../../support/stacks.ts';

const aws = useStacks();

const NETWORK = {
  Vpc: { Type: 'AWS::EC2::VPC', Properties: { CidrBlock: '10.0.0.0/16' } },
  One: subnet('a', '10.0.1.0/24', ref('Vpc')),
  Two: subnet('a', '10.0.2.0/24', ref('Vpc')),
  Guard: { Type: 'AWS::EC2::SecurityGroup', Properties: { GroupDescription: 'Test', VpcId: ref('Vpc') } },
  Files: FILE_SYSTEM,
  Target: mountTarget('Files', ref('One'), 'Guard'),
};
const files = (Properties) => ({ Files: { ...FILE_SYSTEM, Properties } });
const accessPoint = (RootDirectory) => ({
  Point: { Type: 'AWS::EFS::AccessPoint', Properties: { FileSystemId: ref('Files'), RootDirectory } },
});

test.concurrent.for([
  ['already exists in this AZ', { Second: mountTarget('Files', ref('Two'), 'Guard') }],
  ['does not exist in VPC', { Guard: { Type: 'AWS::EC2::SecurityGroup', Properties: { GroupDescription: 'Test' } } }],
  ['The file system is in us-east-1b', files({ AvailabilityZoneName: 'us-east-1b' })],
  ['Provisioned throughput must be set', files({ ThroughputMode: 'provisioned' })],
  ['rootDirectory.path', accessPoint({ Path: '/../up' })],
])('refused: %s', async ([reason, changes]) => {
  const stack = aws.stack();
  expect(await stack.create({ Resources: { ...NETWORK, ...changes } })).toBe('ROLLBACK_COMPLETE');
  expect(String(await stack.events())).toContain(reason);
});

test('a mount target has an address in its subnet, and says when its name will not resolve', async () => {
  const Resources = { ...NETWORK, ...accessPoint({ Path: '/apps/one' }) };
  const Outputs = outputs({ address: attribute('Target.IpAddress'), arn: attribute('Files.Arn') });
  expect(await aws.yard.up(aws.yard.write('files.json', { Resources, Outputs }))).toMatchObject({
    outputs: { address: expect.stringMatching(/^10\.0\.1\./), arn: expect.stringMatching(/:file-system\/fs-\w{17}$/) },
    stderr: expect.stringContaining('EnableDnsHostnames'),
  });
  expect(await aws.yard.cli(['down', 'files'])).toMatchObject({ code: 0 });
});

test('the API describes a file system, and deletes it after its mount targets', async () => {
  const efs = new EFS(aws.yard.settings());
  const named = files({ Encrypted: true, FileSystemTags: [{ Key: 'Name', Value: 'naïve' }] });
  const stack = await aws.created({ Resources: { ...NETWORK, ...named, ...accessPoint({ Path: '/apps' }) } });
  const [FileSystemId, MountTargetId, AccessPointId, SubnetId, group] = await Promise.all(
    ['Files', 'Target', 'Point', 'One', 'Guard'].map(stack.physicalId),
  );
  const { FileSystems } = await efs.describeFileSystems({ FileSystemId });
  expect(FileSystems).toMatchObject([{ Name: 'naïve', Encrypted: true, NumberOfMountTargets: 1 }]);
  expect(Date.now() - FileSystems[0].CreationTime).toBeLessThan(3_600_000);
  expect((await efs.describeMountTargets({ AccessPointId })).MountTargets).toMatchObject([{ MountTargetId, SubnetId }]);
  expect((await efs.describeMountTargetSecurityGroups({ MountTargetId })).SecurityGroups).toEqual([group]);
  expect((await efs.describeAccessPoints({ FileSystemId })).AccessPoints).toMatchObject([
    { AccessPointId, RootDirectory: { Path: '/apps' } },
  ]);
  expect(await refusal(efs.describeMountTargets({}))).toContain('BadRequest: Specify exactly one');
  expect(await refusal(efs.createFileSystem({}))).toContain('not implemented by Stackyard');

  const inUse = await aws.yard.aws('efs', 'delete-file-system', '--file-system-id', FileSystemId);
  expect(inUse.stderr).toMatch(/\(FileSystemInUse\).* has mount targets/);
  await Promise.all([efs.deleteMountTarget({ MountTargetId }), efs.deleteAccessPoint({ AccessPointId })]);
  expect(await refusal(efs.describeAccessPoints({ AccessPointId }))).toContain('AccessPointNotFound');
  await efs.deleteFileSystem({ FileSystemId: FileSystems[0].FileSystemArn });
  expect(await refusal(efs.describeFileSystems({ FileSystemId }))).toContain('FileSystemNotFound');
  expect(await stack.delete()).toBe('DELETE_COMPLETE');
});

const mounting = (more) =>
  instance('mount -t efs ${Files}:/ /mnt', { SubnetId: ref('One'), SecurityGroupIds: undefined }, more);

async function earlyMounters(name, Resources) {
  const { code, warnings } = await aws.yard.up(aws.yard.write(`${name}.json`, { Resources }));
  expect(code).toBe(0);
  return warnings.flatMap(
    (warning) => /^(\S+): it does not wait for the mount target Target,/.exec(warning)?.[1] ?? [],
  );
}

test('an instance that mounts without waiting for the mount target gives a warning', async () => {
  const Patient = mounting({ DependsOn: 'Target' });
  const Follower = mounting({ DependsOn: 'Patient' });
  expect(await earlyMounters('hasty', { ...NETWORK, Patient, Follower, Hasty: mounting() })).toEqual(['Hasty']);
  expect(await earlyMounters('hasty', { ...NETWORK, Patient, Follower, Hasty: Patient })).toEqual([]);
});

test('an instance in a nested stack waits for what its stack does', async () => {
  const child = { Parameters: { Files: { Type: 'String' }, One: { Type: 'String' } }, Resources: { Web: mounting() } };
  const nested = (more) => aws.nested(child, { Files: ref('Files'), One: ref('One') }, more);
  const Resources = { ...NETWORK, Hasty: await nested(), Patient: await nested({ DependsOn: 'Target' }) };
  expect(await earlyMounters('nested', Resources)).toEqual(['Hasty/Web']);
});
