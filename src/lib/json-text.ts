import { isJsonObject, type Json, type JsonObject } from './json.ts';

// These functions convert between users' JSON text and values, within limits that bound time and memory.

/** No request or document of AWS's comes near these. */
export const JSON_LIMITS = { depth: 100, values: 200_000 };

/** Whether a JSON text nests deeper, or has more values, than this. Nothing is built, so it is safe on any text. */
export function exceedsLimits(text: string, limits: { depth: number; values?: number }): boolean {
  let [depth, values, inString] = [0, 0, false];
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') inString = !inString;
    else if (inString) index += Number(character === '\\');
    else if (character === ']' || character === '}') depth--;
    else if (character === '[' || character === '{' || character === ',') {
      depth += Number(character !== ',');
      if (depth > limits.depth || ++values > (limits.values ?? Infinity)) return true;
    }
  }
  return false;
}

/**
 * Parses a user's JSON. It returns undefined for malformed or oversized text, because the parser's own message may
 * quote a secret.
 */
export function parseJson(text: string): Json | undefined {
  try {
    return exceedsLimits(text, JSON_LIMITS) ? undefined : (JSON.parse(text) as Json);
  } catch {
    return undefined;
  }
}

/** The object in a user's JSON text, or undefined if it holds anything else. */
export function parseJsonObject(text: string): JsonObject | undefined {
  const value = parseJson(text);
  return isJsonObject(value) ? value : undefined;
}

/** A policy that a template gives either as an object or as JSON text. */
export function jsonText(value: JsonObject | string): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
