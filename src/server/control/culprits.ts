import type { Finding } from '../../diagnose/facts.ts';
import { place } from '../../diagnose/place.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/records.ts';
import { deployedSource } from './failures.ts';

/** Where the resource that stood in a guest's way is declared, if that is in the guest's stack or a relative of it. */
export function placeOfCulprit(
  engine: Engine,
  guestStack: Stack,
  { id, name }: NonNullable<Finding['culprit']>,
  startedAt: number,
): ReturnType<typeof place> | undefined {
  let root = guestStack;
  while (root.parent) root = engine.stacks.get(root.parent.id);
  for (const stack of engine.stacks.family(root)) {
    // The physical id of a security group may be its name.
    const event = engine.journal
      .since(stack.id, 0)
      .find(({ physicalId, logicalId }) => physicalId === id || (stack.id === guestStack.id && logicalId === name));
    if (event) return place(deployedSource(engine, stack, startedAt), ['Resources', event.logicalId]);
  }
  return undefined;
}
