import { randomUUID } from 'node:crypto';
import { ApiError } from '../../lib/api-error.ts';
import { parseJsonObject } from '../../lib/json-text.ts';
import { regionOfArn } from '../../lib/regions.ts';
import type { ServiceContext } from '../common/context.ts';
import type { Origin } from '../lambda/model.ts';
import type { Services } from '../services.ts';
import { Deduplication } from '../sqs/deduplication.ts';
import { queueDoesNotExist } from '../sqs/errors.ts';
import { isFifo } from '../sqs/queues.ts';
import type { OutgoingMessage } from '../sqs/sqs.ts';
import { passesFilter } from './filter-policy.ts';
import { contentOf, deduplicationIdOf, lambdaEventOf, type Publication, type Receipt, render } from './publication.ts';
import { allowsService } from './service-access.ts';
import { type Subscription, Subscriptions } from './subscriptions.ts';
import { Topics } from './topics.ts';

/** What became of a message for one subscription. */
interface Delivery {
  /** The request id of the function's event. */
  eventId?: string;
  failure?: string;
}

/** The SNS service: its topics and subscriptions, and the delivery of messages to queues and functions. */
export class Sns {
  readonly topics: Topics;
  readonly subscriptions: Subscriptions;
  private readonly deduplication: Deduplication;

  constructor(
    private readonly context: ServiceContext,
    private readonly services: Pick<Services, 'sqs' | 'lambda'>,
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

  /** Delivers at once. As on AWS the API does not tell of a failed delivery, but the server's log says why. */
  publish(topicArn: string, publication: Publication): Receipt & { deliveries: Delivery[] } {
    const topic = this.topics.get(topicArn);
    const { subject, groupId, origin } = publication;
    const content = contentOf(topic, publication);
    const deduplicationId = deduplicationIdOf(topic, publication);
    const receipt: Receipt & { repeated?: boolean } =
      deduplicationId === undefined
        ? { id: randomUUID() }
        : this.deduplication.admit(topicArn, deduplicationId, randomUUID());
    if (receipt.repeated) return { ...receipt, deliveries: [] };

    const deliveries = [...this.subscriptions.ofTopic(topicArn)].flatMap((subscription) => {
      const { FilterPolicy, FilterPolicyScope } = subscription.attributes;
      if (FilterPolicy !== undefined && !passesFilter(FilterPolicy, FilterPolicyScope, content)) return [];
      const own = subscription.protocol === 'lambda' ? contentOf(topic, publication, 'lambda') : content;
      const rendered = render(subscription, own, { ...receipt, subject });
      const message = { ...rendered, senderId: this.context.accountId, groupId, deduplicationId };
      return this.deliver(subscription, message, origin);
    });
    return { ...receipt, deliveries };
  }

  private deliver(subscription: Subscription, message: OutgoingMessage, origin: Origin | undefined): Delivery {
    const { topicArn, protocol, endpoint, attributes } = subscription;
    if (protocol !== 'sqs' && protocol !== 'lambda') {
      return this.failed(topicArn, `by ${protocol}`, 'Stackyard delivers only to SQS and Lambda.');
    }
    const delivery =
      protocol === 'sqs' ? this.sendToQueue(topicArn, endpoint, message) : this.invoke(subscription, message, origin);
    const deadLetterArn = parseJsonObject(attributes.RedrivePolicy ?? '')?.deadLetterTargetArn;
    if (delivery.failure && typeof deadLetterArn === 'string') this.sendToQueue(topicArn, deadLetterArn, message);
    return delivery;
  }

  private failed(topicArn: string, where: string, why: string): Delivery {
    const failure = `A message of ${topicArn} was not delivered ${where}: ${why}`;
    this.context.log(failure);
    return { failure };
  }

  private invoke({ arn, topicArn, endpoint }: Subscription, { body }: OutgoingMessage, origin?: Origin): Delivery {
    const { lambda } = this.services;
    const region = regionOfArn(endpoint);
    const target = lambda.functions.find(region, endpoint);
    if (!target) return this.failed(topicArn, `to ${endpoint}`, 'There is no such function.');
    if (!lambda.functions.allowsService(target, 'sns.amazonaws.com', topicArn)) {
      return this.failed(topicArn, `to ${endpoint}`, 'No AWS::Lambda::Permission lets the topic invoke it.');
    }
    const limit = lambda.whyNotRun(target);
    if (limit) return this.failed(topicArn, 'by Stackyard', limit);
    const payload = JSON.stringify(lambdaEventOf(arn, body));
    return { eventId: lambda.enqueue({ region, functionName: endpoint, payload, origin }) };
  }

  private sendToQueue(topicArn: string, queueArn: string, message: OutgoingMessage): Delivery {
    try {
      const queue = this.services.sqs.queues.findByArn(queueArn);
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
      this.services.sqs.send(queue, isFifo(queue) ? message : { ...message, deduplicationId: undefined });
      return {};
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return this.failed(topicArn, `to ${queueArn}`, error.message);
    }
  }
}
