import type { Json, JsonPath } from '../lib/json.ts';
import { UNKNOWN } from '../template/model.ts';
import type { Place } from '../template/source-map.ts';
import { isScalar, objectOf } from '../template/values.ts';
import { hole, type Text, textAt } from './text.ts';

/** An evaluated value, with holes for what is unknown, and where each part of it was written. */
export interface Traced {
  path: JsonPath;
  json: Json;
  /** The value as the template has it, before evaluation. */
  written: Json;
  text?: Text;
  /** The argument, if this is an `Fn::Base64`. */
  decoded?: Text;
  members?: Map<string, Traced>;
}

export function memberAt(root: Traced | undefined, path: JsonPath): Traced | undefined {
  return path.reduce((node, step) => node?.members?.get(String(step)), root);
}

/** Turns a path through evaluated values into one through the functions that gave them. */
export function placeOf(root: Traced, path: JsonPath): Place {
  const [step, ...rest] = path;
  const member = step === undefined ? undefined : root.members?.get(String(step));
  return member ? placeOf(member, rest) : { path: [...root.path, ...path] };
}

/** A value that no function put together. `name` names the hole that stands for it if it is unknown. */
export function computed(value: Json, path: JsonPath, name = ''): Traced {
  if (!isScalar(value)) return container(value, path, (member) => computed(member, path, name));
  const text = textAt(value === UNKNOWN ? hole(name) : String(value), { path });
  return { path, written: text.value, json: text.value, text };
}

export function container(
  written: Json,
  path: JsonPath,
  trace: (member: Json, key: string | number) => Traced | undefined,
): Traced {
  if (Array.isArray(written)) {
    const items = written.flatMap((item, index) => trace(item, index) ?? []);
    const members = new Map(items.map((item, index) => [String(index), item]));
    return { path, written, json: items.map(({ json }) => json), members };
  }
  const members = new Map<string, Traced>();
  for (const [key, member] of Object.entries(objectOf(written))) {
    const traced = trace(member, key);
    if (traced) members.set(key, traced);
  }
  return { path, written, json: Object.fromEntries([...members].map(([key, { json }]) => [key, json])), members };
}
