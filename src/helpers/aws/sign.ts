import { createHmac } from 'node:crypto';
import aws4 from 'aws4';
import type { Headers } from '../http/request.ts';
import type { Keys } from './imds.ts';

/** The headers of a GET or, with a body, a POST, signed with Signature Version 4. */
export function signV4(
  url: URL,
  headers: Headers,
  scope: { service: string; region: string; body?: string },
  keys: Keys,
): Headers {
  // The library reads a plus in a path as a space. It is sent as it is and signed as %2B.
  const path = url.pathname.replaceAll('+', '%2B') + url.search;
  return aws4.sign({ host: url.host, path, headers: { ...headers }, ...scope }, keys).headers as Headers;
}

/** The headers of a GET of `/<bucket>/<key>`, signed with S3's Signature Version 2. */
export function signV2(resource: string, keys: Keys): Headers {
  const headers: Headers = { 'x-amz-date': new Date().toUTCString() };
  if (keys.sessionToken) headers['x-amz-security-token'] = keys.sessionToken;
  const lines = Object.entries(headers).map(([name, value]) => `${name}:${value}\n`);
  const signature = createHmac('sha1', keys.secretAccessKey)
    .update(`GET\n\n\n\n${lines.join('')}${resource}`)
    .digest('base64');
  return { ...headers, Authorization: `AWS ${keys.accessKeyId}:${signature}` };
}
