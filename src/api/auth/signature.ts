import type { HttpRequest } from '../../lib/http.ts';
import { splitUrl } from '../endpoint.ts';
import { refusal } from './refusals.ts';

// This file parses a request's Signature Version 4. `sigv4.ts` computes the signature to compare it with.

export const ALGORITHM = 'AWS4-HMAC-SHA256';
const MAX_LIFETIME_SECONDS = 7 * 24 * 3600;

/** What a request signed with Signature Version 4 claims. Nothing in it is verified yet. */
export interface Signature {
  accessKeyId: string;
  sessionToken: string | undefined;
  /** The credential scope: `<day>/<region>/<service>/aws4_request`. */
  scope: string;
  region: string;
  service: string;
  signedHeaders: string;
  /** The time of signing, such as `20261225T120000Z`. */
  timestamp: string;
  signedAt: number;
  /** Only a presigned URL has a lifetime. */
  lifetimeSeconds: number | undefined;
  value: string;
}

/** Reads the signature's parts by name, from the Authorization header or from a presigned URL's query. */
type Parts = { presigned: boolean; get(name: string): string | undefined };

function partsOf(request: HttpRequest): Parts | undefined {
  const { authorization } = request.headers;
  if (authorization?.startsWith(`${ALGORITHM} `)) {
    // The original helper scripts leave out the space after the first comma.
    const pairs = authorization.slice(ALGORITHM.length).split(/[\s,]+/);
    const get = (name: string): string | undefined =>
      pairs.find((pair) => pair.startsWith(`${name}=`))?.slice(name.length + 1) ??
      request.headers[`x-amz-${name.toLowerCase()}`];
    return { presigned: false, get };
  }
  const query = new URLSearchParams(splitUrl(request.url).query);
  if (query.get('X-Amz-Algorithm') !== ALGORITHM) return undefined;
  return { presigned: true, get: (name) => query.get(`X-Amz-${name}`) ?? undefined };
}

/** The service that a request says it is signed for, however malformed the rest is. */
export function claimedService(request: HttpRequest): string | undefined {
  return partsOf(request)?.get('Credential')?.split('/')[3];
}

export function formatTimestamp(time: number): string {
  return new Date(time).toISOString().replace(/[-:]|\.\d+/g, '');
}

function timeOf(date: string): number {
  return Date.parse(date.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/, '$1-$2-$3T$4:$5:$6Z'));
}

/** Returns undefined for a request that is not signed with Version 4. */
export function readSignature(request: HttpRequest): Signature | undefined {
  const parts = partsOf(request);
  if (!parts) return undefined;
  const [accessKeyId = '', ...scope] = (parts.get('Credential') ?? '').split('/');
  const [day, region = '', service = '', terminator] = scope;
  const required = (name: string, fallback?: string): string => {
    const value = parts.get(name) ?? fallback;
    if (value) return value;
    const message = parts.presigned
      ? `AWS query-string parameters must include 'X-Amz-${name}'.`
      : `Authorization header requires '${name}' parameter.`;
    throw refusal('malformed', service, message);
  };

  const credential = required('Credential');
  if (scope.length !== 4 || terminator !== 'aws4_request') {
    const message = `Credential must have exactly 5 slash-delimited elements, e.g. keyid/date/region/service/term, got '${credential}'`;
    throw refusal('malformed', service, message);
  }
  if (!/^[\w-]{1,64}$/.test(region)) throw refusal('scope', service, 'Credential should be scoped to a valid region.');

  const date = required('Date', request.headers.date);
  const signedAt = timeOf(date);
  if (Number.isNaN(signedAt))
    throw refusal('malformed', service, `Date must be in ISO-8601 'basic format'. Got '${date}'.`);
  const timestamp = formatTimestamp(signedAt);
  if (day !== timestamp.slice(0, 8)) {
    const message = `Date in Credential scope does not match YYYYMMDD from ISO-8601 version of date from HTTP: '${day}' != '${timestamp.slice(0, 8)}', from '${timestamp}'.`;
    throw refusal('scope', service, message);
  }

  const signedHeaders = required('SignedHeaders');
  if (!signedHeaders.split(';').includes('host')) {
    throw refusal('scope', service, "'Host' or ':authority' must be a 'SignedHeader' in the AWS Authorization.");
  }
  const lifetimeSeconds = parts.presigned
    ? Number(required('Expires', service === 's3' ? undefined : '900'))
    : undefined;
  if (lifetimeSeconds !== undefined && !(lifetimeSeconds >= 0 && lifetimeSeconds <= MAX_LIFETIME_SECONDS)) {
    const message = `X-Amz-Expires must be less than a week (in seconds); that is, the given X-Amz-Expires must be less than ${MAX_LIFETIME_SECONDS} seconds`;
    throw refusal('malformed', service, message);
  }
  return {
    accessKeyId,
    sessionToken: parts.get('Security-Token'),
    scope: scope.join('/'),
    region,
    service,
    signedHeaders,
    timestamp,
    signedAt,
    lifetimeSeconds,
    value: required('Signature'),
  };
}
