import { DescribeInstancesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { GetQueueUrlCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { GroupStack } from '../../support/group-stack.ts';
import { awaitsSignals, oneGroup, SIGNAL } from '../../support/group-templates.ts';
import { startStackyard } from '../../support/stackyard.ts';

let yard;
beforeAll(async () => {
  yard = await startStackyard('--no-boot', '--max-guests=60');
});
afterAll(() => yard.dispose());

async function instances(InstanceIds) {
  const { Reservations } = await new EC2Client(yard.settings()).send(new DescribeInstancesCommand({ InstanceIds }));
  return Reservations.flatMap((each) => each.Instances);
}

const subnet = (third, zone) => ({
  Type: 'AWS::EC2::Subnet',
  Properties: { VpcId: { Ref: 'Vpc' }, CidrBlock: `10.0.${third}.0/24`, AvailabilityZone: `us-east-1${zone}` },
});
const Vpc = { Type: 'AWS::EC2::VPC', Properties: { CidrBlock: '10.0.0.0/16' } };

test('instances are spread over zones, then over the subnets of a zone, and go with the stack', async () => {
  const stack = new GroupStack(yard, 'spread');
  const properties = {
    AvailabilityZones: undefined,
    VPCZoneIdentifier: [{ Ref: 'A1' }, { Ref: 'A2' }, { Ref: 'B' }],
    MinSize: 4,
  };
  const others = { Vpc, A1: subnet(1, 'a'), A2: subnet(2, 'a'), B: subnet(3, 'b') };
  expect(await stack.create(oneGroup('', { configuration: true, properties, others }))).toBe('CREATE_COMPLETE');
  const { ids, AvailabilityZones } = await stack.steady(4);
  expect(AvailabilityZones).toEqual(['us-east-1a', 'us-east-1b']);
  expect((await instances(ids)).map((each) => each.PrivateIpAddress.split('.')[2]).sort()).toEqual([
    '1',
    '2',
    '3',
    '3',
  ]);

  expect(await yard.cli(['down', 'spread'])).toMatchObject({ code: 0 });
  expect(await stack.groups()).toEqual([]);
  expect((await instances(ids)).map((each) => each.State.Name)).toEqual(Array(4).fill('terminated'));
});

test("instances get the tags that propagate, the stack's and AWS's own, over the launch template's", async () => {
  const stack = new GroupStack(yard, 'tags');
  const Tags = [
    { Key: 'Role', Value: 'web', PropagateAtLaunch: true },
    { Key: 'Private', Value: 'yes', PropagateAtLaunch: false },
  ];
  const template = oneGroup('', { properties: { Tags, MinSize: 1 } });
  template.Resources.Launch.Properties.LaunchTemplateData.TagSpecifications = [
    {
      ResourceType: 'instance',
      Tags: [
        { Key: 'Role', Value: 'any' },
        { Key: 'Tier', Value: 'one' },
      ],
    },
  ];
  await stack.create(template, { Tags: [{ Key: 'Team', Value: 'blue' }] });
  const group = await stack.steady(1);
  const [instance] = await instances(group.ids);
  expect(Object.fromEntries(instance.Tags.map(({ Key, Value }) => [Key, Value]))).toEqual({
    Role: 'web',
    Tier: 'one',
    Team: 'blue',
    'aws:autoscaling:groupName': group.AutoScalingGroupName,
    'aws:cloudformation:logical-id': 'Group',
    'aws:cloudformation:stack-id': expect.stringContaining(':stack/tags/'),
    'aws:cloudformation:stack-name': 'tags',
    'aws:ec2launchtemplate:id': group.LaunchTemplate.LaunchTemplateId,
    'aws:ec2launchtemplate:version': '1',
  });
});

test('with nothing booted, each instance is taken to send the signal that its bootstrap would, and no more', async () => {
  const [enough, few, mute] = ['enough', 'few', 'mute'].map((name) => new GroupStack(yard, name));
  const statuses = await Promise.all([
    enough.create(oneGroup(SIGNAL, awaitsSignals(2))),
    few.create(oneGroup(SIGNAL, awaitsSignals(3, 'PT1S'))),
    mute.create(oneGroup('true', awaitsSignals(1, 'PT1S'))),
  ]);
  expect(statuses).toEqual(['CREATE_COMPLETE', 'ROLLBACK_COMPLETE', 'ROLLBACK_COMPLETE']);
  expect((await few.reasons()).slice(1)).toEqual([
    'Failed to receive 1 resource signal(s) for the current batch.  Each resource signal timeout is counted as a FAILURE.',
    'Received 2 SUCCESS signal(s) out of 3.  Unable to satisfy 100% MinSuccessfulInstancesPercent requirement',
  ]);
  expect(JSON.parse((await yard.cli(['why', 'few', '--json'])).stdout).diagnosis).toMatchObject([
    { cause: 'too-few-instances', message: expect.stringContaining('needs 3 signals, and the group has 2') },
  ]);
});

test.each([
  ['half', ['SUCCESS', 'FAILURE', 'SUCCESS'], 'CREATE_COMPLETE'],
  ['third', ['SUCCESS', 'FAILURE', 'FAILURE'], 'ROLLBACK_COMPLETE'],
])('half of three signals is two, and only members count: %s', async (name, signals, outcome) => {
  const stack = new GroupStack(yard, name);
  const CreationPolicy = {
    ...awaitsSignals(3).CreationPolicy,
    AutoScalingCreationPolicy: { MinSuccessfulInstancesPercent: 50 },
  };
  const created = stack.create(oneGroup('', { CreationPolicy, properties: { MinSize: 3 } }));
  const { ids } = await stack.steady(3);
  await stack.signalGroup('stranger', 'FAILURE');
  for (const [index, status] of signals.entries()) await stack.signalGroup(ids[index], status);
  expect(await created).toBe(outcome);
  const reasons = await stack.reasons();
  expect(reasons.slice(1, 4)).toEqual(
    signals.map((status, index) => `Received ${status} signal with UniqueId ${ids[index]}`),
  );
  const failure =
    'Received 2 FAILURE signal(s) out of 3. Unable to satisfy 50% MinSuccessfulInstancesPercent requirement';
  expect(reasons.slice(4)).toEqual(outcome === 'CREATE_COMPLETE' ? [] : [failure]);
});

test.each([
  ['bounds', { MinSize: 7 }, 'Max bound, 6, must be greater than or equal to min bound, 7'],
  ['desired', { DesiredCapacity: 1 }, 'Desired capacity:1 must be between'],
  ['words', { MaxSize: 'many' }, '#/MaxSize: failed validation constraint for keyword [pattern]'],
  ['nowhere', { AvailabilityZones: undefined }, 'At least one Availability Zone or VPC Subnet is required.'],
  ['zone', { AvailabilityZones: ['us-west-2a'] }, '[us-west-2a] are not valid'],
  ['subnet', { VPCZoneIdentifier: ['subnet-12345678'] }, "'subnet-12345678' does not exist"],
  ['lifetime', { MaxInstanceLifetime: 60 }, 'maxInstanceLifetime must be between 86400'],
  ['source', { LaunchTemplate: undefined }, 'Valid requests must contain either'],
  [
    'latest',
    { LaunchTemplate: { LaunchTemplateId: { Ref: 'Launch' }, Version: '$Latest' } },
    'does not support using $Latest',
  ],
  [
    'version',
    { LaunchTemplate: { LaunchTemplateId: { Ref: 'Launch' }, Version: '2' } },
    'valid fully-formed launch template',
  ],
  ['balancer', { LoadBalancerNames: ['none'] }, 'Provided Load Balancers may not be valid'],
  [
    'capacity',
    { MinSize: 1e6, MaxSize: 1e6 },
    'Group did not stabilize. Last scaling activity: You have requested more instances (61)',
  ],
])('a group that AWS would refuse fails and leaves nothing: %s', async (name, properties, reason) => {
  const stack = new GroupStack(yard, `bad-${name}`);
  expect(await stack.create(oneGroup('', { properties }))).toBe('ROLLBACK_COMPLETE');
  expect((await stack.reasons()).at(-1)).toContain(reason);
  expect(await stack.groups()).toEqual([]);
});

test('a launch configuration that cannot launch in its subnets fails the group, with the cure', async () => {
  const properties = { AvailabilityZones: undefined, VPCZoneIdentifier: [{ Ref: 'A' }] };
  const template = oneGroup('', { configuration: true, properties, others: { Vpc, A: subnet(1, 'a') } });
  template.Resources.Launch.Properties.SecurityGroups = ['default'];
  const { status, diagnosis } = await yard.up(yard.write('names.json', template));
  expect(status).toBe('ROLLBACK_COMPLETE');
  expect(diagnosis).toMatchObject([
    { resource: 'Group', cause: 'launch-failed', message: expect.stringContaining('list group ids') },
  ]);
});

test('a topic hears of the test and of the events that it asked for', async () => {
  const others = {
    Queue: { Type: 'AWS::SQS::Queue', Properties: { QueueName: 'events' } },
    Policy: {
      Type: 'AWS::SQS::QueuePolicy',
      Properties: {
        Queues: [{ Ref: 'Queue' }],
        PolicyDocument: { Statement: [{ Effect: 'Allow', Principal: '*', Action: 'sqs:SendMessage', Resource: '*' }] },
      },
    },
    Topic: {
      Type: 'AWS::SNS::Topic',
      DependsOn: 'Policy',
      Properties: { Subscription: [{ Protocol: 'sqs', Endpoint: { 'Fn::GetAtt': 'Queue.Arn' } }] },
    },
  };
  const NotificationConfigurations = [
    { TopicARN: { Ref: 'Topic' }, NotificationTypes: ['autoscaling:EC2_INSTANCE_LAUNCH'] },
  ];
  const stack = new GroupStack(yard, 'told');
  await stack.create(oneGroup('', { others, properties: { MinSize: 1, NotificationConfigurations } }));
  const { ids } = await stack.steady(1);
  const sqs = new SQSClient(yard.settings());
  const { QueueUrl } = await sqs.send(new GetQueueUrlCommand({ QueueName: 'events' }));
  const { Messages } = await sqs.send(new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }));
  expect(Messages.map(({ Body }) => JSON.parse(JSON.parse(Body).Message))).toMatchObject([
    { Event: 'autoscaling:TEST_NOTIFICATION' },
    { Event: 'autoscaling:EC2_INSTANCE_LAUNCH', EC2InstanceId: ids[0] },
  ]);
});

test('a group cannot use a launch template that asks for persistent Spot Instances', async () => {
  const stack = new GroupStack(yard, 'spot');
  const template = oneGroup('');
  const InstanceMarketOptions = { MarketType: 'spot', SpotOptions: { SpotInstanceType: 'persistent' } };
  Object.assign(template.Resources.Launch.Properties.LaunchTemplateData, { InstanceMarketOptions });
  expect(await stack.create(template)).toBe('ROLLBACK_COMPLETE');
  expect(String(await stack.reasons())).toContain("only supports the 'one-time' Spot instance type");
});
