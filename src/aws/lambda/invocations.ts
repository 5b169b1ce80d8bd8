import { EventEmitter } from 'node:events';
import { startOf } from '../../lib/mask.ts';
import type { Collection } from '../../store/collection.ts';
import { type Masker, NO_STACK } from '../../store/redactor.ts';
import type { Store } from '../../store/store.ts';
import type { Invocation } from './model.ts';
import { outcomeToKeep } from './outcomes.ts';

/** How many invocations a home remembers, of all its functions together. */
const KEPT = 500;
const LONGEST_OBSTACLE = 1000;

const keyOf = ({ requestId, attempt }: Invocation): string => `${requestId} ${attempt}`;

/** Lists the stacks whose secrets an invocation may hold. */
export function stackIdsOf({ owner, origin }: Invocation): string[] {
  return [owner?.stackId ?? NO_STACK, ...(origin ? [origin.stackId] : [])];
}

/** Cuts and masks the texts that came from the function. */
export function maskedInvocation(record: Invocation, mask: Masker): Invocation {
  const kept = (text: string): string => mask(startOf(text, LONGEST_OBSTACLE));
  const obstacles = record.obstacles.map((each) =>
    each.kind === 'blocked'
      ? { ...each, host: kept(each.host), reason: each.reason && kept(each.reason) }
      : { ...each, message: kept(each.message), explanation: each.explanation && kept(each.explanation) },
  );
  return { ...record, obstacles, outcome: record.outcome && outcomeToKeep(record.outcome, mask) };
}

/** An invocation that is under way, as it stands now. */
export interface LiveInvocation {
  record(): Invocation;
  log(): string;
}

/** The records of the last invocations. They outlive their functions, which a rollback deletes before anyone has asked why. */
export class Invocations extends EventEmitter<Record<'started' | 'ended', [invocation: Invocation]>> {
  private readonly records: Collection<Invocation>;
  private readonly logs: Collection<string>;
  private readonly live = new Map<string, LiveInvocation>();

  constructor(store: Store) {
    super();
    this.setMaxListeners(0);
    this.records = store.collection('lambda.invocations');
    this.logs = store.collection('lambda.invocation-logs');
  }

  /** Lists them oldest first. */
  list(isWanted: (invocation: Invocation) => boolean = () => true): Invocation[] {
    return this.records
      .list('')
      .map((each) => this.current(each))
      .filter(isWanted);
  }

  /** Lists the attempts at one event. */
  ofRequest(requestId: string): Invocation[] {
    return this.records
      .after('', requestId, 9)
      .filter((each) => each.requestId === requestId)
      .map((each) => this.current(each));
  }

  /** Gives what the function has printed, between Lambda's own lines. */
  logOf(invocation: Invocation): string {
    return this.live.get(keyOf(invocation))?.log() ?? this.logs.get('', keyOf(invocation)) ?? '';
  }

  start(live: LiveInvocation): void {
    const invocation = live.record();
    this.live.set(keyOf(invocation), live);
    this.put(invocation);
    this.emit('started', invocation);
  }

  end(invocation: Invocation, log: string): void {
    this.live.delete(keyOf(invocation));
    this.logs.put('', keyOf(invocation), log);
    this.put(invocation);
    this.emit('ended', invocation);
  }

  /** A stack may learn of a secret only after a function has printed or returned it. */
  eraseSecrets(stackId: string, mask: Masker): void {
    for (const each of this.records.list('')) {
      if (!each.outcome || !stackIdsOf(each).includes(stackId)) continue;
      this.records.put('', keyOf(each), maskedInvocation(each, mask));
      this.logs.put('', keyOf(each), mask(this.logOf(each)));
    }
  }

  private put(invocation: Invocation): void {
    this.records.put('', keyOf(invocation), invocation);
    if (this.records.count('') <= KEPT) return;
    const [placed] = this.records.oldestFirst();
    this.records.delete('', keyOf(placed![1]));
    this.logs.delete('', keyOf(placed![1]));
  }

  /** A record that has no end and is not under way was left by a server that stopped. */
  private current(stored: Invocation): Invocation {
    if (stored.outcome) return stored;
    const interrupted = { endedAt: stored.startedAt, outcome: { kind: 'interrupted' } } as const;
    return this.live.get(keyOf(stored))?.record() ?? { ...stored, ...interrupted };
  }
}
