import type { Diagnosis } from '../protocol/control.ts';
import type { JsonPath } from '../protocol/json.ts';
import type { Position } from '../template/diagnostic.ts';
import { locate } from '../template/locate.ts';

/** A template's text, and its file if it came from one. */
export interface Source {
  text: string;
  file?: string;
}

export function place(
  source: Source,
  path: JsonPath,
  position?: Position,
): Pick<Diagnosis, 'file' | 'line' | 'column'> {
  return { file: source.file ?? null, ...(position ?? locate(source.text, path)) };
}
