import { createHmac } from 'node:crypto';
import { lookUpKey, MAX_SKEW_MS } from '../../../api/auth/authenticate.ts';
import { refusal } from '../../../api/auth/refusals.ts';
import type { Caller } from '../../../api/call.ts';
import { splitUrl } from '../../../api/endpoint.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { sameSignature } from '../../../lib/hmac.ts';
import type { Services } from '../../services.ts';
import type { S3Request } from './request.ts';

/** Subresources that are newer than this version of the signature are left out of it. */
const SIGNED_PARAMETER =
  /^(accelerate|acl|cors|delete|lifecycle|location|logging|notification|object-lock|partNumber|policy|replication|requestPayment|response-.+|tagging|uploadId|uploads|versionId|versioning|versions|website)$/;

/** Verifies Signature Version 2, in a header or in the query. Returns undefined if the request has neither. */
export function authenticateV2(s3Request: S3Request, services: Services): Caller | undefined {
  const { headers, query } = s3Request;
  const inHeader = /^AWS ([^:]+):(.+)$/.exec(headers.authorization ?? '');
  const accessKeyId = inHeader?.[1] ?? query.get('AWSAccessKeyId');
  if (accessKeyId === null) return undefined;

  const sessionToken = headers['x-amz-security-token'];
  const { secretAccessKey, caller } = lookUpKey(services, { service: 's3', accessKeyId, sessionToken });
  const date = inHeader ? checkedDate(headers) : checkedExpiry(query);
  const presented = inHeader?.[2] ?? query.get('Signature') ?? '';
  const signs = (path: string): boolean => {
    const hmac = createHmac('sha1', secretAccessKey).update(stringToSign(s3Request, path, date), 'latin1');
    return sameSignature(presented, hmac.digest('base64'));
  };
  if (!signablePaths(s3Request).some(signs)) throw refusal('mismatch', 's3');
  return caller;
}

function checkedDate({ date = '', 'x-amz-date': amzDate }: S3Request['headers']): string {
  const signedAt = Date.parse(amzDate ?? date);
  if (Number.isNaN(signedAt)) {
    throw new ApiError('AccessDenied', 'AWS authentication requires a valid Date or x-amz-date header', {
      status: 403,
    });
  }
  if (Math.abs(signedAt - Date.now()) > MAX_SKEW_MS) throw refusal('skewed', 's3');
  return amzDate === undefined ? date : '';
}

function checkedExpiry(query: URLSearchParams): string {
  const expires = query.get('Expires') ?? '';
  if (!(Number(expires) * 1000 >= Date.now())) throw refusal('expiredUrl', 's3');
  return expires;
}

/** boto signs a bucket's path with a final slash, and sends it without one. */
function signablePaths({ request, bucket, key, virtualHosted }: S3Request): string[] {
  const path = (virtualHosted ? `/${bucket}` : '') + splitUrl(request.url).path;
  return key === '' ? [path, `/${bucket}/`] : [path];
}

function stringToSign({ request, headers, query }: S3Request, path: string, date: string): string {
  const amzHeaders = Object.keys(headers)
    .filter((name) => name.startsWith('x-amz-'))
    .sort()
    .map((name) => `${name}:${headers[name]}`);
  const signedQuery = [...query]
    .filter(([name]) => SIGNED_PARAMETER.test(name))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, value]) => (value === '' ? name : `${name}=${Buffer.from(value).toString('latin1')}`))
    .join('&');
  const resource = signedQuery ? `${path}?${signedQuery}` : path;
  return [request.method, headers['content-md5'], headers['content-type'], date, ...amzHeaders, resource].join('\n');
}
