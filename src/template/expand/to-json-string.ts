import { isJsonObject, type Json, type JsonPath, listOf } from '../../lib/json.ts';
import { callOf } from '../functions/call.ts';
import type { Evaluator } from '../functions/evaluator.ts';
import { UNKNOWN } from '../model.ts';
import { mapChildren, textOf } from '../values.ts';
import { knownValue } from './known-value.ts';

/**
 * Returns the JSON text of a value, or an `Fn::Join` that makes it once resources exist. NoEcho values stay references.
 */
export function toJsonString(value: Json, path: JsonPath, evaluator: Evaluator): Json {
  function settle(node: Json, at: JsonPath): Json | undefined {
    const call = callOf(node);
    if (!call) return mapChildren(node, (child, key) => settle(child, [...at, key]));
    const known = knownValue(node, at, evaluator);
    const holds = evaluator.scope.conditions.get(textOf(listOf(call.argument)[0]) ?? '');
    // Following the branch here keeps its numbers and booleans, which evaluation turns into strings.
    if (call.name === 'Fn::If' && holds !== undefined) return settle(listOf(call.argument)[holds ? 1 : 2] ?? null, at);
    return known === UNKNOWN || (typeof known === 'string' && evaluator.readsSecret(node)) ? node : known;
  }

  const parts: Json[] = [];
  let text = '';

  function write(node: Json): void {
    if (callOf(node)) {
      parts.push(`${text}"`, escaped(node));
      text = '"';
    } else if (Array.isArray(node) || isJsonObject(node)) {
      const isList = Array.isArray(node);
      text += isList ? '[' : '{';
      for (const [at, [key, child]] of Object.entries(node).entries()) {
        text += (at > 0 ? ',' : '') + (isList ? '' : `${JSON.stringify(key)}:`);
        write(child);
      }
      text += isList ? ']' : '}';
    } else {
      text += JSON.stringify(node);
    }
  }

  write(settle(value, path) ?? null);
  return parts.length === 0 ? text : { 'Fn::Join': ['', [...parts, text]] };
}

/** Escapes a string that is not known yet, with the functions that a plain template has. */
function escaped(expression: Json): Json {
  return ['\\', '"', '\n', '\r', '\t'].reduce<Json>(
    (inner, character) => ({
      'Fn::Join': [JSON.stringify(character).slice(1, -1), { 'Fn::Split': [character, inner] }],
    }),
    expression,
  );
}
