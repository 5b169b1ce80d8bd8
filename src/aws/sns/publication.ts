import { hash } from 'node:crypto';
import type { JsonObject } from '../../lib/json.ts';
import { parseJsonObject } from '../../lib/json-text.ts';
import { regionOfArn, urlSuffixOf } from '../../lib/regions.ts';
import type { Origin } from '../lambda/model.ts';
import { checkAttribute, type MessageAttribute, type MessageContent, sizeOf } from '../sqs/message-content.ts';
import { invalidParameter } from './errors.ts';
import type { Subscription } from './subscriptions.ts';
import { isFifoTopic, type Topic } from './topics.ts';

// This file checks a published message, and renders it for each kind of subscriber.

const DEFAULT_MAX_BYTES = 262_144;

export interface Publication {
  message: string;
  subject?: string;
  /** `json` if `message` holds a text for each protocol. */
  structure?: string;
  attributes?: MessageAttribute[];
  groupId?: string;
  deduplicationId?: string;
  /** The resource on whose behalf subscribed functions are invoked. */
  origin?: Origin;
}

export interface Receipt {
  id: string;
  sequenceNumber?: string;
}

/** Checks a publication, and gives what a subscriber is to get of it. */
export function contentOf(
  topic: Topic,
  { message, subject, structure, attributes = [] }: Publication,
  protocol = 'sqs',
): MessageContent {
  if (message === '') throw invalidParameter('Empty message');
  if (sizeOf({ body: message, attributes }) > Number(topic.attributes.MaximumMessageSize ?? DEFAULT_MAX_BYTES)) {
    throw invalidParameter('Message too long');
  }
  if (subject !== undefined && !/^\P{Cc}{1,100}$/u.test(subject)) throw invalidParameter('Subject');
  attributes.forEach(checkAttribute);
  if (structure !== 'json') return { body: message, attributes };

  const texts = parseJsonObject(message);
  if (!texts) throw invalidParameter('Message Structure - JSON message body failed to parse');
  if (typeof texts.default !== 'string') {
    throw invalidParameter('Message Structure - No default entry in JSON message body');
  }
  const own = texts[protocol];
  return { body: typeof own === 'string' ? own : texts.default, attributes };
}

/** Returns a FIFO message's deduplication id. A standard topic's messages have none. */
export function deduplicationIdOf(
  topic: Topic,
  { message, groupId, deduplicationId }: Publication,
): string | undefined {
  if (!isFifoTopic(topic)) {
    if (deduplicationId === undefined) return undefined;
    throw invalidParameter(
      'MessageDeduplicationId Reason: The request includes MessageDeduplicationId parameter that is not valid for this topic type',
    );
  }
  if (!groupId) throw invalidParameter('The MessageGroupId parameter is required for FIFO topics');
  if (deduplicationId) return deduplicationId;
  if (topic.attributes.ContentBasedDeduplication === 'true') return hash('sha256', message);
  throw invalidParameter(
    'The topic should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided explicitly',
  );
}

/** Renders the message as a subscriber's queue gets it: raw, or in SNS's JSON envelope, which here is not signed. */
export function render(
  subscription: Subscription,
  content: MessageContent,
  details: Receipt & { subject: string | undefined },
): MessageContent {
  if (subscription.attributes.RawMessageDelivery?.toLowerCase() === 'true') return content;
  const region = regionOfArn(subscription.arn);
  const attributes = content.attributes.map(({ name, type, value }) => [name, { Type: type, Value: value }]);
  const envelope = {
    Type: 'Notification',
    MessageId: details.id,
    SequenceNumber: details.sequenceNumber,
    TopicArn: subscription.topicArn,
    Subject: details.subject,
    Message: content.body,
    Timestamp: new Date().toISOString(),
    UnsubscribeURL: `https://sns.${region}.${urlSuffixOf(region)}/?Action=Unsubscribe&SubscriptionArn=${subscription.arn}`,
    MessageAttributes: attributes.length > 0 ? Object.fromEntries(attributes) : undefined,
  };
  return { body: JSON.stringify(envelope, undefined, 2), attributes: [] };
}

/** Wraps an envelope as the event that a subscribed function gets. */
export function lambdaEventOf(subscriptionArn: string, envelope: string): JsonObject {
  const { UnsubscribeURL = null, ...members } = JSON.parse(envelope) as JsonObject;
  const Sns = { Subject: null, MessageAttributes: {}, ...members, UnsubscribeUrl: UnsubscribeURL };
  return { Records: [{ EventSource: 'aws:sns', EventVersion: '1.0', EventSubscriptionArn: subscriptionArn, Sns }] };
}
