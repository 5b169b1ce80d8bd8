import { describe, expect, test } from 'vitest';
import { REAL_TYPES } from '../../src/aws/resource-types.ts';
import { resourceOf } from '../support/handler-driver.ts';
import { failure, useStorage } from '../support/storage.ts';

const world = useStorage();
const handlers = REAL_TYPES;

function create(type, properties = {}, notices = new Set()) {
  const handler = handlers[`AWS::${type}`];
  const noting = (view) =>
    Object.assign(view, { type: `AWS::${type}`, notice: ({ path }) => notices.add(path.join('.')) });
  const observed = { ...handler, create: (view, services) => handler.create(noting(view), services) };
  return resourceOf(observed, world.services, properties, 'Demo').create();
}

const allowing = (Service, Action) => ({
  Statement: [{ Effect: 'Allow', Principal: { Service }, Action, Resource: '*' }],
});

const lifecycle = (...rules) => ({
  LifecycleConfiguration: { Rules: rules.map((rule) => ({ Status: 'Enabled', ...rule })) },
});

describe('AWS::S3::Bucket', () => {
  test("has AWS's name, attributes and tags, and is updated in place", async () => {
    const bucket = create('S3::Bucket', {
      VersioningConfiguration: { Status: 'Enabled' },
      Tags: [{ Key: 'a', Value: '1' }],
    });
    const Bucket = bucket.ref;
    expect(Bucket).toMatch(/^demo-thing-[a-z\d]{12}$/);
    expect(bucket.attributes).toMatchObject({
      Arn: `arn:aws:s3:::${Bucket}`,
      RegionalDomainName: `${Bucket}.s3.us-east-1.amazonaws.com`,
      WebsiteURL: `http://${Bucket}.s3-website-us-east-1.amazonaws.com`,
    });
    bucket.update({ VersioningConfiguration: undefined, Tags: [{ Key: 'team', Value: 'own' }] });
    expect((await world.s3.getBucketVersioning({ Bucket })).Status).toBe('Suspended');
    expect((await world.s3.getBucketTagging({ Bucket })).TagSet).toEqual([
      { Key: 'team', Value: 'own' },
      { Key: 'aws:cloudformation:stack-name', Value: 'Demo' },
    ]);
  });

  test('is not deleted until it is empty', async () => {
    const bucket = create('S3::Bucket');
    const Bucket = bucket.ref;
    await world.s3.putObject({ Bucket, Key: 'a', Body: 'x' });
    await expect(handlers['AWS::S3::Bucket'].delete({ physicalId: Bucket }, world.services)).rejects.toThrow(
      'The bucket you tried to delete is not empty',
    );
    await world.s3.deleteObject({ Bucket, Key: 'a' });
    await bucket.delete();
    expect(await failure(world.s3.headBucket({ Bucket }))).toBe('NotFound');
  });

  test.each([
    [{ BucketName: 'things' }, 'things already exists'],
    [{ BucketName: 'Things' }, 'uppercase'],
    [{ AccessControl: 'LogDeliveryWrite' }, 'BucketOwnerEnforced'],
    [{ Tags: [{ Key: 'aws:mine', Value: 'x' }] }, 'not allowed for external use'],
    [lifecycle({}), 'At least one action'],
    [lifecycle({ ExpirationInDays: 0 }), "'Days' for Expiration action must be a positive integer"],
    [
      lifecycle({ ExpirationInDays: 9, Transitions: [{ StorageClass: 'GLACIER', TransitionInDays: 9 }] }),
      'must be greater than',
    ],
    [lifecycle({ Id: 'a', ExpirationInDays: 1 }, { Id: 'a', ExpirationInDays: 2 }), 'Rule ID must be unique'],
    [{ WebsiteConfiguration: { ErrorDocument: 'error.html' } }, 'IndexDocument Suffix must be provided'],
    [{ WebsiteConfiguration: { IndexDocument: 'site/index.html' } }, 'not well formed'],
    [{ ObjectLockConfiguration: { ObjectLockEnabled: 'Enabled' } }, "Versioning must be 'Enabled'"],
    [
      { AccessControl: 'PublicRead', OwnershipControls: { Rules: [{ ObjectOwnership: 'ObjectWriter' }] } },
      'public ACLs',
    ],
  ])('with %j fails', (properties, message) => {
    expect(() => create('S3::Bucket', properties)).toThrow(message);
  });

  test('keeps the configurations that it does not act on, and says so', async () => {
    const notices = new Set();
    const bucket = create(
      'S3::Bucket',
      {
        BucketEncryption: {
          ServerSideEncryptionConfiguration: [{ ServerSideEncryptionByDefault: { SSEAlgorithm: 'aws:kms' } }],
        },
        CorsConfiguration: { CorsRules: [{ AllowedMethods: ['GET'], AllowedOrigins: ['*'], MaxAge: 5 }] },
        LifecycleConfiguration: { Rules: [{ Id: 'old', Status: 'Enabled', Prefix: 'logs/', ExpirationInDays: 7 }] },
        WebsiteConfiguration: { IndexDocument: 'index.html' },
      },
      notices,
    );
    const Bucket = bucket.ref;
    expect([...notices]).toEqual(['Cors', 'Lifecycle', 'Website'].map((name) => `Properties.${name}Configuration`));
    expect((await world.s3.putObject({ Bucket, Key: 'a', Body: 'x' })).ServerSideEncryption).toBe('aws:kms');
    expect((await world.s3.getBucketCors({ Bucket })).CORSRules).toEqual([
      { AllowedMethods: ['GET'], AllowedOrigins: ['*'], MaxAgeSeconds: 5 },
    ]);
    expect((await world.s3.getBucketLifecycleConfiguration({ Bucket })).Rules).toEqual([
      { ID: 'old', Status: 'Enabled', Filter: { Prefix: 'logs/' }, Expiration: { Days: 7 } },
    ]);
    expect((await world.s3.getBucketWebsite({ Bucket })).IndexDocument).toEqual({ Suffix: 'index.html' });
    bucket.update({ WebsiteConfiguration: undefined });
    expect(await failure(world.s3.getBucketWebsite({ Bucket }))).toBe('NoSuchWebsiteConfiguration');
  });

  test('may notify a queue only once its policy allows that', async () => {
    const queue = create('SQS::Queue');
    const QueueConfigurations = [{ Event: 's3:ObjectCreated:*', Queue: queue.attributes.Arn }];
    const properties = { NotificationConfiguration: { QueueConfigurations } };
    expect(() => create('S3::Bucket', properties)).toThrow('Unable to validate the following destination');
    const NotificationConfiguration = {
      QueueConfigurations: [{ QueueArn: queue.attributes.Arn, Events: ['s3:ObjectCreated:*'] }],
    };
    const put = (more) =>
      world.s3.putBucketNotificationConfiguration({ Bucket: 'things', NotificationConfiguration, ...more });
    await expect(put()).rejects.toThrow('Unable to validate the following destination');
    await put({ SkipDestinationValidation: true });
    create('SQS::QueuePolicy', {
      Queues: [queue.ref],
      PolicyDocument: allowing('s3.amazonaws.com', 'sqs:SendMessage'),
    });
    const Bucket = create('S3::Bucket', properties).ref;
    expect((await world.s3.getBucketNotificationConfiguration({ Bucket })).QueueConfigurations).toEqual([
      { Id: expect.stringMatching(/^[\w-]{36}$/), QueueArn: queue.attributes.Arn, Events: ['s3:ObjectCreated:*'] },
    ]);
    const { QueueConfigurations: stored } = await world.s3.getBucketNotificationConfiguration({ Bucket: 'things' });
    expect(stored[0].Id).toMatch(/^[\w-]{36}$/);
  });
});

