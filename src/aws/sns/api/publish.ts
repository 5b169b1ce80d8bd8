import type * as sns from '@aws-sdk/client-sns';
import { Publish$, PublishBatch$ } from '@aws-sdk/client-sns';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { runBatch } from '../../sqs/api/batch.ts';
import { readAttributes } from '../../sqs/api/message-attributes.ts';
import { invalidParameter } from '../errors.ts';
import type { Topic } from '../topics.ts';
import { onTopic, topicOf } from './common.ts';

function publish(topic: Topic, input: sns.PublishInput, { services }: Call): sns.PublishResponse {
  const { id, sequenceNumber } = services.sns.publish(topic.arn, {
    message: input.Message ?? '',
    subject: input.Subject,
    structure: input.MessageStructure,
    attributes: readAttributes(input.MessageAttributes),
    groupId: input.MessageGroupId,
    deduplicationId: input.MessageDeduplicationId,
  });
  return { MessageId: id, SequenceNumber: sequenceNumber };
}

export const publishActions: Action[] = [
  action<sns.PublishInput, sns.PublishResponse>(
    Publish$,
    (input, call) => {
      if (input.PhoneNumber) throw invalidParameter('PhoneNumber Reason: Stackyard does not send text messages');
      return publish(topicOf(input, call), input, call);
    },
    onTopic,
  ),
  action<sns.PublishBatchInput, sns.PublishBatchResponse>(
    PublishBatch$,
    (input, call) => {
      const topic = topicOf(input, call);
      return runBatch(input.PublishBatchRequestEntries, (entry) => publish(topic, entry, call));
    },
    { ...onTopic, policyAction: 'Publish' },
  ),
];
