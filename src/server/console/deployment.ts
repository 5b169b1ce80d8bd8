import { bindDefinition } from '../../engine/definition.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/records.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import type { BoundResource } from '../../template/model.ts';

/** When its last create or update began. */
export function startOf({ updatedAt, createdAt }: Stack): number {
  return updatedAt ?? createdAt;
}

/** The resources that its template calls for, with what they depend on. None if the template itself is at fault. */
export function declaredIn(engine: Engine, stack: Stack): Map<string, BoundResource> {
  try {
    return stack.definition ? bindDefinition(engine, stack, stack.definition).resources : new Map();
  } catch (error) {
    if (error instanceof TemplateError) return new Map();
    throw error;
  }
}
