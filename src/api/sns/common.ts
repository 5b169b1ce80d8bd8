import { parseJsonObject } from '../../services/json-text.ts';
import type { Topic } from '../../services/sns/topics.ts';
import type { Call } from '../call.ts';
import type { ActionOptions } from '../service-api.ts';

export const PAGE_SIZE = 100;

export type Addressed = Partial<Record<'TopicArn' | 'TargetArn' | 'ResourceArn' | 'SubscriptionArn', string>>;

function topicArnOf({ TopicArn, TargetArn, ResourceArn, SubscriptionArn }: Addressed): string {
  return TopicArn ?? TargetArn ?? ResourceArn ?? SubscriptionArn?.replace(/:[^:]*$/, '') ?? '';
}

export function topicOf(input: Addressed, { services, region }: Call): Topic {
  return services.sns.topics.get(topicArnOf(input), region);
}

/** Authorises against the topic that the input names, or whose subscription it names. */
export const onTopic: ActionOptions<Addressed> = {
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
  const page: Item[] = [];
  for (const item of items) {
    if (page.length === PAGE_SIZE) return { page, NextToken: page.at(-1)?.arn };
    page.push(item);
  }
  return { page };
}
