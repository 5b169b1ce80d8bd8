import { EventEmitter, once } from 'node:events';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { Signal } from '../contract.ts';

/** Signals sent by SignalResource, kept by the token of the work they were sent to. */
export class Signals {
  private readonly received: Collection<Signal[]>;
  private readonly assumed: Collection<string[]>;
  private readonly abandoned: Collection<string[]>;
  private readonly arrivals = new EventEmitter().setMaxListeners(0);

  constructor(store: Store) {
    this.received = store.collection('resource-signals');
    this.assumed = store.collection('assumed-signals');
    this.abandoned = store.collection('abandoned-signals');
  }

  list(stackId: string, token: string): Signal[] {
    return this.received.get(stackId, token) ?? [];
  }

  /** Stores a signal, and says whether it is new. A repeated unique id is ignored. */
  add(stackId: string, token: string, signal: Signal): boolean {
    const earlier = this.list(stackId, token);
    if (earlier.some(({ uniqueId }) => uniqueId === signal.uniqueId)) return false;
    this.received.put(stackId, token, [...earlier, signal]);
    this.arrivals.emit(stackId);
    return true;
  }

  /** Takes the resources as signalled by `sender`, in place of those that its predecessor would have signalled. */
  assume(stackId: string, sender: string, targets: Iterable<string>): void {
    this.assumed.put(stackId, sender, [...targets]);
    this.arrivals.emit(stackId);
  }

  isAssumed(stackId: string, { logicalId, type }: { logicalId: string; type: string }): boolean {
    return this.assumed.list(stackId).some((targets) => targets.includes(logicalId) || targets.includes(type));
  }

  /** Records that an instance will send no more signals. A wait that needed them ends early, as if it had timed out. */
  abandon(stackId: string, token: string, instanceId: string): void {
    this.abandoned.put(stackId, token, [...this.silentSenders(stackId, token), instanceId]);
    this.arrivals.emit(stackId);
  }

  silentSenders(stackId: string, token: string): string[] {
    return this.abandoned.get(stackId, token) ?? [];
  }

  /** Resolves when something has arrived for the stack. */
  next(stackId: string, signal: AbortSignal): Promise<unknown> {
    return once(this.arrivals, stackId, { signal });
  }

  clear(stackId: string): void {
    this.received.clear(stackId);
    this.assumed.clear(stackId);
    this.abandoned.clear(stackId);
  }
}
