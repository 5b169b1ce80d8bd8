import { randomUUID } from 'node:crypto';
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { S3 } from '@aws-sdk/client-s3';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { STS } from '@aws-sdk/client-sts';
import { describe, expect, test } from 'vitest';
import { permissionsFor, REAL_TYPES } from '../../../src/aws/resource-types.ts';
import { CAPABILITIES, EVERY_TYPE } from '../../fuzz/server.ts';
import { allow, credentialsOf, deny, policyOf, policyText, trust } from '../../support/policies.ts';
import { broken, gate, HANDLE, parameter, refusal, TestStack, useStacks } from '../../support/stacks.ts';

const aws = useStacks();
const iam = () => new IAM(aws.yard.settings());
const newName = () => `n${randomUUID().slice(0, 8)}`;
const when = (Condition) => ({ Condition });
const ADMINISTRATOR = 'arn:aws:iam::aws:policy/AdministratorAccess';

function clientsOf(credentials) {
  const settings = aws.yard.settings({ credentials });
  const cfn = new CloudFormation(settings);
  return { settings, cfn, stack: (name) => new TestStack({ ...aws, cfn }, name) };
}

/** A user who may do anything with stacks, and this. */
async function user(...statements) {
  const UserName = newName();
  const { User } = await iam().createUser({ UserName });
  const grant = (...given) =>
    iam().putUserPolicy({
      UserName,
      PolicyName: 'own',
      PolicyDocument: policyText(allow('cloudformation:*'), ...given),
    });
  await grant(...statements);
  const { AccessKey } = await iam().createAccessKey({ UserName });
  return { ...clientsOf(credentialsOf(AccessKey)), name: UserName, arn: User.Arn, grant };
}

async function role(Principal, ...statements) {
  const RoleName = newName();
  const { Role } = await iam().createRole({ RoleName, AssumeRolePolicyDocument: policyText(trust(Principal)) });
  await iam().putRolePolicy({ RoleName, PolicyName: 'own', PolicyDocument: policyText(...statements) });
  return Role.Arn;
}

const serviceRole = (...statements) => role({ Service: 'cloudformation.amazonaws.com' }, ...statements);

const roleResource = (more = {}) => ({
  Type: 'AWS::IAM::Role',
  Properties: { AssumeRolePolicyDocument: policyOf(trust({ Service: 'ec2.amazonaws.com' })), ...more },
});

/** The action that the last operation was first refused, or else its status. */
async function outcome(stack) {
  const status = await stack.settled();
  return /not authorized to perform: (\S+)/.exec((await stack.events()).join('\n'))?.[1] ?? status;
}

async function creating(who, Resources, options = {}) {
  const stack = who.stack();
  await stack.beginCreate({ Resources }, { ...CAPABILITIES, ...options });
  return outcome(stack);
}

const why = async (stack) => JSON.parse((await aws.yard.cli(['why', stack.name, '--json'])).stdout);

const callsService = (type) => type in REAL_TYPES && !/^AWS::(CloudFormation|CDK)::/.test(type);

