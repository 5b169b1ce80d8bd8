import type { Parts } from '../parts.ts';

export function supplyGiven(_parts: Parts, _request: unknown): Promise<unknown> {
  throw new Error('This is not implemented.');
}
