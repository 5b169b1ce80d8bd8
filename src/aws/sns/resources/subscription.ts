import type { Resource } from '../../../engine/contract.ts';
import type { Json, JsonPath } from '../../../lib/json.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { attributeChanges } from '../../common/resources/messaging-attributes.ts';
import { SUBSCRIPTION_ATTRIBUTES } from '../subscriptions.ts';

type Properties = Partial<Record<(typeof SUBSCRIPTION_ATTRIBUTES)[number], Json>> & {
  TopicArn: string;
  Protocol: string;
  Endpoint?: string;
  Region?: string;
};

export function noticeUndelivered(resource: Resource<unknown>, protocol: string, path: JsonPath): void {
  if (protocol === 'sqs' || protocol === 'lambda') return;
  const message = `Nothing is delivered to this ${protocol} subscription: Stackyard's SNS delivers only to SQS and Lambda.`;
  resource.notice({ kind: 'ignored-property', message, path: ['Properties', ...path] });
}

export const subscription: Handler<Properties> = {
  create(resource, { sns, context }) {
    const { properties, stack } = resource;
    const { TopicArn, Protocol, Endpoint = '', Region = stack.region } = properties;
    const owner = TopicArn.split(':')[4];
    if (owner && owner !== context.accountId) {
      const message = `The topic belongs to account ${owner}, so the subscription is only recorded.`;
      resource.notice({ kind: 'lenient', name: 'foreign-topic', message, path: ['Properties', 'TopicArn'] });
      return { Arn: resource.identify(`${TopicArn}:${resource.token}`) };
    }
    const protocol = Protocol.toLowerCase();
    const attributes = attributeChanges(SUBSCRIPTION_ATTRIBUTES, properties);
    const { arn } = sns.subscriptions.create(sns.topics.get(TopicArn, Region), protocol, Endpoint, attributes);
    noticeUndelivered(resource, protocol, ['Protocol']);
    return { Arn: resource.identify(arn) };
  },

  update({ physicalId, properties }, { sns, context }, previous) {
    if (properties.TopicArn.split(':')[4] === context.accountId) {
      const changes = attributeChanges(SUBSCRIPTION_ATTRIBUTES, properties, previous);
      sns.subscriptions.setAttributes(sns.subscriptions.get(physicalId), changes);
    }
    return { Arn: physicalId };
  },

  delete: ({ physicalId }, { sns }) => sns.subscriptions.delete(physicalId),
};
