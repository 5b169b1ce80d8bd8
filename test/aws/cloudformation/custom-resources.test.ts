import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { beforeAll, describe, expect, test } from 'vitest';
import { broken, gate, parameter, useStacks } from '../../support/stacks.ts';

// The test is the provider here: it reads each request from a queue that is subscribed to the ServiceToken.

const aws = useStacks();
let ServiceToken;
let sqs;
let QueueUrl;

beforeAll(async () => {
  const Statement = [{ Effect: 'Allow', Principal: '*', Action: 'sqs:SendMessage', Resource: '*' }];
  const Subscription = [{ Protocol: 'sqs', Endpoint: { 'Fn::GetAtt': ['Queue', 'Arn'] } }];
  const stack = await aws.created({
    Resources: {
      Queue: { Type: 'AWS::SQS::Queue' },
      Policy: {
        Type: 'AWS::SQS::QueuePolicy',
        Properties: { Queues: [{ Ref: 'Queue' }], PolicyDocument: { Statement } },
      },
      Topic: { Type: 'AWS::SNS::Topic', Properties: { Subscription } },
    },
  });
  [ServiceToken, QueueUrl] = [await stack.physicalId('Topic'), await stack.physicalId('Queue')];
  sqs = new SQS(aws.yard.settings());
});

const thing = (properties = {}, more = {}) => ({
  Resources: { Thing: { Type: 'Custom::Thing', Properties: { ServiceToken, ...properties } }, ...more },
  Outputs: { Id: { Value: { Ref: 'Thing' } } },
});

async function nextRequest(WaitTimeSeconds = 20) {
  const { Messages: [message] = [] } = await sqs.receiveMessage({ QueueUrl, WaitTimeSeconds });
  if (!message) return undefined;
  await sqs.deleteMessage({ QueueUrl, ReceiptHandle: message.ReceiptHandle });
  return JSON.parse(JSON.parse(message.Body).Message);
}

async function put({ ResponseURL }, body) {
  const { pathname, search } = new URL(ResponseURL);
  return (await fetch(aws.yard.env.AWS_ENDPOINT_URL + pathname + search, { method: 'PUT', body })).status;
}

function respond(request, response = {}) {
  const { StackId, RequestId, LogicalResourceId, PhysicalResourceId = 'one' } = request;
  const echoed = { StackId, RequestId, LogicalResourceId, PhysicalResourceId };
  return put(request, JSON.stringify({ Status: 'SUCCESS', ...echoed, ...response }));
}

/** Answers the next request, which must be like this. */
async function answer(expected, response) {
  const request = await nextRequest();
  expect(request).toMatchObject(expected);
  expect(await respond(request, response)).toBe(200);
  return request;
}

async function ends(stack, status) {
  expect(await stack.settled(), String(await stack.events())).toBe(status);
  expect(await nextRequest(0)).toBeUndefined();
}

async function created(template = thing({ Size: 1 }), response = {}) {
  const stack = aws.stack();
  await stack.beginCreate(template);
  await answer({ RequestType: 'Create' }, response);
  await ends(stack, 'CREATE_COMPLETE');
  return stack;
}

const sized = (RequestType, PhysicalResourceId, Size) => ({
  RequestType,
  PhysicalResourceId,
  ResourceProperties: { Size },
});
const FAILED = { Status: 'FAILED', Reason: 'No room' };

