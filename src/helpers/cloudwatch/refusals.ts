// The CloudWatch agent's verdict on a configuration, in its words. The agent and `check` share it.
import { isJsonObject, type Json, type JsonObject, type JsonPath } from '../../lib/json.ts';
import { CONFIGURATION, MEASUREMENTS, type Shape } from './shapes.ts';

export interface Refusal {
  path: JsonPath;
  /** The member at fault, where the agent names only the object that holds it. */
  member?: string | number;
  message: string;
}

const BOUNDS = {
  string: ['String length must be greater than or equal to #', 'String length must be less than or equal to #'],
  integer: ['Must be greater than or equal to #', 'Must be less than or equal to #'],
  array: ['Array must have at least # items', 'Array must have at most # items'],
  object: ['Must have at least # properties', 'Must have at most # properties'],
};

/** `isKnown` tells a string that is final from one that is yet to be filled in. */
export function refusalsOf(configuration: JsonObject, isKnown: (text: string) => boolean = () => true): Refusal[] {
  const refusals = [...misfits(configuration, CONFIGURATION, [], isKnown)];
  return refusals.length > 0
    ? refusals
    : [...unknownMeasurements(configuration, isKnown), ...rivalRetentions(configuration, isKnown)];
}

export function describeRefusal({ path, message }: Refusal): string {
  return `Under path : /${path.join('/')} | Error : ${message}`;
}

export function memberAt(value: Json | undefined, ...keys: string[]): Json | undefined {
  return keys.reduce((outer, key) => (isJsonObject(outer) ? outer[key] : undefined), value);
}

export const COLLECT_LIST = ['logs', 'logs_collected', 'files', 'collect_list'];

function typeOf(value: Json): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : Number.isInteger(value) ? 'integer' : typeof value;
}

function* misfits(value: Json, shape: Shape, path: JsonPath, isKnown: (text: string) => boolean): Generator<Refusal> {
  const { type, values, min = -Infinity, max = Infinity } = shape;
  if (!type) return;
  if (typeOf(value) !== type)
    return yield { path, message: `Invalid type. Expected: ${type}, given: ${typeOf(value)}` };
  if (type === 'boolean' || (typeof value === 'string' && !isKnown(value))) return;
  if (values && !values.includes(value as string)) {
    const choices = values.map((each) => JSON.stringify(each)).join(', ');
    yield { path, message: `${path.join('.')} must be one of the following: ${choices}` };
  }
  const size = typeof value === 'number' ? value : Object.keys(value as object).length;
  if (size < min) yield { path, message: BOUNDS[type][0]!.replace('#', String(min)) };
  if (size > max) yield { path, message: BOUNDS[type][1]!.replace('#', String(max)) };

  if (Array.isArray(value)) {
    const seen = new Map<string, number>();
    for (const [index, item] of value.entries()) {
      const twin = shape.isUnique ? seen.get(JSON.stringify(item)) : undefined;
      if (twin !== undefined) yield { path, member: index, message: `array items[${twin},${index}] must be unique` };
      seen.set(JSON.stringify(item), index);
      yield* misfits(item, shape.items ?? {}, [...path, index], isKnown);
    }
  } else if (isJsonObject(value) && Object.keys(value).every(isKnown)) {
    const members = new Map(Object.entries(shape.members ?? {}));
    for (const [member, inner] of Object.entries(value)) {
      const innerShape = members.get(member) ?? shape.others ?? {};
      if (innerShape) yield* misfits(inner, innerShape, [...path, member], isKnown);
      else yield { path, member, message: `Additional property ${member} is not allowed` };
    }
    for (const names of shape.required ?? []) {
      if (!names.some((name) => name in value)) yield { path, message: `${names[0]} is required` };
    }
  }
}

function* unknownMeasurements(configuration: JsonObject, isKnown: (text: string) => boolean): Generator<Refusal> {
  for (const [plugin, names] of MEASUREMENTS) {
    const path = ['metrics', 'metrics_collected', plugin, 'measurement'];
    for (const [member, item] of ((memberAt(configuration, ...path) ?? []) as Json[]).entries()) {
      const name = isJsonObject(item) ? item.name : item;
      if (typeof name !== 'string' || !isKnown(name)) continue;
      if (names.test(name.trim().replace(new RegExp(`^${plugin}_`), ''))) continue;
      yield { path, member, message: `measurement name ${name} is invalid` };
    }
  }
}

function* rivalRetentions(configuration: JsonObject, isKnown: (text: string) => boolean): Generator<Refusal> {
  const files = (memberAt(configuration, ...COLLECT_LIST) ?? []) as {
    log_group_name?: string;
    retention_in_days?: number;
  }[];
  const retentions = new Map<string, number>();
  for (const [member, { log_group_name: group, retention_in_days: days = -1 }] of files.entries()) {
    if (!group || !isKnown(group) || days < 0) continue;
    if ((retentions.get(group) ?? days) !== days) {
      const message = `Different retention_in_days values can't be set for the same log group: ${group}`;
      yield { path: COLLECT_LIST, member, message };
    }
    retentions.set(group, days);
  }
}
