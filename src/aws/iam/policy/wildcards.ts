import { ANY_TEXT, matchesPattern, ONE_CHARACTER, type Pattern } from '../../../lib/wildcards.ts';

// This file fills in policy variables and matches the wildcards in a policy's values.

/** A request's condition keys, by lower-case name. */
export type Context = ReadonlyMap<string, string[]>;

const VARIABLE = /(\$\{[^${}]*\}|\$\{\$\})/;

/** Evaluates `${key}`, `${key, 'default'}`, or one of the escapes `${*}`, `${?}` and `${$}`. */
function variableValue(variable: string, context: Context): string | undefined {
  const [name = '', ...fallback] = variable.slice(2, -1).split(',');
  if (/^[*?$]$/.test(name)) return name;
  return context.get(name.trim().toLowerCase())?.[0] ?? /'(.*)'/.exec(fallback.join(','))?.[1];
}

/**
 * Splits a text into alternating literals and variables' values. Returns undefined if a variable has no value, because
 * such a text matches nothing.
 */
function expand(text: string, context: Context | undefined): string[] | undefined {
  if (!context) return [text];
  const pieces = text.split(VARIABLE).map((piece, index) => (index % 2 ? variableValue(piece, context) : piece));
  return pieces.every((piece) => piece !== undefined) ? pieces : undefined;
}

export function substitute(text: string, context: Context | undefined): string | undefined {
  return expand(text, context)?.join('');
}

/** Matches `*` and `?`. Pass `context` to fill in variables, whose values are never wildcards. */
export function isLike(value: string, text: string, context?: Context): boolean {
  const pattern = expand(text, context)?.flatMap(
    (piece, index): Pattern =>
      piece.split('').map((mark) => (index % 2 ? mark : mark === '*' ? ANY_TEXT : mark === '?' ? ONE_CHARACTER : mark)),
  );
  return pattern !== undefined && matchesPattern(pattern, value);
}
