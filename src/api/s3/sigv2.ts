import { createHmac } from 'node:crypto';
import { ApiError } from '../../protocol/api-error.ts';
import type { Services } from '../../services/services.ts';
import { sameSignature } from '../../services/signing.ts';
import { lookUpKey } from '../auth/keys.ts';
import { refusal } from '../auth/refusals.ts';
import type { Caller } from '../call.ts';
import { splitUrl } from '../endpoint.ts';
import type { S3Request } from './request.ts';
import { SUBRESOURCES } from './routing.ts';

const MAX_SKEW_MS = 15 * 60_000;

/** Verifies Signature Version 2, in a header or in the query. Undefined if the request has neither. */
export function authenticateV2(s3Request: S3Request, services: Services): Caller | undefined {
  const { headers, query } = s3Request;
  const inHeader = /^AWS ([^:]+):(.+)$/.exec(headers.authorization ?? '');
  const accessKeyId = inHeader?.[1] ?? query.get('AWSAccessKeyId');
  if (accessKeyId === null) return undefined;

  const sessionToken = headers['x-amz-security-token'];
  const { secretAccessKey, caller } = lookUpKey(services, { service: 's3', accessKeyId, sessionToken });
  const text = stringToSign(s3Request, inHeader ? checkedDate(headers) : checkedExpiry(query));
  const expected = createHmac('sha1', secretAccessKey).update(text, 'latin1').digest('base64');
  if (!sameSignature(inHeader?.[2] ?? query.get('Signature') ?? '', expected)) throw refusal('mismatch', 's3');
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

function stringToSign({ request, headers, query, bucket, virtualHosted }: S3Request, date: string): string {
  const amzHeaders = Object.keys(headers)
    .filter((name) => name.startsWith('x-amz-'))
    .sort()
    .map((name) => `${name}:${headers[name]}`);
  const signedQuery = [...query]
    .filter(([name]) => SUBRESOURCES.has(name) || name.startsWith('response-'))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, value]) => (value === '' ? name : `${name}=${Buffer.from(value).toString('latin1')}`))
    .join('&');
  const resource =
    (virtualHosted ? `/${bucket}` : '') + splitUrl(request.url).path + (signedQuery && `?${signedQuery}`);
  return [request.method, headers['content-md5'], headers['content-type'], date, ...amzHeaders, resource].join('\n');
}
