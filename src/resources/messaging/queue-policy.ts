import { attachedPolicy, type PolicyProperties } from './attached-policy.ts';

export const queuePolicy = attachedPolicy<PolicyProperties & { Queues: string[] }>({
  listedIn: (properties) => properties.Queues,
  exists: ({ sqs }, region, url) => sqs.queues.findByUrl(region, url) !== undefined,
  setPolicy: ({ sqs }, region, url, Policy) => sqs.queues.setAttributes(sqs.queues.getByUrl(region, url), { Policy }),
});
