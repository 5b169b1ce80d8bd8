import { ApiError } from '../../protocol/api-error.ts';

/**
 * One page of items in the order of their keys. The token holds the last key, so that deleting what one has read
 * skips nothing. `invalidToken` is the service's error code.
 */
export function pageByKey<T>(
  items: T[],
  keyOf: (item: T) => string,
  request: { token: string | undefined; size: number; invalidToken: string },
): { items: T[]; token: string | undefined } {
  const decoded = Buffer.from(request.token ?? '', 'base64url').toString();
  if (request.token && !decoded.startsWith('>'))
    throw new ApiError(request.invalidToken, 'The paging token is not valid.');
  const rest = items
    .map((item) => ({ item, key: `>${keyOf(item)}` }))
    .filter(({ key }) => key > decoded)
    .sort((left, right) => (left.key < right.key ? -1 : 1));
  const last = rest.length > request.size ? rest[request.size - 1] : undefined;
  return {
    items: rest.slice(0, request.size).map(({ item }) => item),
    token: last && Buffer.from(last.key).toString('base64url'),
  };
}
