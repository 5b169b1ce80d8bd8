import { EC2, waitUntilVolumeAvailable, waitUntilVolumeInUse } from '@aws-sdk/client-ec2';
import { beforeAll, describe, expect, test } from 'vitest';
import { refusal, until, useStacks } from '../../support/stacks.ts';

const aws = useStacks();
let ec2;
beforeAll(() => {
  ec2 = new EC2(aws.yard.settings());
});

const [ZONE, OTHER_ZONE] = ['us-east-1a', 'us-east-1b'];
const AL2023 = '{{resolve:ssm:/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64}}';

const disk = (more = {}, attributes = {}) => ({
  Type: 'AWS::EC2::Volume',
  Properties: { AvailabilityZone: ZONE, Size: 10, ...more },
  ...attributes,
});
const box = (more = {}) => ({
  Type: 'AWS::EC2::Instance',
  Properties: { ImageId: AL2023, InstanceType: 't3.micro', AvailabilityZone: ZONE, ...more },
});
const attachment = (instance = 'Box') => ({
  Type: 'AWS::EC2::VolumeAttachment',
  Properties: { InstanceId: { Ref: instance }, VolumeId: { Ref: 'Disk' }, Device: '/dev/sdf' },
});
const HOLDS_DISK = { Volumes: [{ Device: '/dev/sdf', VolumeId: { Ref: 'Disk' } }] };
const REPLACED = { PrivateIpAddress: '172.31.0.77' };

const volumeOf = async (VolumeId) => (await ec2.describeVolumes({ VolumeIds: [VolumeId] })).Volumes[0];
const failureOf = async (stack) => (await stack.events()).find((line) => line.includes('_FAILED'));
const causeOf = async (stack) => JSON.parse((await aws.yard.cli(['why', stack.name, '--json'])).stdout);

