import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../protocol/json.ts';
import { resourceSchema } from '../schemas/resource-schemas.ts';
import type { ResourceHandler, Tag } from './contract.ts';
import type { Definition, ResourceRecord } from './records.ts';

export function changedKeys(before: JsonObject, after: JsonObject): string[] {
  const keys = new Set([...Object.keys(after), ...Object.keys(before)]);
  return [...keys].filter((key) => !isDeepStrictEqual(before[key], after[key]));
}

/** The same template with the same parameter values. */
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
  return resourceSchema(type)?.properties[property]?.replacement ?? 'no';
}

/** The property in which a user may name the resource. For a recorded type it is the one that identifies it. */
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
