import type { Call } from '../../../api/call.ts';
import type { ActionOptions } from '../../../api/service-api.ts';
import { takePage } from '../../../api/wire/paging.ts';
import { parseJsonObject } from '../../../lib/json-text.ts';
import type { Topic } from '../topics.ts';

// These helpers find topics, authorise and page for all of SNS's actions.

export const PAGE_SIZE = 100;

export type TopicAddress = Partial<Record<'TopicArn' | 'TargetArn' | 'ResourceArn' | 'SubscriptionArn', string>>;

function topicArnOf({ TopicArn, TargetArn, ResourceArn, SubscriptionArn }: TopicAddress): string {
  return TopicArn ?? TargetArn ?? ResourceArn ?? SubscriptionArn?.replace(/:[^:]*$/, '') ?? '';
}

export function topicOf(input: TopicAddress, { services, region }: Call): Topic {
  return services.sns.topics.get(topicArnOf(input), region);
}

/** Authorises against the topic that the input names, or whose subscription it names. */
export const onTopic: ActionOptions<TopicAddress> = {
  resources: (input) => [topicArnOf(input)],
  resourcePolicy: (input, { services }) => {
    const topic = services.sns.topics.find(topicArnOf(input));
    return topic && parseJsonObject(services.sns.topics.policyOf(topic));
  },
};

export const onAllTopics: ActionOptions<unknown> = {
  resources: (_input, { services, region }) => [services.sns.topics.arnOf(region, '*')],
};

/** The token for the next page is the last ARN of this one. */
export function firstPage<Item extends { arn: string }>(items: Iterable<Item>): { page: Item[]; NextToken?: string } {
  const { items: page, last } = takePage(items, PAGE_SIZE);
  return { page, NextToken: last?.arn };
}
