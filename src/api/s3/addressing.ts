import { bareHost } from '../../protocol/aws-hosts.ts';
import type { HttpRequest } from '../../protocol/http.ts';
import { parseS3Host } from '../../services/s3/urls.ts';
import { splitUrl } from '../endpoint.ts';

export interface Address {
  bucket: string | undefined;
  /** Empty for a call on the bucket itself. */
  encodedKey: string;
  virtualHosted: boolean;
}

export function addressOf(request: HttpRequest): Address {
  const hosted = parseS3Host(bareHost(request.headers.host ?? ''))?.bucket;
  const segments = splitUrl(request.url).path.split('/').slice(1);
  const bucket = hosted ?? segments.shift();
  return { bucket: bucket || undefined, encodedKey: segments.join('/'), virtualHosted: hosted !== undefined };
}

/** The bucket of a request that is already known to be meant for S3. */
export function addressedBucket(request: HttpRequest): string | undefined {
  return addressOf(request).bucket;
}
