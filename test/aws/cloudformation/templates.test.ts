import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { describe, expect, test } from 'vitest';
import { STAND_IN } from '../../support/guest-templates.ts';
import { broken, HANDLE, parameter, refusal, useStacks, values } from '../../support/stacks.ts';

const aws = useStacks();
const EXPANDS = { Capabilities: ['CAPABILITY_AUTO_EXPAND'] };
const ec2 = (type, Properties, more = {}) => ({ Type: `AWS::EC2::${type}`, Properties, ...more });

/** The reason of the first event that tells of a failed create. */
async function failure(template, options) {
  const stack = aws.stack();
  expect(await stack.create(template, options)).toBe('ROLLBACK_COMPLETE');
  return (await stack.events()).find((line) => /CREATE_FAILED|ROLLBACK_IN_PROGRESS/.test(line));
}

describe('parameters', () => {
  test('are held to the Rules', async () => {
    const Assertions = [{ Assert: { 'Fn::Equals': [{ Ref: 'Size' }, 'small'] }, AssertDescription: 'Keep it small' }];
    const template = {
      Parameters: { Size: { Type: 'String' } },
      Rules: { Cheap: { Assertions } },
      Resources: { HANDLE },
    };
    expect(await failure(template, { Parameters: values({ Size: 'large' }) })).toMatch(/^Stack .*Keep it small/);
    await aws.created(template, { Parameters: values({ Size: 'small' }) });
  });

  test("of AWS's types must name what exists", async () => {
    const template = {
      Parameters: { Key: { Type: 'AWS::EC2::KeyPair::KeyName', Default: 'mine' } },
      Resources: { HANDLE },
    };
    expect(await failure(template)).toBe(
      'Stack ROLLBACK_IN_PROGRESS: Parameter validation failed: parameter value mine for parameter name Key does not exist. Rollback requested by user.',
    );
    await aws.created({ Resources: { Key: ec2('KeyPair', { KeyName: 'mine' }) } });
    await aws.created(template);
  });

  test('that name an SSM parameter are read again by each update', async () => {
    const put = (Value) => aws.ssm.putParameter({ Name: 'source', Type: 'String', Value, Overwrite: true });
    await put('old');
    const stack = await aws.created({
      Parameters: { In: { Type: 'AWS::SSM::Parameter::Value<String>', Default: 'source' } },
      Resources: { Copy: parameter({ Ref: 'In' }, 'copy') },
    });
    await put('new');
    await stack.update(undefined, {
      UsePreviousTemplate: true,
      Parameters: [{ ParameterKey: 'In', UsePreviousValue: true }],
    });
    expect((await stack.describe()).Parameters).toEqual([
      { ParameterKey: 'In', ParameterValue: 'source', ResolvedValue: 'new' },
    ]);
    expect(await aws.stored('copy')).toBe('new');
  });
});

test('a NoEcho value stays out of events when functions have reshaped it', async () => {
  const Key = { Ref: 'Key' };
  const template = {
    Transform: 'AWS::LanguageExtensions',
    Parameters: { Key: { Type: 'String', NoEcho: true } },
    Resources: {
      Encoded: parameter({ 'Fn::Base64': Key }),
      Piece: parameter({ 'Fn::Select': [1, { 'Fn::Split': [':', Key] }] }),
      Escaped: parameter({ 'Fn::ToJsonString': [Key] }),
    },
  };
  const stack = await aws.created(template, { ...EXPANDS, Parameters: values({ Key: 'admin:open"sesame' }) });
  const shown = (await stack.rawEvents()).flatMap(({ ResourceProperties: text }) =>
    text ? JSON.parse(text).Value : [],
  );
  expect(new Set(shown)).toEqual(new Set(['****', '["****"]']));
});

test('an attribute that the type lacks fails the stack before any resource', async () => {
  const Outputs = { Size: { Value: { 'Fn::GetAtt': ['A', 'Size'] } } };
  expect(await failure({ Resources: { A: parameter('a') }, Outputs })).toBe(
    'Stack ROLLBACK_IN_PROGRESS: [Error] /Outputs/Size/Value/Fn::GetAtt: Resource type AWS::SSM::Parameter does not support attribute {Size}. Rollback requested by user.',
  );
});

test('some types let Fn::GetAtt read their properties, and a generated name', async () => {
  const Topic = { Type: 'AWS::SNS::Topic', Properties: { DisplayName: 'News' } };
  const read = (attribute) => ({ Value: { 'Fn::GetAtt': attribute } });
  const Outputs = { Shown: read('Topic.DisplayName'), Name: read('A.Name') };
  const stack = await aws.created({ Resources: { Topic, A: parameter('a') }, Outputs });
  expect(await stack.outputs()).toEqual({ Shown: 'News', Name: await stack.physicalId('A') });
});

