import type { BoundResource, BoundTemplate } from '../../template/model.ts';
import type { Environment } from '../environment.ts';

/** Decides which of a template's resources another may wait for without a DependsOn, so that no wait is a deadlock. */
export class Siblings {
  /** The resources that wait for each logical id, either by the template's dependencies or through `claim`. */
  private readonly waiters = new Map<string, string[]>();
  private readonly slow: Set<string>;

  constructor(
    private readonly template: BoundTemplate,
    environment: Environment,
  ) {
    const resources = [...template.resources.values()];
    for (const { logicalId, dependsOn } of resources) for (const other of dependsOn) this.noteWait(logicalId, other);
    // A signal may come only once the resource that asks is complete, and a child stack may wait for signals.
    const awaitsSignals = ({ type }: BoundResource): boolean => {
      const handler = environment.handlerFor(type);
      return handler.acceptsSignals === true || handler.childRequest !== undefined;
    };
    this.slow = this.withWaiters(resources.filter(awaitsSignals).map(({ logicalId }) => logicalId));
  }

  /** Returns the resources of these types that `logicalId` can wait for. From now on it counts as waiting for them. */
  claim(logicalId: string, types: readonly string[]): BoundResource[] {
    const blocked = this.withWaiters([logicalId]);
    const siblings = [...this.template.resources.values()].filter(
      (each) => types.includes(each.type) && !blocked.has(each.logicalId) && !this.slow.has(each.logicalId),
    );
    for (const sibling of siblings) this.noteWait(logicalId, sibling.logicalId);
    return siblings;
  }

  private noteWait(waiter: string, awaited: string): void {
    const waiters = this.waiters.get(awaited);
    if (waiters) waiters.push(waiter);
    else this.waiters.set(awaited, [waiter]);
  }

  private withWaiters(logicalIds: string[]): Set<string> {
    const found = new Set(logicalIds);
    for (const each of found) for (const waiter of this.waiters.get(each) ?? []) found.add(waiter);
    return found;
  }
}
