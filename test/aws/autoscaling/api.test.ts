import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { GroupStack } from '../../support/group-stack.ts';
import { oneGroup } from '../../support/group-templates.ts';
import { startStackyard } from '../../support/stackyard.ts';

let yard, scaling, ec2;
beforeAll(async () => {
  yard = await startStackyard('--no-boot');
  scaling = new AutoScaling(yard.settings());
  ec2 = new EC2(yard.settings());
});
afterAll(() => yard.dispose());

async function created(name, options) {
  const stack = new GroupStack(yard, name);
  expect(await stack.create(oneGroup('', options))).toBe('CREATE_COMPLETE');
  const { ids, AutoScalingGroupName, ...group } = await stack.steady(options?.properties?.MinSize ?? 2);
  return { stack, ids, group, named: { AutoScalingGroupName } };
}

const refused = (promise, message) => expect(promise).rejects.toThrow(message);

test('a group with instances is deleted only by force, and its stack then deletes too', async () => {
  const { ids, named } = await created('forced');
  await refused(scaling.deleteAutoScalingGroup(named), 'there are instances');
  await scaling.deleteAutoScalingGroup({ ...named, ForceDelete: true });
  const AutoScalingGroupNames = [named.AutoScalingGroupName];
  await expect
    .poll(() => scaling.describeAutoScalingGroups({ AutoScalingGroupNames }))
    .toMatchObject({ AutoScalingGroups: [] });
  const { Reservations } = await ec2.describeInstances({ InstanceIds: ids });
  expect(Reservations.flatMap(({ Instances }) => Instances.map(({ State }) => State.Name))).toEqual([
    'terminated',
    'terminated',
  ]);
  expect((await yard.cli(['down', 'forced'])).code).toBe(0);
});

test.each([
  ['terminated', (InstanceId) => ec2.terminateInstances({ InstanceIds: [InstanceId] }), 'an EC2 health check'],
  ['stopped', (InstanceId) => ec2.stopInstances({ InstanceIds: [InstanceId] }), 'an EC2 health check'],
  ['sick', (InstanceId) => scaling.setInstanceHealth({ InstanceId, HealthStatus: 'Unhealthy' }), 'a user health-check'],
  [
    'removed',
    (InstanceId) => scaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: false }),
    'a user request',
  ],
])('an instance that is %s is replaced in its zone, and the activities say why', async (name, act, cause) => {
  const { stack, ids, named } = await created(name);
  await act(ids[0]);
  const after = await stack.steady(2, [ids[0]]);
  expect(after.Instances.map((each) => each.AvailabilityZone)).toEqual(['us-east-1b', 'us-east-1a']);
  expect((await scaling.describeScalingActivities(named)).Activities.slice(0, 2)).toMatchObject([
    { Description: `Launching a new EC2 instance: ${after.ids[1]}`, StatusCode: 'Successful' },
    {
      Description: `Terminating EC2 instance: ${ids[0]}`,
      StatusCode: 'Successful',
      Cause: expect.stringContaining(cause),
    },
  ]);
  const { Reservations } = await ec2.describeInstances({ InstanceIds: [ids[0]] });
  expect(Reservations[0].Instances[0].State.Name).toBe('terminated');
});

test('the desired capacity is obeyed within its bounds, and scaling in spares protected instances', async () => {
  const { stack, named } = await created('sizes', { properties: { MinSize: 1 } });
  await refused(scaling.setDesiredCapacity({ ...named, DesiredCapacity: 7 }), 'value 7 is above max value 6');
  await scaling.setDesiredCapacity({ ...named, DesiredCapacity: 4 });
  const { ids } = await stack.steady(4);
  await refused(scaling.setDesiredCapacity({ ...named, DesiredCapacity: 5, HonorCooldown: true }), 'cooldown');

  await scaling.setInstanceProtection({ ...named, InstanceIds: [ids[0]], ProtectedFromScaleIn: true });
  await scaling.updateAutoScalingGroup({ ...named, MaxSize: 2 });
  expect(await stack.steady(2)).toMatchObject({ ids: [ids[0], ids[3]], DesiredCapacity: 2 });

  const shrink = (InstanceId) =>
    scaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: true });
  await shrink(ids[0]);
  await refused(shrink(ids[3]), 'desiredSize equals minSize (1)');
  await refused(scaling.updateAutoScalingGroup({ ...named, MinSize: 3 }), 'Max bound, 2');
  expect(await stack.steady(1)).toMatchObject({ ids: [ids[3]], MinSize: 1 });
});

