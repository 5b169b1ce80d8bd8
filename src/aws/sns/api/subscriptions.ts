import type * as sns from '@aws-sdk/client-sns';
import {
  GetSubscriptionAttributes$,
  ListSubscriptions$,
  ListSubscriptionsByTopic$,
  SetSubscriptionAttributes$,
  Subscribe$,
  Unsubscribe$,
} from '@aws-sdk/client-sns';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { arn } from '../../../lib/regions.ts';
import { isPending, type Subscription } from '../subscriptions.ts';
import { firstPage, onAllTopics, onTopic, PAGE_SIZE, type TopicAddress, topicOf } from './common.ts';

function subscribe(input: sns.SubscribeInput, call: Call): sns.SubscribeResponse {
  const { Protocol = '', Endpoint = '', Attributes = {}, ReturnSubscriptionArn } = input;
  const subscription = call.services.sns.subscriptions.create(topicOf(input, call), Protocol, Endpoint, Attributes);
  return {
    SubscriptionArn: isPending(subscription) && !ReturnSubscriptionArn ? 'pending confirmation' : subscription.arn,
  };
}

function listing(subscriptions: Iterable<Subscription>, { services }: Call): sns.ListSubscriptionsResponse {
  const { page, NextToken } = firstPage(subscriptions);
  const Subscriptions = page.map((subscription) => ({
    SubscriptionArn: isPending(subscription) ? 'PendingConfirmation' : subscription.arn,
    Owner: services.context.accountId,
    Protocol: subscription.protocol,
    Endpoint: subscription.endpoint,
    TopicArn: subscription.topicArn,
  }));
  return { Subscriptions, NextToken };
}

function getAttributes(input: TopicAddress, { services, region }: Call): sns.GetSubscriptionAttributesResponse {
  const subscription = services.sns.subscriptions.get(input.SubscriptionArn ?? '');
  const account = services.context.accountId;
  return {
    Attributes: {
      SubscriptionArn: subscription.arn,
      SubscriptionPrincipal: arn({ service: 'iam', account, resource: 'root', partitionFrom: region }),
      TopicArn: subscription.topicArn,
      Owner: account,
      Protocol: subscription.protocol,
      Endpoint: subscription.endpoint,
      PendingConfirmation: String(isPending(subscription)),
      ConfirmationWasAuthenticated: String(!isPending(subscription)),
      RawMessageDelivery: 'false',
      ...(subscription.attributes.FilterPolicy && { FilterPolicyScope: 'MessageAttributes' }),
      ...subscription.attributes,
    },
  };
}

function setAttribute(input: sns.SetSubscriptionAttributesInput, { services }: Call): void {
  const { SubscriptionArn = '', AttributeName = '', AttributeValue = '' } = input;
  const { subscriptions } = services.sns;
  subscriptions.setAttributes(subscriptions.get(SubscriptionArn), { [AttributeName]: AttributeValue });
}

export const subscriptionActions: Action[] = [
  action<sns.SubscribeInput, object>(Subscribe$, subscribe, onTopic),
  action(
    Unsubscribe$,
    (input, { services }) => services.sns.subscriptions.delete(input.SubscriptionArn ?? ''),
    onTopic,
  ),
  action<sns.ListSubscriptionsInput, object>(
    ListSubscriptions$,
    ({ NextToken = '' }, call) =>
      listing(call.services.sns.subscriptions.list(call.region, NextToken, PAGE_SIZE + 1), call),
    onAllTopics,
  ),
  action<sns.ListSubscriptionsByTopicInput, object>(
    ListSubscriptionsByTopic$,
    (input, call) => listing(call.services.sns.subscriptions.ofTopic(topicOf(input, call).arn, input.NextToken), call),
    onTopic,
  ),
  action(GetSubscriptionAttributes$, getAttributes, onTopic),
  action<sns.SetSubscriptionAttributesInput, void>(SetSubscriptionAttributes$, setAttribute, onTopic),
];
