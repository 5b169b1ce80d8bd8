import type { Json } from '../lib/json.ts';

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

/** Says whether Python takes the value for false. AWS's scripts treat all such values as not given. */
export function isEmpty(value: Value | undefined): boolean {
  if (value instanceof Map) return value.size === 0;
  if (Array.isArray(value)) return value.length === 0;
  return value instanceof Numeral ? Number(value.text) === 0 : !value;
}

/** Reads a flag as AWS's script reads `enabled`, `ensureRunning` and `ignoreErrors`. */
export function isTruthy(value: Value | undefined): boolean {
  if (typeof value === 'string') return ['true', 'yes', 'y', '1'].includes(value.trim().toLowerCase());
  return value instanceof Numeral ? Number(value.text) === 1 : value === true;
}

/** Compares two values deeply, and ignores the order of keys. */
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

/** Compares strings as Python does. UTF-8 bytes sort by code point; JavaScript's UTF-16 units do not. */
export function byCodePoint(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

/**
 * Decodes as Python does: foreign characters are skipped, but padding is required. Returns undefined if the padding is
 * wrong.
 */
export function decodeBase64(text: string): Buffer | undefined {
  const clean = text.replace(/[^A-Za-z0-9+/=]/g, '');
  const digits = clean.includes('=') ? clean.indexOf('=') : clean.length;
  const padding = (4 - (digits % 4)) % 4;
  return padding < 3 && clean.startsWith('='.repeat(padding), digits) ? Buffer.from(clean, 'base64') : undefined;
}
