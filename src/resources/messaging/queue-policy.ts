import type { Json } from '../../protocol/json.ts';
import { attachedPolicy } from './attached-policy.ts';

export const queuePolicy = attachedPolicy<{ Queues: string[]; PolicyDocument: Json }>({
  listedIn: (properties) => properties.Queues,
  exists: ({ sqs }, region, url) => sqs.queues.findByUrl(region, url) !== undefined,
  setPolicy: ({ sqs }, region, url, Policy) => sqs.queues.setAttributes(sqs.queues.getByUrl(region, url), { Policy }),
});