test('a life: scalars arrive as strings, Data gives attributes, and an update has the old properties', async () => {
  const stack = aws.stack();
  const reader = { Reader: parameter({ 'Fn::GetAtt': ['Thing', 'Count'] }) };
  await stack.beginCreate(thing({ Size: 1, Deep: { On: true, List: [1.5] } }, reader));
  const create = await answer({}, { Data: { Count: 7 } });
  expect(create).toEqual({
    RequestType: 'Create',
    ServiceToken,
    ResponseURL: expect.stringMatching(
      /^https:\/\/cloudformation-custom-resource-response-useast1\.s3\.amazonaws\.com\//,
    ),
    StackId: stack.id,
    RequestId: expect.any(String),
    LogicalResourceId: 'Thing',
    ResourceType: 'Custom::Thing',
    ResourceProperties: { ServiceToken, Size: '1', Deep: { On: 'true', List: ['1.5'] } },
  });
  await ends(stack, 'CREATE_COMPLETE');
  expect(await aws.stored(await stack.physicalId('Reader'))).toBe('7');
  expect(await respond(create, FAILED)).toBe(200);
  expect(await put({ ResponseURL: `${create.ResponseURL}0` }, '{}')).toBe(403);

  await stack.beginUpdate(thing({ Size: 2 }, reader));
  await answer({ ...sized('Update', 'one', '2'), OldResourceProperties: { Size: '1' } }, { Data: { Count: 8 } });
  await ends(stack, 'UPDATE_COMPLETE');
  expect(await aws.stored(await stack.physicalId('Reader'))).toBe('8');

  await stack.call('deleteStack');
  await answer(sized('Delete', 'one', '2'), FAILED);
  await ends(stack, 'DELETE_FAILED');
  await stack.call('deleteStack');
  await answer(sized('Delete', 'one', '2'));
  await ends(stack, 'DELETE_COMPLETE');
});

describe('an update', () => {
  test('that gives a new physical id has the old one deleted in the cleanup, with its old properties', async () => {
    const stack = await created();
    await stack.beginUpdate(thing({ Size: 2 }));
    await answer(sized('Update', 'one', '2'), { PhysicalResourceId: 'two' });
    await answer(sized('Delete', 'one', '1'));
    await ends(stack, 'UPDATE_COMPLETE');
    expect(await stack.outputs()).toEqual({ Id: 'two' });
  });

  test('that replaced it is rolled back by deleting the new one', async () => {
    const stack = await created();
    await stack.beginUpdate(thing({ Size: 2 }, { Broken: broken('Thing') }));
    await answer(sized('Update', 'one', '2'), { PhysicalResourceId: 'two' });
    await answer(sized('Delete', 'two', '2'));
    await ends(stack, 'UPDATE_ROLLBACK_COMPLETE');
    expect(await stack.physicalId('Thing')).toBe('one');
  });

  test('that fails is rolled back by another, with the properties swapped', async () => {
    const stack = await created();
    await stack.beginUpdate(thing({ Size: 2 }));
    await answer(sized('Update', 'one', '2'), FAILED);
    await answer({ ...sized('Update', 'one', '1'), OldResourceProperties: { Size: '2' } });
    await ends(stack, 'UPDATE_ROLLBACK_COMPLETE');
  });

  test('may replace it, for all that a change set can tell', async () => {
    const changeSet = await (await created()).propose(thing({ Size: 2 }));
    expect((await changeSet.describe()).Changes).toMatchObject([{ ResourceChange: { Replacement: 'Conditional' } }]);
  });

  test('cannot change the ServiceToken', async () => {
    const stack = await created();
    await stack.beginUpdate(thing({ ServiceToken: `${ServiceToken}2` }));
    await ends(stack, 'UPDATE_ROLLBACK_COMPLETE');
    expect(await stack.events()).toContain('Thing UPDATE_FAILED: Modifying service token is not allowed.');
  });
});

