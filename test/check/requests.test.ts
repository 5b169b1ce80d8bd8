import { expect, test } from 'vitest';
import { findingsIn } from './support.ts';

// A deployment applies the same rules, so these cases stand for it too.

const imageAt = (path) => `{{resolve:ssm:/aws/service/${path}}}`;
const AL2023 = imageAt('ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64');
const MINIMAL = imageAt('ami-amazon-linux-latest/al2023-ami-minimal-kernel-default-x86_64');
const ECS = imageAt('ecs/optimized-ami/amazon-linux-2023/recommended/image_id');
const UBUNTU = imageAt('canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id');
const UNKNOWN = { 'Fn::ImportValue': 'elsewhere' };

const of = (type, usual) => (more) => ({ Type: `AWS::${type}`, Properties: { ...usual, ...more } });
const volume = of('EC2::Volume', { AvailabilityZone: 'us-east-1a', Size: 10 });
const instance = of('EC2::Instance', { ImageId: AL2023, InstanceType: 't3.micro' });
const group = of('AutoScaling::AutoScalingGroup', { MinSize: 1, MaxSize: 1, AvailabilityZones: ['us-east-1a'] });
const policy = of('AutoScaling::ScalingPolicy', { AutoScalingGroupName: 'fleet' });
const mapping = (DeviceName, Ebs) => ({ BlockDeviceMappings: [{ DeviceName, Ebs }] });
const mapped = (device, ebs, ImageId = AL2023) => instance({ ImageId, ...mapping(device, ebs) });
const mixed = (Overrides, InstancesDistribution) =>
  group({
    MixedInstancesPolicy: {
      LaunchTemplate: { LaunchTemplateSpecification: { LaunchTemplateName: 'web', Version: 1 }, Overrides },
      InstancesDistribution,
    },
  });
const steps = (...bounds) =>
  policy({
    PolicyType: 'StepScaling',
    AdjustmentType: 'ChangeInCapacity',
    StepAdjustments: bounds.map(([MetricIntervalLowerBound, MetricIntervalUpperBound]) => ({
      MetricIntervalLowerBound,
      MetricIntervalUpperBound,
      ScalingAdjustment: 1,
    })),
  });
const tracking = (PredefinedMetricSpecification, more) =>
  policy({
    PolicyType: 'TargetTrackingScaling',
    TargetTrackingConfiguration: { TargetValue: 50, PredefinedMetricSpecification },
    ...more,
  });
