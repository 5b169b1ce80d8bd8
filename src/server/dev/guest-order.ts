import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/records.ts';
import type { PlacedInstance } from '../control/targets.ts';

/** Whether a deployment would have begun `guest` only after `other`, in the same stack or across nested ones. */
export function dependsOn(engine: Engine, guest: PlacedInstance, other: PlacedInstance): boolean {
  const theirs = holdersOf(engine, other.stack, other.instance.logicalId ?? '');
  for (const [stackId, logicalId] of holdersOf(engine, guest.stack, guest.instance.logicalId ?? '')) {
    const target = theirs.get(stackId);
    if (target !== undefined) return needsOf(engine, stackId, logicalId).has(target);
  }
  return false;
}

/** By stack id, innermost first: the resource itself, then each that stands for a stack which holds it. */
function holdersOf(engine: Engine, { id, parent }: Stack, logicalId: string): Map<string, string> {
  const outer = parent ? holdersOf(engine, engine.stacks.get(parent.id), parent.logicalId) : [];
  return new Map([[id, logicalId], ...outer]);
}

/** The logical ids that a resource depends on, directly or not. */
function needsOf(engine: Engine, stackId: string, logicalId: string): Set<string | undefined> {
  const records = new Map(engine.resources.list(stackId).map((record) => [record.id, record]));
  const needs = new Set(engine.resources.get(stackId, logicalId)?.dependsOn);
  for (const id of needs) for (const further of records.get(id)?.dependsOn ?? []) needs.add(further);
  return new Set([...needs].map((id) => records.get(id)?.logicalId));
}
