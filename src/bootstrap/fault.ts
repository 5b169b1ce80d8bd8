import type { Place } from '../template/source-map.ts';

/** Something wrong in a template, under the name of the `check` rule that it breaks. */
export interface Fault {
  rule: string;
  message: string;
  place: Place;
  /** The deployment is sure to fail because of this fault. */
  certain?: boolean;
}

/** Joins the parts of a message, each with its full stop. */
export function sentences(...parts: (string | undefined)[]): string {
  return parts.flatMap((part) => (part?.trim() ? part.trim().replace(/(?<![.?])$/, '.') : [])).join(' ');
}
