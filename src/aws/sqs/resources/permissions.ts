import { generatedName } from '../../common/resources/messaging-attributes.ts';
import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';
import { toTagList } from '../../common/tags.ts';

function queueAt(needs: Needs<unknown>, url: string): Target {
  const found = needs.services.sqs.queues.findByUrl(needs.region, url);
  return {
    arn: needs.arn('sqs', url.slice(url.lastIndexOf('/') + 1)),
    tags: toTagList(found?.tags),
    policy: found?.attributes.Policy,
  };
}

const queue: Permissions<{ QueueName?: string; FifoQueue?: boolean }> = {
  create(needs) {
    const { QueueName, FifoQueue } = needs.properties;
    const arn = needs.arn('sqs', QueueName ?? generatedName(needs.resource, 80, FifoQueue));
    needs.addTagged('sqs:CreateQueue', { arn }, 'sqs:TagQueue');
    // The queue's ARN is an attribute that only this call gives.
    needs.add('sqs:GetQueueAttributes', { arn });
  },
  update(needs) {
    needs.addIfOthersChanged('sqs:SetQueueAttributes', queueAt(needs, needs.id));
    needs.addTagging(queueAt(needs, needs.id), 'sqs:TagQueue', 'sqs:UntagQueue');
  },
  delete: (needs) => needs.add('sqs:DeleteQueue', queueAt(needs, needs.id)),
};

function setPolicies(needs: Needs<{ Queues: string[] }>): void {
  const queues = [...needs.properties.Queues, ...needs.removed('Queues')].map((url) => queueAt(needs, url));
  needs.add('sqs:SetQueueAttributes', queues, { property: 'Queues' });
}

export const permissions: PermissionsByType = {
  'AWS::SQS::Queue': queue,
  'AWS::SQS::QueuePolicy': { create: setPolicies, update: setPolicies, delete: setPolicies },
};
