import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../lib/json.ts';
import { resourceSchema } from '../../schemas/resource-schemas.ts';
import { isCustomType } from '../../template/checks/resources.ts';
import type { ResourceHandler, Tag } from '../contract.ts';
import type { EngineState } from '../state/engine-state.ts';
import type { Definition, ResourceRecord, StackIdentity } from '../state/records.ts';

// These comparisons are shared by planning and execution, so that a change set and its deployment agree.

export function changedKeys(before: JsonObject, after: JsonObject): string[] {
  const keys = new Set([...Object.keys(after), ...Object.keys(before)]);
  return [...keys].filter((key) => !isDeepStrictEqual(before[key], after[key]));
}

/** Says whether two definitions have the same template and the same parameter values. */
export function isSameRequest(one: Definition | undefined, other: Definition | undefined): boolean {
  return one?.templateId === other?.templateId && isDeepStrictEqual(one?.parameters, other?.parameters);
}

export function sameTags(some: Tag[], others: Tag[]): boolean {
  const asMap = (tags: Tag[]): Map<string, string> => new Map(tags.map(({ Key, Value }) => [Key, Value]));
  return isDeepStrictEqual(asMap(some), asMap(others));
}

/** A stack's tags reach only the types that take tags. */
export function tagsChanged(record: ResourceRecord, stackTags: Tag[]): boolean {
  return !sameTags(record.tags, stackTags) && resourceSchema(record.type)?.properties.Tags !== undefined;
}

export function replacementRule(type: string, property: string): 'yes' | 'no' | 'maybe' {
  // A custom resource's provider decides.
  if (isCustomType(type)) return 'maybe';
  return resourceSchema(type)?.properties[property]?.replacement ?? 'no';
}

/** Returns the property in which a user may name the resource. For a recorded type it is the one that identifies it. */
export function namePropertyOf(handler: ResourceHandler<unknown, unknown>, type: string): string | undefined {
  if (!handler.recorded) return handler.nameProperty;
  const [identifier, ...others] = resourceSchema(type)?.primaryIdentifier ?? [];
  return others.length === 0 && /(Name|Identifier)$/.test(identifier ?? '') ? identifier : undefined;
}

export function needsReplacement(
  handler: ResourceHandler<unknown, unknown>,
  record: ResourceRecord,
  next: ResourceRecord,
  changed: string[],
): boolean {
  return changed.some((property) => {
    const rule = replacementRule(record.type, property);
    return (
      rule === 'yes' ||
      (rule === 'maybe' && handler.replaces?.(property, record.properties, next.properties, next.resolved.updatePolicy))
    );
  });
}

/**
 * Lists the properties that read an SSM parameter which has changed since. AWS looks only if the template or its values
 * did too.
 */
export function outdatedProperties(
  { environment }: Pick<EngineState, 'environment'>,
  { region }: StackIdentity,
  { ssmReadings = [] }: ResourceRecord,
  before: Definition | undefined,
  after: Definition | undefined,
): string[] {
  if (ssmReadings.length === 0 || isSameRequest(before, after)) return [];
  return ssmReadings
    .filter(({ name, value }) => environment.account(region).ssmParameter(name)?.value !== value)
    .map(({ property }) => property);
}