describe('the declarations', () => {
  test.each(Object.keys(REAL_TYPES))('%s declares what it needs', async (type) => {
    const steps = { create: expect.any(Function), update: expect.any(Function), delete: expect.any(Function) };
    expect(await permissionsFor(type)).toMatchObject(steps);
  });

  test('only the types that call no service need nothing', async () => {
    const free = await permissionsFor('AWS::CloudFormation::WaitConditionHandle');
    for (const type of Object.keys(REAL_TYPES).filter(callsService))
      expect(await permissionsFor(type), type).not.toBe(free);
  });

  test('every type is made and tagged by an administrator, and neither made nor deleted without permission', async () => {
    await aws.upload({ Resources: { Handle: HANDLE } }, 'child');
    const admin = await user(allow('*'));
    const stack = admin.stack();
    expect(await stack.create(EVERY_TYPE, CAPABILITIES), String(await stack.events())).toBe('CREATE_COMPLETE');
    const tagged = { ...CAPABILITIES, Tags: [{ Key: 'team', Value: 'web' }] };
    expect(await stack.update(EVERY_TYPE, tagged), String(await stack.events())).toBe('UPDATE_COMPLETE');

    await admin.grant(deny(undefined, '*', { NotAction: 'cloudformation:*' }));
    const made = (await stack.rawEvents()).filter(
      (event) => event.ResourceStatus === 'CREATE_COMPLETE' && callsService(event.ResourceType),
    );
    for (const { ResourceType: Type, ResourceProperties = '{}' } of made) {
      const copy = admin.stack();
      await copy.create({ Resources: { Copy: { Type, Properties: JSON.parse(ResourceProperties) } } }, CAPABILITIES);
      expect(String(await copy.events()), Type).toContain('HandlerErrorCode: AccessDenied');
    }
    expect(await stack.delete()).toBe('DELETE_FAILED');
    const { StackResources } = await stack.call('describeStackResources');
    const gone = StackResources.filter(({ ResourceStatus }) => ResourceStatus === 'DELETE_COMPLETE');
    expect(gone.map((each) => each.ResourceType).filter(callsService)).toEqual([]);
    await admin.grant(allow('*'));
    expect(await stack.delete(), String(await stack.events())).toBe('DELETE_COMPLETE');
  });
});

