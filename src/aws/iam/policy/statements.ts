import { isJsonObject, type Json, type JsonObject, listOf } from '../../../lib/json.ts';

export type Statement = JsonObject & {
  /** Whether `${...}` is a variable, as it is from version 2012-10-17 of the language. */
  variables?: boolean;
};

/** Returns an element's values as text, since numbers and booleans mean the same as their text. */
export function textsOf(value: Json | undefined): string[] {
  return listOf(value).flatMap((item) => (typeof item === 'object' ? [] : String(item)));
}

export function statementsOf(document: JsonObject): Statement[] {
  const variables = document.Version === '2012-10-17';
  return listOf(document.Statement)
    .filter(isJsonObject)
    .map((statement) => ({ ...statement, variables }));
}

export function principalsOf(element: Json | undefined, type: 'AWS' | 'Service'): string[] {
  if (element === '*') return [element];
  return isJsonObject(element) ? textsOf(element[type]) : [];
}
