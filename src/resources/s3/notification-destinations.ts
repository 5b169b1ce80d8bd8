import { ApiError } from '../../protocol/api-error.ts';
import type { Services } from '../../services/services.ts';
import { allowsService } from '../../services/sns/service-access.ts';

export interface NotificationConfiguration {
  QueueConfigurations?: { Queue: string }[];
  TopicConfigurations?: { Topic: string }[];
}

/** S3 refuses a queue or a topic that it may not send to. Those of other accounts cannot be checked here. */
export function checkDestinations(
  { QueueConfigurations = [], TopicConfigurations = [] }: NotificationConfiguration,
  sourceArn: string,
  { sqs, sns, context: { accountId } }: Services,
): void {
  const check = (resource: string, action: string, policy: string | undefined): void => {
    const isForeign = (resource.split(':')[4] ?? accountId) !== accountId;
    if (isForeign || allowsService(policy, { service: 's3', sourceArn, accountId, action, resource })) return;
    throw new ApiError('InvalidArgument', 'Unable to validate the following destination configurations', {
      explanation: `${resource} has no policy that allows ${action} to s3.amazonaws.com for ${sourceArn}. If this template gives it one, the bucket needs a DependsOn on that policy.`,
    });
  };
  for (const { Queue } of QueueConfigurations) {
    check(Queue, 'sqs:SendMessage', sqs.queues.findByArn(Queue)?.attributes.Policy);
  }
  for (const { Topic } of TopicConfigurations) {
    const topic = sns.topics.find(Topic);
    check(Topic, 'sns:Publish', topic && sns.topics.policyOf(topic));
  }
}