describe('a caller', () => {
  test('cannot make an administrator, and why names all that is missing', async () => {
    const caller = await user();
    const stack = caller.stack();
    const Boss = roleResource({ RoleName: 'boss', ManagedPolicyArns: [ADMINISTRATOR] });
    expect(await stack.create({ Resources: { Boss } }, CAPABILITIES)).toBe('ROLLBACK_COMPLETE');
    expect((await stack.events()).find((line) => line.startsWith('Boss CREATE_FAILED'))).toMatch(
      /Resource handler returned message: "User: \S+ is not authorized to perform: iam:CreateRole on resource: \S+:role\/boss because no identity-based policy allows .*HandlerErrorCode: AccessDenied\)$/,
    );
    expect(await refusal(iam().getRole({ RoleName: 'boss' }))).toMatch(/^NoSuchEntity/);
    const diagnosis = JSON.stringify(await why(stack));
    for (const part of [
      'missing-permission',
      `its caller, ${caller.arn}`,
      'iam:CreateRole',
      'iam:AttachRolePolicy',
      '"Boss"',
    ])
      expect(diagnosis).toContain(part);

    const Own = {
      Type: 'AWS::IAM::Policy',
      Properties: { PolicyName: 'all', PolicyDocument: policyOf(allow('*')), Users: [caller.name] },
    };
    expect(await creating(caller, { Own })).toBe('iam:PutUserPolicy');
  });

  test('may be held to a permissions boundary and to certain policies', async () => {
    const PermissionsBoundary = 'arn:aws:iam::aws:policy/ReadOnlyAccess';
    const caller = await user(
      allow(
        'iam:CreateRole',
        'arn:aws:iam::*:role/apps/*',
        when({ StringEquals: { 'iam:PermissionsBoundary': PermissionsBoundary } }),
      ),
      allow('iam:AttachRolePolicy', '*', when({ ArnNotEquals: { 'iam:PolicyARN': ADMINISTRATOR } })),
    );
    const making = (more) => creating(caller, { Role: roleResource({ Path: '/apps/', ...more }) });
    expect(await making({})).toBe('iam:CreateRole');
    expect(await making({ PermissionsBoundary, Path: '/' })).toBe('iam:CreateRole');
    expect(await making({ PermissionsBoundary, ManagedPolicyArns: [ADMINISTRATOR] })).toBe('iam:AttachRolePolicy');
    expect(await making({ PermissionsBoundary, Tags: [{ Key: 'a', Value: 'b' }] })).toBe('iam:TagRole');
    expect(await making({ PermissionsBoundary, ManagedPolicyArns: [PermissionsBoundary] })).toBe('CREATE_COMPLETE');
  });

  test('gains nothing by repeating a refused update', async () => {
    const caller = await user(allow(['iam:CreateRole', 'iam:UpdateRole', 'sqs:CreateQueue', 'sqs:Get*']));
    const queue = (DelaySeconds) => ({ Type: 'AWS::SQS::Queue', Properties: { DelaySeconds } });
    for (const [before, after, action] of [
      [roleResource(), roleResource({ ManagedPolicyArns: [ADMINISTRATOR] }), 'iam:AttachRolePolicy'],
      [queue(1), queue(2), 'sqs:SetQueueAttributes'],
    ]) {
      const stack = caller.stack();
      await stack.create({ Resources: { Thing: before } }, CAPABILITIES);
      for (let attempt = 0; attempt < 2; attempt++) {
        await stack.beginUpdate({ Resources: { Thing: after } }, { ...CAPABILITIES, DisableRollback: true });
        expect(await outcome(stack)).toBe(action);
      }
    }
  });

  test('gains nothing by an update that fails before it is authorised', async () => {
    const stack = (await user(allow('logs:CreateLogGroup'))).stack();
    const group = (Properties) => ({ Resources: { Group: { Type: 'AWS::Logs::LogGroup', Properties } } });
    await stack.create(group({}));
    await stack.beginUpdate(group({ RetentionInDays: 1, KmsKeyId: 'not an ARN' }), { DisableRollback: true });
    expect(await outcome(stack)).toBe('UPDATE_FAILED');
    await stack.beginUpdate(group({ RetentionInDays: 1 }), { DisableRollback: true });
    expect(await outcome(stack)).toBe('logs:PutRetentionPolicy');
  });

  test('must be allowed to pass the role that an instance gets, also through a launch template', async () => {
    const roleArn = await role({ Service: 'ec2.amazonaws.com' }, allow('*'));
    const InstanceProfileName = newName();
    await iam().createInstanceProfile({ InstanceProfileName });
    await iam().addRoleToInstanceProfile({ InstanceProfileName, RoleName: roleArn.split('/')[1] });
    const data = { ImageId: 'ami-12345678', InstanceType: 't3.micro' };
    const Box = { Type: 'AWS::EC2::Instance', Properties: { ...data, IamInstanceProfile: InstanceProfileName } };
    const Launch = {
      Type: 'AWS::EC2::LaunchTemplate',
      Properties: { LaunchTemplateData: { ...data, IamInstanceProfile: { Name: InstanceProfileName } } },
    };
    const LaunchTemplate = { LaunchTemplateId: { Ref: 'Launch' }, Version: '1' };
    const Group = {
      Type: 'AWS::AutoScaling::AutoScalingGroup',
      Properties: { LaunchTemplate, MinSize: '0', MaxSize: '1', AvailabilityZones: ['us-east-1a'] },
    };
    const passing = (service) =>
      allow('iam:PassRole', roleArn, when({ StringEquals: { 'iam:PassedToService': `${service}.amazonaws.com` } }));

    const caller = await user(allow(['ec2:*', 'autoscaling:*']), passing('lambda'));
    expect(await creating(caller, { Box })).toBe('iam:PassRole');
    expect(await creating(caller, { Launch, Box: { Type: Box.Type, Properties: { LaunchTemplate } } })).toBe(
      'iam:PassRole',
    );
    const grouped = caller.stack();
    await grouped.create({ Resources: { Launch, Group } });
    expect(String(await grouped.events())).toContain('You are not authorized to use launch template: lt-');
    await caller.grant(allow(['ec2:*', 'autoscaling:*']), passing('ec2'));
    const allowed = caller.stack();
    expect(await allowed.create({ Resources: { Box, Launch, Group } })).toBe('CREATE_COMPLETE');

    const request = {
      AutoScalingGroupName: await allowed.physicalId('Group'),
      LaunchTemplate: { LaunchTemplateId: await allowed.physicalId('Launch'), Version: '1' },
    };
    const swap = () => refusal(new AutoScaling(caller.settings).updateAutoScalingGroup(request));
    expect(await swap()).toBe('accepted');
    await caller.grant(allow('autoscaling:*'));
    expect(await swap()).toMatch(/not authorized to use launch template/);
  });

  test("must be allowed to pass a function's role", async () => {
    const Role = await role({ Service: 'lambda.amazonaws.com' }, allow('*'));
    const Code = { ZipFile: 'def handle(event, context): pass' };
    const Handler = {
      Type: 'AWS::Lambda::Function',
      Properties: { Role, Code, Runtime: 'python3.13', Handler: 'index.handle' },
    };
    const caller = await user(allow('lambda:*'));
    expect(await creating(caller, { Handler })).toBe('iam:PassRole');
    await caller.grant(allow('lambda:*'), allow('iam:PassRole', Role));
    expect(await creating(caller, { Handler })).toBe('CREATE_COMPLETE');
  });

  test('acts through CloudFormation, with the tags of the stack and the resource', async () => {
    const caller = await user(
      allow('ssm:*', '*', when({ 'ForAnyValue:StringEquals': { 'aws:CalledVia': 'cloudformation.amazonaws.com' } })),
      deny('ssm:PutParameter', '*', when({ StringNotEquals: { 'aws:RequestTag/team': 'web' } })),
      deny('ssm:*', '*', when({ 'ForAnyValue:StringEquals': { 'aws:TagKeys': 'secret' } })),
    );
    const Tags = [{ Key: 'team', Value: 'web' }];
    const Marked = { Type: 'AWS::SSM::Parameter', Properties: { Type: 'String', Value: 'v', Tags: { secret: 'yes' } } };
    expect(await creating(caller, { Plain: parameter('v') })).toBe('ssm:PutParameter');
    expect(await creating(caller, { Marked }, { Tags })).toBe('ssm:PutParameter');
    expect(await creating(caller, { Plain: parameter('v') }, { Tags })).toBe('CREATE_COMPLETE');
  });

  test('is not refused for a condition key that has no value here', async () => {
    const Vpc = { Type: 'AWS::EC2::VPC', Properties: { CidrBlock: '10.0.0.0/16' } };
    const caller = await user(
      allow('ec2:Describe*'),
      allow('ec2:CreateVpc', 'arn:aws:ec2:*:*:vpc/*', when({ StringEquals: { 'ec2:Region': 'us-east-1' } })),
    );
    expect(await creating(caller, { Vpc })).toBe('CREATE_COMPLETE');
  });

  test("must be allowed AWS's transforms, and is told that a recorded type is not checked", async () => {
    const template = {
      Transform: 'AWS::LanguageExtensions',
      Resources: { Vault: { Type: 'AWS::Backup::BackupVault', Properties: { BackupVaultName: 'vault' } } },
    };
    const options = { Capabilities: ['CAPABILITY_AUTO_EXPAND'] };
    const caller = await user(deny('*', 'arn:aws:cloudformation:*:aws:transform/*'));
    const [refused, allowed] = [caller.stack(), caller.stack()];
    await refused.beginCreate(template, options);
    expect(await outcome(refused)).toBe('cloudformation:CreateChangeSet');
    await caller.grant();
    expect(await allowed.create(template, options)).toBe('CREATE_COMPLETE');
    expect(JSON.stringify(await why(allowed))).toContain(
      `AWS::Backup::BackupVault needs of ${caller.arn} are not checked`,
    );
  });

  test("must be allowed to invoke a macro's function", async () => {
    const Macro = { Type: 'AWS::CloudFormation::Macro', Properties: { Name: 'Expand', FunctionName: 'expander' } };
    await aws.created({ Resources: { Macro } });
    const stack = (await user()).stack();
    await stack.beginCreate(
      { Transform: 'Expand', Resources: { Handle: HANDLE } },
      { Capabilities: ['CAPABILITY_AUTO_EXPAND'] },
    );
    expect(await outcome(stack)).toBe('lambda:InvokeFunction');
  });

  test('needs permission to roll back', async () => {
    const stack = (await user(allow('ssm:PutParameter'))).stack();
    expect(await stack.create({ Resources: { Made: parameter('v'), Broken: broken('Made') } })).toBe('ROLLBACK_FAILED');
    expect(await outcome(stack)).toBe('ssm:DeleteParameter');
  });

  test('executes a change set with its own permissions, not those of its author', async () => {
    const changeSet = await aws.stack().propose({ Resources: { Made: parameter('v') } }, { ChangeSetType: 'CREATE' });
    await (await user()).cfn.executeChangeSet({ ChangeSetName: changeSet.id });
    expect(await outcome(aws.stack((await changeSet.describe()).StackName))).toBe('ssm:PutParameter');
  });

  test('reads nested templates and includes, and makes nested resources', async () => {
    const Child = await aws.nested({ Resources: { Made: parameter('v') } });
    const caller = await user();
    const unread = caller.stack();
    await unread.create({ Resources: { Child } });
    expect(await unread.events()).toContain('Child CREATE_FAILED: S3 error: Access Denied');
    expect(JSON.stringify(await why(unread))).toContain('needs s3:GetObject on arn:aws:s3:::templates/');

    await aws.upload({ Handle: HANDLE }, 'fragment');
    const including = {
      'Fn::Transform': { Name: 'AWS::Include', Parameters: { Location: 's3://templates/fragment' } },
    };
    const expand = { Capabilities: ['CAPABILITY_AUTO_EXPAND'] };
    expect(await creating(caller, including, expand)).toBe('ROLLBACK_COMPLETE');

    await caller.grant(allow('s3:GetObject', 'arn:aws:s3:::templates/*'));
    expect(await creating(caller, including, expand)).toBe('CREATE_COMPLETE');
    const parent = caller.stack();
    await parent.create({ Resources: { Child } }, { DisableRollback: true });
    expect(await outcome(await parent.child('Child'))).toBe('ssm:PutParameter');
  });

  test('reads SSM-typed parameters and dynamic references', async () => {
    await aws.ssm.putParameter({ Name: '/colour', Type: 'String', Value: 'green' });
    await new SecretsManager(aws.yard.settings()).createSecret({ Name: 'word', SecretString: 'hidden-word' });
    const caller = await user(allow('ssm:PutParameter'));
    const typed = {
      Parameters: { Colour: { Type: 'AWS::SSM::Parameter::Value<String>', Default: '/colour' } },
      Resources: { Handle: HANDLE },
    };
    const [fromSsm, fromSecret] = ['ssm:/colour', 'secretsmanager:word'].map((name) => ({
      Copy: parameter(`{{resolve:${name}}}`),
    }));
    for (const template of [typed, { Resources: fromSsm }])
      expect(await refusal(caller.stack().beginCreate(template))).toMatch(
        /^ValidationError: .*perform: ssm:GetParameters on resource: \S+parameter\/colour /,
      );
    expect(await creating(caller, fromSecret)).toBe('secretsmanager:GetSecretValue');

    await caller.grant(
      allow(['ssm:PutParameter', 'ssm:GetParameters']),
      allow('secretsmanager:GetSecretValue', 'arn:aws:secretsmanager:*:*:secret:word-??????'),
    );
    expect(await caller.stack().create(typed)).toBe('CREATE_COMPLETE');
    for (const resources of [fromSsm, fromSecret]) expect(await creating(caller, resources)).toBe('CREATE_COMPLETE');
  });
});

