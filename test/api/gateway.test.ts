import { Readable } from 'node:stream';
import * as cfn from '@aws-sdk/client-cloudformation';
import { SSM } from '@aws-sdk/client-ssm';
import { STS } from '@aws-sdk/client-sts';
import aws4 from 'aws4';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { authenticate } from '../../src/api/auth/authenticate.ts';
import { endpointOf } from '../../src/api/endpoint.ts';
import { createGateway } from '../../src/api/gateway.ts';
import { action, defineApi } from '../../src/api/service-api.ts';
import { signIdentity } from '../../src/aws/ec2/instance-identity.ts';
import { ssmApi } from '../../src/aws/ssm/api/api.ts';
import { Store } from '../../src/store/store.ts';
import { startGateway } from '../support/gateway.ts';

const describeResource = (input, { caller, region }) => ({
  StackResourceDetail: {
    LogicalResourceId: input.LogicalResourceId,
    Description: `${caller.kind} in ${region}`,
    LastUpdatedTimestamp: new Date(1_700_000_000_123),
  },
});
const cloudformation = defineApi({
  name: 'cloudformation',
  protocol: 'query',
  version: '2010-05-15',
  actions: [
    action(cfn.DescribeStackResource$, describeResource, { allowsInstance: true }),
    action(cfn.CreateStack$, () => ({ StackId: 'made' })),
    action(cfn.DeleteStack$, () => {
      throw new TypeError('a private detail');
    }),
  ],
});
const gateway = await startGateway(cloudformation, ssmApi);
afterAll(gateway.dispose);
afterEach(() => vi.useRealTimers());

const client = (overrides) => new cfn.CloudFormation(gateway.settings(overrides));
const READ = '/?Action=DescribeStackResource&LogicalResourceId=Web&StackName=a+b&ContentType=JSON';
const HOST = 'cloudformation.eu-west-1.amazonaws.com';

/** A request as a router hands it over. Nothing is sent anywhere. */
function requestOf({ path = READ, method = 'GET', headers = {}, body = '', instanceId }) {
  const lowered = Object.entries({ Host: HOST, ...headers }).map(([name, value]) => [
    name.toLowerCase(),
    String(value),
  ]);
  const closed = new AbortController().signal;
  return {
    method,
    url: path,
    headers: Object.fromEntries(lowered),
    body: Readable.from([Buffer.from(body)]),
    scheme: 'https',
    instanceId,
    closed,
  };
}

const signed = (options) =>
  aws4.sign(
    { host: HOST, service: 'cloudformation', region: 'eu-west-1', path: READ.replace('+', '%20'), ...options },
    gateway.context.rootKey,
  );

async function send(options) {
  const { status, body } = await gateway.handler(requestOf(options));
  return { status, ...JSON.parse(body) };
}

const detailOf = (reply) => reply.DescribeStackResourceResponse.DescribeStackResourceResult.StackResourceDetail;

