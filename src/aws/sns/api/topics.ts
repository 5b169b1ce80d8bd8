import type * as sns from '@aws-sdk/client-sns';
import {
  CreateTopic$,
  DeleteTopic$,
  GetTopicAttributes$,
  ListTagsForResource$,
  ListTopics$,
  SetTopicAttributes$,
  TagResource$,
  UntagResource$,
} from '@aws-sdk/client-sns';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { regionOfArn } from '../../../lib/regions.ts';
import { toTagList, toTagMap } from '../../common/tags.ts';
import { isPending } from '../subscriptions.ts';
import type { Topic } from '../topics.ts';
import { firstPage, onAllTopics, onTopic, PAGE_SIZE, type TopicAddress, topicOf } from './common.ts';

const DEFAULT_DELIVERY_POLICY = JSON.stringify({
  http: {
    defaultHealthyRetryPolicy: {
      minDelayTarget: 20,
      maxDelayTarget: 20,
      numRetries: 3,
      numMaxDelayRetries: 0,
      numNoDelayRetries: 0,
      numMinDelayRetries: 0,
      backoffFunction: 'linear',
    },
    disableSubscriptionOverrides: false,
    defaultRequestPolicy: { headerContentType: 'text/plain; charset=UTF-8' },
  },
});

function taggedTopic({ ResourceArn = '' }: TopicAddress, { services }: Call): Topic {
  const topic = services.sns.topics.find(ResourceArn);
  if (!topic) throw new ApiError('ResourceNotFound', 'Resource does not exist', { status: 404 });
  return topic;
}

function getAttributes(input: TopicAddress, call: Call): sns.GetTopicAttributesResponse {
  const { sns, context } = call.services;
  const topic = topicOf(input, call);
  const subscriptions = [...sns.subscriptions.ofTopic(topic.arn)];
  const pending = subscriptions.filter(isPending).length;
  const { DataProtectionPolicy: _readByItsOwnAction, ...attributes } = topic.attributes;
  return {
    Attributes: {
      TopicArn: topic.arn,
      Owner: context.accountId,
      DisplayName: '',
      Policy: sns.topics.policyOf(topic),
      EffectiveDeliveryPolicy: attributes.DeliveryPolicy ?? DEFAULT_DELIVERY_POLICY,
      SubscriptionsConfirmed: String(subscriptions.length - pending),
      SubscriptionsPending: String(pending),
      SubscriptionsDeleted: '0',
      ...attributes,
    },
  };
}

function deleteTopic({ TopicArn = '' }: TopicAddress, call: Call): void {
  // Deleting a topic that is gone succeeds, but an ARN that is malformed or of another region is still refused.
  if (regionOfArn(TopicArn) !== call.region) topicOf({ TopicArn }, call);
  call.services.sns.deleteTopic(TopicArn);
}

export const topicActions: Action[] = [
  action<sns.CreateTopicInput, sns.CreateTopicResponse>(
    CreateTopic$,
    ({ Name = '', Attributes = {}, Tags }, { services, region }) => ({
      TopicArn: services.sns.topics.create(region, Name, Attributes, toTagMap(Tags)).arn,
    }),
    { resources: ({ Name = '' }, { services, region }) => [services.sns.topics.arnOf(region, Name)] },
  ),
  action(DeleteTopic$, deleteTopic, onTopic),
  action<sns.ListTopicsInput, sns.ListTopicsResponse>(
    ListTopics$,
    (input, { services, region }) => {
      const { page, NextToken } = firstPage(services.sns.topics.list(region, input.NextToken ?? '', PAGE_SIZE + 1));
      return { Topics: page.map((topic) => ({ TopicArn: topic.arn })), NextToken };
    },
    onAllTopics,
  ),
  action(GetTopicAttributes$, getAttributes, onTopic),
  action<sns.SetTopicAttributesInput, void>(
    SetTopicAttributes$,
    ({ AttributeName = '', AttributeValue = '', TopicArn }, call) => {
      call.services.sns.topics.setAttributes(topicOf({ TopicArn }, call), { [AttributeName]: AttributeValue });
    },
    onTopic,
  ),
  action<TopicAddress, sns.ListTagsForResourceResponse>(
    ListTagsForResource$,
    (input, call) => ({ Tags: toTagList(taggedTopic(input, call).tags) }),
    onTopic,
  ),
  action<sns.TagResourceRequest, void>(
    TagResource$,
    (input, call) => {
      const topic = taggedTopic(input, call);
      call.services.sns.topics.setTags(topic, { ...topic.tags, ...toTagMap(input.Tags) });
    },
    onTopic,
  ),
  action<sns.UntagResourceRequest, void>(
    UntagResource$,
    (input, call) => {
      const topic = taggedTopic(input, call);
      const kept = Object.entries(topic.tags).filter(([key]) => !input.TagKeys?.includes(key));
      call.services.sns.topics.setTags(topic, Object.fromEntries(kept));
    },
    onTopic,
  ),
];
