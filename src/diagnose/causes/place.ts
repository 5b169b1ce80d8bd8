import type { JsonPath } from '../../lib/json.ts';
import { startOf } from '../../lib/mask.ts';
import type { Diagnosis } from '../../protocol/control/control.ts';
import type { Position } from '../../template/diagnostic.ts';
import { sourceMapOf } from '../../template/source-map.ts';

// This file turns a path in a template into the line, column and excerpt of a diagnosis.

/** A template's text, and its file if it came from one. */
export interface Source {
  text: string;
  file?: string;
}

const LINES_AROUND = 2;
const LONGEST_LINE = 200;

export function place(
  source: Source,
  path: JsonPath,
  position?: Position,
): Pick<Diagnosis, 'file' | 'line' | 'column' | 'excerpt'> {
  const { line, column } = sourceMapOf(source.text).positionOf({ path, position });
  const firstLine = Math.max(1, line - LINES_AROUND);
  const lines = source.text.split(/\r\n?|\n/).slice(firstLine - 1, line + LINES_AROUND);
  return {
    file: source.file ?? null,
    line,
    column,
    excerpt: { firstLine, text: lines.map((each) => startOf(each, LONGEST_LINE)).join('\n') },
  };
}
