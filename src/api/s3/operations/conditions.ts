import type { StoredObject } from '../../../services/s3/model.ts';
import { sameEtag } from '../../../services/s3/objects.ts';
import { lastModified } from './object-settings.ts';

/** The first conditional header that does not hold. A test of the ETag overrides its fellow test of the date. */
export function failedCondition(
  object: StoredObject,
  headers: Record<string, string>,
  prefix = '',
): 'If-Match' | 'If-Unmodified-Since' | 'If-None-Match' | 'If-Modified-Since' | undefined {
  const matches = (name: string): boolean | undefined =>
    headers[prefix + name]
      ?.split(',')
      .some((etag) => etag.trim() === '*' || sameEtag(etag.trim(), object.content.etag));
  // A date that is missing or malformed is NaN, with which every comparison is false.
  const date = (name: string): number => Date.parse(headers[prefix + name] ?? '');
  const modifiedAt = lastModified(object).getTime();

  if (matches('if-match') === false) return 'If-Match';
  if (!matches('if-match') && modifiedAt > date('if-unmodified-since')) return 'If-Unmodified-Since';
  if (matches('if-none-match')) return 'If-None-Match';
  if (matches('if-none-match') === undefined && modifiedAt <= date('if-modified-since')) return 'If-Modified-Since';
  return undefined;
}