describe('in a stack', () => {
  test.each([
    ['its Volumes', (more) => ({ Disk: disk(), Box: box({ ...HOLDS_DISK, ...more }) })],
    ['a VolumeAttachment', (more) => ({ Disk: disk(), Box: box(more), Attached: attachment() })],
  ])('an instance that holds a volume by %s cannot be replaced', async (_, resources) => {
    const stack = await aws.created({ Resources: resources({}) });
    const [volumeId, InstanceId] = [await stack.physicalId('Disk'), await stack.physicalId('Box')];
    expect(await stack.update({ Resources: resources(REPLACED) })).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(await failureOf(stack)).toContain(`${volumeId} is already attached to an instance`);
    expect(JSON.stringify(await causeOf(stack))).toContain(`being replaced, ${InstanceId}, still holds Disk:`);
    expect((await volumeOf(volumeId)).Attachments).toMatchObject([{ InstanceId, Device: '/dev/sdf' }]);

    expect(await stack.delete()).toBe('DELETE_COMPLETE');
    expect(await refusal(volumeOf(volumeId))).toMatch(/^InvalidVolume.NotFound/);
  });

  test("a volume attaches only in its instance's zone", async () => {
    const stack = aws.stack();
    await stack.create({ Resources: { Disk: disk({ AvailabilityZone: OTHER_ZONE }), Box: box(HOLDS_DISK) } });
    expect(await failureOf(stack)).toContain('is not in the same availability zone as instance');
  });

  test('Multi-Attach shares a volume among Nitro instances', async () => {
    const Disk = disk({ VolumeType: 'io2', Iops: 100, MultiAttachEnabled: true });
    const Resources = { Disk, Box: box(HOLDS_DISK), Other: box(), Attached: attachment('Other') };
    const stack = await aws.created({ Resources });
    expect((await volumeOf(await stack.physicalId('Disk'))).Attachments).toHaveLength(2);
    await stack.update({ Resources: { ...Resources, Old: box({ ...HOLDS_DISK, InstanceType: 't2.micro' }) } });
    expect(await failureOf(stack)).toContain('instances of type t2.micro');
  });

  test('a volume grows in place, never shrinks, and keeps its zone', async () => {
    const stack = await aws.created({ Resources: { Disk: disk() } });
    const id = await stack.physicalId('Disk');
    const update = (more, others) => stack.update({ Resources: { Disk: disk(more), ...others } });
    expect(await update({ Size: 20, VolumeType: 'gp3' })).toBe('UPDATE_COMPLETE');
    expect(await volumeOf(id)).toMatchObject({ Size: 20, VolumeType: 'gp3', Iops: 3000, Throughput: 125 });

    expect(await update({ Size: 15, VolumeType: 'gp3' })).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(await failureOf(stack)).toContain('New size cannot be smaller than existing size');
    expect(await update({ Size: 20, VolumeType: 'gp3', AvailabilityZone: OTHER_ZONE })).toBe(
      'UPDATE_ROLLBACK_COMPLETE',
    );
    expect(await failureOf(stack)).toContain('Volume properties other than AutoEnableIO');

    const Later = { ...disk({ VolumeType: 'io1' }), DependsOn: 'Disk' };
    expect(await update({ Size: 30, VolumeType: 'gp3' }, { Later })).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(await volumeOf(id)).toMatchObject({ Size: 30 });
    expect(await update({ Size: 20, VolumeType: 'gp3', Iops: 4000 })).toBe('UPDATE_COMPLETE');
  });

  test('the Snapshot policy and DeleteOnTermination decide what a stack leaves, and ls lists it', async () => {
    const mapped = (DeleteOnTermination) => ({
      Disk: disk({ Size: 12 }, { DeletionPolicy: 'Snapshot' }),
      Box: box({ BlockDeviceMappings: [{ DeviceName: '/dev/sdg', Ebs: { VolumeSize: 5, DeleteOnTermination } }] }),
    });
    const stack = await aws.created({ Resources: mapped(true) });
    const [diskId, instanceId] = [await stack.physicalId('Disk'), await stack.physicalId('Box')];
    expect(await stack.update({ Resources: mapped(false) })).toBe('UPDATE_COMPLETE');
    const { Reservations } = await ec2.describeInstances({ InstanceIds: [instanceId] });
    const [root, data] = Reservations[0].Instances[0].BlockDeviceMappings;
    expect([root.DeviceName, data.DeviceName]).toEqual(['/dev/xvda', '/dev/sdg']);

    await stack.delete();
    expect(await refusal(volumeOf(root.Ebs.VolumeId))).toMatch(/^InvalidVolume.NotFound/);
    expect(await volumeOf(data.Ebs.VolumeId)).toMatchObject({ State: 'available', Size: 5 });
    const [snapshot] = (await ec2.describeSnapshots({ Filters: [{ Name: 'volume-id', Values: [diskId] }] })).Snapshots;
    const { stdout } = await aws.yard.cli(['ls', '--retained', '--json']);
    expect(stdout).toContain(`delete-snapshot --snapshot-id ${snapshot.SnapshotId}`);
    expect(stdout).toContain(`delete-volume --volume-id ${data.Ebs.VolumeId}`);

    const restored = { AvailabilityZone: ZONE, SnapshotId: snapshot.SnapshotId };
    expect(await ec2.createVolume(restored)).toMatchObject({ Size: 12 });
    expect(await refusal(ec2.createVolume({ ...restored, Size: 11 }))).toContain('expect size >= 12GB');
  });

  test.each([
    ['launch template', 'You must use a valid fully-formed launch template. Volume of size 4GB is smaller'],
    ['launch configuration', 'Group did not stabilize. Last scaling activity: Volume of size 4GB is smaller'],
  ])("a root smaller than its snapshot fails the group, at the %s's line", async (kind, reason) => {
    const isTemplate = kind === 'launch template';
    const data = `{ ImageId: '${AL2023}', InstanceType: t3.micro, BlockDeviceMappings: [{ DeviceName: /dev/xvda,
        Ebs: { VolumeSize: 4 } }] }`;
    const text = `Resources:
  Launch:
    Type: AWS::${isTemplate ? 'EC2::LaunchTemplate' : 'AutoScaling::LaunchConfiguration'}
    Properties: ${isTemplate ? `{ LaunchTemplateData: ${data} }` : data}
  Fleet:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 1
      MaxSize: 1
      AvailabilityZones: [${ZONE}]
      ${isTemplate ? 'LaunchTemplate: { LaunchTemplateId: !Ref Launch, Version: 1 }' : 'LaunchConfigurationName: !Ref Launch'}
`;
    const stack = aws.stack();
    await stack.create({}, { TemplateBody: text });
    expect(await failureOf(stack)).toContain(reason);
    expect(JSON.stringify(await causeOf(stack))).toContain('"line":5,');
  });
});

