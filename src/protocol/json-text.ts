import { isJsonObject, type JsonObject } from './json.ts';

/** Undefined unless the text is JSON, and an object. */
export function parseJsonObject(text: string | undefined): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text ?? '');
    return isJsonObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
