import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { hmac } from '../../lib/hmac.ts';
import type { HttpRequest } from '../../lib/http.ts';
import { splitUrl } from '../endpoint.ts';
import { ALGORITHM, type Signature } from './signature.ts';

// This file computes Signature Version 4 from a request's canonical form.

export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data);
}

function uriEncode(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** S3 signs a key encoded once, having read a plus as a space; other services sign a normalised path, encoded twice. */
function canonicalPath(path: string, service: string): string {
  const decode = (segment: string): string => unescape(segment.replaceAll('+', ' '));
  const segments = service === 's3' ? path.split('/').map(decode) : posix.normalize(path).split('/');
  return segments.map(uriEncode).join('/');
}

function canonicalQuery(query: string): string {
  return [...new URLSearchParams(query)]
    .filter(([name]) => name !== 'X-Amz-Signature')
    .map(([name, value]) => `${uriEncode(name)}\0${uriEncode(value)}`) // NUL sorts a name before its extensions.
    .sort()
    .join('&')
    .replaceAll('\0', '=');
}

function canonicalHeaders(headers: HttpRequest['headers'], signedHeaders: string): string {
  const valueOf = (name: string): string => (Object.hasOwn(headers, name) && headers[name]) || '';
  return signedHeaders
    .split(';')
    .map(
      (name) =>
        `${name}:${valueOf(name)
          .replace(/[ \t]+/g, ' ')
          .replace(/^ | $/g, '')}\n`,
    )
    .join('');
}

export function signingKey(secretAccessKey: string, scope: string): Buffer {
  return scope.split('/').reduce<Buffer>(hmac, Buffer.from(`AWS4${secretAccessKey}`));
}

/** The signature that the holder of `key` would have given this request. */
export function expectedSignature(request: HttpRequest, claim: Signature, key: Buffer, payloadHash: string): string {
  const { path, query } = splitUrl(request.url);
  const canonicalRequest = [
    request.method,
    canonicalPath(path, claim.service),
    canonicalQuery(query),
    canonicalHeaders(request.headers, claim.signedHeaders),
    claim.signedHeaders,
    payloadHash,
  ].join('\n');
  // Node reads header bytes as Latin-1, so this gives back the bytes that were sent. The rest is ASCII.
  const digest = sha256(Buffer.from(canonicalRequest, 'latin1'));
  return hmac(key, [ALGORITHM, claim.timestamp, claim.scope, digest].join('\n')).toString('hex');
}
