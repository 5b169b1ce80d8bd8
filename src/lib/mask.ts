/** The text that stands for a secret, as in AWS's replies. */
export const MASK = '****';

/** Marks where text was cut before it could be masked, so that a part of a secret beside it can be masked too. */
export const CUT = '[…]';

/** Returns the last characters of a text that has not been masked yet, and marks the cut. */
export function endOf(text: string, length: number): string {
  return text.length > length ? CUT + text.slice(-length) : text;
}

export function startOf(text: string, length: number): string {
  return text.length > length ? text.slice(0, length) + CUT : text;
}