test('a resource whose properties were refused is gone after the rollback', async () => {
  const stack = aws.stack();
  await stack.create({ Resources: { Bad: broken() } });
  expect(await refusal(stack.resource('Bad'))).toMatch('Resource Bad does not exist for stack');
});

describe('dynamic references', () => {
  test('without a version are read again when the template changes', async () => {
    const put = (Value) => aws.ssm.putParameter({ Name: 'moving', Type: 'String', Value, Overwrite: true });
    const Resources = {
      Latest: parameter('{{resolve:ssm:moving}}', 'latest'),
      Pinned: parameter('{{resolve:ssm:moving:1}}'),
    };
    await put('old');
    const stack = await aws.created({ Resources });
    await put('new');
    expect(await refusal(stack.update({ Resources }))).toBe('ValidationError: No updates are to be performed.');
    const changeSet = await stack.propose({ Resources: { ...Resources, HANDLE } });
    const { Changes } = await changeSet.describe();
    expect(Changes.map((change) => change.ResourceChange.LogicalResourceId)).toEqual(['HANDLE', 'Latest']);
    await changeSet.execute();
    expect(await aws.stored('latest')).toBe('new');
    await stack.update({ Resources });
    expect(String(await stack.events())).not.toContain('Latest');
  });

  test('read versions of parameters and keys of secrets, which stay out of events', async () => {
    for (const Value of ['first', 'second'])
      await aws.ssm.putParameter({ Name: 'plain', Type: 'String', Value, Overwrite: true });
    await new SecretsManager(aws.yard.settings()).createSecret({ Name: 'db', SecretString: '{"password":"hunter22"}' });
    const text = '{{resolve:ssm:plain:1}} {{resolve:ssm:plain}} {{resolve:secretsmanager:db:SecretString:password}}';
    const stack = await aws.created({ Resources: { A: parameter(text, 'resolved') } });
    expect(await aws.stored('resolved')).toBe('first second hunter22');
    expect(JSON.stringify(await stack.rawEvents())).not.toContain('hunter22');
  });

  test('read a secure string only where AWS allows one', async () => {
    await aws.ssm.putParameter({ Name: 'secure', Type: 'SecureString', Value: 'Hunter-22-long' });
    const Password = '{{resolve:ssm-secure:secure}}';
    const User = { Type: 'AWS::IAM::User', Properties: { LoginProfile: { Password } } };
    await aws.created({ Resources: { User } }, { Capabilities: ['CAPABILITY_IAM'] });
    expect(await refusal(aws.stack().create({ Resources: { A: parameter(Password) } }))).toContain(
      'SSM Secure reference is not supported in: [AWS::SSM::Parameter/Properties/Value]',
    );
    expect(await refusal(aws.stack().create({ Resources: { A: parameter('{{resolve:ssm:secure}}') } }))).toContain(
      'Non-secure ssm prefix',
    );
  });

  test('need their parameter before the stack, unless a resource gives its name', async () => {
    const Source = parameter('v', 'own');
    const early = { Resources: { Source, A: parameter('{{resolve:ssm:own}}', 'early', { DependsOn: 'Source' }) } };
    expect(await refusal(aws.stack().create(early))).toBe('ValidationError: Parameters: [ssm:own] cannot be found.');
    await aws.created({ Resources: { Source, A: parameter({ 'Fn::Sub': '{{resolve:ssm:${Source}}}' }, 'late') } });
    expect(await aws.stored('late')).toBe('v');
  });

  test('fail their resource if the secret is missing', async () => {
    expect(await failure({ Resources: { A: parameter('{{resolve:secretsmanager:absent}}') } })).toMatch(
      /^A CREATE_FAILED: Secrets Manager can't find the specified secret/,
    );
  });
});

