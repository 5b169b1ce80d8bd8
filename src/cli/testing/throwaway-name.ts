import { randomBytes } from 'node:crypto';

/** Templates build names from the stack's, and some of those have limits as low as 32. */
const LONGEST_STEM = 14;

export function throwawayName(name: string): string {
  return `${name.toLowerCase().slice(0, LONGEST_STEM).replace(/-$/, '')}-${randomBytes(3).toString('hex')}`;
}