describe('the wire', () => {
  test("answers the helper scripts' GET in JSON, with epoch seconds", async () => {
    const { headers } = signed({ headers: { Accept: 'application/json' } });
    headers.Authorization = headers.Authorization.replace(', ', ',');
    expect(detailOf(await send({ headers }))).toEqual({
      LogicalResourceId: 'Web',
      Description: 'root in eu-west-1',
      LastUpdatedTimestamp: 1_700_000_000.123,
    });
  });

  test('keeps control characters out of XML', async () => {
    const reply = await client().describeStackResource({ StackName: 's', LogicalResourceId: '\x1b[31m<é>\0' });
    expect(reply.StackResourceDetail.LogicalResourceId).toBe('\ufffd[31m<é>\ufffd');
  });

  test('names every missing member', async () => {
    await expect(client().createStack({ Tags: [{ Key: 'k' }] })).rejects.toMatchObject({
      name: 'ValidationError',
      message:
        "2 validation errors detected: Value null at 'stackName' failed to satisfy constraint: Member must not be null; " +
        "Value null at 'tags.1.member.value' failed to satisfy constraint: Member must not be null",
    });
  });

  test('refuses values of the wrong type', async () => {
    await expect(client().createStack({ StackName: 's', TimeoutInMinutes: 'soon' })).rejects.toMatchObject({
      name: 'MalformedInput',
    });
    await expect(new SSM(gateway.settings()).getParameter({ Name: 5 })).rejects.toMatchObject({
      name: 'SerializationException',
    });
  });

  test('refuses a body over the limit, whether or not its length is declared', async () => {
    const body = 'x'.repeat(5 * 1024 * 1024);
    await expect(client().createStack({ StackName: 's', TemplateBody: body })).rejects.toMatchObject({
      name: 'RequestEntityTooLarge',
    });
    expect((await send({ method: 'POST', body })).status).toBe(413);
  });

  test('refuses a flood of parameters', async () => {
    const request = { StackName: 's', Capabilities: Array(20_001).fill('x') };
    await expect(client().createStack(request)).rejects.toThrow('more than 20000 parameters');
  });

  test('says what is not implemented', async () => {
    await expect(client().listStackSets({})).rejects.toThrow(
      'The action cloudformation:ListStackSets is not implemented by Stackyard.',
    );
    await expect(new STS(gateway.settings()).getCallerIdentity({})).rejects.toThrow(
      'The service sts is not implemented by Stackyard.',
    );
  });

  test.each([
    ['route53', '<Message>The service route53 is not implemented'],
    ['lambda', '"message":"The service lambda is not implemented'],
  ])('says so to a client of %s in a form that it reads', async (service, text) => {
    const { body } = await gateway.handler(requestOf(signed({ host: 'localhost', service, path: '/things' })));
    expect(body).toContain(text);
  });

  test('logs an unexpected error and keeps it from the client', async () => {
    const error = await client()
      .deleteStack({ StackName: 's' })
      .catch((each) => each);
    expect(error).toMatchObject({ name: 'InternalFailure', $metadata: { httpStatusCode: 500 } });
    expect(error.message).not.toContain('a private detail');
    expect(gateway.logged.at(-1)).toContain(`${error.$metadata.requestId} failed: TypeError: a private detail`);
  });

  test('loads a service once, and replies only when the store is synced', async () => {
    const steps = [];
    const synced = () => new Promise((resolve) => setImmediate(() => resolve(steps.push('synced'))));
    const s3 = async () => {
      steps.push('loaded');
      return { name: 's3', actionNames: [], handle: async () => ({ status: 204 }) };
    };
    const handler = createGateway({ context: { store: Object.assign(new Store(':memory:'), { synced }) } }, { s3 });
    for (const host of ['127.0.0.1:1', 'bucket.s3.amazonaws.com']) {
      steps.push((await handler(requestOf({ path: '/key', headers: { Host: host } }))).status);
    }
    expect(steps).toEqual(['loaded', 'synced', 204, 'synced', 204]);
  });

  test.each([
    ['ec2.cn-north-1.amazonaws.com.cn:443', { service: 'ec2', region: 'cn-north-1' }],
    ['iam.amazonaws.com', { service: 'iam', region: 'us-east-1' }],
    ['eu-west-1.queue.amazonaws.com', { service: 'sqs', region: 'eu-west-1' }],
    ['my.s3-logs.s3.amazonaws.com', { service: 's3', region: undefined }],
    ['s3-logs.s3-us-west-2.amazonaws.com', { service: 's3', region: 'us-west-2' }],
    ['localhost:4566', undefined],
  ])('reads the host name %s', (host, endpoint) => {
    expect(endpointOf(host)).toEqual(endpoint);
  });
});

