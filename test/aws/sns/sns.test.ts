import { expect, test } from 'vitest';
import { passesFilter } from '../../../src/aws/sns/filter-policy.ts';
import { policyText } from '../../support/policies.ts';
import { failure, useStorage } from '../../support/storage.ts';

const world = useStorage();
const TopicArn = 'arn:aws:sns:us-east-1:123456789012:news';

/** Subscribes a new queue, whose policy lets `sourceArn` send to it. */
async function subscribeQueue(QueueName, { topic = TopicArn, sourceArn = topic, Attributes, queue } = {}) {
  const Endpoint = `arn:aws:sqs:us-east-1:123456789012:${QueueName}`;
  const Policy = policyText({
    Effect: 'Allow',
    Principal: { Service: 'sns.amazonaws.com' },
    Action: 'sqs:SendMessage',
    Resource: Endpoint,
    Condition: { ArnEquals: { 'aws:SourceArn': sourceArn } },
  });
  const { QueueUrl } = await world.sqs.createQueue({
    QueueName,
    Attributes: { ...(sourceArn && { Policy }), ...queue },
  });
  await world.sns.subscribe({ TopicArn: topic, Protocol: 'sqs', Endpoint, Attributes });
  return async () =>
    (await world.sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: 10, MessageAttributeNames: ['All'] })).Messages ??
    [];
}

test('a topic is created, changed, tagged, listed and deleted with its subscriptions', async () => {
  const { sns } = world;
  expect((await sns.createTopic({ Name: 'news', Tags: [{ Key: 'a', Value: '1' }] })).TopicArn).toBe(TopicArn);
  expect((await sns.createTopic({ Name: 'news' })).TopicArn).toBe(TopicArn);
  await expect(sns.createTopic({ Name: 'news', Attributes: { DisplayName: 'x' } })).rejects.toThrow(
    'different attributes',
  );
  await expect(sns.createTopic({ Name: 'a b' })).rejects.toThrow('Invalid parameter: Topic Name');
  await sns.setTopicAttributes({ TopicArn, AttributeName: 'DisplayName', AttributeValue: 'News' });
  await subscribeQueue('inbox');
  const { Attributes } = await sns.getTopicAttributes({ TopicArn });
  expect(Attributes).toMatchObject({ DisplayName: 'News', SubscriptionsConfirmed: '1' });
  expect(JSON.parse(Attributes.Policy).Id).toBe('__default_policy_ID');
  await sns.tagResource({ ResourceArn: TopicArn, Tags: [{ Key: 'b', Value: '2' }] });
  await sns.untagResource({ ResourceArn: TopicArn, TagKeys: ['a'] });
  expect((await sns.listTagsForResource({ ResourceArn: TopicArn })).Tags).toEqual([{ Key: 'b', Value: '2' }]);
  expect((await sns.listTopics({})).Topics).toEqual([{ TopicArn }]);
  await sns.deleteTopic({ TopicArn });
  expect((await sns.listSubscriptions({})).Subscriptions).toEqual([]);
  expect(await failure(sns.publish({ TopicArn, Message: 'x' }))).toBe('NotFoundException');
});

test('a queue gets a message in an envelope, or raw, or not at all if its filter says so', async () => {
  await world.sns.createTopic({ Name: 'news' });
  const enveloped = await subscribeQueue('enveloped');
  const raw = await subscribeQueue('raw', {
    Attributes: { RawMessageDelivery: 'true', FilterPolicy: '{"kind":["sport"]}' },
  });
  const MessageAttributes = { kind: { DataType: 'String', StringValue: 'sport' } };
  const { MessageId } = await world.sns.publish({ TopicArn, Subject: 'Hi', Message: 'a "b"', MessageAttributes });
  await world.sns.publishBatch({ TopicArn, PublishBatchRequestEntries: [{ Id: 'a', Message: 'other' }] });
  expect((await enveloped()).map((message) => JSON.parse(message.Body))).toMatchObject([
    { Type: 'Notification', MessageId, TopicArn, Subject: 'Hi', Message: 'a "b"' },
    { Message: 'other' },
  ]);
  expect(await raw()).toMatchObject([{ Body: 'a "b"', MessageAttributes }]);
});

test.each([null, `${TopicArn}-other`])('a queue whose policy is for %s gets nothing', async (sourceArn) => {
  await world.sns.createTopic({ Name: 'news' });
  const receive = await subscribeQueue('inbox', { sourceArn });
  await world.sns.publish({ TopicArn, Message: 'x' });
  expect(await receive()).toEqual([]);
  expect(world.logged).toEqual([expect.stringContaining('sqs:SendMessage')]);
});

test('a FIFO topic drops repeats', async () => {
  const Attributes = { FifoTopic: 'true', ContentBasedDeduplication: 'true' };
  const { TopicArn: topic } = await world.sns.createTopic({ Name: 'news.fifo', Attributes });
  const receive = await subscribeQueue('inbox.fifo', { topic, queue: { FifoQueue: 'true' } });
  for (const Message of 'aab') await world.sns.publish({ TopicArn: topic, Message, MessageGroupId: 'g' });
  expect((await receive()).map((message) => JSON.parse(message.Body).Message)).toEqual(['a', 'b']);
});

test('an email subscription stays pending, and the log says that it gets nothing', async () => {
  await world.sns.createTopic({ Name: 'news' });
  const subscribe = (Endpoint) => world.sns.subscribe({ TopicArn, Protocol: 'email', Endpoint });
  await expect(subscribe('nobody')).rejects.toThrow('Invalid parameter: Email address');
  expect((await subscribe('ops@example.com')).SubscriptionArn).toBe('pending confirmation');
  await world.sns.publish({ TopicArn, Message: 'x' });
  expect(world.logged).toEqual([expect.stringContaining('delivers only to SQS')]);
});

test.each([
  [{ name: [{ prefix: 'wi' }], price: [{ numeric: ['>', 1, '<=', 5] }] }, true],
  [{ price: [{ numeric: ['>', 5] }] }, false],
  [{ name: [{ 'anything-but': ['widget'] }] }, false],
  [{ constructor: [{ exists: false }], sizes: ['m'] }, true],
  [{ maker: { country: ['fr'] } }, true],
  [{ $or: [{ name: ['other'] }, { price: [5] }] }, true],
  [{ price: ['5'] }, false],
  [{ name: [{ wildcard: 'w*t' }], from: [{ cidr: '10.0.0.0/24' }] }, true],
  [{ $or: [{ name: [{ wildcard: 'widge?' }] }, { from: [{ cidr: '10.0.1.0/24' }] }] }, false],
])('the filter %j gives %s', (filter, passes) => {
  const body = JSON.stringify({
    name: 'widget',
    price: 5,
    from: '10.0.0.9',
    sizes: ['s', 'm'],
    maker: { country: 'fr' },
  });
  expect(passesFilter(JSON.stringify(filter), 'MessageBody', { body, attributes: [] })).toBe(passes);
});
