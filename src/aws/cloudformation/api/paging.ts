import { pageByOffset, takePage } from '../../../api/wire/paging.ts';
import { validationError } from '../../../lib/api-error.ts';
import type { Placed } from '../../../store/collection.ts';

const PAGE_SIZE = 100;

/** Returns a page of a list. The token is an offset from its start. */
export function page<T>(items: T[], token: string | undefined): { items: T[]; NextToken?: string } {
  const found = pageByOffset(items, token === undefined ? 0 : readToken(token), PAGE_SIZE);
  return { items: found.items, NextToken: found.token };
}

/**
 * Returns a page of the wanted items of a history, which is read no further than that. Additions do not shift later
 * pages.
 */
export function pageFromEnd<T>(
  newestFirst: (before?: number) => Iterable<Placed<T>>,
  wanted: (item: T) => boolean,
  token: string | undefined,
): { items: T[]; NextToken?: string } {
  const history = newestFirst(token === undefined ? undefined : readToken(token));
  const { items, next } = takePage(history, PAGE_SIZE, ([, item]) => wanted(item));
  return { items: items.map(([, item]) => item), NextToken: next && String(next[0] + 1) };
}

export function readToken(token: string): number {
  if (/^\d{1,10}$/.test(token)) return Number(token);
  throw validationError('Invalid NextToken');
}