const hook = (more) =>
  group({
    LifecycleHookSpecificationList: [
      { LifecycleHookName: 'drain', LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING', ...more },
    ],
  });

const refusalsOf = (Resources) => findingsIn({ Resources }).filter(({ rule }) => rule === 'service-rule');

test.each([
  ['must be specified for io1', 'VolumeType', volume({ VolumeType: 'io1' })],
  ['iops is not supported for gp2', 'Iops', volume({ Iops: 100 })],
  ['not supported for io2', 'Throughput', volume({ VolumeType: 'io2', Iops: 100, Throughput: 200 })],
  ['at least 125 GiB', 'Size', volume({ VolumeType: 'st1' })],
  ['maximum is 16384GiB', 'Size', volume({ Size: 16_385 })],
  ['ratio of 50.100000 is too high', 'Iops', volume({ VolumeType: 'io1', Iops: 501 })],
  ['need Iops of at least 3004', 'Throughput', volume({ VolumeType: 'gp3', Throughput: 751 })],
  ['requires the parameter Encrypted', 'KmsKeyId', volume({ KmsKeyId: 'alias/data' })],
  ['multi-attach-enabled', 'MultiAttachEnabled', volume({ MultiAttachEnabled: true })],
  ['expect size >= 8GB', 'VolumeSize', mapped('/dev/sda1', { VolumeSize: 7, KmsKeyId: UNKNOWN }, UBUNTU)],
  ['expect size >= 30GB', 'VolumeSize', mapped('/dev/xvda', { VolumeSize: 20 }, ECS)],
  ['root is /dev/sda1', 'Ebs', mapped('/dev/xvda', { Encrypted: true }, UBUNTU)],
  ['for a root volume', 'VolumeType', mapped('/dev/xvda', { VolumeType: 'sc1', VolumeSize: 200 })],
  ['Invalid device name', 'DeviceName', mapped('/dev/nvme1n1', { VolumeSize: 1 })],
  ['t4g.micro is arm64', 'InstanceType', instance({ InstanceType: 't4g.micro' })],
  ['must be encrypted', 'HibernationOptions', instance({ HibernationOptions: { Configured: true } })],
  [
    'T2 Unlimited',
    'CreditSpecification',
    instance({ InstanceType: 'm5.large', CreditSpecification: { CPUCredits: 'standard' } }),
  ],
  ['EBS-optimized', 'EbsOptimized', instance({ InstanceType: 't2.micro', EbsOptimized: true })],
  [
    'multiple network interfaces',
    'AssociatePublicIpAddress',
    instance({ NetworkInterfaces: [{ DeviceIndex: 0 }, { DeviceIndex: 1, AssociatePublicIpAddress: true }] }),
  ],
  ['unique device index', 'DeviceIndex', instance({ NetworkInterfaces: [{ DeviceIndex: 0 }, { DeviceIndex: 0 }] })],
  ['in addition to other', 'HealthCheckType', group({ HealthCheckType: 'EC2,ELB' })],
  ['between 86400 and', 'MaxInstanceLifetime', group({ MaxInstanceLifetime: 3600 })],
  ['more than once', '', mixed([{ InstanceType: 't3.micro' }, { InstanceType: 't3.micro' }])],
  ['WeightedCapacity', '', mixed([{ InstanceType: 't3.micro', WeightedCapacity: 1 }, { InstanceType: 't3.small' }])],
  [
    'lowest-price',
    'SpotInstancePools',
    mixed([], { SpotAllocationStrategy: 'capacity-optimized', SpotInstancePools: 2 }),
  ],
  ['between 30 and 7200', 'HeartbeatTimeout', hook({ HeartbeatTimeout: 10 })],
  ['cannot overlap', '', steps([0, 20], [10])],
  ['gaps between', '', steps([0, 10], [20])],
  ['unspecified upper bound', '', steps([0, 10])],
  ['unspecified lower bound', '', steps([-10, 0])],
  [
    'should be specified',
    'PredefinedMetricSpecification',
    tracking({ PredefinedMetricType: 'ALBRequestCountPerTarget' }),
  ],
  [
    'not supported for a Target',
    'ScalingAdjustment',
    tracking({ PredefinedMetricType: 'ASGAverageNetworkIn' }, { ScalingAdjustment: 1 }),
  ],
])('AWS says "%s", and check says so at %s', (words, property, Thing) => {
  const Resources = { Thing };
  const found = refusalsOf(Resources);
  expect(found).toMatchObject([{ severity: 'error', message: expect.stringContaining(words) }]);
  expect(JSON.stringify({ Resources }, null, 2).split('\n')[found[0].line - 1]).toContain(property);
});

test.each([
  ['a small gp3 volume at its baseline', volume({ VolumeType: 'gp3', Size: 1, Iops: 3000 })],
  ['IOPS and throughput below the baseline', volume({ VolumeType: 'GP3', Iops: 100, Throughput: 1 })],
  ['a type that is not known yet', volume({ VolumeType: UNKNOWN, Iops: 100 })],
  ['a key whose Encrypted is not known yet', volume({ Encrypted: UNKNOWN, KmsKeyId: 'alias/data' })],
  ['IOPS in the mapping of a gp2 volume', mapped('/dev/xvda', { VolumeType: 'gp2', Iops: 100 })],
  ['a small root on a minimal image', mapped('/dev/xvda', { VolumeSize: 2 }, MINIMAL)],
  ['a small root on an unknown image', mapped('/dev/xvda', { VolumeSize: 2 }, 'ami-12345678')],
  ["a volume without a size, which may be an unknown image's", mapped('/dev/sdb', { Encrypted: true }, UNKNOWN)],
  ['steps on both sides of the threshold', steps([0, 10], [undefined, 0], [10])],
  ['a cooldown on a tracking policy', tracking({ PredefinedMetricType: 'ASGAverageNetworkIn' }, { Cooldown: 60 })],
])('%s is not refused', (_, Thing) => {
  expect(refusalsOf({ Thing })).toEqual([]);
});

test('a launch template is sure to fail only where a group tries it', () => {
  const LaunchTemplateData = { ImageId: AL2023, ...mapping('/dev/xvda', { VolumeSize: 4 }) };
  const Launch = { Type: 'AWS::EC2::LaunchTemplate', Properties: { LaunchTemplateData } };
  const Fleet = group({ LaunchTemplate: { LaunchTemplateId: { Ref: 'Launch' }, Version: 1 } });
  expect(refusalsOf({ Launch })).toMatchObject([{ severity: 'warning' }]);
  expect(refusalsOf({ Launch, Fleet })).toMatchObject([{ severity: 'error' }]);
});
