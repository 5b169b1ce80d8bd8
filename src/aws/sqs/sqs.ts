import { hash, randomUUID } from 'node:crypto';
import { ApiError, invalidValue } from '../../lib/api-error.ts';
import type { ServiceContext } from '../common/context.ts';
import { MAX_DELAY_SECONDS, MAX_VISIBILITY_SECONDS, MAX_WAIT_SECONDS, redriveOf } from './attributes.ts';
import { Backlog, type Envelope } from './backlog.ts';
import { Deduplication } from './deduplication.ts';
import { checkRange, invalidParameter, missingParameter } from './errors.ts';
import { checkContent, type MessageContent } from './message-content.ts';
import { isFifo, type Queue, Queues } from './queues.ts';

export interface OutgoingMessage extends MessageContent {
  senderId: string;
  delaySeconds?: number;
  groupId?: string;
  deduplicationId?: string;
}

export type ReceivedMessage = Envelope & MessageContent & { receiptHandle: string };

export interface ReceiveOptions {
  max?: number;
  visibilitySeconds?: number;
  waitSeconds?: number;
  abort: AbortSignal;
}

/** The SQS service: its queues, and the sending, receiving and deleting of messages. */
export class Sqs {
  readonly queues: Queues;
  private readonly deduplication: Deduplication;
  private readonly backlogs = new Map<string, Backlog>();

  constructor(private readonly context: ServiceContext) {
    this.queues = new Queues(context);
    this.deduplication = new Deduplication(context.store);
  }

  deleteQueue(queue: Queue): void {
    this.purge(queue);
    this.backlogs.delete(queue.arn);
    this.deduplication.forget(queue.arn);
    this.queues.forget(queue);
  }

  purge(queue: Queue): void {
    this.backlogOf(queue).clear();
  }

  send(queue: Queue, message: OutgoingMessage): { id: string; sequenceNumber?: string } {
    const { body, attributes, senderId, groupId, delaySeconds } = message;
    checkContent(message, Number(queue.attributes.MaximumMessageSize));
    checkRange('DelaySeconds', delaySeconds, 0, MAX_DELAY_SECONDS);
    const sentAt = Date.now();
    const visibleAt = sentAt + (delaySeconds ?? Number(queue.attributes.DelaySeconds)) * 1000;
    const envelope: Envelope = { id: randomUUID(), senderId, sentAt, visibleAt, receiveCount: 0, groupId };
    const deduplicationId = deduplicationIdOf(queue, message);
    if (deduplicationId !== undefined) {
      const scope = queue.attributes.DeduplicationScope === 'messageGroup' ? groupId : '';
      const acceptance = this.deduplication.admit(queue.arn, JSON.stringify([scope, deduplicationId]), envelope.id);
      if (acceptance.repeated) return acceptance;
      Object.assign(envelope, { deduplicationId, sequenceNumber: acceptance.sequenceNumber });
    }
    this.backlogOf(queue).add(envelope, { body, attributes });
    return envelope;
  }

  async receive(queue: Queue, options: ReceiveOptions): Promise<ReceivedMessage[]> {
    const {
      max = 1,
      visibilitySeconds = Number(queue.attributes.VisibilityTimeout),
      waitSeconds = Number(queue.attributes.ReceiveMessageWaitTimeSeconds),
      abort,
    } = options;
    checkRange('MaxNumberOfMessages', max, 1, 10);
    checkRange('VisibilityTimeout', visibilitySeconds, 0, MAX_VISIBILITY_SECONDS);
    checkRange('WaitTimeSeconds', waitSeconds, 0, MAX_WAIT_SECONDS);
    const deadline = Date.now() + waitSeconds * 1000;
    while (!abort.aborted) {
      const current = this.queues.getByUrl(queue.region, queue.url);
      const messages = this.take(current, max, visibilitySeconds);
      if (messages.length > 0 || Date.now() >= deadline) return messages;
      await this.backlogOf(current).changed(deadline, abort);
    }
    return [];
  }

  deleteMessage(queue: Queue, receiptHandle: string): void {
    this.backlogOf(queue).remove(messageIdOf(queue, receiptHandle));
  }

