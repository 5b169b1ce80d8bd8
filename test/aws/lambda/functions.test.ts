import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { Lambda } from '@aws-sdk/client-lambda';
import { beforeAll, expect, test } from 'vitest';
import { functionRole, inlineFunction, trusting, zipOf } from '../../support/functions.ts';
import { refusal, useStacks } from '../../support/stacks.ts';

// Functions as records, on a server that runs none.

const aws = useStacks();
const IAM = { Capabilities: ['CAPABILITY_NAMED_IAM'] };
const Role = 'arn:aws:iam::123456789012:role/shared';
const python = (properties) =>
  inlineFunction('python3.13', 'def handler(event, context): pass', { Role, ...properties });
const inS3 = (S3Key, S3Bucket = 'templates') => ({ Code: { S3Bucket, S3Key } });
const zipped = (FunctionName, ZipFile) => ({
  FunctionName,
  Role,
  Runtime: 'python3.13',
  Handler: 'a.b',
  Code: { ZipFile },
});
let lambda;

beforeAll(async () => {
  lambda = new Lambda(aws.yard.settings());
  const role = functionRole();
  role.Properties.RoleName = 'shared';
  await aws.created({ Resources: { Role: role } }, IAM);
  await aws.s3.putObject({ Bucket: 'templates', Key: 'text.zip', Body: 'no zip file' });
});

test('a stack makes a function with a version, an alias, a permission and a log group, and deletes them', async () => {
  const FunctionName = { Ref: 'Function' };
  const template = (Timeout, version) => ({
    Resources: {
      Function: python({ FunctionName: 'whole', Timeout }),
      [version]: { Type: 'AWS::Lambda::Version', Properties: { FunctionName } },
      Alias: {
        Type: 'AWS::Lambda::Alias',
        Properties: { FunctionName, Name: 'live', FunctionVersion: { 'Fn::GetAtt': [version, 'Version'] } },
      },
      Permission: {
        Type: 'AWS::Lambda::Permission',
        Properties: { FunctionName: { Ref: 'Alias' }, Action: 'lambda:InvokeFunction', Principal: 'sns.amazonaws.com' },
      },
      Group: { Type: 'AWS::Logs::LogGroup', Properties: { LogGroupName: '/aws/lambda/whole', RetentionInDays: 7 } },
      Stream: { Type: 'AWS::Logs::LogStream', Properties: { LogGroupName: { Ref: 'Group' } } },
    },
    Outputs: { Version: { Value: { Ref: version } }, Group: { Value: { 'Fn::GetAtt': ['Group', 'Arn'] } } },
  });
  const stack = await aws.created(template(5, 'First'));
  expect(await stack.outputs()).toEqual({
    Version: 'arn:aws:lambda:us-east-1:123456789012:function:whole:1',
    Group: 'arn:aws:logs:us-east-1:123456789012:log-group:/aws/lambda/whole:*',
  });
  const { Policy } = await lambda.getPolicy({ FunctionName: 'whole', Qualifier: 'live' });
  expect(JSON.parse(Policy).Statement).toMatchObject([{ Principal: { Service: 'sns.amazonaws.com' } }]);
  expect(await refusal(lambda.getPolicy({ FunctionName: 'whole' }))).toContain('ResourceNotFoundException');

  expect(await stack.update(template(5, 'Second'))).toBe('UPDATE_ROLLBACK_COMPLETE');
  expect(String(await stack.events())).toContain('A version for this Lambda function exists ( 1 )');
  expect(await stack.update(template(9, 'Second'))).toBe('UPDATE_COMPLETE');
  expect(await lambda.getFunctionConfiguration({ FunctionName: 'whole:live' })).toMatchObject({
    Version: '2',
    Timeout: 9,
  });
  const { Versions } = await lambda.listVersionsByFunction({ FunctionName: 'whole' });
  expect(Versions.map(({ Version }) => Version)).toEqual(['$LATEST', '2']);
  expect(await refusal(lambda.invoke({ FunctionName: 'whole' }))).toContain(
    'Stackyard runs no functions under --no-boot',
  );

  expect(await stack.delete()).toBe('DELETE_COMPLETE');
  expect(await refusal(lambda.getFunction({ FunctionName: 'whole' }))).toContain('Function not found: arn:aws:lambda:');
  expect((await new CloudWatchLogs(aws.yard.settings()).describeLogGroups({})).logGroups).toEqual([]);
});

