import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EC2 } from '@aws-sdk/client-ec2';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { SSM } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Containers } from '../../src/compute/containers.ts';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import { functionRole, inlineFunction, zipOf } from '../support/functions.ts';
import { scratchStackyard, until } from '../support/stackyard.ts';
import { ec2, group, ref } from '../support/vpc-template.ts';

// Functions in a VPC, and across the end of their server. The tests follow on from one another.

const RUNS_ITS_EVENT = `import boto3, botocore.config, os, time
quick = botocore.config.Config(connect_timeout=2, retries={"total_max_attempts": 1})
def handler(event, context):
    return eval(event)
`;
const countBuckets = (config = 'None') => `len(boto3.client("s3", config=${config}).list_buckets()["Buckets"])`;
const VpcId = ref('Vpc');

const yard = scratchStackyard();
const zip = yard.write('code.zip', zipOf({ 'index.py': 'def handler(event, context): return "mirrored"' }));
const flags = ['--mirror', `https://public-samples.s3.amazonaws.com/code.zip=${zip}`];
let lambda, runtime, containers;

function deploy(more = {}) {
  const VpcConfig = { SubnetIds: [ref('Private')], SecurityGroupIds: [ref('Group')] };
  const Code = { S3Bucket: 'public-samples', S3Key: 'code.zip' };
  const Resources = {
    Vpc: ec2('VPC', { CidrBlock: '10.0.0.0/16' }),
    Private: ec2('Subnet', { VpcId, CidrBlock: '10.0.1.0/24' }),
    Routes: ec2('RouteTable', { VpcId }),
    Association: ec2('SubnetRouteTableAssociation', { SubnetId: ref('Private'), RouteTableId: ref('Routes') }),
    Group: group(),
    Role: functionRole(['s3:*', 'ssm:*'], ['AWSLambdaVPCAccessExecutionRole']),
    Inside: inlineFunction('python3.13', RUNS_ITS_EVENT, { FunctionName: 'inside', VpcConfig }),
    Outside: inlineFunction('python3.13', RUNS_ITS_EVENT, { FunctionName: 'outside' }),
    Mirrored: inlineFunction('python3.13', '', { FunctionName: 'mirrored', Code }),
    Broken: inlineFunction('python3.13', 'import json\ndef handler(event, context)\n', { FunctionName: 'broken' }),
    ...more,
  };
  return yard.up(yard.write('app.json', { Resources }));
}

async function invoke(FunctionName, code = '') {
  return JSON.parse((await lambda.invoke({ FunctionName, Payload: JSON.stringify(code) })).Payload.transformToString());
}
const sandboxes = async () => (await containers.list()).filter(({ instanceId }) => instanceId);

beforeAll(async () => {
  await yard.serve(...flags);
  lambda = new Lambda(yard.settings());
  await new S3(yard.settings({ forcePathStyle: true })).createBucket({ Bucket: 'things' });
  runtime = await connectRuntime({ runFolder: join(yard.folder, 'observer'), log: () => {} });
  containers = new Containers(runtime, readFileSync(join(yard.home, 'server-id'), 'utf8'));
  const { code, stderr } = await deploy();
  expect(code, stderr).toBe(0);
});
afterAll(async () => {
  await yard.cli(['down', 'app']);
  await runtime?.close();
  await yard.dispose();
});

test('a function that has not been invoked has no container', async () => {
  expect(await containers.list()).toEqual([]);
});

test("a function in a VPC is under its routes, and under its endpoint's policy", async () => {
  expect(await invoke('inside', countBuckets('quick'))).toMatchObject({ errorType: 'ConnectTimeoutError' });
  const Endpoint = ec2('VPCEndpoint', {
    VpcId,
    ServiceName: 'com.amazonaws.us-east-1.s3',
    RouteTableIds: [ref('Routes')],
    PolicyDocument: { Statement: [{ Effect: 'Allow', Principal: '*', Action: 's3:ListAllMyBuckets', Resource: '*' }] },
  });
  expect((await deploy({ Endpoint })).code).toBe(0);
  expect(await invoke('inside', countBuckets())).toBe(1);
  const { errorMessage } = await invoke('inside', 'boto3.client("s3").list_objects_v2(Bucket="things")');
  expect(errorMessage).toContain('VPC endpoint policy');
});

test('code comes from a mirror of a bucket, and a syntax error and an exit have their own errors', async () => {
  expect(await invoke('mirrored')).toBe('mirrored');
  expect(await invoke('broken')).toMatchObject({
    errorType: 'Runtime.UserCodeSyntaxError',
    stackTrace: [expect.stringContaining('"/var/task/index.py", line 2')],
  });
  expect(await invoke('outside', 'os._exit(3)')).toMatchObject({
    errorType: 'Runtime.ExitError',
    errorMessage: expect.stringContaining('exit status 3'),
  });
});

test("`aws logs tail` prints a function's output", async () => {
  await invoke('outside', 'print("grüße")');
  const { stdout, stderr } = await yard.aws('logs', 'tail', '/aws/lambda/outside');
  expect(stdout, stderr).toMatch(/\[\$LATEST]\w+ grüße$/m);
});

test("a killed server's event runs again, and its sandboxes and their addresses are cleared away", async () => {
  const ssm = new SSM(yard.settings());
  const putsThenWaits =
    'boto3.client("ssm").put_parameter(Name="runs", Type="String", Value="x", Overwrite=True)["Version"] > 1 or time.sleep(50)';
  await lambda.invoke({ FunctionName: 'outside', InvocationType: 'Event', Payload: JSON.stringify(putsThenWaits) });
  await until(() => ssm.getParameter({ Name: 'runs' }));
  const before = await sandboxes();
  await yard.killAndServe(...flags);
  await until(async () => expect((await ssm.getParameter({ Name: 'runs' })).Parameter.Version).toBe(2));
  const after = await sandboxes();
  expect(after).toHaveLength(1);
  expect(before).not.toContainEqual(after[0]);
  expect((await new EC2(yard.settings()).describeNetworkInterfaces({})).NetworkInterfaces).toEqual([]);
  await until(async () => expect((await yard.cli(['logs', 'app/Outside'])).stdout).toContain('attempt 2: returned'));
});

test('deleting the stack frees its subnet, and leaves no container', async () => {
  expect(await invoke('inside', '1')).toBe(1);
  expect((await yard.cli(['down', 'app'])).code).toBe(0);
  expect(await containers.list()).toEqual([]);
  expect((await yard.cli(['logs', 'app/Inside'])).stdout).toContain('failed with ConnectTimeoutError');
});
