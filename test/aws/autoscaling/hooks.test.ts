import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { SQS } from '@aws-sdk/client-sqs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Hooks } from '../../../src/aws/autoscaling/hooks.ts';
import { inlineFunction } from '../../support/functions.ts';
import { GroupStack } from '../../support/group-stack.ts';
import { classicBalancer, oneGroup } from '../../support/group-templates.ts';
import { refusal, until } from '../../support/stacks.ts';
import { startStackyard } from '../../support/stackyard.ts';

let yard;
beforeAll(async () => {
  yard = await startStackyard('--no-boot', '--time-scale', '60');
});
afterAll(() => yard.dispose());

const IAM = { Capabilities: ['CAPABILITY_IAM'] };
const LAUNCH = { LifecycleHookName: 'ready', LifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING' };
const TERMINATE = { LifecycleHookName: 'drain', LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING' };

const role = (service, Action) => ({
  Type: 'AWS::IAM::Role',
  Properties: {
    AssumeRolePolicyDocument: {
      Statement: [{ Effect: 'Allow', Principal: { Service: `${service}.amazonaws.com` }, Action: 'sts:AssumeRole' }],
    },
    Policies: [{ PolicyName: 'p', PolicyDocument: { Statement: [{ Effect: 'Allow', Action, Resource: '*' }] } }],
  },
});

const hooked = (hooks, others = {}, properties = {}) =>
  oneGroup('true', { properties: { MinSize: 1, LifecycleHookSpecificationList: hooks, ...properties }, others });

const toQueue = { NotificationTargetARN: { 'Fn::GetAtt': 'Queue.Arn' }, RoleARN: { 'Fn::GetAtt': 'Role.Arn' } };
const queue = (action) => ({ Queue: { Type: 'AWS::SQS::Queue' }, Role: role('autoscaling', action) });

/** Waits for an instance in this state, and gives what names it in a request. */
const held = (stack, state) =>
  until(async () => {
    const [{ AutoScalingGroupName, Instances }] = await stack.groups();
    const { InstanceId } = Instances.find(({ LifecycleState }) => LifecycleState === state);
    return { AutoScalingGroupName, InstanceId };
  });

test('hooks hold an instance on its way in and out, tell a queue, and keep it from its load balancer', async () => {
  const stack = new GroupStack(yard, 'held');
  const hooks = [{ ...LAUNCH, ...toQueue, NotificationMetadata: 'hello' }, TERMINATE];
  const others = { ...queue('sqs:SendMessage'), Front: classicBalancer('held') };
  await stack.beginCreate(hooked(hooks, others, { LoadBalancerNames: [{ Ref: 'Front' }] }), IAM);
  const { AutoScalingGroupName, InstanceId } = await held(stack, 'Pending:Wait');
  const registered = async () =>
    (
      await new ElasticLoadBalancing(yard.settings()).describeInstanceHealth({ LoadBalancerName: 'held' })
    ).InstanceStates.map((each) => each.InstanceId);

  const messages = [];
  const QueueUrl = await stack.physicalId('Queue');
  await until(async () => {
    const { Messages = [] } = await new SQS(yard.settings({ useQueueUrlAsEndpoint: false })).receiveMessage({
      QueueUrl,
    });
    expect(messages.push(...Messages.map(({ Body }) => JSON.parse(Body)))).toBe(2);
  });
  expect(messages).toMatchObject([
    { Event: 'autoscaling:TEST_NOTIFICATION', AutoScalingGroupName },
    { ...LAUNCH, EC2InstanceId: InstanceId, NotificationMetadata: 'hello' },
  ]);
  expect([await registered(), (await stack.describe()).StackStatus]).toEqual([[], 'CREATE_IN_PROGRESS']);
  expect((await yard.cli(['why', 'held'])).stdout).toContain(
    `The lifecycle hook ready holds ${InstanceId} in Pending:Wait`,
  );

  const complete = (request) =>
    stack.scaling.completeLifecycleAction({ AutoScalingGroupName, LifecycleActionResult: 'CONTINUE', ...request });
  const byToken = { LifecycleHookName: 'ready', LifecycleActionToken: messages[1].LifecycleActionToken };
  await complete(byToken);
  expect([await stack.settled(), await registered()]).toEqual(['CREATE_COMPLETE', [InstanceId]]);
  expect(await refusal(complete(byToken))).toContain('No active Lifecycle Action found with token');

  await stack.scaling.updateAutoScalingGroup({ AutoScalingGroupName, MinSize: 0, DesiredCapacity: 0 });
  await held(stack, 'Terminating:Wait');
  expect(await registered()).toEqual([]);
  await complete({ LifecycleHookName: 'drain', InstanceId });
  await stack.steady(0);
});

test('a hook whose role cannot send its test message fails the group', async () => {
  const stack = new GroupStack(yard, 'mute');
  expect(await stack.create(hooked([{ ...LAUNCH, ...toQueue }], queue('sns:Publish')), IAM)).toBe('ROLLBACK_COMPLETE');
  expect(String(await stack.reasons())).toContain('Unable to publish test message to notification target');
  expect((await yard.cli(['why', 'mute'])).stdout).toContain('does not allow sqs:SendMessage');
});

test('a time-out gives the default result, and `why` says why nobody completed the hook', async () => {
  const [kept, lost] = [new GroupStack(yard, 'kept'), new GroupStack(yard, 'lost')];
  const hook = { ...LAUNCH, HeartbeatTimeout: 30 };
  expect(
    await Promise.all([
      kept.create(hooked([{ ...hook, DefaultResult: 'CONTINUE' }])),
      lost.create(hooked([hook, TERMINATE])),
    ]),
  ).toEqual(['CREATE_COMPLETE', 'ROLLBACK_COMPLETE']);
  expect(String(await lost.reasons())).toContain('was abandoned: Heartbeat Timeout');
  expect(JSON.parse((await yard.cli(['why', 'lost', '--json'])).stdout).diagnosis).toMatchObject([
    {
      cause: 'lifecycle-hook',
      message: expect.stringMatching(/^Nobody completed the lifecycle hook ready .* has no role/),
    },
  ]);
});

test('with nothing booted, an instance whose role may complete the hook is taken to', async () => {
  const template = hooked([LAUNCH], {
    Role: role('ec2', 'autoscaling:CompleteLifecycleAction'),
    Profile: { Type: 'AWS::IAM::InstanceProfile', Properties: { Roles: [{ Ref: 'Role' }] } },
  });
  Object.assign(template.Resources.Launch.Properties.LaunchTemplateData, {
    IamInstanceProfile: { Name: { Ref: 'Profile' } },
  });
  expect(await new GroupStack(yard, 'assumed').create(template, IAM)).toBe('CREATE_COMPLETE');
});

test('a hook of its own holds later instances, lives on heartbeats, and outlasts a killed server', async () => {
  const Hook = {
    Type: 'AWS::AutoScaling::LifecycleHook',
    Properties: { ...LAUNCH, AutoScalingGroupName: { Ref: 'Group' } },
  };
  const stack = new GroupStack(yard, 'later');
  expect(await stack.create(hooked([], { Hook }))).toBe('CREATE_COMPLETE');
  const { AutoScalingGroupName } = await stack.steady(1);
  expect((await stack.scaling.describeLifecycleHooks({ AutoScalingGroupName })).LifecycleHooks).toEqual([
    { ...LAUNCH, AutoScalingGroupName, DefaultResult: 'ABANDON', HeartbeatTimeout: 3600, GlobalTimeout: 172_800 },
  ]);
  await stack.scaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity: 2 });
  const action = { ...(await held(stack, 'Pending:Wait')), LifecycleHookName: 'ready' };
  await yard.killAndServe('--no-boot', '--time-scale', '60');
  const after = new GroupStack(yard, 'later');
  await after.scaling.recordLifecycleActionHeartbeat(action);
  await after.scaling.completeLifecycleAction({ ...action, LifecycleActionResult: 'ABANDON' });
  await until(async () =>
    expect((await yard.cli(['why', 'later'])).stdout).toContain(`completed with ABANDON for ${action.InstanceId}`),
  );
  after.id = stack.id;
  expect(await after.delete()).toBe('DELETE_COMPLETE');
});