test('a bucket takes one AWS::S3::BucketPolicy', async () => {
  const Bucket = 'things';
  const denying = (Action) => ({
    Statement: [{ Effect: 'Deny', Principal: '*', Action, Resource: 'arn:aws:s3:::things/*' }],
  });
  const policy = create('S3::BucketPolicy', { Bucket, PolicyDocument: denying('s3:GetObject') });
  expect(() => create('S3::BucketPolicy', { Bucket, PolicyDocument: denying('s3:PutObject') })).toThrow(
    'already exists',
  );
  policy.update({ PolicyDocument: JSON.stringify(denying('s3:PutObject')) });
  expect(await failure(world.s3.putObject({ Bucket, Key: 'a', Body: 'x' }))).toBe('AccessDenied');
  policy.delete();
  expect(await failure(world.s3.getBucketPolicy({ Bucket }))).toBe('NoSuchBucketPolicy');
});

test('an AWS::SQS::Queue returns to its defaults when properties are removed', async () => {
  const queue = create('SQS::Queue', { FifoQueue: true, VisibilityTimeout: 90, KmsMasterKeyId: 'alias/aws/sqs' });
  const { QueueName, QueueUrl } = queue.attributes;
  const read = async () => (await world.sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] })).Attributes;
  expect([QueueName, queue.ref]).toEqual([expect.stringMatching(/^Demo-Thing-\w+\.fifo$/), QueueUrl]);
  expect(await read()).toMatchObject({ VisibilityTimeout: '90', SqsManagedSseEnabled: 'false' });
  expect(() => create('SQS::Queue', { QueueName, FifoQueue: true })).toThrow('already exists');
  queue.update({ VisibilityTimeout: undefined, KmsMasterKeyId: undefined, ContentBasedDeduplication: true });
  expect(await read()).toMatchObject({ VisibilityTimeout: '30', ContentBasedDeduplication: 'true' });
  expect(await read()).not.toHaveProperty('KmsMasterKeyId');
  queue.delete();
  expect(await failure(read())).toBe('QueueDoesNotExist');
});

