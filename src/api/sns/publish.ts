import type * as sns from '@aws-sdk/client-sns';
import { Publish$, PublishBatch$ } from '@aws-sdk/client-sns';
import { invalidParameter } from '../../services/sns/errors.ts';
import type { Topic } from '../../services/sns/topics.ts';
import type { Call } from '../call.ts';
import { type Action, action } from '../service-api.ts';
import { runBatch } from '../sqs/batch.ts';
import { readAttributes } from '../sqs/message-attributes.ts';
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
