import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import { LIMITS } from '../../template/limits.ts';
import type { Stack } from './records.ts';
import type { StackStore } from './stack-store.ts';

export const MAX_NESTED_RESOURCES = 2500;
export const TOO_MANY_RESOURCES = 'Limit on the number of resources in a single stack operation exceeded';
export const OVER_QUOTA = {
  explanation: `One operation can create, update or remove ${MAX_NESTED_RESOURCES} resources, those of nested stacks included. Deploy the change in steps.`,
};

export type Counter = (more: number, measure?: 'count' | 'characters') => boolean;

/** How many resources each stack's latest create or update has touched, with those of the stacks that it drove. */
export class Quota {
  private readonly tallies: Collection<{ operationId?: string; count: number; characters: number }>;

  constructor(
    store: Store,
    private readonly stacks: StackStore,
  ) {
    this.tallies = store.collection('operation-sizes');
  }

  /** Gives the function that counts more resources or text of this stack, and says whether they are within the quota. */
  counterFor(stack: Stack): Counter {
    let driver = stack;
    while (driver.parent && driver.operation?.parentToken) driver = this.stacks.get(driver.parent.id);
    const { id, operationId } = driver;
    return (more, measure = 'count') => {
      const last = this.tallies.get('', id);
      const tally = { count: 0, characters: 0, ...(last?.operationId === operationId && last), operationId };
      tally[measure] += more;
      this.tallies.put('', id, tally);
      return tally[measure] <= (measure === 'count' ? MAX_NESTED_RESOURCES : LIMITS.operationCharacters);
    };
  }

  forget(stackId: string): void {
    this.tallies.delete('', stackId);
  }
}
