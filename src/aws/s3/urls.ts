import { unescape } from 'node:querystring';
import { bareHost } from '../../lib/aws-hosts.ts';
import type { ObjectAddress } from './model.ts';

// Matches s3, s3.<region>, s3-<region>, s3-external-1, s3-fips.<region>, s3.dualstack.<region> and s3-accelerate.
const AWS_HOST =
  /^(?:(.+)\.)?s3(?:-(?!website|control|accesspoint)[a-z0-9-]+)?(?:\.dualstack)?(?:\.[a-z]{2}(?:-[a-z]+)+-\d+)?\.amazonaws\.com(?:\.cn)?$/;
const LOOPBACK_HOST = /^(?:(?:(.+)\.)?localhost|127(?:\.\d+){3}|\[::1\])$/;

/**
 * Parses a host that has no port, and returns undefined unless S3 answers there. `bucket` is set if the host names one.
 */
export function parseS3Host(hostname: string): { bucket: string | undefined } | undefined {
  const match = AWS_HOST.exec(hostname) ?? LOOPBACK_HOST.exec(hostname);
  return match ? { bucket: match[1] } : undefined;
}

/** Reads `s3://` URLs, AWS's forms, and those of an endpoint on loopback or at one of `ownHosts`. */
export function parseS3Url(url: string, ownHosts: string[] = []): ObjectAddress | undefined {
  // `new URL` is not used, because it would resolve the `.` and `..` that a key may hold.
  const [, scheme, host = '', path = '', query] = /^(s3|https?):\/\/([^/?#]+)\/([^?]*)(?:\?(.*))?$/i.exec(url) ?? [];
  if (!scheme) return undefined;
  const versionId = new URLSearchParams(query).get('versionId');
  const address = (bucket: string | undefined, key: string): ObjectAddress | undefined =>
    bucket && key ? { bucket, key, ...(versionId ? { versionId } : {}) } : undefined;
  if (scheme.toLowerCase() === 's3') return address(host, path);

  const endpoint = ownHosts.includes(bareHost(host)) ? { bucket: undefined } : parseS3Host(bareHost(host));
  if (!endpoint) return undefined;
  const segments = path.split('/');
  return address(endpoint.bucket ?? segments.shift(), decodeKey(segments.join('/')));
}

/** S3 reads a plus sign in a path as a space. */
function decodeKey(path: string): string {
  return unescape(path.replaceAll('+', ' '));
}
