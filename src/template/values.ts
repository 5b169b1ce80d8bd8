import { isJsonObject, type Json, type JsonObject, type JsonPath } from '../lib/json.ts';

// These helpers read and walk the JSON values of a template.

export type Scalar = string | number | boolean;

export function isScalar(value: unknown): value is Scalar {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
}

export function textOf(value: Json | undefined): string | undefined {
  return isScalar(value) ? String(value) : undefined;
}

/** Looks up a name that a user chose, which may be `constructor`. */
export function own<T>(record: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Returns the value if it is an object, and otherwise an empty one, which suits sections that may be left out. */
export function objectOf(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

/** Calls `visit` for each member or item that is not a scalar, with its key on the end of `trail` meanwhile. */
export function descend(value: Json, trail: (string | number)[], visit: (child: Json) => void): void {
  const step = (child: Json, key: string | number): void => {
    if (isScalar(child)) return;
    trail.push(key);
    visit(child);
    trail.pop();
  };
  if (Array.isArray(value)) value.forEach(step);
  else if (isJsonObject(value)) for (const key of Object.keys(value)) step(value[key] ?? null, key);
}

/** Returns a copy with each member converted. Members that become undefined are left out. */
export function mapMembers(object: JsonObject, convert: (value: Json, key: string) => Json | undefined): JsonObject {
  const entries: [string, Json][] = [];
  // `Object.entries` is several times slower on an object of many members.
  for (const key of Object.keys(object)) {
    const converted = convert(object[key] as Json, key);
    if (converted !== undefined) entries.push([key, converted]);
  }
  return Object.fromEntries(entries);
}

/** Works like `mapMembers`, on lists too. A scalar has no children and comes back as it is. */
export function mapChildren(value: Json, convert: (child: Json, key: string | number) => Json | undefined): Json {
  if (Array.isArray(value)) return value.map(convert).filter((item) => item !== undefined);
  return isJsonObject(value) ? mapMembers(value, convert) : value;
}

/** Visits a value and every list, object and null in it, parents first. The path changes as the walk goes on: copy it. */
export function walk(root: Json, rootPath: JsonPath, visit: (value: Json, path: JsonPath) => void): void {
  const trail = [...rootPath];
  const enter = (value: Json): void => {
    visit(value, trail);
    descend(value, trail, enter);
  };
  enter(root);
}

export function pointer(path: JsonPath): string {
  return `/${path.join('/')}`;
}

/** Formats a path below a resource's Properties, such as `SecurityGroupIngress[0].FromPort`. */
export function propertyName(path: JsonPath): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
  return steps.join('').slice(1);
}

export function isDecimal(text: string): boolean {
  return /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text);
}

/** Names the kind of a value without showing it, since it may be a secret. */
export function kindOf(value: Json | undefined): string {
  if (value === undefined || value === null) return 'nothing';
  if (Array.isArray(value)) return 'a list';
  return isJsonObject(value) ? 'an object' : 'a single value';
}
