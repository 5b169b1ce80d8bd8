import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';

export const DAY_MS = 24 * 3600_000;
/** All of a home's events together take about this much of its store. The first to have been put make room. */
export const MAX_STORED_BYTES = 32 * 2 ** 20;
/** What the store adds to a document: its row, and its entries in the indexes. */
const ROW_BYTES = 200;
const BATCH = 256;

export interface LogEvent {
  timestamp: number;
  message: string;
}

export interface StoredEvent extends LogEvent {
  scope: string;
  /** Sorts by time, and then by arrival. */
  key: string;
  stream: string;
  ingestedAt: number;
}

interface Group {
  region: string;
  name: string;
  retentionDays?: number;
}

/** A span of a group's events. `from` is inclusive and `to` is not. `beyond` is a key at which an earlier read ended. */
export interface Span {
  from?: number;
  to?: number;
  beyond?: string;
  backwards?: boolean;
}

const scopeOf = ({ region, name }: Group): string => `${region} ${name}`;
const padded = (number: number): string => String(Math.max(0, Math.floor(number))).padStart(16, '0');
const sizeOf = (event: StoredEvent): number =>
  Buffer.byteLength(JSON.stringify(event)) + 2 * event.scope.length + ROW_BYTES;

/** The events of all log groups, within one bound on their size. */
export class LogEvents {
  private readonly events: Collection<StoredEvent>;
  private readonly totals: Collection<{ bytes: number; sequence: number }>;

  constructor(store: Store) {
    this.events = store.collection('logs.events');
    this.totals = store.collection('logs.totals');
  }

  add(group: Group, stream: string, events: LogEvent[]): void {
    const totals = this.totals.get('', '') ?? { bytes: 0, sequence: 0 };
    for (const { timestamp, message } of events) {
      const key = padded(timestamp) + padded(++totals.sequence);
      const event = { scope: scopeOf(group), key, stream, timestamp, message, ingestedAt: Date.now() };
      this.events.put(event.scope, key, event);
      totals.bytes += sizeOf(event);
    }
    for (const [, event] of totals.bytes > MAX_STORED_BYTES ? this.events.oldestFirst() : []) {
      this.events.delete(event.scope, event.key);
      if ((totals.bytes -= sizeOf(event)) <= MAX_STORED_BYTES) break;
    }
    this.totals.put('', '', totals);
  }

  /** Yields the events that are within the group's retention, reading them only as they are asked for. */
  *read(group: Group, { from = 0, to = Number.MAX_SAFE_INTEGER, beyond, backwards }: Span): Generator<StoredEvent> {
    const kept = group.retentionDays ? Date.now() - group.retentionDays * DAY_MS : 0;
    const [low, high] = [padded(Math.max(from, kept)), padded(to)];
    const [earlier, later] = [backwards ? high : low, beyond ?? (backwards ? high : low)].sort();
    for (let key = backwards ? earlier! : later!; ; ) {
      const batch = this.events[backwards ? 'before' : 'after'](scopeOf(group), key, BATCH);
      for (const event of batch) {
        if (event.key < low || event.key > high) return;
        key = event.key;
        yield event;
      }
      if (batch.length < BATCH) return;
    }
  }

  rewrite({ region, name }: Group, messageFor: (event: StoredEvent) => string): void {
    for (const event of this.read({ region, name }, {})) {
      const changed = { ...event, message: messageFor(event) };
      if (changed.message === event.message) continue;
      const totals = this.totals.get('', '')!;
      this.events.put(event.scope, event.key, changed);
      this.totals.put('', '', { ...totals, bytes: totals.bytes + sizeOf(changed) - sizeOf(event) });
    }
  }

  /** Deletes a group's events, or those of one of its streams. */
  delete({ region, name }: Group, stream?: string): void {
    const totals = this.totals.get('', '');
    if (!totals) return;
    for (const event of this.read({ region, name }, {})) {
      if (stream !== undefined && event.stream !== stream) continue;
      this.events.delete(event.scope, event.key);
      totals.bytes -= sizeOf(event);
    }
    this.totals.put('', '', totals);
  }
}