test('a heartbeat renews the time-out, up to a hundred times its length', () => {
  const hooks = new Hooks({ ec2: { dependencies: { compute: {} } } });
  const timeOut = vi.spyOn(hooks, 'timeOut').mockImplementation(() => {});
  const action = { hook: { HeartbeatTimeout: 30 } };
  const member = { state: 'Pending', waitingSince: 0, actions: [action] };
  const group = { record: {}, members: [member], updateMember: Object.assign };
  const isOverdue = (beatAt, now) => {
    const clock = vi.spyOn(Date, 'now').mockReturnValue(beatAt * 1000);
    hooks.heartbeat(group, member, action);
    clock.mockReturnValue(now * 1000);
    timeOut.mockClear();
    hooks.timeOutOverdue(group);
    clock.mockRestore();
    return timeOut.mock.calls.length > 0;
  };
  expect([isOverdue(20, 49), isOverdue(20, 50), isOverdue(2990, 2999), isOverdue(2990, 3000)]).toEqual([
    false,
    true,
    false,
    true,
  ]);
});

const BRIEF = { ...LAUNCH, HeartbeatTimeout: 30 };

test("a hook's topic reaches a function only with a permission, which the group need not depend on", async () => {
  const hook = { ...BRIEF, NotificationTargetARN: { Ref: 'Topic' }, RoleARN: { 'Fn::GetAtt': 'Publisher.Arn' } };
  const Endpoint = { 'Fn::GetAtt': 'Handler.Arn' };
  const others = {
    Publisher: role('autoscaling', 'sns:Publish'),
    Role: role('lambda', 'autoscaling:CompleteLifecycleAction'),
    Handler: inlineFunction('python3.12', 'def handler(event, context): pass'),
    Topic: { Type: 'AWS::SNS::Topic' },
    Listening: {
      Type: 'AWS::SNS::Subscription',
      Properties: { TopicArn: { Ref: 'Topic' }, Protocol: 'lambda', Endpoint },
    },
  };
  const Permission = {
    Type: 'AWS::Lambda::Permission',
    Properties: { FunctionName: Endpoint, Action: 'lambda:InvokeFunction', Principal: 'sns.amazonaws.com' },
  };
  expect(
    await Promise.all([
      new GroupStack(yard, 'let-in').create(hooked([hook], { ...others, Permission }), IAM),
      new GroupStack(yard, 'shut-out').create(hooked([hook], others), IAM),
    ]),
  ).toEqual(['CREATE_COMPLETE', 'ROLLBACK_COMPLETE']);
  expect((await yard.cli(['why', 'shut-out', '--json'])).stdout).toContain('No AWS::Lambda::Permission lets its topic');
});

test.each([
  ['EC2 Instance-launch Lifecycle Action', 'CREATE_COMPLETE'],
  ['EC2 Instance Launch Successful', 'ROLLBACK_COMPLETE'],
])('`up` takes a hook as completed only if an EventBridge rule is for its event: %s', async (kind, expected) => {
  const EventPattern = { source: ['aws.autoscaling'], 'detail-type': [kind] };
  const template = hooked([LAUNCH], { Rule: { Type: 'AWS::Events::Rule', Properties: { EventPattern } } });
  const { status, warnings } = await yard.up(yard.write(`rule${kind.length}.json`, template));
  expect([status, String(warnings).includes('[assumed-hook]')]).toEqual([expected, expected === 'CREATE_COMPLETE']);
});
