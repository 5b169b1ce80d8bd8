import { type Position, TemplateError } from '../diagnostic.ts';
import { LIMITS } from '../limits.ts';

// These helpers are shared by the readers of JSON and YAML.

export const TOO_DEEP = `Values nest more than ${LIMITS.nesting} levels deep.`;

/** Drops a byte-order mark, and gives every line the same ending. */
export function normalized(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

export function formatOf(text: string): 'json' | 'yaml' {
  return /^\s*\{/.test(text) ? 'json' : 'yaml';
}

export function positionAt(text: string, offset: number): Position {
  const lines = text.slice(0, offset).split('\n');
  return { line: lines.length, column: (lines.at(-1) ?? '').length + 1 };
}

export function notWellFormed(format: 'JSON' | 'YAML', position: Position, explanation: string): TemplateError {
  // CloudFormation's JSON parser has stepped past the character when it complains.
  const column = position.column + (format === 'JSON' ? 1 : 0);
  const awsMessage = `Template format error: ${format} not well-formed. (line ${position.line}, column ${column})`;
  return new TemplateError([{ rule: 'syntax', awsMessage, explanation, path: [], position }]);
}

/**
 * Returns a number if JavaScript would print it as CloudFormation does, and otherwise its text, so that no digit is
 * lost.
 */
export function numberFrom(text: string): number | string {
  return String(Number(text)) === text ? Number(text) : text;
}
