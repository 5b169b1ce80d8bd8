import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { isBusy, isFailed } from '../../lib/statuses.ts';
import type { Collection, Placed } from '../../store/collection.ts';
import { type Masker, maskedJson, maskedMembers, type Redactor } from '../../store/redactor.ts';
import type { Notice } from '../contract.ts';
import type { Environment } from '../environment.ts';
import type { Stack, StackEvent } from './records.ts';
import type { ResourceStore } from './resource-store.ts';
import type { StackStore } from './stack-store.ts';

export type NewEvent = Omit<
  StackEvent,
  'id' | 'key' | 'stackId' | 'timestamp' | 'shownTime' | 'operationId' | 'clientToken'
>;

export type StackNotice = Notice & {
  logicalId: string;
  /** The record of the physical resource that the notice is about. */
  recordId?: string;
};

interface JournalEvents {
  event: [stack: Stack, event: StackEvent];
  /** A stack's operation has ended. */
  settled: [stack: Stack];
  progress: [stack: Stack, logicalId: string, line: string];
}

const AFTER_EVERY_KEY = '~';
const EVENTS_READ_AT_ONCE = 128;
/** Shown times run ahead of the clock by no more than this, which is enough for all the events of the largest stack. */
const MAX_LEAD_MS = 3000;

const keyOf = (count: number): string => String(count).padStart(10, '0');

/** Returns the time that the API gives for an event. Clients sort by it, so a stack's events do not share one. */
export function shownTimeOf({ shownTime, timestamp }: StackEvent): number {
  return shownTime ?? timestamp;
}

/**
 * Builds an event id in one of AWS's three forms. Events share a millisecond once they have used up their lead, so the
 * key supplies three more digits.
 */
function eventId(stack: Stack, event: NewEvent, timestamp: number, key: string): string {
  const { logicalId, physicalId, status, properties } = event;
  if (!properties) return physicalId === stack.id ? randomUUID() : `${logicalId}-${randomUUID()}`;
  return `${logicalId}-${status}-${new Date(timestamp).toISOString().replace('Z', `${key.slice(-3)}Z`)}`;
}

/** What happened to each stack: stored, announced to listeners, and sent to its notification topics. */
export class Journal extends EventEmitter<JournalEvents> {
  private readonly events: Collection<StackEvent>;
  private readonly notices: Collection<StackNotice>;
  /** A stack's last event is cached only while the stack is busy. */
  private readonly lastEvents = new Map<string, StackEvent>();

  constructor(
    private readonly environment: Environment,
    private readonly redactor: Redactor,
    private readonly stacks: StackStore,
    private readonly resources: ResourceStore,
  ) {
    super();
    this.setMaxListeners(0);
    this.events = environment.store.collection('stack-events');
    this.notices = environment.store.collection('stack-notices');
  }

  record(stack: Stack, details: NewEvent): StackEvent {
    const last = this.lastEvents.get(stack.id) ?? this.latest(stack.id, 1)[0];
    const key = keyOf(Number(last?.key ?? 0) + 1);
    const timestamp = Date.now();
    const shownTime = Math.min(Math.max(timestamp, last ? shownTimeOf(last) + 1 : 0), timestamp + MAX_LEAD_MS);
    const event: StackEvent = {
      ...details,
      id: eventId(stack, details, shownTime, key),
      key,
      stackId: stack.id,
      timestamp,
      shownTime: shownTime === timestamp ? undefined : shownTime,
      operationId: stack.operationId,
      clientToken: stack.operation?.clientToken,
    };
    if (event.reason && (event.cause || isFailed(event.status))) {
      const mask = this.redactor.maskerFor(stack.id);
      event.reason = mask(event.reason);
      if (event.cause?.explanation) event.cause = { ...event.cause, explanation: mask(event.cause.explanation) };
    }
    this.events.put(stack.id, event.key, event);
    if (isBusy(stack.status)) this.lastEvents.set(stack.id, event);
    else this.lastEvents.delete(stack.id);
    this.emit('event', stack, event);
    if (!isBusy(stack.status)) this.emit('settled', stack);
    this.notifyTopics(stack, event);
    return event;
  }

