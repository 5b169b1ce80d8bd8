import type * as sqs from '@aws-sdk/client-sqs';
import {
  ChangeMessageVisibility$,
  ChangeMessageVisibilityBatch$,
  DeleteMessage$,
  DeleteMessageBatch$,
  ReceiveMessage$,
  SendMessage$,
  SendMessageBatch$,
} from '@aws-sdk/client-sqs';
import type { Call } from '../../../api/call.ts';
import type { Action } from '../../../api/service-api.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { MAX_MESSAGE_BYTES } from '../attributes.ts';
import { type MessageContent, md5OfAttributes, md5OfBody, sizeOf } from '../message-content.ts';
import type { Queue } from '../queues.ts';
import type { ReceivedMessage } from '../sqs.ts';
import { runBatch } from './batch.ts';
import { readAttributes, writeAttributes } from './message-attributes.ts';
import { queueAction } from './queue-action.ts';

type Entry<Request> = Omit<Request, 'QueueUrl'>;

function contentOf({ MessageBody = '', MessageAttributes }: Entry<sqs.SendMessageRequest>): MessageContent {
  return { body: MessageBody, attributes: readAttributes(MessageAttributes) };
}

function send(queue: Queue, input: Entry<sqs.SendMessageRequest>, { services, caller }: Call): sqs.SendMessageResult {
  const content = contentOf(input);
  const { id, sequenceNumber } = services.sqs.send(queue, {
    ...content,
    senderId: caller.kind === 'principal' ? caller.userId : services.context.accountId,
    delaySeconds: input.DelaySeconds,
    groupId: input.MessageGroupId,
    deduplicationId: input.MessageDeduplicationId,
  });
  return {
    MessageId: id,
    SequenceNumber: sequenceNumber,
    MD5OfMessageBody: md5OfBody(content.body),
    MD5OfMessageAttributes: md5OfAttributes(content.attributes),
  };
}

function sendBatch(queue: Queue, { Entries = [] }: sqs.SendMessageBatchRequest, call: Call): object {
  const size = Entries.reduce((total, entry) => total + sizeOf(contentOf(entry)), 0);
  if (size > MAX_MESSAGE_BYTES) {
    const message = `Batch requests cannot be longer than ${MAX_MESSAGE_BYTES} bytes. You have sent ${size} bytes.`;
    throw new ApiError('BatchRequestTooLong', message);
  }
  return runBatch(Entries, (entry) => send(queue, entry, call));
}

function present(message: ReceivedMessage, input: sqs.ReceiveMessageRequest): sqs.Message {
  const wanted: string[] = [...(input.AttributeNames ?? []), ...(input.MessageSystemAttributeNames ?? [])];
  const system = Object.entries({
    SenderId: message.senderId,
    SentTimestamp: message.sentAt,
    ApproximateReceiveCount: message.receiveCount,
    ApproximateFirstReceiveTimestamp: message.firstReceivedAt,
    MessageGroupId: message.groupId,
    MessageDeduplicationId: message.deduplicationId,
    SequenceNumber: message.sequenceNumber,
    DeadLetterQueueSourceArn: message.deadLetterSourceArn,
  }).filter(([name, value]) => value !== undefined && (wanted.includes('All') || wanted.includes(name)));
  const attributes = message.attributes.filter(({ name }) =>
    input.MessageAttributeNames?.some(
      (pattern) =>
        ['All', '*', name].includes(pattern) || (pattern.endsWith('.*') && name.startsWith(pattern.slice(0, -2))),
    ),
  );
  return {
    MessageId: message.id,
    ReceiptHandle: message.receiptHandle,
    Body: message.body,
    MD5OfBody: md5OfBody(message.body),
    Attributes:
      system.length > 0 ? Object.fromEntries(system.map(([name, value]) => [name, String(value)])) : undefined,
    MessageAttributes: writeAttributes(attributes),
    MD5OfMessageAttributes: md5OfAttributes(attributes),
  };
}

async function receive(queue: Queue, input: sqs.ReceiveMessageRequest, call: Call): Promise<sqs.ReceiveMessageResult> {
  const messages = await call.services.sqs.receive(queue, {
    max: input.MaxNumberOfMessages,
    visibilitySeconds: input.VisibilityTimeout,
    waitSeconds: input.WaitTimeSeconds,
    abort: call.request.closed,
  });
  return messages.length > 0 ? { Messages: messages.map((message) => present(message, input)) } : {};
}

function remove(queue: Queue, { ReceiptHandle = '' }: Entry<sqs.DeleteMessageRequest>, { services }: Call): void {
  services.sqs.deleteMessage(queue, ReceiptHandle);
}

function changeVisibility(queue: Queue, input: Partial<sqs.ChangeMessageVisibilityRequest>, { services }: Call): void {
  services.sqs.changeVisibility(queue, input.ReceiptHandle ?? '', input.VisibilityTimeout ?? 0);
}

export const messageActions: Action[] = [
  queueAction<sqs.SendMessageRequest, object>(SendMessage$, send),
  queueAction(SendMessageBatch$, sendBatch),
  queueAction(ReceiveMessage$, receive),
  queueAction<sqs.DeleteMessageRequest, void>(DeleteMessage$, remove),
  queueAction(DeleteMessageBatch$, (queue, { Entries }: sqs.DeleteMessageBatchRequest, call) =>
    runBatch(Entries, (entry) => remove(queue, entry, call)),
  ),
  queueAction<sqs.ChangeMessageVisibilityRequest, void>(ChangeMessageVisibility$, changeVisibility),
  queueAction(ChangeMessageVisibilityBatch$, (queue, { Entries }: sqs.ChangeMessageVisibilityBatchRequest, call) =>
    runBatch(Entries, (entry) => changeVisibility(queue, entry, call)),
  ),
];
