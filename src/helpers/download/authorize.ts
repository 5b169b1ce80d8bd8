import type { Authentication, BasicAuthentication, S3Authentication } from '../../init/authentication.ts';
import { keysOf } from '../aws/credentials.ts';
import { signV2, signV4 } from '../aws/sign.ts';
import type { Headers } from '../http/request.ts';
import type { S3Location } from './s3-location.ts';

/** The entry that lists a URL's bucket or host. */
export function matchAuthentication(
  entries: Authentication[],
  url: URL,
  s3: S3Location | undefined,
  tolerate: (message: string) => void,
): Authentication | undefined {
  const basics = entries.filter((entry) => entry.type === 'basic');
  const exact =
    entries.findLast((entry) => entry.type === 's3' && s3 && entry.buckets.includes(s3.bucket)) ??
    basics.findLast(({ uris }) => uris.includes(url.host));
  if (exact) return exact;
  const loose = basics.findLast(({ uris }) => uris.some((uri) => isUnder(url, uri)));
  if (loose) tolerate(`AWS's cfn-init matches uris only when written as a bare host. Write ${url.host}.`);
  return loose;
}

function isUnder(url: URL, uri: string): boolean {
  const text = uri.includes('://') ? uri : `${url.protocol}//${uri}`;
  if (!URL.canParse(text)) return false;
  const { origin, pathname } = new URL(text);
  return origin === url.origin && `${url.pathname}/`.startsWith(pathname.replace(/\/?$/, '/'));
}

export function basicHeaders({ username, password }: BasicAuthentication): Headers {
  return { Authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` };
}

export async function s3Headers(entry: S3Authentication, url: URL, s3: S3Location): Promise<Headers> {
  const keys = await keysOf(entry.keys);
  return s3.signatureVersion === 2
    ? signV2(s3.resource, keys)
    : signV4(url, {}, { service: 's3', region: s3.region }, keys);
}