  /** Returns events newest first, starting below the event with key `before`. */
  latest(stackId: string, limit: number, before = AFTER_EVERY_KEY): StackEvent[] {
    return this.events.before(stackId, before, limit);
  }

  /** Returns the events from `timestamp` on, oldest first, without their properties, which can be megabytes each. */
  since(stackId: string, timestamp: number): Omit<StackEvent, 'properties'>[] {
    const events: StackEvent[] = [];
    for (const [, event] of this.newestFirst(stackId, undefined, 'properties')) {
      if (event.timestamp < timestamp) break;
      events.push(event);
    }
    return events.reverse();
  }

  propertiesAt({ stackId, key }: StackEvent): StackEvent['properties'] {
    return this.events.get(stackId, key)?.properties;
  }

  /** Yields the events with keys below `before`, and reads them from the store only as they are asked for. */
  *newestFirst(stackId: string, before?: number, without?: 'properties'): Generator<Placed<StackEvent>> {
    const below = (key = AFTER_EVERY_KEY): StackEvent[] =>
      this.events.before(stackId, key, EVENTS_READ_AT_ONCE, without);
    let batch = below(before === undefined ? undefined : keyOf(before));
    for (; batch.length > 0; batch = below(batch.at(-1)?.key)) {
      for (const event of batch) yield [Number(event.key), event];
    }
  }

  eraseSecrets(stackId: string, mask: Masker): void {
    this.events.rewrite(stackId, (event) => maskedMembers(event, ['reason', 'properties'], mask));
  }

  forget(stackId: string): void {
    this.events.clear(stackId);
    this.notices.clear(stackId);
  }

  addNotice(stack: Stack, logicalId: string, notice: Notice): void {
    const recordId = this.resources.get(stack.id, logicalId)?.id;
    const masked = { ...notice, logicalId, recordId, message: this.redactor.redact(stack.id, notice.message) };
    this.notices.put(stack.id, `${recordId}/${masked.message}`, masked);
  }

  /** Forgets what was said about properties that are about to change. The handler says it again if it still holds. */
  dropNotices(stackId: string, recordId: string, properties: string[]): void {
    for (const notice of this.notices.list(stackId)) {
      const [section, name] = notice.path ?? [];
      const isAffected = section === 'Properties' && (name === undefined || properties.includes(String(name)));
      if (notice.recordId !== recordId || !isAffected) continue;
      this.notices.delete(stackId, `${recordId}/${notice.message}`);
    }
  }

  /**
   * Returns the notices about resources that have been neither replaced nor dropped, alone or with their nested stack.
   */
  noticesOf(stackId: string): StackNotice[] {
    const notices = this.notices.list(stackId);
    if (notices.length === 0 || this.isDropped(this.stacks.get(stackId))) return [];
    return notices.filter(({ logicalId, recordId }) => this.resources.get(stackId, logicalId)?.id === recordId);
  }

  private isDropped({ id, parent }: Stack): boolean {
    if (!parent) return false;
    return (
      this.resources.get(parent.id, parent.logicalId)?.physicalId !== id || this.isDropped(this.stacks.get(parent.id))
    );
  }

  private notifyTopics(stack: Stack, event: StackEvent): void {
    const topics = stack.definition?.notificationArns ?? [];
    if (topics.length === 0) return;
    const fields = {
      StackId: stack.id,
      Timestamp: new Date(shownTimeOf(event)).toISOString(),
      EventId: event.id,
      LogicalResourceId: event.logicalId,
      Namespace: this.environment.accountId,
      PhysicalResourceId: event.physicalId,
      ResourceProperties: maskedJson(event.properties ?? null, this.redactor.maskerFor(stack.id)),
      ResourceStatus: event.status,
      ResourceStatusReason: event.reason ?? '',
      ResourceType: event.type,
      StackName: stack.name,
      ClientRequestToken: event.clientToken ?? 'null',
    };
    const message = Object.entries(fields)
      .map(([name, value]) => `${name}='${value}'\n`)
      .join('');
    for (const topic of topics.filter((topicArn) => this.environment.hasTopic(topicArn))) {
      this.environment.publish(topic, { subject: 'AWS CloudFormation Notification', message });
    }
  }
}
