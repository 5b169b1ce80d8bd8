import type { Json } from '../../protocol/json.ts';
import { attachedPolicy } from './attached-policy.ts';

export const topicPolicy = attachedPolicy<{ Topics: string[]; PolicyDocument: Json }>({
  listedIn: (properties) => properties.Topics,
  exists: ({ sns }, _region, arn) => sns.hasTopic(arn),
  setPolicy: ({ sns }, region, arn, Policy) => sns.topics.setAttributes(sns.topics.get(arn, region), { Policy }),
});