describe('a service role', () => {
  test('acts in place of the account, and of later callers', async () => {
    const RoleARN = await serviceRole(allow(['ssm:PutParameter', 'ssm:DeleteParameter']));
    const refused = aws.stack();
    await refused.create({ Resources: { Queue: { Type: 'AWS::SQS::Queue' } } }, { RoleARN });
    expect(String(await refused.events())).toMatch(
      /assumed-role\/\w+\/AWSCloudFormation is not authorized to perform: sqs:CreateQueue/,
    );
    expect(JSON.stringify(await why(refused))).toContain(`service role, ${RoleARN}`);

    const { name } = await aws.created({ Resources: { Made: parameter('one') } }, { RoleARN });
    const stack = (await user()).stack(name);
    stack.id = (await stack.describe()).StackId;
    expect(await stack.update({ Resources: { Made: parameter('two') } })).toBe('UPDATE_COMPLETE');
    expect(await stack.delete()).toBe('DELETE_COMPLETE');
  });

  test('can be replaced for a delete, and does not bind `down`', async () => {
    const RoleARN = await serviceRole(allow('ssm:PutParameter'));
    const template = { Resources: { Made: parameter('v') } };
    const [first, second] = [await aws.created(template, { RoleARN }), await aws.created(template, { RoleARN })];
    expect(await first.delete()).toBe('DELETE_FAILED');
    expect(await first.delete({ RoleARN: await serviceRole(allow('ssm:DeleteParameter')) })).toBe('DELETE_COMPLETE');
    await aws.yard.cli(['down', second.name]);
    expect(await second.settled()).toBe('DELETE_COMPLETE');
  });
});

