import { randomUUID } from 'node:crypto';
import { parseJsonObject } from '../../lib/json-text.ts';
import { regionOfArn } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import { invalidParameter, notFound } from './errors.ts';
import { checkFilterPolicy } from './filter-policy.ts';
import { isFifoTopic, type Topic } from './topics.ts';

const EMAIL = { endpoint: /^[^@\s]+@[^@\s]+$/, awsMessage: 'Email address', needsConfirming: true };
const WRONG_SCHEME = 'Endpoint must match the specified protocol';

const PROTOCOLS = new Map<string, { endpoint: RegExp; awsMessage: string; needsConfirming?: boolean }>([
  ['sqs', { endpoint: /^arn:[^:]+:sqs:[^:]+:\d+:[^:]+$/, awsMessage: 'SQS endpoint ARN' }],
  ['lambda', { endpoint: /^arn:[^:]+:lambda:/, awsMessage: 'Lambda endpoint ARN' }],
  ['firehose', { endpoint: /^arn:[^:]+:firehose:/, awsMessage: 'Firehose endpoint ARN' }],
  ['application', { endpoint: /^arn:[^:]+:sns:/, awsMessage: 'Application endpoint ARN' }],
  ['sms', { endpoint: /^\+?\d[\d./-]*$/, awsMessage: 'Invalid SMS endpoint' }],
  ['http', { endpoint: /^http:\/\//, awsMessage: WRONG_SCHEME, needsConfirming: true }],
  ['https', { endpoint: /^https:\/\//, awsMessage: WRONG_SCHEME, needsConfirming: true }],
  ['email', EMAIL],
  ['email-json', EMAIL],
]);

export const SUBSCRIPTION_ATTRIBUTES = [
  'DeliveryPolicy',
  'FilterPolicy',
  'FilterPolicyScope',
  'RawMessageDelivery',
  'RedrivePolicy',
  'ReplayPolicy',
  'SubscriptionRoleArn',
] as const;

export interface Subscription {
  arn: string;
  topicArn: string;
  protocol: string;
  endpoint: string;
  attributes: Record<string, string>;
}

/** No confirmation is ever sent, so a subscription that needs one stays pending. */
export function isPending(subscription: Subscription): boolean {
  return PROTOCOLS.get(subscription.protocol)?.needsConfirming ?? false;
}

/** Stores subscriptions, and checks their endpoints and attributes. */
export class Subscriptions {
  /** The subscriptions, by region and ARN. A subscription's ARN starts with its topic's. */
  private readonly subscriptions: Collection<Subscription>;

  constructor(store: Store) {
    this.subscriptions = store.collection('sns.subscriptions');
  }

  get(arn: string): Subscription {
    const subscription = this.subscriptions.get(regionOfArn(arn), arn);
    if (!subscription) throw notFound('Subscription');
    return subscription;
  }

  list(region: string, afterArn: string, limit: number): Subscription[] {
    return this.subscriptions.after(region, afterArn, limit);
  }

  *ofTopic(topicArn: string, afterArn = `${topicArn}:`): Generator<Subscription> {
    let [next] = this.list(regionOfArn(topicArn), afterArn, 1);
    while (next?.topicArn === topicArn) {
      yield next;
      [next] = this.list(regionOfArn(topicArn), next.arn, 1);
    }
  }

  /**
   * Creates a subscription, or returns the topic's existing subscription for that endpoint if the given attributes
   * match it.
   */
  create(topic: Topic, protocol: string, endpoint: string, attributes: Record<string, string>): Subscription {
    checkEndpoint(topic, protocol, endpoint);
    const existing = [...this.ofTopic(topic.arn)].find(
      (each) => each.protocol === protocol && each.endpoint === endpoint,
    );
    if (!existing) {
      const arn = `${topic.arn}:${randomUUID()}`;
      return this.setAttributes({ arn, topicArn: topic.arn, protocol, endpoint, attributes: {} }, attributes);
    }
    const current: Subscription['attributes'] = { RawMessageDelivery: 'false', ...existing.attributes };
    if (Object.entries(attributes).every(([name, value]) => (current[name] ?? '') === value)) return existing;
    throw invalidParameter('Attributes Reason: Subscription already exists with different attributes');
  }

  /** The empty string removes an attribute. */
  setAttributes(subscription: Subscription, changes: Record<string, string>): Subscription {
    if (!Object.keys(changes).every((name) => SUBSCRIPTION_ATTRIBUTES.some((known) => known === name))) {
      throw invalidParameter('AttributeName');
    }
    const attributes = Object.entries({ ...subscription.attributes, ...changes }).filter(([, value]) => value !== '');
    const changed = { ...subscription, attributes: Object.fromEntries(attributes) };
    checkAttributes(changed);
    this.subscriptions.put(regionOfArn(changed.arn), changed.arn, changed);
    return changed;
  }

  delete(arn: string): void {
    this.subscriptions.delete(regionOfArn(arn), arn);
  }
}

function checkEndpoint(topic: Topic, protocol: string, endpoint: string): void {
  const rule = PROTOCOLS.get(protocol);
  if (!rule) throw invalidParameter(`Amazon SNS does not support this protocol string: ${protocol}`);
  if (!rule.endpoint.test(endpoint)) throw invalidParameter(rule.awsMessage);
  if (isFifoTopic(topic) && protocol !== 'sqs') throw invalidParameter(`Invalid protocol type: ${protocol}`);
  if (protocol === 'sqs' && endpoint.endsWith('.fifo') && !isFifoTopic(topic)) {
    throw invalidParameter(
      'Invalid parameter: Endpoint Reason: FIFO SQS Queues can not be subscribed to standard SNS topics',
    );
  }
}

function checkAttributes({ protocol, attributes }: Subscription): void {
  const { FilterPolicy, FilterPolicyScope, RawMessageDelivery = 'false', RedrivePolicy } = attributes;
  if (!/^(true|false)$/i.test(RawMessageDelivery)) {
    throw invalidParameter(`RawMessageDelivery: Invalid value [${RawMessageDelivery}]. Must be true or false.`);
  }
  if (RawMessageDelivery.toLowerCase() === 'true' && !/^(sqs|https?|firehose)$/.test(protocol)) {
    throw invalidParameter(`Delivery protocol [${protocol}] does not support raw message delivery.`);
  }
  if (FilterPolicyScope !== undefined && !/^Message(Body|Attributes)$/.test(FilterPolicyScope)) {
    throw invalidParameter(
      `FilterPolicyScope: Invalid value [${FilterPolicyScope}]. Please use either MessageBody or MessageAttributes`,
    );
  }
  if (FilterPolicy !== undefined) checkFilterPolicy(FilterPolicy, FilterPolicyScope);
  if (RedrivePolicy !== undefined && typeof parseJsonObject(RedrivePolicy)?.deadLetterTargetArn !== 'string') {
    throw invalidParameter('RedrivePolicy: deadLetterTargetArn is an invalid arn');
  }
}