test('policies adjust the capacity by a number, a percentage or a step', async () => {
  const policy = (Properties) => ({
    Type: 'AWS::AutoScaling::ScalingPolicy',
    Properties: { AutoScalingGroupName: { Ref: 'Group' }, AdjustmentType: 'ChangeInCapacity', ...Properties },
  });
  const StepAdjustments = [
    { MetricIntervalLowerBound: 0, MetricIntervalUpperBound: 10, ScalingAdjustment: 1 },
    { MetricIntervalLowerBound: 10, ScalingAdjustment: 9 },
  ];
  const others = {
    Up: policy({ ScalingAdjustment: 3, Cooldown: '600' }),
    Down: policy({ AdjustmentType: 'PercentChangeInCapacity', ScalingAdjustment: -50 }),
    Steps: policy({ PolicyType: 'StepScaling', StepAdjustments }),
  };
  const { stack, named } = await created('policies', { others });
  const { ScalingPolicies } = await scaling.describePolicies(named);
  const run = async (name, more) => {
    const { PolicyARN } = ScalingPolicies.find(({ PolicyName }) => PolicyName.includes(`-${name}-`));
    await scaling.executePolicy({ PolicyName: PolicyARN, ...more });
    return (await stack.groups())[0].DesiredCapacity;
  };
  expect(await run('Up')).toBe(5);
  await refused(run('Down', { HonorCooldown: true }), 'cooldown');
  expect(await run('Down')).toBe(3);
  await refused(run('Steps'), 'metric value');
  expect(await run('Steps', { MetricValue: 55, BreachThreshold: 50 })).toBe(4);
  expect(await run('Steps', { MetricValue: 60, BreachThreshold: 50 })).toBe(6);
  await stack.steady(6);
});

test('suspended processes hold back replacement until they are resumed', async () => {
  const { stack, ids, named } = await created('held');
  await refused(scaling.suspendProcesses({ ...named, ScalingProcesses: ['Lunch'] }), 'Invalid scaling process: Lunch');
  await scaling.suspendProcesses({ ...named, ScalingProcesses: ['ReplaceUnhealthy', 'Launch'] });
  await ec2.stopInstances({ InstanceIds: [ids[0]] });
  await vi.waitFor(async () => {
    const { AutoScalingInstances } = await scaling.describeAutoScalingInstances({ InstanceIds: [ids[0]] });
    expect(AutoScalingInstances).toMatchObject([{ ...named, HealthStatus: 'UNHEALTHY', LifecycleState: 'InService' }]);
  }, 60_000);
  await scaling.resumeProcesses({ ...named, ScalingProcesses: ['ReplaceUnhealthy'] });
  await stack.steady(1);
  await scaling.resumeProcesses(named);
  await stack.steady(2, [ids[0]]);
});

test("tags that the API adds outlast the template's next update", async () => {
  const { stack, named } = await created('tagged', {
    properties: { Tags: [{ Key: 'Old', Value: '1', PropagateAtLaunch: false }] },
  });
  const tag = (Key) => ({ ResourceId: named.AutoScalingGroupName, Key, Value: '1', PropagateAtLaunch: true });
  await scaling.createOrUpdateTags({ Tags: [tag('Kept'), tag('Dropped')] });
  await scaling.deleteTags({ Tags: [tag('Dropped')] });
  await refused(scaling.createOrUpdateTags({ Tags: [tag('aws:mine')] }), 'reserved');
  await stack.update(oneGroup(''));
  const { Tags } = await scaling.describeTags({
    Filters: [{ Name: 'auto-scaling-group', Values: [named.AutoScalingGroupName] }],
  });
  expect(Tags.map(({ Key }) => Key).filter((key) => !key.startsWith('aws:'))).toEqual(['Kept']);
});

test('a launch template is described with each of its versions', async () => {
  const { stack, group } = await created('versions');
  const changed = oneGroup('');
  changed.Resources.Launch.Properties.VersionDescription = 'again';
  await stack.update(changed);
  const { LaunchTemplateId } = group.LaunchTemplate;
  expect(await ec2.describeLaunchTemplates({ LaunchTemplateIds: [LaunchTemplateId] })).toMatchObject({
    LaunchTemplates: [{ DefaultVersionNumber: 1, LatestVersionNumber: 2 }],
  });
  const { LaunchTemplateVersions } = await ec2.describeLaunchTemplateVersions({
    LaunchTemplateId,
    Versions: ['$Latest'],
  });
  expect(LaunchTemplateVersions).toMatchObject([
    {
      VersionNumber: 2,
      VersionDescription: 'again',
      DefaultVersion: false,
      LaunchTemplateData: { InstanceType: 't3.micro' },
    },
  ]);
});

test('the AWS CLI pages through groups and reads launch configurations', async () => {
  const { named } = await created('cli', { configuration: true });
  const read = async (...args) => JSON.parse((await yard.aws('autoscaling', ...args)).stdout);
  expect(await read('describe-auto-scaling-groups', '--page-size=1')).toMatchObject({
    AutoScalingGroups: expect.arrayContaining([expect.objectContaining({ ...named, HealthCheckType: 'EC2' })]),
  });
  expect(await read('describe-launch-configurations')).toMatchObject({
    LaunchConfigurations: [{ ImageId: 'ami-12345678' }],
  });
});
