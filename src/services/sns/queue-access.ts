import { ApiError } from '../../protocol/api-error.ts';
import type { Queue } from '../sqs/queues.ts';

export function checkTopicMaySend(_topicArn: string, queue: Queue, _accountId: string): void {
  if (queue.attributes.Policy) return;
  throw new ApiError('AccessDenied', "The queue's policy does not allow the topic to call sqs:SendMessage.");
}
