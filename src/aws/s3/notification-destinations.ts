import { randomUUID } from 'node:crypto';
import type { NotificationConfiguration } from '@aws-sdk/client-s3';
import { ApiError } from '../../lib/api-error.ts';
import type { JsonObject } from '../../lib/json.ts';
import type { Services } from '../services.ts';
import { allowsService } from '../sns/service-access.ts';
import { bucketArn } from './buckets.ts';
import type { Bucket } from './model.ts';

/** S3 gives an id to each destination that has none. */
export function withDestinationIds(configuration: JsonObject): JsonObject {
  const identified = (list: JsonObject[]): JsonObject[] =>
    list.map((each) => ({ ...each, Id: each.Id || randomUUID() }));
  return Object.fromEntries(
    Object.entries(configuration).map(([kind, list]) => [
      kind,
      Array.isArray(list) ? identified(list as JsonObject[]) : list,
    ]),
  );
}

/** S3 refuses a queue or a topic that it may not send to. Those of other accounts cannot be checked here. */
export function checkDestinations(bucket: Bucket, { sqs, sns, context: { accountId } }: Services): void {
  const { QueueConfigurations = [], TopicConfigurations = [] }: NotificationConfiguration =
    bucket.configurations.notification ?? {};
  const sourceArn = bucketArn(bucket);
  const check = (resource: string, action: string, policy: string | undefined): void => {
    const isForeign = (resource.split(':')[4] ?? accountId) !== accountId;
    if (isForeign || allowsService(policy, { service: 's3', sourceArn, accountId, action, resource })) return;
    throw new ApiError('InvalidArgument', 'Unable to validate the following destination configurations', {
      explanation: `${resource} has no policy that allows ${action} to s3.amazonaws.com for ${sourceArn}. If this template gives it one, the bucket needs a DependsOn on that policy.`,
    });
  };
  for (const { QueueArn = '' } of QueueConfigurations) {
    check(QueueArn, 'sqs:SendMessage', sqs.queues.findByArn(QueueArn)?.attributes.Policy);
  }
  for (const { TopicArn = '' } of TopicConfigurations) {
    const topic = sns.topics.find(TopicArn);
    check(TopicArn, 'sns:Publish', topic && sns.topics.policyOf(topic));
  }
}
