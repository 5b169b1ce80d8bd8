import type { Engine } from '../../../engine/engine.ts';
import type { ResourceRecord, Stack } from '../../../engine/state/records.ts';
import { STACK_TYPE } from '../../../lib/statuses.ts';
import { isCustomType } from '../../../template/checks/resources.ts';
import type { CustomRequests } from './requests.ts';

// A provider that fails on Create mostly fails on the Delete of the rollback too, and its code cannot be mended while
// the stack is stuck. On AWS one deletes the stack and retains the resource. Stackyard's own commands do that unasked.

function undeleted(engine: Engine, root: Stack): { stack: Stack; record: ResourceRecord }[] {
  return engine.stacks.family(root).flatMap((stack) =>
    engine.resources
      .list(stack.id)
      .filter(({ type, status }) => status === 'DELETE_FAILED' && type !== STACK_TYPE)
      .map((record) => ({ stack, record })),
  );
}

function wasNeverCreated({ record }: { record: ResourceRecord }): boolean {
  return isCustomType(record.type) && !record.created;
}

/** Whether a creation's rollback failed only on custom resources that had never been created. */
export function isStuckOnNeverCreated(engine: Engine, root: Stack): boolean {
  const stuck = root.status === 'ROLLBACK_FAILED' ? undeleted(engine, root) : [];
  return stuck.length > 0 && stuck.every(wasNeverCreated);
}

/** Lets the next deletion pass over those resources, and returns a note for each. */
export function giveUpNeverCreated(engine: Engine, requests: CustomRequests, root: Stack): string[] {
  return undeleted(engine, root)
    .filter(wasNeverCreated)
    .map(({ stack, record: { logicalId, physicalId = '' } }) => {
      requests.setProvided(stack.id, logicalId, physicalId, false);
      return `${logicalId} was never created, and its provider failed to delete it, so it is not asked again.`;
    });
}
