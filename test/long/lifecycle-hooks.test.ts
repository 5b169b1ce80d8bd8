import { afterAll, beforeAll, expect, test } from 'vitest';
import { functionRole, inlineFunction, trusting } from '../support/functions.ts';
import { GroupStack } from '../support/group-stack.ts';
import { oneGroup } from '../support/group-templates.ts';
import { STAND_IN } from '../support/guest-templates.ts';
import { startStackyard, until } from '../support/stackyard.ts';

const COMPLETE = `ID=$(curl -s 169.254.169.254/latest/meta-data/instance-id)
aws autoscaling complete-lifecycle-action --lifecycle-action-result CONTINUE --instance-id $ID --lifecycle-hook-name ready --auto-scaling-group-name \${AWS::StackName} --region \${AWS::Region}`;

let yard;
beforeAll(async () => {
  yard = await startStackyard();
});
afterAll(() => yard.dispose());

function deploy(name, Action) {
  const trust = { Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' };
  const Policies = [{ PolicyName: 'p', PolicyDocument: { Statement: [{ Effect: 'Allow', Action, Resource: '*' }] } }];
  const template = oneGroup(COMPLETE, {
    properties: {
      AutoScalingGroupName: name,
      MinSize: 1,
      LifecycleHookSpecificationList: [
        { LifecycleHookName: 'ready', LifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING' },
        { LifecycleHookName: 'leave', LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING' },
      ],
    },
    others: {
      Role: { Type: 'AWS::IAM::Role', Properties: { AssumeRolePolicyDocument: { Statement: [trust] }, Policies } },
      Profile: { Type: 'AWS::IAM::InstanceProfile', Properties: { Roles: [{ Ref: 'Role' }] } },
    },
  });
  const data = { ImageId: STAND_IN, IamInstanceProfile: { Name: { Ref: 'Profile' } } };
  Object.assign(template.Resources.Launch.Properties.LaunchTemplateData, data);
  return yard.up(yard.write(`${name}.json`, template));
}

test.concurrent('user data completes its launch hook, and the guest reads that it is to be terminated', async () => {
  const outcome = await deploy('allowed', 'autoscaling:CompleteLifecycleAction');
  expect(outcome, outcome.stderr).toMatchObject({ code: 0 });
  const stack = new GroupStack(yard, 'allowed');
  const [InstanceId] = (await stack.steady(1)).ids;
  const target = async () =>
    (await yard.sh(InstanceId, 'curl -s 169.254.169.254/latest/meta-data/autoscaling/target-lifecycle-state')).stdout;
  expect(await target()).toBe('InService');
  const AutoScalingGroupName = 'allowed';
  await stack.scaling.updateAutoScalingGroup({ AutoScalingGroupName, MinSize: 0, DesiredCapacity: 0 });
  await until(async () => expect(await target()).toBe('Terminated'));
  await stack.scaling.completeLifecycleAction({
    AutoScalingGroupName,
    InstanceId,
    LifecycleHookName: 'leave',
    LifecycleActionResult: 'CONTINUE',
  });
  await stack.steady(0);
});

test.concurrent("`up` does not sit out a hook that the instance may not complete, and names the role's lack", async () => {
  expect(await deploy('denied', 'autoscaling:Describe*')).toMatchObject({
    status: 'ROLLBACK_COMPLETE',
    diagnosis: [
      { cause: 'permission-denied', message: expect.not.stringContaining('AWS would not notice') },
      { cause: 'lifecycle-hook', message: expect.stringMatching(/hook ready .*autoscaling:CompleteLifecycleAction/) },
    ],
  });
});

const HANDLER = `import boto3, json
def handler(event, context):
    told = json.loads(event['Records'][0]['Sns']['Message']) if 'Records' in event else event
    if 'LifecycleActionToken' in told:
        named = {name: told[name] for name in ('AutoScalingGroupName', 'LifecycleHookName', 'LifecycleActionToken')}
        boto3.client('autoscaling').complete_lifecycle_action(LifecycleActionResult='CONTINUE', **named)`;

test.concurrent('a function completes hooks, told directly or by a topic, and one that is not run is taken to', async () => {
  const arnOf = (name) => ({ 'Fn::GetAtt': `${name}.Arn` });
  const hook = (LifecycleHookName, NotificationTargetARN, RoleARN) => ({
    LifecycleHookName,
    LifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING',
    HeartbeatTimeout: 240,
    NotificationTargetARN,
    RoleARN,
  });
  const hooks = [
    hook('direct', arnOf('Handler')),
    hook('topic', { Ref: 'Topic' }, arnOf('Publisher')),
    hook('absent', arnOf('Absent')),
  ];
  const Publisher = functionRole(['sns:Publish'], []);
  Publisher.Properties.AssumeRolePolicyDocument = trusting('autoscaling');
  const others = {
    Publisher,
    Role: functionRole(['autoscaling:CompleteLifecycleAction']),
    Handler: inlineFunction('python3.12', HANDLER),
    Absent: inlineFunction('java21', '', { Code: { S3Bucket: 'elsewhere', S3Key: 'code.zip' } }),
    Topic: {
      Type: 'AWS::SNS::Topic',
      Properties: { Subscription: [{ Protocol: 'lambda', Endpoint: arnOf('Handler') }] },
    },
    Permission: {
      Type: 'AWS::Lambda::Permission',
      Properties: { FunctionName: { Ref: 'Handler' }, Action: 'lambda:InvokeFunction', Principal: 'sns.amazonaws.com' },
    },
  };
  const template = oneGroup('true', { properties: { MinSize: 1, LifecycleHookSpecificationList: hooks }, others });
  template.Resources.Launch.Properties.LaunchTemplateData.ImageId = STAND_IN;
  const { status, warnings, stderr } = await yard.up(yard.write('told.json', template));
  expect([status, ...String(warnings).match(/hook \w+ is taken to be completed/g)], stderr).toEqual([
    'CREATE_COMPLETE',
    'hook absent is taken to be completed',
  ]);
});
