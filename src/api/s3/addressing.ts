import type { HttpRequest } from '../../protocol/http.ts';
import { parseS3Host } from '../../services/s3/urls.ts';

/** What a request names, by host or by path. The key is still encoded, and empty for a call on the bucket itself. */
export function addressOf(request: HttpRequest): { bucket: string | undefined; encodedKey: string } {
  const hostname = (request.headers.host ?? '').toLowerCase().replace(/:\d+$/, '');
  const segments = request.url.replace(/\?.*/s, '').split('/').slice(1);
  const bucket = parseS3Host(hostname)?.bucket ?? segments.shift();
  return { bucket: bucket || undefined, encodedKey: segments.join('/') };
}

/** The bucket of a request that is already known to be meant for S3. */
export function addressedBucket(request: HttpRequest): string | undefined {
  return addressOf(request).bucket;
}