describe('by the API', () => {
  let InstanceId;
  beforeAll(async () => {
    InstanceId = await (await aws.created({ Resources: { Box: box() } })).physicalId('Box');
  });
  const create = async (more) => (await ec2.createVolume({ AvailabilityZone: ZONE, Size: 1, ...more })).VolumeId;

  test('a volume is created, attached, found, detached and deleted', async () => {
    const TagSpecifications = [{ ResourceType: 'volume', Tags: [{ Key: 'Role', Value: 'data' }] }];
    const VolumeId = await create({ TagSpecifications, ClientToken: 'once' });
    expect(await create({ ClientToken: 'once' })).toBe(VolumeId);
    const waiting = [{ client: ec2, maxWaitTime: 30 }, { VolumeIds: [VolumeId] }];
    await waitUntilVolumeAvailable(...waiting);
    const attach = (Device, id = VolumeId) => refusal(ec2.attachVolume({ VolumeId: id, InstanceId, Device }));
    expect(await attach('/dev/nvme1n1')).toContain('is not a valid EBS device name');
    expect(await attach('/dev/xvda')).toContain('Attachment point /dev/xvda is already in use');
    expect(await attach('/dev/sdf')).toBe('accepted');
    await waitUntilVolumeInUse(...waiting);
    expect(await attach('/dev/sdg')).toMatch(/^VolumeInUse/);
    expect(await refusal(ec2.deleteVolume({ VolumeId }))).toMatch(/^VolumeInUse/);

    const BlockDeviceMappings = [{ DeviceName: '/dev/sdf', Ebs: { DeleteOnTermination: true } }];
    await ec2.modifyInstanceAttribute({ InstanceId, BlockDeviceMappings });
    const Filters = [
      { Name: 'attachment.instance-id', Values: [InstanceId] },
      { Name: 'tag:Role', Values: ['data'] },
    ];
    expect((await ec2.describeVolumes({ Filters })).Volumes).toMatchObject([
      { VolumeId, VolumeType: 'gp2', Iops: 100, Attachments: [{ State: 'attached', DeleteOnTermination: true }] },
    ]);

    await ec2.detachVolume({ VolumeId });
    expect(await refusal(ec2.detachVolume({ VolumeId }))).toMatch(/^IncorrectState: .* 'available' state/);
    expect(await refusal(ec2.deleteVolume({ VolumeId }))).toBe('accepted');
  });

  test('a volume is modified four times in a day', async () => {
    const VolumeId = await create();
    for (const Size of [2, 3, 4, 5]) await ec2.modifyVolume({ VolumeId, Size });
    expect(await refusal(ec2.modifyVolume({ VolumeId, Size: 6 }))).toMatch(/^VolumeModificationRateExceeded/);
    expect((await ec2.describeVolumesModifications({ VolumeIds: [VolumeId] })).VolumesModifications).toMatchObject([
      { ModificationState: 'completed', OriginalSize: 4, TargetSize: 5 },
    ]);
  });

  test('a root volume comes off only a stopped instance', async () => {
    const { BlockDeviceMappings } = await ec2.describeInstanceAttribute({
      InstanceId,
      Attribute: 'blockDeviceMapping',
    });
    const { VolumeId } = BlockDeviceMappings[0].Ebs;
    expect(await refusal(ec2.detachVolume({ VolumeId }))).toContain('Unable to detach root volume');
    await ec2.stopInstances({ InstanceIds: [InstanceId] });
    await until(() => ec2.detachVolume({ VolumeId }));
    expect(await volumeOf(VolumeId)).toMatchObject({ State: 'available', Size: 8 });
  });
});
