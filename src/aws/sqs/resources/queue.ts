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
import { isSystemTag, type TagMap } from '../../common/tags.ts';
import { defaultAttributes, SETTABLE_ATTRIBUTES } from '../attributes.ts';
import { isFifo, type Queue } from '../queues.ts';

type Properties = Record<string, Json> & { QueueName?: string; FifoQueue?: boolean; Tags?: Tag[] };

const CHANGEABLE = SETTABLE_ATTRIBUTES.filter((name) => name !== 'FifoQueue');

function attributesOf({ arn, name, url }: Queue): Attributes {
  return { Arn: arn, QueueName: name, QueueUrl: url };
}

/** A queue takes the stack's tags, but not CloudFormation's own. */
function queueTags({ stackTags, properties }: Resource<Properties>): TagMap {
  return tagMapOf({ stackTags: stackTags.filter((tag) => !isSystemTag(tag)), properties });
}

export const queue: Handler<Properties> = {
  nameProperty: 'QueueName',

  create(resource, { sqs }) {
    const { properties, stack, physicalId } = resource;
    if (physicalId) return attributesOf(sqs.queues.getByUrl(stack.region, physicalId));
    const name = properties.QueueName ?? generatedName(resource, 80, properties.FifoQueue);
    if (sqs.queues.find(stack.region, name)) throw alreadyExists(resource, name);
    const attributes = attributeChanges(SETTABLE_ATTRIBUTES, properties);
    const created = sqs.queues.create(stack.region, name, attributes, queueTags(resource));
    resource.identify(created.url);
    return attributesOf(created);
  },

  update(resource, { sqs }, previous) {
    const existing = sqs.queues.getByUrl(resource.stack.region, resource.physicalId);
    const defaults = defaultAttributes(isFifo(existing));
    if (resource.properties.KmsMasterKeyId) defaults.SqsManagedSseEnabled = 'false';
    const changes = attributeChanges(
      CHANGEABLE,
      resource.properties,
      attributesInEffect(previous, existing.attributes),
      defaults,
    );
    return attributesOf(sqs.queues.setAttributes({ ...existing, tags: queueTags(resource) }, changes));
  },

  delete(resource, { sqs }) {
    const existing = sqs.queues.findByUrl(resource.stack.region, resource.physicalId);
    if (existing) sqs.deleteQueue(existing);
  },
};

export const queuePolicy = attachedPolicy<PolicyProperties & { Queues: string[] }>({
  listedIn: (properties) => properties.Queues,
  exists: ({ sqs }, region, url) => sqs.queues.findByUrl(region, url) !== undefined,
  setPolicy: ({ sqs }, region, url, Policy) => sqs.queues.setAttributes(sqs.queues.getByUrl(region, url), { Policy }),
});
