import { afterEach, expect, test, vi } from 'vitest';
import { Sqs } from '../../../src/aws/sqs/sqs.ts';
import { failure, useStorage } from '../../support/storage.ts';

const world = useStorage();
afterEach(() => vi.useRealTimers());

const skip = (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);

async function createQueue(QueueName, Attributes = {}) {
  const { QueueUrl } = await world.sqs.createQueue({ QueueName, Attributes });
  const receive = async (more = {}) =>
    (await world.sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: 10, ...more })).Messages ?? [];
  return {
    QueueUrl,
    receive,
    bodies: async (more) => (await receive(more)).map((message) => message.Body),
    send: (MessageBody, more = {}) => world.sqs.sendMessage({ QueueUrl, MessageBody, ...more }),
    attributes: async () => (await world.sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] })).Attributes,
  };
}

test('a queue is created, changed, tagged, listed and deleted', async () => {
  const { QueueUrl, attributes } = await createQueue('jobs', { DelaySeconds: '5' });
  expect(QueueUrl).toBe('https://sqs.us-east-1.amazonaws.com/123456789012/jobs');
  expect((await createQueue('jobs')).QueueUrl).toBe(QueueUrl);
  expect(await failure(createQueue('jobs', { DelaySeconds: '6' }))).toBe('QueueNameExists');
  await world.sqs.setQueueAttributes({ QueueUrl, Attributes: { VisibilityTimeout: '60' } });
  expect(await attributes()).toMatchObject({
    QueueArn: 'arn:aws:sqs:us-east-1:123456789012:jobs',
    DelaySeconds: '5',
    VisibilityTimeout: '60',
  });
  await world.sqs.tagQueue({ QueueUrl, Tags: { constructor: '1', b: '2' } });
  await world.sqs.untagQueue({ QueueUrl, TagKeys: ['b'] });
  expect(Object.entries((await world.sqs.listQueueTags({ QueueUrl })).Tags)).toEqual([['constructor', '1']]);
  expect((await world.sqs.listQueues({ QueueNamePrefix: 'j' })).QueueUrls).toEqual([QueueUrl]);
  await world.sqs.deleteQueue({ QueueUrl });
  await expect(world.sqs.getQueueUrl({ QueueName: 'jobs' })).rejects.toMatchObject({
    name: 'QueueDoesNotExist',
    Code: 'AWS.SimpleQueueService.NonExistentQueue',
  });
});

test.each([
  ['a b', {}, 'Can only include alphanumeric'],
  ['a.fifo', {}, 'Can only include alphanumeric'],
  ['a', { FifoQueue: 'true' }, 'must end with .fifo'],
  ['a', { DelaySeconds: '901' }, 'Invalid value for the parameter DelaySeconds.'],
  ['a', { ContentBasedDeduplication: 'true' }, 'Unknown Attribute ContentBasedDeduplication.'],
  ['a', { RedrivePolicy: '{"deadLetterTargetArn":"x","maxReceiveCount":1}' }, 'Dead letter target does not exist.'],
])('queue %s with %j is refused', async (name, attributes, message) => {
  await expect(createQueue(name, attributes)).rejects.toThrow(message);
});

test('a message is hidden once received, and comes back unless it is deleted', async () => {
  const { QueueUrl, send, receive, bodies, attributes } = await createQueue('jobs');
  await send('now é');
  await send('later', { DelaySeconds: 100 });
  expect(await bodies()).toEqual(['now é']);
  expect(await bodies()).toEqual([]);
  expect(await attributes()).toMatchObject({
    ApproximateNumberOfMessages: '0',
    ApproximateNumberOfMessagesNotVisible: '1',
    ApproximateNumberOfMessagesDelayed: '1',
  });
  skip(31);
  const [{ ReceiptHandle, Attributes }] = await receive({ MessageSystemAttributeNames: ['All'] });
  expect(Attributes.ApproximateReceiveCount).toBe('2');
  await world.sqs.deleteMessage({ QueueUrl, ReceiptHandle });
  skip(100);
  expect(await bodies({ VisibilityTimeout: 0 })).toEqual(['later']);
  await world.sqs.purgeQueue({ QueueUrl });
  expect(await bodies()).toEqual([]);
});