describe('a failed Create is followed by a Delete', () => {
  const madeUp = expect.stringMatching(/-Thing-[A-Z\d]{12}$/);

  test.each([
    [FAILED, 'one', 'Received response status [FAILED] from custom resource. Message returned: No room (RequestId: '],
    [{ Data: { Text: 'x'.repeat(4096) } }, madeUp, 'Response object is too long.'],
    [{ PhysicalResourceId: '' }, madeUp, 'Invalid PhysicalResourceId'],
    [{ RequestId: 'other' }, madeUp, 'Invalid RequestId'],
    [{ Data: 'text' }, madeUp, 'Invalid Response object: Value of property Data must be an object'],
  ])('after response %#', async (response, PhysicalResourceId, reason) => {
    const stack = aws.stack();
    await stack.beginCreate(thing());
    await answer({ RequestType: 'Create' }, response);
    await answer({ RequestType: 'Delete', PhysicalResourceId });
    await ends(stack, 'ROLLBACK_COMPLETE');
    expect(await stack.events()).toContainEqual(expect.stringContaining(`Thing CREATE_FAILED: ${reason}`));
  });

  test('after its ServiceTimeout, and the rollback fails if that goes unanswered too', async () => {
    const stack = aws.stack();
    await stack.beginCreate(thing({ ServiceTimeout: 1 }));
    expect([await nextRequest(), await nextRequest()]).toMatchObject([
      { RequestType: 'Create' },
      { PhysicalResourceId: madeUp },
    ]);
    await ends(stack, 'ROLLBACK_FAILED');
    expect(await stack.events()).toContainEqual(
      expect.stringMatching(/^Thing CREATE_FAILED: CloudFormation did not receive/),
    );
    expect(await aws.yard.cli(['down', stack.name])).toMatchObject({ code: 0 });
    expect(await nextRequest(0)).toBeUndefined();
  });

  test('after another resource has cancelled it', async () => {
    const stack = aws.stack();
    await stack.beginCreate(thing({}, gate()));
    await nextRequest();
    await stack.signal({ Status: 'FAILURE' });
    await answer({ RequestType: 'Delete', PhysicalResourceId: madeUp });
    await ends(stack, 'ROLLBACK_COMPLETE');
  });
});

test('`up` masks the data of a NoEcho response, and names an attribute that was not sent', async () => {
  const reading = (name) => ({ ...thing(), Outputs: { Value: { Value: { 'Fn::GetAtt': ['Thing', name] } } } });
  const up = (name) => aws.yard.up(aws.yard.write('secret.json', reading(name)));
  const first = up('Password');
  await answer({ RequestType: 'Create' }, { NoEcho: true, Data: { Password: 'otter-zebra-77' } });
  expect(await first).toMatchObject({ code: 0, outputs: { Value: '****' } });
  expect((await up('Other')).diagnosis).toMatchObject([
    { cause: 'missing-attribute', reason: expect.stringContaining("Vendor response doesn't contain Other attribute") },
  ]);
});

test('`up` fails at once if a topic has nobody to pass the request to', async () => {
  const { TopicArn } = await new SNS(aws.yard.settings()).createTopic({ Name: 'unheard' });
  const { diagnosis } = await aws.yard.up(aws.yard.write('unheard.json', thing({ ServiceToken: TopicArn })));
  expect(diagnosis[0]).toMatchObject({ cause: 'no-response', message: expect.stringContaining('no subscription') });
});

test('a killed server sends no request twice, and loses no response', async () => {
  const kill = () => aws.yard.killAndServe('--no-boot');
  const stack = aws.stack();
  const throughKills = async (expected, response) => {
    const request = await nextRequest();
    expect(request).toMatchObject(expected);
    await kill();
    expect(await respond(request, response)).toBe(200);
    await kill();
  };
  await stack.beginCreate(thing({ Size: 1 }));
  await throughKills({ RequestType: 'Create' });
  await ends(stack, 'CREATE_COMPLETE');
  await stack.beginUpdate(thing({ Size: 2 }));
  await throughKills(sized('Update', 'one', '2'), { PhysicalResourceId: 'two' });
  const cleanup = await nextRequest();
  expect(cleanup).toMatchObject(sized('Delete', 'one', '1'));
  // A server that is stopped must not take that for a cancellation.
  await aws.yard.cli(['stop']);
  await aws.yard.serve('--no-boot');
  await respond(cleanup);
  await ends(stack, 'UPDATE_COMPLETE');
  expect(await stack.outputs()).toEqual({ Id: 'two' });
});
