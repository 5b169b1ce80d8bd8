import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import type { Duplex } from 'node:stream';
import { Failure } from '../common/failure.ts';
import { wireLog } from '../common/log.ts';
import { type Proxies, proxyAgent, proxyFor } from './proxy.ts';
import { RemoteFailure, retryFor } from './retry.ts';

const MAX_REPLY_BYTES = 16 * 1024 * 1024;
const SECRET_HEADERS = new Set(['set-cookie', 'location']);

export type Headers = Record<string, string>;

export const COMMON_HEADERS: Headers = {
  'Accept-Encoding': 'gzip, deflate',
  'User-Agent': `CfnTools/2.0 (${process.platform}) stackyard`,
};

export interface Request {
  url: URL;
  method?: string;
  headers?: Headers;
  body?: string;
  /** Without proxies the request is direct, whatever the environment says. */
  proxies?: Proxies;
  /** How long the socket may be silent. */
  timeoutSeconds?: number;
}

export interface Reply {
  status: number;
  body: string;
}

export function isHttpUrl(text: string): boolean {
  return /^https?:\/\//i.test(text);
}

/** Needless escapes such as `%7E` are undone, as AWS's scripts do before they sign and send. */
export function parseUrl(text: string): URL {
  if (!isHttpUrl(text) || !URL.canParse(text))
    throw new Failure(`Invalid URL ${text}: it must be an http or https URL`);
  return new URL(
    text.replace(/%([0-7][0-9a-f])/gi, (escaped, hex: string) => {
      const character = String.fromCharCode(Number.parseInt(hex, 16));
      return /[\w.~-]/.test(character) ? character : escaped;
    }),
  );
}

/** Resolves when the response's headers have come. */
export async function open({
  url,
  method,
  headers,
  body,
  proxies,
  timeoutSeconds = 60,
}: Request): Promise<IncomingMessage> {
  const proxy = proxies && proxyFor(url, proxies);
  const options = {
    method,
    headers,
    timeout: timeoutSeconds * 1000,
    agent: proxy ? await proxyAgent(url, proxy) : undefined,
  };
  const responseTo = (outgoing: ClientRequest): Promise<IncomingMessage> =>
    new Promise((resolve, reject) => {
      let response: IncomingMessage | undefined;
      outgoing.on('response', (incoming) => resolve((response = incoming)));
      outgoing.on('timeout', () =>
        (response ?? outgoing).destroy(new Error(`${url.host} was silent for ${timeoutSeconds} s`)),
      );
      // When every address of a host fails, Node reports them together under an empty message.
      outgoing.on('error', (error) => reject(error instanceof AggregateError ? error.errors[0] : error));
      outgoing.end(body);
    });
  if (url.protocol === 'http:') return responseTo(request(url, options));
  const [https, { withTrust }] = await Promise.all([import('node:https'), import('./trust.ts')]);
  return withTrust((secureContext) => {
    const verified = { ...options, secureContext, rejectUnauthorized: true };
    return responseTo(https.request(url, verified));
  });
}

/** The streams that undo a response's Content-Encoding. */
export async function decodersFor({ headers }: IncomingMessage): Promise<Duplex[]> {
  return /^(gzip|deflate)$/i.test(headers['content-encoding'] ?? '') ? [(await import('node:zlib')).createUnzip()] : [];
}

export async function readReply(response: IncomingMessage): Promise<Reply> {
  const [decoder] = await decodersFor(response);
  const chunks: Buffer[] = [];
  let size = 0;
  await new Promise((resolve, reject) => {
    response.on('error', reject);
    (decoder ? response.pipe(decoder).on('error', reject) : response).on('end', resolve).on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_REPLY_BYTES) chunks.push(chunk);
      else response.destroy(new Failure(`The reply is longer than ${MAX_REPLY_BYTES} bytes`));
    });
  });
  return { status: response.statusCode ?? 0, body: Buffer.concat(chunks).toString() };
}

export function logResponse(url: URL, { statusCode, headers }: IncomingMessage): void {
  const shown = Object.entries(headers).filter(([name]) => !SECRET_HEADERS.has(name));
  const text = shown.map(([name, value]) => `'${name}': '${String(value)}'`).join(', ');
  wireLog.debug(`Response: ${statusCode} ${url.href} [headers: {${text}}]`);
}

/** Reads a logged response. S3's errors echo the signed request, session token included, so that part is cut. */
export async function readLoggedReply(response: IncomingMessage): Promise<Reply> {
  const { status, body } = await readReply(response);
  if (status < 400) return { status, body };
  const safe = body
    .replace(/<(StringToSign|CanonicalRequest|SignatureProvided|Token-0)\b.*(?=<\/Error>)/s, '')
    .slice(0, 4096);
  wireLog.debug(`Response error: ${safe}`);
  return { status, body: safe };
}

export async function exchange(message: Request): Promise<Reply> {
  const response = await open({ ...message, headers: { ...COMMON_HEADERS, ...message.headers } });
  logResponse(message.url, response);
  return readLoggedReply(response);
}

/** Returns an S3 error's code and message, a page's title, or else the whole body. */
function summaryOf(body: string): string {
  const parts = Array.from(body.matchAll(/<(?:Code|Message|title)>([^<]+)/g), ([, text]) => text);
  return parts.join(': ').replaceAll('&quot;', '"') || body;
}

export function httpFailure({ status, body }: Reply, hint?: string): RemoteFailure {
  const summary = summaryOf(body).replace(/\s+/g, ' ').trim().slice(0, 500);
  return new RemoteFailure(`[Errno ${status}] HTTP Error ${status} : ${summary}`, retryFor(status), hint);
}