test('attributes come back with the digest that AWS computes', async () => {
  const { send, receive } = await createQueue('jobs');
  const timestamp = { DataType: 'Number', StringValue: '1493147359900' };
  const sent = await send('x', {
    MessageAttributes: { timestamp, raw: { DataType: 'Binary', BinaryValue: Buffer.of(255) } },
  });
  const [all] = await receive({ MessageAttributeNames: ['All'], VisibilityTimeout: 0 });
  expect([...all.MessageAttributes.raw.BinaryValue]).toEqual([255]);
  expect(all.MD5OfMessageAttributes).toBe(sent.MD5OfMessageAttributes);
  expect(await receive({ MessageAttributeNames: ['timestamp'] })).toMatchObject([
    { MessageAttributes: { timestamp }, MD5OfMessageAttributes: '235c5c510d26fb653d073faed50ae77c' },
  ]);
});

test('a long poll is answered by a new message, or by one that falls due', async () => {
  const { send, bodies } = await createQueue('jobs');
  const waiting = bodies({ WaitTimeSeconds: 20, VisibilityTimeout: 1 });
  await send('one');
  expect(await waiting).toEqual(['one']);
  expect(await bodies({ WaitTimeSeconds: 20 })).toEqual(['one']);
});

test('entries of a batch fail alone', async () => {
  const { QueueUrl, receive } = await createQueue('jobs');
  const Entries = [
    { Id: 'good', MessageBody: 'x' },
    { Id: 'bad', MessageBody: '\x01' },
  ];
  expect(await world.sqs.sendMessageBatch({ QueueUrl, Entries })).toMatchObject({
    Successful: [{ Id: 'good' }],
    Failed: [{ Id: 'bad', Code: 'InvalidMessageContents' }],
  });
  const repeated = [Entries[0], Entries[0]];
  expect(await failure(world.sqs.sendMessageBatch({ QueueUrl, Entries: repeated }))).toBe('BatchEntryIdsNotDistinct');
  const [{ ReceiptHandle }] = await receive();
  await world.sqs.changeMessageVisibilityBatch({
    QueueUrl,
    Entries: [{ Id: 'a', ReceiptHandle, VisibilityTimeout: 0 }],
  });
  expect(await receive()).toHaveLength(1);
  const handles = [ReceiptHandle, 'junk'].map((ReceiptHandle, index) => ({ Id: `${index}`, ReceiptHandle }));
  expect(await world.sqs.deleteMessageBatch({ QueueUrl, Entries: handles })).toMatchObject({
    Successful: [{ Id: '0' }],
    Failed: [{ Code: 'ReceiptHandleIsInvalid' }],
  });
});

test('a FIFO queue drops repeats for five minutes, and holds a group while one of it is in flight', async () => {
  const { QueueUrl, send, receive, bodies } = await createQueue('a.fifo', {
    FifoQueue: 'true',
    ContentBasedDeduplication: 'true',
  });
  await expect(send('a1')).rejects.toThrow('MessageGroupId');
  for (const body of ['a1', 'a1', 'a2', 'b1']) await send(body, { MessageGroupId: body[0] });
  const [{ Body, ReceiptHandle }] = await receive({ MaxNumberOfMessages: 1 });
  expect([Body, await bodies()]).toEqual(['a1', ['b1']]);
  await world.sqs.deleteMessage({ QueueUrl, ReceiptHandle });
  expect(await bodies()).toEqual(['a2']);
  skip(301);
  await send('a1', { MessageGroupId: 'a' });
  expect(await bodies()).toEqual(['a2', 'b1', 'a1']);
});

test('a message received too often moves to the dead-letter queue, and in time expires', async () => {
  const dead = await createQueue('dead', { MessageRetentionPeriod: '60', VisibilityTimeout: '0' });
  const RedrivePolicy = JSON.stringify({ deadLetterTargetArn: (await dead.attributes()).QueueArn, maxReceiveCount: 1 });
  const { send, bodies } = await createQueue('jobs', { RedrivePolicy, VisibilityTimeout: '0' });
  await send('x');
  expect([await bodies(), await bodies(), await dead.bodies()]).toEqual([['x'], [], ['x']]);
  skip(61);
  expect(await dead.bodies()).toEqual([]);
});

test('messages and their visibility outlast a restart', async () => {
  const { send, bodies } = await createQueue('jobs');
  await send('taken');
  await bodies();
  await send('waiting');
  const restarted = new Sqs(world.context);
  expect(restarted.counts(restarted.queues.find('us-east-1', 'jobs'))).toEqual({ visible: 1, inFlight: 1, delayed: 0 });
});