describe('requests', () => {
  test('a Deny on the source address denies', async () => {
    const from = (block) => user(allow('ssm:*'), deny('*', '*', when({ NotIpAddress: { 'aws:SourceIp': block } })));
    const listing = async (block) => refusal(new SSM((await from(block)).settings).describeParameters({}));
    expect(await listing('127.0.0.0/8')).toBe('accepted');
    expect(await listing('203.0.113.0/24')).toMatch(/explicit deny/);
  });

  test('a Deny on tags denies, however the service takes them', async () => {
    const { settings } = await user(
      allow('*'),
      deny('*', '*', when({ StringEquals: { 'aws:RequestTag/stage': 'live' } })),
      deny('*', '*', when({ StringEquals: { 's3:RequestObjectTag/stage': 'live' } })),
      deny('ec2:CreateTags', '*', when({ 'ForAnyValue:StringEquals': { 'aws:TagKeys': 'owner' } })),
      deny('iam:UntagUser', '*', when({ 'ForAnyValue:StringEquals': { 'aws:TagKeys': 'owner' } })),
    );
    const vpc = (Tags) =>
      new EC2(settings).createVpc({ CidrBlock: '10.0.0.0/16', TagSpecifications: [{ ResourceType: 'vpc', Tags }] });
    const s3 = new S3({ ...settings, forcePathStyle: true });
    const calls = (Value, Tags = [{ Key: 'stage', Value }]) => [
      () => vpc(Tags),
      () => new IAM(settings).createUser({ UserName: 'tagged', Tags }),
      () => new SQS(settings).createQueue({ QueueName: 'tagged', tags: { stage: Value } }),
      () => new SSM(settings).putParameter({ Name: 'tagged', Type: 'String', Value, Tags }),
      () => s3.putObject({ Bucket: 'templates', Key: 'tagged', Body: 'x', Tagging: `stage=${Value}` }),
      () => s3.putObjectTagging({ Bucket: 'templates', Key: 'tagged', Tagging: { TagSet: Tags } }),
    ];
    for (const call of calls('live')) expect(await refusal(call())).toMatch(/explicit deny/);
    for (const call of calls('test')) expect(await refusal(call())).toBe('accepted');
    expect(await refusal(vpc([{ Key: 'owner', Value: 'me' }]))).toMatch(/ec2:CreateTags .* explicit deny/);
    expect(await refusal(new IAM(settings).untagUser({ UserName: 'tagged', TagKeys: ['owner'] }))).toMatch(
      /explicit deny/,
    );
  });
});

test("a session's permissions, with its session policy, outlast a killed server", async () => {
  const RoleArn = await role({ AWS: (await new STS(aws.yard.settings()).getCallerIdentity({})).Arn }, allow('*'));
  const Policy = policyText(allow(['cloudformation:*', 'ssm:*']));
  const { Credentials } = await new STS(aws.yard.settings()).assumeRole({ RoleArn, RoleSessionName: 'ci', Policy });
  const begun = clientsOf(credentialsOf(Credentials)).stack();
  const Queue = { Type: 'AWS::SQS::Queue', DependsOn: 'Made' };
  await begun.beginCreate({ Resources: { ...gate(), Made: parameter('v', undefined, { DependsOn: 'Wait' }), Queue } });
  await begun.physicalId('Handle');

  await aws.yard.killAndServe('--no-boot');
  const stack = new TestStack({ ...aws, cfn: new CloudFormation(aws.yard.settings()) }, begun.name);
  await stack.signal();
  expect(await stack.settled()).toBe('ROLLBACK_COMPLETE');
  expect(String(await stack.events())).toMatch(
    /Made CREATE_COMPLETE.*\/ci is not authorized .* no session policy allows the sqs:CreateQueue/,
  );
});
