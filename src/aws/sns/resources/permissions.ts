import { generatedName } from '../../common/resources/messaging-attributes.ts';
import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';
import { toTagList } from '../../common/tags.ts';

interface Subscriber {
  Protocol: string;
  Endpoint?: string;
}

interface Topic {
  TopicName?: string;
  FifoTopic?: boolean;
  Subscription?: Subscriber[];
}

/** The default policy of a topic is left out, since it gives the account's principals nothing that they lack. */
function topicAt({ services }: Needs<unknown>, arn: string): Target {
  const found = services.sns.topics.find(arn);
  return { arn, tags: found && toTagList(found.tags), policy: found?.attributes.Policy };
}

function subscribe(needs: Needs<unknown>, topic: Target, { Protocol, Endpoint }: Subscriber, property: string): void {
  needs.add('sns:Subscribe', topic, { keys: { 'sns:Protocol': Protocol, 'sns:Endpoint': Endpoint }, property });
}

const topic: Permissions<Topic> = {
  create(needs) {
    const { TopicName, FifoTopic, Subscription = [] } = needs.properties;
    const self = { arn: needs.arn('sns', TopicName ?? generatedName(needs.resource, 256, FifoTopic)) };
    needs.addTagged('sns:CreateTopic', self, 'sns:TagResource');
    for (const subscriber of Subscription) subscribe(needs, self, subscriber, 'Subscription');
  },
  update(needs) {
    const self = topicAt(needs, needs.id);
    needs.addIfOthersChanged('sns:SetTopicAttributes', self, 'Subscription', 'DataProtectionPolicy');
    for (const subscriber of needs.added('Subscription')) subscribe(needs, self, subscriber, 'Subscription');
    needs.addTagging(self, 'sns:TagResource', 'sns:UntagResource');
  },
  delete: (needs) => needs.add('sns:DeleteTopic', topicAt(needs, needs.id)),
};

const subscription: Permissions<Subscriber & { TopicArn: string; SubscriptionRoleArn?: string }> = {
  create(needs) {
    subscribe(needs, topicAt(needs, needs.properties.TopicArn), needs.properties, 'TopicArn');
    needs.passRole(needs.properties.SubscriptionRoleArn, 'sns', 'SubscriptionRoleArn');
  },
  update: (needs) => needs.add('sns:SetSubscriptionAttributes', topicAt(needs, needs.properties.TopicArn)),
  delete: (needs) => needs.add('sns:Unsubscribe', topicAt(needs, needs.properties.TopicArn)),
};

function setPolicies(needs: Needs<{ Topics: string[] }>): void {
  const topics = [...needs.properties.Topics, ...needs.removed('Topics')].map((arn) => topicAt(needs, arn));
  needs.add('sns:SetTopicAttributes', topics, { property: 'Topics' });
}

export const permissions: PermissionsByType = {
  'AWS::SNS::Subscription': subscription,
  'AWS::SNS::Topic': topic,
  'AWS::SNS::TopicPolicy': { create: setPolicies, update: setPolicies, delete: setPolicies },
};