describe('Signature Version 4', () => {
  const { rootKey } = gateway.context;

  test('takes any region name', async () => {
    const reply = await client({ region: 'moon-1' }).describeStackResource({ StackName: 's', LogicalResourceId: 'W' });
    expect(reply.StackResourceDetail.Description).toBe('root in moon-1');
  });

  test.each([
    [{ credentials: { ...rootKey, secretAccessKey: 'wrong' } }, 'SignatureDoesNotMatch', 'InvalidSignatureException'],
    [
      { credentials: { ...rootKey, accessKeyId: 'AKIAUNKNOWN' } },
      'InvalidClientTokenId',
      'UnrecognizedClientException',
    ],
    [{ credentials: { ...rootKey, sessionToken: 'left over' } }, 'InvalidClientTokenId', 'UnrecognizedClientException'],
    [{ systemClockOffset: -16 * 60_000 }, 'SignatureDoesNotMatch', 'InvalidSignatureException'],
    [{ systemClockOffset: 16 * 60_000 }, 'SignatureDoesNotMatch', 'InvalidSignatureException'],
  ])("refuses %j in each protocol's words", async (overrides, queryCode, jsonCode) => {
    await expect(client(overrides).createStack({ StackName: 's' })).rejects.toMatchObject({ name: queryCode });
    await expect(new SSM(gateway.settings(overrides)).describeParameters({})).rejects.toMatchObject({ name: jsonCode });
  });

  test('refuses a request that is unsigned, incomplete or changed after signing', async () => {
    const { headers } = signed({});
    const codeOf = async (options) => (await send(options)).Error.Code;
    expect(await send({})).toMatchObject({
      status: 403,
      Error: { Type: 'Sender', Code: 'MissingAuthenticationToken' },
    });
    expect(
      await codeOf({ headers: { ...headers, Authorization: headers.Authorization.replace(/, Signature.*/, '') } }),
    ).toBe('IncompleteSignature');
    expect(await codeOf({ headers, path: READ.replace('Web', 'Db') })).toBe('SignatureDoesNotMatch');
    expect(await codeOf({ headers, body: 'StackName=other' })).toBe('SignatureDoesNotMatch');
  });

  test("holds a request to its host's region and service", async () => {
    expect((await send(signed({ region: 'us-east-1' }))).Error.Message).toBe(
      'Credential should be scoped to a valid region.',
    );
    expect((await send(signed({ service: 'ssm' }))).Error.Message).toBe(
      "Credential should be scoped to correct service: 'cloudformation'.",
    );
  });

  test("verifies a presigned URL by S3's path rule, until it expires", () => {
    const path = '/a//../caf%C3%A9%20%2B(1)?X-Amz-Expires=3600&a-b=1&a=2';
    const request = requestOf(signed({ host: 'bucket.s3.amazonaws.com', service: 's3', path, signQuery: true }));
    const verify = () => authenticate(request, gateway.services, 'UNSIGNED-PAYLOAD');
    request.headers.host = 'bucket.s3.amazonaws.com';
    vi.setSystemTime(Date.now() + 59 * 60_000);
    expect(verify()).toEqual({ caller: { kind: 'root' }, region: 'eu-west-1', service: 's3' });
    vi.setSystemTime(Date.now() + 2 * 60_000);
    expect(verify).toThrow('Request has expired');
  });
});

describe("an instance's identity", () => {
  const document = JSON.stringify({ instanceId: 'i-1', region: 'eu-west-1' });
  const signature = signIdentity(gateway.context.secret, `${document}\n`);
  const headersOf = (text) => ({ Authorization: `CFN_V1 ${btoa(text)}:${signature}` });

  test('is good over its own link', async () => {
    expect(detailOf(await send({ headers: headersOf(document), instanceId: 'i-1' })).Description).toBe(
      'instance in eu-west-1',
    );
  });

  test.each([
    ["over another instance's link", { headers: headersOf(document), instanceId: 'i-2' }],
    ['with an edited document', { headers: headersOf(document.replace('i-1', 'i-2')), instanceId: 'i-2' }],
    [
      'for other actions',
      { headers: headersOf(document), instanceId: 'i-1', path: '/?Action=CreateStack&StackName=s&ContentType=JSON' },
    ],
  ])('is refused %s', async (_, request) => {
    expect(await send(request)).toMatchObject({ status: 403, Error: { Code: 'AccessDenied' } });
  });
});
