import { splitUrl } from '../../../api/endpoint.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { bareHost } from '../../../lib/aws-hosts.ts';
import type { HttpRequest } from '../../../lib/http.ts';
import { invalidArgument } from '../errors.ts';
import { parseS3Host } from '../urls.ts';

/** A request's parts, decoded. `bucket` and `key` are empty if it names none. */
export interface S3Request {
  request: HttpRequest;
  bucket: string;
  key: string;
  versionId: string | undefined;
  virtualHosted: boolean;
  query: URLSearchParams;
  /** The headers include the `x-amz-` ones that a presigned URL carries in its query. */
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
    // A path that cannot be decoded is refused below.
  }
  throw new ApiError('InvalidURI', "Couldn't parse the specified URI.");
}

/** Converts text from a query to the form in which Node holds a header's value: one character for each byte. */
export function headerValue(name: string, text: string): string {
  if (/\p{Cc}/u.test(text)) throw invalidArgument('Header value cannot contain control characters.', name, '');
  return Buffer.from(text).toString('latin1');
}

export interface Address {
  bucket: string | undefined;
  /** The key is empty for a call on the bucket itself. */
  encodedKey: string;
  virtualHosted: boolean;
}

export function addressOf(request: HttpRequest): Address {
  const hosted = parseS3Host(bareHost(request.headers.host ?? ''))?.bucket;
  const segments = splitUrl(request.url).path.split('/').slice(1);
  const bucket = hosted ?? segments.shift();
  return { bucket: bucket || undefined, encodedKey: segments.join('/'), virtualHosted: hosted !== undefined };
}

/** Returns the bucket of a request that is already known to be meant for S3. */
export function addressedBucket(request: HttpRequest): string | undefined {
  return addressOf(request).bucket;
}
