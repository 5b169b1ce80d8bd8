import { randomUUID } from 'node:crypto';
import { ApiError } from '../../protocol/api-error.ts';
import { parseJsonObject } from '../json-text.ts';
import type { ServiceContext } from '../context.ts';
import { Deduplication } from '../sqs/deduplication.ts';
import { queueDoesNotExist } from '../sqs/errors.ts';
import { isFifo } from '../sqs/queues.ts';
import type { OutgoingMessage, Sqs } from '../sqs/sqs.ts';
import { passesFilter } from './filter-policy.ts';
import { contentOf, deduplicationIdOf, type Publication, type Receipt, render } from './publication.ts';
import { allowsService } from './service-access.ts';
import { type Subscription, Subscriptions } from './subscriptions.ts';
import { Topics } from './topics.ts';

export class Sns {
  readonly topics: Topics;
  readonly subscriptions: Subscriptions;
  private readonly deduplication: Deduplication;

  constructor(
    private readonly context: ServiceContext,
    private readonly sqs: Sqs,
  ) {
    this.topics = new Topics(context);
    this.subscriptions = new Subscriptions(context.store);
    this.deduplication = new Deduplication(context.store);
  }

  hasTopic(topicArn: string): boolean {
    return this.topics.find(topicArn) !== undefined;
  }

  deleteTopic(topicArn: string): void {
    for (const subscription of this.subscriptions.ofTopic(topicArn)) this.subscriptions.delete(subscription.arn);
    this.deduplication.forget(topicArn);
    this.topics.forget(topicArn);
  }

  /** Delivers at once. As on AWS the publisher is not told of a failed delivery, but the server's log says why. */
  publish(topicArn: string, publication: Publication): Receipt {
    const topic = this.topics.get(topicArn);
    const { subject, groupId } = publication;
    const content = contentOf(topic, publication);
    const deduplicationId = deduplicationIdOf(topic, publication);
    const receipt: Receipt & { repeated?: boolean } =
      deduplicationId === undefined
        ? { id: randomUUID() }
        : this.deduplication.admit(topicArn, deduplicationId, randomUUID());
    if (receipt.repeated) return receipt;

    for (const subscription of this.subscriptions.ofTopic(topicArn)) {
      const { FilterPolicy, FilterPolicyScope } = subscription.attributes;
      if (FilterPolicy !== undefined && !passesFilter(FilterPolicy, FilterPolicyScope, content)) continue;
      const rendered = render(subscription, content, { ...receipt, subject });
      this.deliver(subscription, { ...rendered, senderId: this.context.accountId, groupId, deduplicationId });
    }
    return receipt;
  }

  private deliver({ topicArn, protocol, endpoint, attributes }: Subscription, message: OutgoingMessage): void {
    if (protocol !== 'sqs') {
      this.context.log(`A message of ${topicArn} was not delivered by ${protocol}: Stackyard delivers only to SQS.`);
      return;
    }
    if (this.sendToQueue(topicArn, endpoint, message)) return;
    const deadLetterArn = parseJsonObject(attributes.RedrivePolicy ?? '')?.deadLetterTargetArn;
    if (typeof deadLetterArn === 'string') this.sendToQueue(topicArn, deadLetterArn, message);
  }

  private sendToQueue(topicArn: string, queueArn: string, message: OutgoingMessage): boolean {
    try {
      const queue = this.sqs.queues.findByArn(queueArn);
      if (!queue) throw queueDoesNotExist();
      const { accountId } = this.context;
      const call = {
        service: 'sns',
        sourceArn: topicArn,
        accountId,
        action: 'sqs:SendMessage',
        resource: queueArn,
      } as const;
      if (!allowsService(queue.attributes.Policy, call)) {
        throw new ApiError('AccessDenied', "The queue's policy does not allow sqs:SendMessage to the topic.");
      }
      this.sqs.send(queue, isFifo(queue) ? message : { ...message, deduplicationId: undefined });
      return true;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.context.log(`A message of ${topicArn} was not delivered to ${queueArn}: ${error.message}`);
      return false;
    }
  }
}