const forEc2 = { Type: 'AWS::IAM::Role', Properties: { AssumeRolePolicyDocument: trusting('ec2') } };
test.each([
  ['cannot be assumed by Lambda', { Role: { 'Fn::GetAtt': ['Other', 'Arn'] } }],
  ['Cross-account pass role is not allowed', { Role: 'arn:aws:iam::111122223333:role/theirs' }],
  ['Reserved keys used in this request: AWS_REGION', { Environment: { Variables: { AWS_REGION: 'x' } } }],
  ['S3 Error Code: NoSuchKey', inS3('absent.zip')],
  ['Could not unzip uploaded file', inS3('text.zip')],
  ['to call CreateNetworkInterface on EC2', { VpcConfig: { SubnetIds: ['subnet-1'], SecurityGroupIds: ['sg-1'] } }],
  ['layer:absent:1 does not exist', { Layers: ['arn:aws:lambda:us-east-1:123456789012:layer:absent:1'] }],
])('a function is refused: %s', async (reason, properties) => {
  const stack = aws.stack();
  expect(await stack.create({ Resources: { Other: forEc2, Function: python(properties) } }, IAM)).toBe(
    'ROLLBACK_COMPLETE',
  );
  expect(String(await stack.events())).toContain(reason);
});

test('a function that Stackyard cannot run is recorded, and says why', async () => {
  await aws.s3.putObject({ Bucket: 'templates', Key: 'java.zip', Body: zipOf({ 'Main.class': '' }) });
  const Resources = {
    Java: python({ Runtime: 'java21', ...inS3('java.zip') }),
    Public: python(inS3('code.zip', 'aws-samples')),
    Layered: python({ Layers: ['arn:aws:lambda:us-east-1:111122223333:layer:tools:4'] }),
  };
  const { code, warnings } = await aws.yard.up(aws.yard.write('recorded.json', { Resources }));
  expect(code).toBe(0);
  expect(warnings.join('\n')).toMatch(/^Java: The function is only recorded.*and not java21/m);
  expect(warnings.join('\n')).toMatch(/^Public: .*no bucket aws-samples/m);
  expect(warnings.join('\n')).toMatch(/^Layered: .*layer:tools:4, which is another account's/m);
  expect((await aws.yard.cli(['logs', 'recorded/Java'])).stderr).toContain('it has not been invoked');
});

test('a zip file that leads out of its folder, or unpacks to too much, is refused', async () => {
  expect(await refusal(lambda.createFunction(zipped('bad', zipOf({ '../up.py': '' }))))).toContain('Could not unzip');
  const huge = Buffer.from(zipOf({ 'a.py': 'x'.repeat(100) }));
  // This is where the zip file's directory gives the entry's size.
  huge.writeUInt32LE(300_000_000, huge.indexOf('PK\x01\x02') + 24);
  expect(await refusal(lambda.createFunction(zipped('bad', huge)))).toContain('Unzipped size must be smaller than');
});

test('code is kept for as long as a version or a function has it', async () => {
  const files = () => readdirSync(join(aws.yard.home, 'data/s3')).length;
  const before = files();
  const { LayerVersionArn } = await lambda.publishLayerVersion({
    LayerName: 'lib',
    Content: { ZipFile: zipOf({ a: '' }) },
  });
  const FunctionName = 'kept';
  await lambda.createFunction({
    ...zipped(FunctionName, zipOf({ 'a.py': '1' })),
    Layers: [LayerVersionArn],
    Publish: true,
  });
  await lambda.updateFunctionCode({ FunctionName, ZipFile: zipOf({ 'a.py': '2' }) });
  await lambda.deleteLayerVersion({ LayerName: 'lib', VersionNumber: 1 });
  expect((await lambda.updateFunctionConfiguration({ FunctionName, Timeout: 4 })).Layers).toHaveLength(1);
  expect(files()).toBe(before + 3);
  await lambda.deleteFunction({ FunctionName, Qualifier: '1' });
  expect(files()).toBe(before + 2);
  await lambda.deleteFunction({ FunctionName });
  expect(files()).toBe(before);
});

test('a function is tagged, and its policy and aliases are changed, through the API', async () => {
  const FunctionName = 'by-hand';
  const { FunctionArn: Resource } = await lambda.createFunction(zipped(FunctionName, zipOf({ 'a.py': '' })));
  await lambda.tagResource({ Resource, Tags: { a: '1', b: '2', c: '3' } });
  await lambda.untagResource({ Resource, TagKeys: ['a', 'c'] });
  expect((await lambda.listTags({ Resource })).Tags).toEqual({ b: '2' });
  const grant = { FunctionName, StatementId: 'one', Action: 'lambda:InvokeFunction', Principal: '111122223333' };
  expect((await lambda.addPermission(grant)).Statement).toContain('arn:aws:iam::111122223333:root');
  expect(await refusal(lambda.addPermission(grant))).toContain('ResourceConflictException');
  await lambda.removePermission(grant);
  const { Version } = await lambda.publishVersion({ FunctionName });
  await lambda.createAlias({ FunctionName, Name: 'live', FunctionVersion: Version });
  expect(await refusal(lambda.deleteFunction({ FunctionName, Qualifier: Version }))).toContain('aliases reference it');
  expect(await refusal(lambda.invoke({ FunctionName, Payload: '{' }))).toContain('InvalidRequestContentException');
  expect(await refusal(lambda.listEventSourceMappings({}))).toContain('is not implemented by Stackyard');
});
