import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { matchesPattern, starPattern } from '../../lib/wildcards.ts';
import type { Behavior, Origin } from '../../schemas/requests/distributions.ts';
import type { CloudFront } from './cloudfront.ts';
import { ALL, EVERYTHING } from './managed-policies.ts';
import type { Forwarding, Selection } from './model.ts';

// This file decides which of a viewer's headers, cookies and query strings reach the origin.

export const VIA = '1.1 stackyard.cloudfront.net (CloudFront)';

/** No policy passes these. */
const REMOVED =
  /^(connection|keep-alive|upgrade|expect|te|trailer|http2-settings|cookie|proxy-.*|x-edge-.*|x-forwarded-proto|x-real-ip|cloudfront-.*)$/;
/** These describe the body or the part of an object that is wanted, and pass under any policy. */
const ALWAYS = /^(content-(length|type|encoding|md5)|transfer-encoding|range|if-.*)$/;
/** `ForwardedValues` passes every header but these, unless it names them. */
const LEGACY_REMOVED = [
  'accept',
  'accept-charset',
  'accept-encoding',
  'accept-language',
  'authorization',
  'host',
  'referer',
  'user-agent',
  'x-http-method-override',
];

/** Returns the policies of a behaviour. What any one of them passes is passed. */
export function forwardingOf(cloudFront: CloudFront, behavior: Behavior): Forwarding[] {
  const { CachePolicyId, OriginRequestPolicyId, ForwardedValues } = behavior;
  if (CachePolicyId)
    return [CachePolicyId, OriginRequestPolicyId].flatMap((id) => (id ? (cloudFront.policy(id) ?? EVERYTHING) : []));
  const { Headers = [], QueryString, Cookies } = ForwardedValues ?? {};
  const listed = Cookies?.Forward === 'whitelist' ? { names: Cookies.WhitelistedNames ?? [] } : undefined;
  return [
    { headers: { names: LEGACY_REMOVED, except: true }, encodings: ['br', 'gzip'] },
    {
      headers: Headers.includes('*') ? ALL : { names: Headers },
      added: Headers.includes('*') ? ['CloudFront-Forwarded-Proto'] : [],
      cookies: Cookies?.Forward === 'all' ? ALL : listed,
      queries: QueryString ? ALL : undefined,
    },
  ];
}

function selects({ names, except = false }: Selection = { names: [] }, isNamed: (name: string) => boolean): boolean {
  return names.some(isNamed) !== except;
}

export function passesHeader(policies: Forwarding[], header: string): boolean {
  return policies.some(({ headers }) => selects(headers, (name) => name.toLowerCase() === header));
}

export function passesCookie(policies: Forwarding[], pair: string): boolean {
  const [cookie = ''] = pair.trim().split('=');
  return policies.some(({ cookies }) => selects(cookies, (name) => matchesPattern(starPattern(name), cookie)));
}

/** Returns the query for the origin, with its question mark, or nothing. */
export function originQuery(policies: Forwarding[], query: string): string {
  const passes = (pair: string): boolean =>
    policies.some(({ queries }) => selects(queries, (name) => name === pair.split('=')[0]));
  const passed = query.split('&').filter(passes).join('&');
  return passed && `?${passed}`;
}

export function originHeaders(
  policies: Forwarding[],
  origin: Origin,
  { headers: sent, method = '', httpVersion, socket }: IncomingMessage,
  viewer: { address: string; secure: boolean },
): Record<string, string> {
  const headers = new Map([
    ['host', origin.DomainName],
    ['user-agent', 'Amazon CloudFront'],
  ]);
  const encodings = policies
    .flatMap((each) => each.encodings ?? [])
    .filter((each) => sent['accept-encoding']?.includes(each));
  const isWrite = !['GET', 'HEAD', 'OPTIONS'].includes(method);
  for (const [name, value] of Object.entries(sent)) {
    const passes = ALWAYS.test(name) || (name === 'authorization' && isWrite) || passesHeader(policies, name);
    if (passes && !REMOVED.test(name)) headers.set(name, String(value));
  }
  if (encodings.length > 0 && !headers.has('accept-encoding')) headers.set('accept-encoding', encodings.join(','));
  const cookies = (sent.cookie?.split(/; */) ?? []).filter((pair) => passesCookie(policies, pair));
  if (cookies.length > 0) headers.set('cookie', cookies.join('; '));

  const asked = policies
    .flatMap(({ headers: named, added = [] }) => [...added, ...(named && !named.except ? named.names : [])])
    .map((name) => name.toLowerCase());
  const own = {
    'cloudfront-forwarded-proto': viewer.secure ? 'https' : 'http',
    'cloudfront-viewer-address': `${viewer.address}:${socket.remotePort}`,
    'cloudfront-viewer-http-version': httpVersion,
  };
  for (const [name, value] of Object.entries(own)) if (asked.includes(name)) headers.set(name, value);
  headers.set('x-forwarded-for', [sent['x-forwarded-for'] ?? [], viewer.address].flat().join(', '));
  headers.set('via', [sent.via ?? [], VIA].flat().join(', '));
  headers.set('x-amz-cf-id', randomBytes(40).toString('base64url'));
  for (const { HeaderName, HeaderValue } of origin.OriginCustomHeaders ?? [])
    headers.set(HeaderName.toLowerCase(), HeaderValue);
  return Object.fromEntries(headers);
}
