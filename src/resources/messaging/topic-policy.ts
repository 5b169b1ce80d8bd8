import { attachedPolicy, type PolicyProperties } from './attached-policy.ts';

export const topicPolicy = attachedPolicy<PolicyProperties & { Topics: string[] }>({
  listedIn: (properties) => properties.Topics,
  exists: ({ sns }, _region, arn) => sns.hasTopic(arn),
  setPolicy: ({ sns }, region, arn, Policy) => sns.topics.setAttributes(sns.topics.get(arn, region), { Policy }),
});
