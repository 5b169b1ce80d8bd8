// What AWS's own helper scripts need of the server, asked from a guest in their way.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { S3 } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { AWAITS_SIGNAL, oneInstance } from '../support/guest-templates.ts';
import { scratchStackyard } from '../support/stackyard.ts';

const CLIENT = readFileSync(new URL('../support/helpers/original-requests.py', import.meta.url), 'utf8');
const REGION = 'us-east-1';
const ENDPOINT = `https://cloudformation.${REGION}.amazonaws.com`;
const BUCKET = 'original-downloads';
const KEY = 'app 1+2/é.txt';
const KEY_AS_SENT = 'app%201%2B2/%C3%A9.txt';

const yard = scratchStackyard();
let cloudformation;
let stackId;
let roleKeys;

function template() {
  const allow = (Action, Resource) => ({ Effect: 'Allow', Action, Resource });
  // The guest outlasts the tests, which send the signals themselves.
  const { Resources } = oneInstance('#!/bin/sh\nsleep 3600\n', {
    ...AWAITS_SIGNAL,
    Metadata: {
      Stack: { Ref: 'AWS::StackName' },
      Handle: { Ref: 'Handle' },
      Scalars: { mode: 644, ratio: 1.5, enabled: true, list: [1, false] },
    },
  });
  Object.assign(Resources.Box.Properties, {
    IamInstanceProfile: { Ref: 'Profile' },
    MetadataOptions: { HttpTokens: 'required' },
  });
  const trust = { Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' };
  const Statement = [allow('cloudformation:DescribeStackResource', '*'), allow('s3:GetObject', '*')];
  return {
    Resources: {
      ...Resources,
      Role: {
        Type: 'AWS::IAM::Role',
        Properties: {
          RoleName: 'reader',
          AssumeRolePolicyDocument: { Statement: [trust] },
          Policies: [{ PolicyName: 'read', PolicyDocument: { Statement } }],
        },
      },
      Profile: { Type: 'AWS::IAM::InstanceProfile', Properties: { Roles: [{ Ref: 'Role' }] } },
      Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' },
      Wait: {
        Type: 'AWS::CloudFormation::WaitCondition',
        Properties: { Handle: { Ref: 'Handle' }, Timeout: 600, Count: 2 },
      },
    },
    Outputs: { Data: { Value: { 'Fn::GetAtt': 'Wait.Data' } } },
  };
}

/** Calls a function of the Python client in the guest. */
async function original(name, ...args) {
  const input = `${CLIENT}\nprint(json.dumps(${name}(*json.loads(${JSON.stringify(JSON.stringify(args))}))))\n`;
  const { code, stdout, stderr } = await yard.cli(['exec', 'original/Box', '--', 'python3', '-'], { input });
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

function read({ keys = null, ...parameters } = {}) {
  const query = { Action: 'DescribeStackResource', LogicalResourceId: 'Box', StackName: stackId, ...parameters };
  return original('call', ENDPOINT, REGION, query, keys);
}

function detailOf({ status, body }) {
  expect(status, body).toBe(200);
  return JSON.parse(body).DescribeStackResourceResponse.DescribeStackResourceResult.StackResourceDetail;
}

const accountKeys = () => ({
  AccessKeyId: yard.env.AWS_ACCESS_KEY_ID,
  SecretAccessKey: yard.env.AWS_SECRET_ACCESS_KEY,
});

beforeAll(async () => {
  await yard.serve();
  const s3 = new S3(yard.settings({ forcePathStyle: true }));
  await s3.createBucket({ Bucket: BUCKET });
  await s3.putObject({ Bucket: BUCKET, Key: KEY, Body: 'private' });
  cloudformation = new CloudFormation(yard.settings());
  ({ StackId: stackId } = await cloudformation.createStack({
    StackName: 'original',
    TemplateBody: JSON.stringify(template()),
    Capabilities: ['CAPABILITY_NAMED_IAM'],
  }));
  roleKeys = await vi.waitFor(() => original('role_keys', 'reader'), { timeout: 500_000, interval: 500 });
});
afterAll(() => yard.dispose());

describe.concurrent('while the resource is being created', () => {
  test("a role's keys expire at a whole second", () => {
    expect(roleKeys.Expiration).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
  });

  test('CFN_V1 reads it, over TLS that the override file alone verifies', async () => {
    const detail = detailOf(await read());
    expect(detail).toMatchObject({
      LogicalResourceId: 'Box',
      ResourceType: 'AWS::EC2::Instance',
      ResourceStatus: 'CREATE_IN_PROGRESS',
      PhysicalResourceId: await original('imds', 'meta-data/instance-id'),
    });
  });

  test('its time is in epoch seconds', async () => {
    const { StackResourceDetail } = await cloudformation.describeStackResource({
      StackName: stackId,
      LogicalResourceId: 'Role',
    });
    const { LastUpdatedTimestamp } = detailOf(await read({ LogicalResourceId: 'Role' }));
    expect(LastUpdatedTimestamp).toBe(StackResourceDetail.LastUpdatedTimestamp.getTime() / 1000);
  });

  test('its metadata is a string of JSON, with functions resolved and scalars as strings', async () => {
    const { Stack, Scalars } = JSON.parse(detailOf(await read()).Metadata);
    expect(Stack).toBe('original');
    expect(Scalars).toEqual({ mode: '644', ratio: '1.5', enabled: 'true', list: ['1', 'false'] });
  });

  test("their Signature Version 4 is accepted with a role's keys and with plain ones", async () => {
    for (const keys of [roleKeys, accountKeys()]) {
      expect(detailOf(await read({ keys })).LogicalResourceId).toBe('Box');
    }
  });

  test.each([
    ['a missing resource, whose space is sent as +', () => ({ LogicalResourceId: 'No such' }), 400, 'ValidationError'],
    ['a wrong secret', () => ({ keys: { ...roleKeys, SecretAccessKey: 'wrong' } }), 403, 'SignatureDoesNotMatch'],
    [
      'an unknown key',
      () => ({ keys: { AccessKeyId: 'AKIANONE', SecretAccessKey: 's' } }),
      403,
      'InvalidClientTokenId',
    ],
    ['an action that the role lacks', () => ({ Action: 'DescribeStacks' }), 403, 'AccessDenied'],
  ])('%s gets an error in JSON, with all three fields', async (_, request, status, Code) => {
    const reply = await read({ keys: roleKeys, ...request() });
    expect(reply.status).toBe(status);
    expect(JSON.parse(reply.body).Error).toEqual({ Type: 'Sender', Code, Message: expect.stringMatching(/\w/) });
  });
});

describe.concurrent('a private object', () => {
  const OBJECT = { status: 200, body: 'private', etag: `"${createHash('md5').update('private').digest('hex')}"` };
  const MISMATCH = { status: 403, body: expect.stringContaining('SignatureDoesNotMatch') };
  const RESOURCE = `/${BUCKET}/${KEY_AS_SENT}`;
  const GLOBAL = `https://${BUCKET}.s3.amazonaws.com/${KEY_AS_SENT}`;
  const REGIONAL = `https://${BUCKET}.s3.${REGION}.amazonaws.com/${KEY_AS_SENT}`;

  test.each([GLOBAL, `http://s3.amazonaws.com${RESOURCE}?unsigned=1`])(
    'is served for Signature Version 2 at %s, with its MD5',
    async (url) => {
      expect(await original('download_v2', url, RESOURCE, roleKeys)).toEqual(OBJECT);
    },
  );

  test('is refused for Signature Version 2 with a wrong secret', async () => {
    const keys = { ...accountKeys(), SecretAccessKey: 'wrong' };
    expect(await original('download_v2', GLOBAL, RESOURCE, keys)).toMatchObject(MISMATCH);
  });

  test('is served for their Signature Version 4', async () => {
    expect(await original('download_v4', REGIONAL, REGION, roleKeys)).toEqual(OBJECT);
  });

  test('is refused, as on AWS, when a bare plus is signed as a plus', async () => {
    expect(await original('download_v4', REGIONAL.replace('%20', '+'), REGION, roleKeys)).toMatchObject(MISMATCH);
  });
});

test('their signals complete the stack, and a repeated id is ignored', async () => {
  const { Handle } = JSON.parse(detailOf(await read()).Metadata);
  for (const [id, data] of [
    ['one', 'é'],
    ['one', 'again'],
    ['two', ''],
  ]) {
    expect((await original('signal_handle', Handle, id, data)).status).toBe(200);
  }
  const UniqueId = await original('imds', 'meta-data/instance-id');
  const signalled = await read({ Action: 'SignalResource', UniqueId, Status: 'SUCCESS' });
  expect(signalled.status, signalled.body).toBe(200);

  const { StackStatus, Outputs } = await yard.settled(stackId);
  expect(StackStatus).toBe('CREATE_COMPLETE');
  expect(JSON.parse(Outputs[0].OutputValue)).toEqual({ one: 'é', two: '' });
});