test("an AWS::SQS::Queue has none of CloudFormation's own tags", async () => {
  const queue = create('SQS::Queue', { Tags: [{ Key: 'team', Value: 'web' }] });
  expect((await world.sqs.listQueueTags({ QueueUrl: queue.ref })).Tags).toEqual({ team: 'web' });
});

test('a topic, a subscription and a queue policy deliver together', async () => {
  const [topic, queue, other] = [create('SNS::Topic'), create('SQS::Queue'), create('SQS::Queue')];
  const subscription = create('SNS::Subscription', {
    TopicArn: topic.ref,
    Protocol: 'sqs',
    Endpoint: queue.attributes.Arn,
  });
  const policy = create('SQS::QueuePolicy', {
    Queues: [queue.ref],
    PolicyDocument: allowing('sns.amazonaws.com', 'sqs:*'),
  });
  const relayed = async (message) => {
    world.services.sns.publish(topic.ref, { message });
    return (await world.sqs.receiveMessage({ QueueUrl: queue.ref })).Messages?.[0].Body;
  };
  expect(JSON.parse(await relayed('one')).Message).toBe('one');
  subscription.update({ RawMessageDelivery: true });
  expect(await relayed('two')).toBe('two');
  policy.update({ Queues: [other.ref] });
  expect(await relayed('three')).toBeUndefined();
  subscription.delete();
  expect((await world.sns.listSubscriptions({})).Subscriptions).toEqual([]);
});

test('an AWS::SNS::Topic changes only the subscriptions that it lists', async () => {
  const notices = new Set();
  const mailTo = (name) => [{ Protocol: 'email', Endpoint: `${name}@example.com` }];
  const topic = create('SNS::Topic', { TopicName: 'news', DisplayName: 'News', Subscription: mailTo('old') }, notices);
  const TopicArn = topic.ref;
  expect(topic.attributes).toEqual({ TopicArn: 'arn:aws:sns:us-east-1:123456789012:news', TopicName: 'news' });
  expect([...notices]).toEqual(['Properties.Subscription.0']);
  await world.sns.subscribe({ TopicArn, ...mailTo('manual')[0] });
  topic.update({ DisplayName: undefined, Subscription: mailTo('new') });
  const { Subscriptions } = await world.sns.listSubscriptionsByTopic({ TopicArn });
  expect(new Set(Subscriptions.map((each) => each.Endpoint))).toEqual(
    new Set(['manual@example.com', 'new@example.com']),
  );
  expect((await world.sns.getTopicAttributes({ TopicArn })).Attributes.DisplayName).toBe('');
  topic.delete();
  expect(world.services.sns.hasTopic(TopicArn)).toBe(false);
});

test('an AWS::SNS::TopicPolicy gives way to the default when it is deleted', async () => {
  const TopicArn = create('SNS::Topic').ref;
  const attach = (Action) =>
    create('SNS::TopicPolicy', { Topics: [TopicArn], PolicyDocument: allowing('events.amazonaws.com', Action) });
  const read = async () => (await world.sns.getTopicAttributes({ TopicArn })).Attributes.Policy;
  expect(() => attach('sns:*')).toThrow('action out of service scope');
  const policy = attach('sns:Publish');
  expect(await read()).toContain('events.amazonaws.com');
  policy.delete();
  expect(await read()).toContain('__default_policy_ID');
});
