import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { MessageContent } from './message-content.ts';

/** All that is known of a message but its content. Times are in epoch milliseconds. */
export interface Envelope {
  id: string;
  senderId: string;
  sentAt: number;
  visibleAt: number;
  receiveCount: number;
  firstReceivedAt?: number;
  groupId?: string;
  deduplicationId?: string;
  sequenceNumber?: string;
  deadLetterSourceArn?: string;
}

/** One queue's messages, in the order they came. Envelopes are also held in memory, to be scanned cheaply. */
export class Backlog {
  private readonly envelopes: Map<string, Envelope>;
  private readonly storedEnvelopes: Collection<Envelope>;
  private readonly contents: Collection<MessageContent>;
  private readonly waiters = new Set<() => void>();

  constructor(
    store: Store,
    private readonly queueArn: string,
  ) {
    this.storedEnvelopes = store.collection('sqs.envelopes');
    this.contents = store.collection('sqs.contents');
    this.envelopes = new Map(this.storedEnvelopes.list(queueArn).map((envelope) => [envelope.id, envelope]));
  }

  /** Yields the messages sent from `oldest` on, and deletes the older ones as it comes to them. */
  *since(oldest: number): Generator<Envelope> {
    for (const envelope of this.envelopes.values()) {
      if (envelope.sentAt < oldest) this.remove(envelope.id);
      else yield envelope;
    }
  }

  find(id: string): Envelope | undefined {
    return this.envelopes.get(id);
  }

  contentOf(envelope: Envelope): MessageContent {
    return this.contents.get(this.queueArn, envelope.id) as MessageContent;
  }

  add(envelope: Envelope, content: MessageContent): void {
    this.contents.put(this.queueArn, envelope.id, content);
    this.save(envelope);
  }

  save(envelope: Envelope): void {
    this.envelopes.set(envelope.id, envelope);
    this.storedEnvelopes.put(this.queueArn, envelope.id, envelope);
    this.wake();
  }

  remove(id: string): void {
    this.envelopes.delete(id);
    this.storedEnvelopes.delete(this.queueArn, id);
    this.contents.delete(this.queueArn, id);
    this.wake();
  }

  clear(): void {
    this.envelopes.clear();
    this.storedEnvelopes.clear(this.queueArn);
    this.contents.clear(this.queueArn);
    this.wake();
  }

  /** Resolves at the next change, when a hidden message is due, at the deadline or on abort, whichever is first. */
  changed(deadline: number, abort: AbortSignal): Promise<void> {
    const now = Date.now();
    let due = deadline;
    for (const { visibleAt } of this.envelopes.values()) if (visibleAt >= now) due = Math.min(due, visibleAt);
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        this.waiters.delete(finish);
        abort.removeEventListener('abort', finish);
        resolve();
      };
      const timer = setTimeout(finish, due - now);
      this.waiters.add(finish);
      abort.addEventListener('abort', finish);
    });
  }

  private wake(): void {
    for (const waiter of this.waiters) waiter();
  }
}
