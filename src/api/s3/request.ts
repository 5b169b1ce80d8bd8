import { ApiError } from '../../protocol/api-error.ts';
import type { HttpRequest } from '../../protocol/http.ts';
import { invalidArgument } from '../../services/s3/errors.ts';
import { splitUrl } from '../endpoint.ts';
import { addressOf } from './addressing.ts';

/** A request's parts, decoded. `bucket` and `key` are empty if it names none. */
export interface S3Request {
  request: HttpRequest;
  bucket: string;
  key: string;
  versionId: string | undefined;
  virtualHosted: boolean;
  query: URLSearchParams;
  /** With the `x-amz-` headers that a presigned URL carries in its query. */
  headers: Record<string, string>;
}

export function parseRequest(request: HttpRequest): S3Request {
  const { bucket = '', encodedKey, virtualHosted } = addressOf(request);
  const query = new URLSearchParams(splitUrl(request.url).query);
  const hoisted = [...query]
    .filter(([name]) => /^x-amz-[\w.-]+$/.test(name))
    .map(([name, value]): [string, string] => [name.toLowerCase(), headerValue(name, value)]);
  const headers = { ...request.headers, ...Object.fromEntries(hoisted) };
  const versionId = query.get('versionId') ?? undefined;
  return { request, bucket, key: decodePath(encodedKey), versionId, virtualHosted, query, headers };
}

/** S3 reads a plus sign in a path as a space. */
export function decodePath(path: string): string {
  try {
    if (!path.includes('%00')) return decodeURIComponent(path.replaceAll('+', ' '));
  } catch {
    // Refused below.
  }
  throw new ApiError('InvalidURI', "Couldn't parse the specified URI.");
}

/** Text from a query as Node holds a header's value: one character for each byte. */
export function headerValue(name: string, text: string): string {
  if (/\p{Cc}/u.test(text)) throw invalidArgument('Header value cannot contain control characters.', name, '');
  return Buffer.from(text).toString('latin1');
}
