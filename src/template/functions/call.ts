import { isJsonObject, type Json } from '../../lib/json.ts';

export interface Call {
  name: string;
  argument: Json;
}

/** An intrinsic function is an object whose only key is the function's name. */
export function callOf(value: Json | undefined): Call | undefined {
  if (!isJsonObject(value)) return undefined;
  const keys = Object.keys(value);
  const name = keys[0];
  if (keys.length !== 1 || name === undefined || !(name === 'Ref' || name.startsWith('Fn::'))) return undefined;
  return { name, argument: value[name] ?? null };
}

/**
 * Returns the name in `{Condition: name}`. That is a function only where a truth value is due: policies use the key
 * too.
 */
export function conditionNameOf(value: Json | undefined): string | undefined {
  const isReference = isJsonObject(value) && Object.keys(value).length === 1;
  return isReference && typeof value.Condition === 'string' ? value.Condition : undefined;
}

/** `Stack.Outputs.Name` is the attribute `Outputs.Name` of `Stack`. */
export function splitAttribute(text: string): string[] {
  const dot = text.indexOf('.');
  return dot < 0 ? [text] : [text.slice(0, dot), text.slice(dot + 1)];
}

/** Returns the resource and the attribute of an `Fn::GetAtt`, in either spelling. */
export function attributeArguments(argument: Json): Json[] {
  if (typeof argument === 'string') return splitAttribute(argument);
  return Array.isArray(argument) ? argument : [];
}

export type SubPart = string | { variable: string };

/** Splits the text of an `Fn::Sub` into literal text and variables. */
export function subParts(text: string): SubPart[] {
  const parts: SubPart[] = [];
  let done = 0;
  for (let start = text.indexOf('${'); start >= 0; start = text.indexOf('${', done)) {
    if (text[start + 2] === '!') {
      parts.push(text.slice(done, start + 2));
      done = start + 3;
      continue;
    }
    const end = text.indexOf('}', start);
    if (end < 0) break;
    parts.push(text.slice(done, start), { variable: text.slice(start + 2, end).trim() });
    done = end + 1;
  }
  parts.push(text.slice(done));
  return parts;
}