  changeVisibility(queue: Queue, receiptHandle: string, seconds: number): void {
    checkRange('VisibilityTimeout', seconds, 0, MAX_VISIBILITY_SECONDS);
    const backlog = this.backlogOf(queue);
    const envelope = backlog.find(messageIdOf(queue, receiptHandle));
    if (!envelope) {
      const reason = 'Message does not exist or is not available for visibility timeout change.';
      throw invalidParameter('ReceiptHandle', receiptHandle, reason);
    }
    backlog.save({ ...envelope, visibleAt: Date.now() + seconds * 1000 });
  }

  counts(queue: Queue): { visible: number; inFlight: number; delayed: number } {
    const counts = { visible: 0, inFlight: 0, delayed: 0 };
    const now = Date.now();
    for (const { visibleAt, receiveCount } of this.retained(queue)) {
      if (visibleAt <= now) counts.visible++;
      else counts[receiveCount > 0 ? 'inFlight' : 'delayed']++;
    }
    return counts;
  }

  private take(queue: Queue, max: number, visibilitySeconds: number): ReceivedMessage[] {
    const backlog = this.backlogOf(queue);
    const now = Date.now();
    const taken: ReceivedMessage[] = [];
    const heldGroups = new Set<string | undefined>();
    for (const envelope of this.retained(queue)) {
      if (envelope.visibleAt > now || heldGroups.has(envelope.groupId)) {
        if (isFifo(queue)) heldGroups.add(envelope.groupId);
        continue;
      }
      if (this.movedToDeadLetters(queue, envelope)) continue;
      const received = {
        ...envelope,
        visibleAt: now + visibilitySeconds * 1000,
        receiveCount: envelope.receiveCount + 1,
        firstReceivedAt: envelope.firstReceivedAt ?? now,
      };
      backlog.save(received);
      const receiptHandle = Buffer.from(`${queue.arn} ${received.id} ${received.receiveCount}`).toString('base64');
      if (taken.push({ ...received, ...backlog.contentOf(received), receiptHandle }) === max) break;
    }
    return taken;
  }

  private movedToDeadLetters(queue: Queue, envelope: Envelope): boolean {
    const redrive = redriveOf(queue.attributes);
    const target = redrive && envelope.receiveCount >= redrive.maxReceives && this.queues.findByArn(redrive.targetArn);
    if (!target || target.arn === queue.arn) return false;
    const backlog = this.backlogOf(queue);
    this.backlogOf(target).add({ ...envelope, deadLetterSourceArn: queue.arn }, backlog.contentOf(envelope));
    backlog.remove(envelope.id);
    return true;
  }

  private retained(queue: Queue): Iterable<Envelope> {
    return this.backlogOf(queue).since(Date.now() - Number(queue.attributes.MessageRetentionPeriod) * 1000);
  }

  private backlogOf(queue: Queue): Backlog {
    let backlog = this.backlogs.get(queue.arn);
    if (!backlog) this.backlogs.set(queue.arn, (backlog = new Backlog(this.context.store, queue.arn)));
    return backlog;
  }
}

/**
 * Checks that a message suits the kind of queue, and returns its deduplication id. A standard queue's messages have no
 * such id.
 */
function deduplicationIdOf(queue: Queue, message: OutgoingMessage): string | undefined {
  const { body, groupId, deduplicationId, delaySeconds } = message;
  const wrongKind = 'The request include parameter that is not valid for this queue type.';
  if (!isFifo(queue)) {
    if (deduplicationId === undefined) return undefined;
    throw invalidParameter('MessageDeduplicationId', deduplicationId, wrongKind);
  }
  if (!groupId) throw missingParameter('MessageGroupId');
  if (delaySeconds) throw invalidParameter('DelaySeconds', delaySeconds, wrongKind);
  if (deduplicationId) return deduplicationId;
  if (queue.attributes.ContentBasedDeduplication === 'true') return hash('sha256', body);
  throw invalidValue(
    'The queue should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided explicitly',
  );
}

function messageIdOf(queue: Queue, receiptHandle: string): string {
  const [queueArn, id] = Buffer.from(receiptHandle, 'base64').toString().split(' ');
  if (queueArn === queue.arn && id) return id;
  const message = `The input receipt handle "${receiptHandle}" is not a valid receipt handle.`;
  throw new ApiError('ReceiptHandleIsInvalid', message, { status: 404 });
}
