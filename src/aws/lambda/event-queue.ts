import { randomUUID } from 'node:crypto';
import { ApiError } from '../../lib/api-error.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { Collection } from '../../store/collection.ts';
import { type ServiceContext, scaledMs } from '../common/context.ts';
import type { Attempt, InvokeRequest, Outcome } from './model.ts';

/** Lambda tries a failed event twice more, after these pauses. */
const RETRY_SECONDS = [60, 120];
/** This limit is ours. */
const MAX_EVENTS = 1000;

interface QueuedEvent {
  requestId: string;
  request: InvokeRequest;
  /** An attempt that the server's end cut short counts here, and not as a failure. */
  attempts: number;
  failures: number;
  dueAt: number;
}

/** The events of asynchronous invocations. Each is stored until it has succeeded or used up its retries. */
export class EventQueue {
  private readonly events: Collection<QueuedEvent>;
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private closed = false;

  constructor(
    private readonly context: ServiceContext,
    private readonly run: (attempt: Attempt) => Promise<unknown>,
  ) {
    this.events = context.store.collection('lambda.events');
  }

  resume(): void {
    for (const event of this.events.list('')) this.schedule(event);
  }

  close(): void {
    this.closed = true;
    for (const timer of this.timers.values()) clearTimeout(timer);
  }

  add(request: InvokeRequest, progress?: Attempt['progress']): string {
    if (this.events.count('') >= MAX_EVENTS) {
      throw new ApiError('TooManyRequestsException', `Stackyard queues at most ${MAX_EVENTS} events.`, { status: 429 });
    }
    const event = { requestId: randomUUID(), request, attempts: 0, failures: 0, dueAt: Date.now() };
    this.events.put('', event.requestId, event);
    this.schedule(event, progress);
    return event.requestId;
  }

  has(requestId: string): boolean {
    return this.events.get('', requestId) !== undefined;
  }

  remove(requestId: string): void {
    clearTimeout(this.timers.get(requestId));
    this.timers.delete(requestId);
    this.events.delete('', requestId);
  }

  private schedule({ requestId, dueAt }: QueuedEvent, progress?: Attempt['progress']): void {
    if (this.closed || this.timers.has(requestId)) return;
    const attempt = (): void => {
      this.attempt(requestId, progress).catch((error: unknown) => {
        if (this.closed) return;
        this.remove(requestId);
        this.context.log(`The event ${requestId} was dropped: ${messageOf(error)}`);
      });
    };
    this.timers.set(requestId, setTimeout(attempt, Math.max(0, dueAt - Date.now())).unref());
  }

  private async attempt(requestId: string, progress: Attempt['progress']): Promise<void> {
    const stored = this.events.get('', requestId);
    if (!stored) return;
    const event = { ...stored, attempts: stored.attempts + 1 };
    this.events.put('', requestId, event);
    await this.context.store.synced();
    if (this.closed) return;
    const settle = (outcome: Outcome): number | undefined => this.settle(event, outcome);
    await this.run({ requestId, number: event.attempts, mode: 'Event', request: event.request, progress, settle });
  }

  /** Returns when the event will be tried again, if it will. */
  private settle(event: QueuedEvent, { kind }: Outcome): number | undefined {
    const pause = RETRY_SECONDS[event.failures];
    const isRetried = (kind === 'failed' || kind === 'timed-out') && pause !== undefined && this.has(event.requestId);
    this.remove(event.requestId);
    if (!isRetried) return undefined;
    const next = { ...event, failures: event.failures + 1, dueAt: Date.now() + scaledMs(this.context, pause) };
    this.events.put('', next.requestId, next);
    this.schedule(next);
    return next.dueAt;
  }
}
