import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import { KEPT_MS } from './instance-logs.ts';
import type { Instance } from './model.ts';

const HOUR_MS = 60 * 60 * 1000;

const endedAgo = ({ terminatedAt = Date.now() }: Instance): number => Date.now() - terminatedAt;

/** Says whether EC2 has stopped listing an instance, which it does about an hour after termination. */
export const isPast = (instance: Instance): boolean => endedAgo(instance) >= HOUR_MS;

/** Instances that EC2 no longer knows, kept on disk alone for their logs and their part in a failure. */
export class PastInstances {
  private readonly instances: Collection<Instance>;
  private readonly idsByStack: Collection<string>;

  constructor(store: Store) {
    this.instances = store.collection('ec2.past-instance');
    this.idsByStack = store.collection('ec2.past-instances-of-stack');
  }

  find(id: string): Instance | undefined {
    return this.instances.get('', id);
  }

  ofStack(stackId: string): Instance[] {
    return this.idsByStack.list(stackId).flatMap((id) => this.find(id) ?? []);
  }

  /**
   * Yields the instances that are past keeping. They were added roughly in order of termination, so the first recent
   * one ends the search.
   */
  *expired(): Generator<Instance> {
    for (const [, instance] of this.instances.oldestFirst()) {
      if (endedAgo(instance) <= KEPT_MS) return;
      yield instance;
    }
  }

  add(instance: Instance): void {
    this.instances.put('', instance.id, instance);
    this.idsByStack.put(instance.stackId ?? '', instance.id, instance.id);
  }

  delete({ id, stackId = '' }: Instance): void {
    this.instances.delete('', id);
    this.idsByStack.delete(stackId, id);
  }
}
