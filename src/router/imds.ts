import { createHmac } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import { unescape } from 'node:querystring';
import { METADATA_ADDRESS } from '../lib/aws-hosts.ts';
import type { HttpHandler, HttpRequest, HttpResponse } from '../lib/http.ts';
import { GUEST_EVENTS_PATH } from '../protocol/guest/guest-events.ts';
import type { MetadataRefusedEvent } from '../protocol/guest/reported-events.ts';
import type { GuestPlan, ImdsPlan } from '../protocol/router/network-plan.ts';

const VERSIONS = `1.0 2007-01-19 2007-03-01 2007-08-29 2007-10-10 2007-12-15 2008-02-01 2008-09-01 2009-04-04 2011-01-01
  2011-05-01 2012-01-12 2014-02-25 2014-11-05 2015-10-20 2016-04-19 2016-06-30 2016-09-02 2018-03-28 2018-08-17
  2018-09-24 2019-10-01 2020-10-27 2021-01-03 2021-03-23 2021-07-15 2022-07-09 2022-09-24 2024-04-11 latest`.split(
  /\s+/,
);

const TOKEN_HEADER = 'x-aws-ec2-metadata-token';
const TTL_HEADER = 'x-aws-ec2-metadata-token-ttl-seconds';
const MAX_TTL_SECONDS = 21_600;
const CREDENTIALS_FOLDER = 'meta-data/iam/security-credentials';

export interface ImdsContext {
  guest: Pick<GuestPlan, 'instanceId' | 'imds'>;
  tokenKey: string;
  now: number;
  /** The server, which has the role's keys. */
  forward: HttpHandler;
  acceptEvents: HttpHandler;
  /** Tells the server of a refusal, which a script often takes for an empty value. */
  report: (event: MetadataRefusedEvent) => Promise<unknown>;
}

/** The instance metadata service, versions 1 and 2. */
export async function answerMetadata(request: HttpRequest, context: ImdsContext): Promise<HttpResponse> {
  const { imds } = context.guest;
  const toServer = (url: string): Promise<HttpResponse> =>
    context.forward({ ...request, url, headers: { ...request.headers, host: METADATA_ADDRESS } });
  if (request.method === 'POST' && request.url === GUEST_EVENTS_PATH) return context.acceptEvents(request);

  const [version, ...segments] = unescape(request.url.replace(/\?.*/, '')).split('/').filter(Boolean);
  const path = segments.join('/');
  const refuse = async (status: 401 | 403, reason: MetadataRefusedEvent['reason']): Promise<HttpResponse> => {
    await context.report({ kind: 'metadata-refused', path, reason });
    return errorPage(status);
  };
  if (!imds.enabled) return refuse(403, 'disabled');
  if (path === 'api/token') return issueToken(request, context);
  if (request.method !== 'GET' && request.method !== 'HEAD') return errorPage(405);
  const token = request.headers[TOKEN_HEADER];
  if (!isAuthorised(token, context)) return refuse(401, token ? 'bad-token' : 'no-token');

  if (version === undefined) return plainText(VERSIONS.join('\n'));
  if (!VERSIONS.includes(version)) return errorPage(404);
  if (imds.roleName && path === `${CREDENTIALS_FOLDER}/${imds.roleName}`) return toServer(`/latest/${path}`);
  if (imds.userDataBase64 && path === 'user-data') {
    const body = Buffer.from(imds.userDataBase64, 'base64');
    return { status: 200, headers: { 'content-type': 'application/octet-stream' }, body };
  }
  return metadataAt(path, entriesOf(imds));
}

function entriesOf({ entries, roleName, userDataBase64 }: ImdsPlan): [string, string][] {
  // Keys are listed as `0=name`, and cloud-init finds none otherwise. EC2 ends each key with its name.
  const keyName = entries['meta-data/public-keys/0/openssh-key']?.trim().split(' ').slice(2).join(' ');
  return Object.entries({
    ...(keyName !== undefined && { 'meta-data/public-keys/': `0=${keyName || 'key'}` }),
    ...entries,
    ...(roleName && { [`${CREDENTIALS_FOLDER}/${roleName}`]: '' }),
    ...(userDataBase64 && { 'user-data': '' }),
  });
}

function issueToken({ method, headers }: HttpRequest, context: ImdsContext): HttpResponse {
  if (method !== 'PUT') return errorPage(405);
  if ('x-forwarded-for' in headers) return errorPage(403);
  const ttl = headers[TTL_HEADER] ?? '';
  if (!/^\d+$/.test(ttl) || Number(ttl) < 1 || Number(ttl) > MAX_TTL_SECONDS) return errorPage(400);
  return plainText(tokenUntil(context.now + Number(ttl) * 1000, context), { [TTL_HEADER]: ttl });
}

/** Sending a token asks for version 2, so a bad one is refused even where tokens are optional. */
function isAuthorised(token: string | undefined, context: ImdsContext): boolean {
  if (!token) return !context.guest.imds.tokensRequired;
  const expiry = Number.parseInt(token, 36);
  return expiry > context.now && token === tokenUntil(expiry, context);
}

function tokenUntil(expiry: number, { tokenKey, guest }: ImdsContext): string {
  const signature = createHmac('sha256', tokenKey).update(`${guest.instanceId} ${expiry}`).digest('base64url');
  return `${expiry.toString(36)}_${signature}`;
}

/** Answers with the entry at a path or, if there is none, with a listing of what is below it. */
function metadataAt(path: string, entries: [string, string][]): HttpResponse {
  const entry = entries.find(([key]) => key === path || key === `${path}/`);
  if (entry) return plainText(entry[1]);

  const prefix = path && `${path}/`;
  const names = new Set<string>();
  for (const [key] of entries) {
    if (!key.startsWith(prefix)) continue;
    const [name = '', below] = key.slice(prefix.length).split('/');
    // Folders end in a slash, except at the top.
    names.add(below !== undefined && path ? `${name}/` : name);
  }
  const listing = [...names].filter((name) => !names.has(`${name}/`)).sort();
  return listing.length > 0 ? plainText(listing.join('\n')) : errorPage(404);
}

function plainText(body: string, headers: Record<string, string> = {}): HttpResponse {
  return { status: 200, headers: { 'content-type': 'text/plain', server: 'EC2ws', ...headers }, body };
}

/** A 401 has no body, so a script that ignores the status reads an empty value, as it does on EC2. */
function errorPage(status: number): HttpResponse {
  const title = `${status} - ${STATUS_CODES[status]}`;
  const page = `<html>\n <head>\n  <title>${title}</title>\n </head>\n <body>\n  <h1>${title}</h1>\n </body>\n</html>\n`;
  return { status, headers: { 'content-type': 'text/html', server: 'EC2ws' }, body: status === 401 ? '' : page };
}
