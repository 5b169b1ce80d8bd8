import { ApiError } from '../../lib/api-error.ts';

export interface PageRequest {
  token: string | undefined;
  size: number;
  /** The error code with which the service refuses a bad token. */
  invalidToken: string;
}

export interface Page<T> {
  items: T[];
  token: string | undefined;
}

/**
 * Returns one page in the order of keys. The token holds the last key, so that deleting what one has read skips
 * nothing.
 */
export function pageByKey<T>(items: T[], keyOf: (item: T) => string, request: PageRequest): Page<T> {
  const after = (last: string | undefined): T[] => sortedByKey(items, keyOf, (key) => last === undefined || key > last);
  return pageAfter(after, keyOf, request);
}

/** Works like `pageByKey` on items that already come in key order, and reads no further than the page. */
export function pageAfter<T>(
  after: (last: string | undefined) => Iterable<T>,
  keyOf: (item: T) => string,
  { token, size, invalidToken }: PageRequest,
): Page<T> {
  const decoded = token ? Buffer.from(token, 'base64url').toString() : undefined;
  if (decoded?.startsWith('>') === false) throw new ApiError(invalidToken, 'The paging token is not valid.');
  const { items, last } = takePage(after(decoded?.slice(1)), size);
  return { items, token: last === undefined ? undefined : Buffer.from(`>${keyOf(last)}`).toString('base64url') };
}

/** Takes a page of the wanted items. If more follow, it also gives the page's `last` item and the `next`, for a token. */
export function takePage<T>(
  all: Iterable<T>,
  size: number,
  isWanted: (item: T) => boolean = () => true,
): { items: T[]; last?: T; next?: T } {
  const items: T[] = [];
  for (const next of all) {
    if (!isWanted(next)) continue;
    const last = items[size - 1];
    if (last !== undefined) return { items, last, next };
    items.push(next);
  }
  return { items };
}

/** Returns the page that starts at `offset`. Its token is the next page's offset, in decimal. */
export function pageByOffset<T>(items: T[], offset: number, size: number): Page<T> {
  const end = offset + size;
  return { items: items.slice(offset, end), token: end < items.length ? String(end) : undefined };
}

/** Returns the items whose keys are wanted, in the order of those keys. */
export function sortedByKey<T>(items: T[], keyOf: (item: T) => string, isWanted: (key: string) => boolean): T[] {
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .filter(({ key }) => isWanted(key))
    .sort((left, right) => (left.key < right.key ? -1 : 1))
    .map(({ item }) => item);
}
