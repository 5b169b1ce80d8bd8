import type { Attributes, Resource, Tag } from '../../../engine/contract.ts';
import type { Json } from '../../../lib/json.ts';
import { attachedPolicy, type PolicyProperties } from '../../common/resources/attached-policy.ts';
import type { Handler } from '../../common/resources/handler.ts';
import {
  alreadyExists,
  attributeChanges,
  attributesInEffect,
  generatedName,
} from '../../common/resources/messaging-attributes.ts';
import { tagMapOf } from '../../common/resources/tags.ts';
import type { Sns } from '../sns.ts';
import type { Topic } from '../topics.ts';
import { noticeUndelivered } from './subscription.ts';

const CHANGEABLE = [
  'ArchivePolicy',
  'ContentBasedDeduplication',
  'DataProtectionPolicy',
  'DisplayName',
  'FifoThroughputScope',
  'KmsMasterKeyId',
  'MaximumMessageSize',
  'SignatureVersion',
  'TracingConfig',
] as const;

const NOT_ACTED_ON = ['ArchivePolicy', 'DataProtectionPolicy', 'DeliveryStatusLogging'] as const;

interface Properties extends Partial<Record<(typeof CHANGEABLE | typeof NOT_ACTED_ON)[number], Json>> {
  TopicName?: string;
  FifoTopic?: boolean;
  Subscription?: { Protocol: string; Endpoint: string }[];
  Tags?: Tag[];
}

function settingsOf(properties: Properties, previous?: Properties): Record<string, string> {
  const settings = attributeChanges(CHANGEABLE, properties, previous, { ContentBasedDeduplication: 'false' });
  // A standard topic may spell out that it does not deduplicate.
  if (!properties.FifoTopic && settings.ContentBasedDeduplication === 'false')
    delete settings.ContentBasedDeduplication;
  return settings;
}

function finish(resource: Resource<Properties>, sns: Sns, topic: Topic): Attributes {
  for (const [index, { Protocol, Endpoint }] of (resource.properties.Subscription ?? []).entries()) {
    sns.subscriptions.create(topic, Protocol.toLowerCase(), Endpoint, {});
    noticeUndelivered(resource, Protocol.toLowerCase(), ['Subscription', index]);
  }
  for (const name of NOT_ACTED_ON.filter((each) => resource.properties[each] !== undefined)) {
    resource.notice({ kind: 'ignored-property', message: `${name} has no effect here.`, path: ['Properties', name] });
  }
  return { TopicArn: topic.arn, TopicName: topic.name };
}

export const topic: Handler<Properties> = {
  nameProperty: 'TopicName',

  create(resource, { sns }) {
    const { properties, stack, physicalId } = resource;
    if (physicalId) return finish(resource, sns, sns.topics.get(physicalId));
    const name = properties.TopicName ?? generatedName(resource, 256, properties.FifoTopic);
    if (sns.hasTopic(sns.topics.arnOf(stack.region, name))) throw alreadyExists(resource, name);
    const attributes = { ...settingsOf(properties), FifoTopic: String(properties.FifoTopic ?? false) };
    const created = sns.topics.create(stack.region, name, attributes, tagMapOf(resource));
    resource.identify(created.arn);
    return finish(resource, sns, created);
  },

  update(resource, { sns }, previous) {
    const { properties, physicalId } = resource;
    const retagged = { ...sns.topics.get(physicalId), tags: tagMapOf(resource) };
    const changed = sns.topics.setAttributes(
      retagged,
      settingsOf(properties, attributesInEffect(previous, retagged.attributes)),
    );
    for (const { arn, protocol, endpoint } of sns.subscriptions.ofTopic(physicalId)) {
      const listedIn = ({ Subscription = [] }: Properties): boolean =>
        Subscription.some((each) => each.Protocol.toLowerCase() === protocol && each.Endpoint === endpoint);
      if (listedIn(previous) && !listedIn(properties)) sns.subscriptions.delete(arn);
    }
    return finish(resource, sns, changed);
  },

  delete: ({ physicalId }, { sns }) => sns.deleteTopic(physicalId),
};

export const topicPolicy = attachedPolicy<PolicyProperties & { Topics: string[] }>({
  listedIn: (properties) => properties.Topics,
  exists: ({ sns }, _region, arn) => sns.hasTopic(arn),
  setPolicy: ({ sns }, region, arn, Policy) => sns.topics.setAttributes(sns.topics.get(arn, region), { Policy }),
});
