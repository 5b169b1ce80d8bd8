// Finds and names the resources of a stack and of its nested stacks.
import type { Instance } from '../../aws/ec2/ec2.ts';
import { bindDefinition } from '../../engine/definition/definition.ts';
import { attempt } from '../../engine/definition/resolvers.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/state/records.ts';
import { resourcePath } from '../../engine/state/stack-store.ts';
import type { BoundResource } from '../../template/model.ts';
import type { Records } from './sources.ts';

export { resourcePath };

export interface PlacedInstance {
  instance: Instance;
  stack: Stack;
  resource: string;
}

/** The instances of a stack and its nested stacks, terminated ones too. */
export function instancesOf({ engine, services }: Records, root: Stack): PlacedInstance[] {
  return engine.stacks.family(root).flatMap((stack) =>
    services.ec2.instances.ofStack(stack.id).map((instance) => ({
      instance,
      stack,
      resource: resourcePath(engine, stack, instance.logicalId ?? instance.id),
    })),
  );
}

interface PlacedResource {
  stack: Stack;
  logicalId?: string;
}

/** Whether a deployment would have begun `resource` only after `other`, in the same stack or across nested ones. */
export function dependsOn(engine: Engine, resource: PlacedResource, other: PlacedResource): boolean {
  const theirs = holdersOf(engine, other.stack, other.logicalId ?? '');
  for (const [stackId, logicalId] of holdersOf(engine, resource.stack, resource.logicalId ?? '')) {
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

/** The resources that a stack's template calls for, with their dependencies. A faulty template has none. */
export function declaredIn(engine: Engine, stack: Stack): Map<string, BoundResource> {
  return (stack.definition && attempt(() => bindDefinition(engine, stack, stack.definition).resources)) ?? new Map();
}
