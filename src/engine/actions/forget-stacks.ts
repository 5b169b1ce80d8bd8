import type { Engine } from '../engine.ts';
import type { Stack } from '../state/records.ts';

/** AWS lists a deleted stack for 90 days. */
const KEPT_MS = 90 * 24 * 60 * 60 * 1000;

export function isLongDeleted({ status, deletedAt = Date.now() }: Stack): boolean {
  return status === 'DELETE_COMPLETE' && Date.now() - deletedAt >= KEPT_MS;
}

/**
 * Drops the stacks that were deleted long ago. A root and its nested stacks go together or not at all, since they name
 * each other and share their secrets.
 */
export function forgetDeletedStacks(engine: Engine, isNeeded: (stack: Stack) => boolean): void {
  const roots: Stack[] = [];
  for (const stack of engine.stacks.history()) {
    if (Date.now() - stack.createdAt < KEPT_MS) break;
    if (!stack.parent && isLongDeleted(stack)) roots.push(stack);
  }
  const families = roots.map((root) => engine.stacks.family(root));
  const stacks = families.filter((family) => family.every(isLongDeleted) && !family.some(isNeeded)).flat();
  if (stacks.length > 0) engine.changeSets.removeAllOf(new Set(stacks.map(({ id }) => id)), Date.now() - KEPT_MS);
  for (const stack of stacks) forget(engine, stack);
}

function forget(engine: Engine, stack: Stack): void {
  engine.resources.clear(stack.id);
  engine.journal.forget(stack.id);
  engine.quota.forget(stack.id);
  engine.redactor.forget(stack.id);
  engine.stacks.forget(stack);
}