describe('transforms', () => {
  test('AWS::LanguageExtensions needs its capability, and gives a processed template', async () => {
    const template = {
      Transform: 'AWS::LanguageExtensions',
      Resources: {
        'Fn::ForEach::Each': ['X', ['A', 'B'], { 'P${X}': parameter({ Ref: 'X' }, { 'Fn::Sub': 'each-${X}' }) }],
      },
    };
    expect(await refusal(aws.stack().create(template))).toContain('Requires capabilities : [CAPABILITY_AUTO_EXPAND]');
    const stack = await aws.created(template, EXPANDS);
    expect(await aws.stored('each-B')).toBe('B');
    const stage = async (TemplateStage) =>
      JSON.parse((await stack.call('getTemplate', { TemplateStage })).TemplateBody);
    expect(await stage('Original')).toEqual(template);
    expect(Object.keys((await stage('Processed')).Resources)).toEqual(['PA', 'PB']);
    expect((await (await stack.propose(template)).describe()).StatusReason).toBe('No updates are to be performed.');
  });

  test('the processed template has the text that parameters decide, unless it is secret', async () => {
    const secret = { 'Fn::Sub': 'key-${Key}' };
    const late = { 'Fn::Join': ['/', [{ Ref: 'Known' }, { 'Fn::Sub': '${Stage}' }]] };
    const template = {
      Transform: 'AWS::LanguageExtensions',
      Parameters: { Stage: { Type: 'String', Default: 'beta' }, Key: { Type: 'String', NoEcho: true } },
      Resources: {
        Known: parameter({ 'Fn::Join': ['.', [{ Ref: 'Stage' }, { 'Fn::Sub': '${AWS::Region}' }]] }),
        Secret: parameter(secret),
        Late: parameter(late),
      },
    };
    const stack = await aws.created(template, { ...EXPANDS, Parameters: values({ Key: 'opensesame' }) });
    const { Resources } = JSON.parse((await stack.call('getTemplate')).TemplateBody);
    expect(Object.values(Resources).map(({ Properties }) => Properties.Value)).toEqual([
      'beta.us-east-1',
      secret,
      { 'Fn::Join': ['/', [{ Ref: 'Known' }, 'beta']] },
    ]);
  });

  test('AWS::Include reads its fragment again for each update', async () => {
    const upload = (value) => aws.upload({ Included: parameter(value, 'included') }, 'fragment');
    const template = {
      Resources: { 'Fn::Transform': { Name: 'AWS::Include', Parameters: { Location: 's3://templates/fragment' } } },
    };
    await upload('old');
    const stack = await aws.created(template, EXPANDS);
    await upload('new');
    await stack.update(template, EXPANDS);
    expect(await aws.stored('included')).toBe('new');
  });

  test('AWS::Include names a missing bucket, and the rollback adds its own full stop', async () => {
    const Resources = { 'Fn::Transform': { Name: 'AWS::Include', Parameters: { Location: 's3://absent/fragment' } } };
    expect(await failure({ Resources }, EXPANDS)).toBe(
      'Stack ROLLBACK_IN_PROGRESS: Transform AWS::Include failed with: S3 bucket [absent] does not exist.. Rollback requested by user.',
    );
  });

  test('another transform, or a custom resource, fails and names the limit', async () => {
    const template = { Transform: 'AWS::CodeDeployBlueGreen', Resources: { HANDLE } };
    expect(await failure(template, EXPANDS)).toMatch(/AWS::CodeDeployBlueGreen.*Stackyard/);
    const changeSet = await aws.stack().propose(template, { ChangeSetType: 'CREATE' });
    expect((await changeSet.describe()).Status).toBe('FAILED');
    const Properties = { ServiceToken: 'arn:aws:lambda:us-east-1:123456789012:function:f' };
    expect(await failure({ Resources: { A: { Type: 'Custom::Thing', Properties } } })).toMatch(
      /^A CREATE_FAILED: .*Stackyard/,
    );
  });
});

describe('resources that bear on each other without saying so', () => {
  const VpcId = { Ref: 'Vpc' };
  const network = { Vpc: ec2('VPC', { CidrBlock: '10.0.0.0/16' }), Gateway: ec2('InternetGateway', {}) };
  const attachment = (DependsOn) =>
    ec2('VPCGatewayAttachment', { VpcId, InternetGatewayId: { Ref: 'Gateway' } }, { DependsOn });

  test('do not wait for what waits for them', async () => {
    const Address = ec2('EIP', {});
    await aws.created({ Resources: { ...network, Address, Attachment: attachment('Address') } });
    const Subnet = ec2('Subnet', { VpcId, CidrBlock: '10.0.0.0/24' });
    const Block = ec2('VPCCidrBlock', { VpcId, CidrBlock: '10.1.0.0/16' }, { DependsOn: 'Address' });
    await aws.created({ Resources: { ...network, Address, Subnet, Block, Attachment: attachment('Subnet') } });
  });

  test("see an instance's elastic address once it is attached, and that is no change later", async () => {
    const Value = { 'Fn::GetAtt': 'Box.PublicIp' };
    const template = {
      Resources: {
        Box: ec2('Instance', { ImageId: STAND_IN }),
        Before: parameter(Value, 'before'),
        Address: ec2('EIP', { InstanceId: { Ref: 'Box' } }, { DependsOn: 'Before' }),
        After: parameter(Value, 'after', { DependsOn: 'Address' }),
      },
      Outputs: { Address: { Value } },
    };
    const stack = await aws.created(template);
    const Address = await stack.physicalId('Address');
    expect(await stack.outputs()).toEqual({ Address });
    expect(await aws.stored('after')).toBe(Address);
    expect(await aws.stored('before')).not.toBe(Address);
    expect(await refusal(stack.update(template))).toBe('ValidationError: No updates are to be performed.');
  });
});
