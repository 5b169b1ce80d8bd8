import type { Json } from '../protocol/json.ts';

/** A number with the digits it was written with, so that version 1.10 is not 1.1. */
export class Numeral {
  constructor(readonly text: string) {}
}

/** JSON as the helpers need it. Objects are Maps, because packages and services run in document order. */
export type Value = null | boolean | string | Numeral | Value[] | Mapping;
export type Mapping = Map<string, Value>;

export function valueOf(json: Json): Value {
  if (typeof json === 'number') return new Numeral(String(json));
  if (Array.isArray(json)) return json.map(valueOf);
  if (json === null || typeof json !== 'object') return json;
  return new Map(Object.entries(json).map(([key, item]) => [key, valueOf(item)]));
}

/** What Python takes for false. AWS's scripts treat all of these as "not given". */
export function isEmpty(value: Value | undefined): boolean {
  if (value instanceof Map) return value.size === 0;
  if (Array.isArray(value)) return value.length === 0;
  return value instanceof Numeral ? Number(value.text) === 0 : !value;
}

/** How `enabled`, `ensureRunning` and `ignoreErrors` are read. */
export function isTruthy(value: Value | undefined): boolean {
  if (typeof value === 'string') return ['true', 'yes', 'y', '1'].includes(value.trim().toLowerCase());
  return value instanceof Numeral ? Number(value.text) === 1 : value === true;
}

/** Structural equality, key order aside. */
export function isSameValue(a: Value | undefined, b: Value | undefined): boolean {
  if (a instanceof Map && b instanceof Map) {
    return a.size === b.size && [...a].every(([key, item]) => isSameValue(item, b.get(key)));
  }
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => isSameValue(item, b[index]));
  }
  return a instanceof Numeral && b instanceof Numeral ? a.text === b.text : a === b;
}

/** Follows a path such as `a.b\.c`, where `\.` is a literal dot. Lists cannot be indexed. */
export function valueAt(root: Value | undefined, dottedPath: string): Value | undefined {
  let value = root;
  for (const key of dottedPath.split(/(?<!\\)\./)) {
    value = value instanceof Map ? value.get(key.replaceAll('\\.', '.')) : undefined;
  }
  return value;
}

/** Python's string order. UTF-8 bytes sort by code point; JavaScript's UTF-16 units do not. */
export function byCodePoint(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}
