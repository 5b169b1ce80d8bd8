import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import type { LookupFunction } from 'node:net';
import type { Readable } from 'node:stream';
import { ApiError } from '../lib/api-error.ts';
import { messageOf } from '../lib/host-error.ts';
import type { HttpRequest, HttpResponse } from '../lib/http.ts';
import { joinHeaders, textResponse } from '../lib/node-http.ts';
import { destinationOf, EgressError, refusalIn, throughProxy } from '../lib/proxy/client.ts';
import { hostTrust } from '../lib/proxy/trust.ts';
import type { Routes } from './routes.ts';

const HOP_BY_HOP = /^(connection|expect|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;
const SILENCE_LIMIT_MS = 30_000;
/** The code of a response's `refusal` whose message says what on this host's network was in the way. */
export const UNREACHABLE = 'Unreachable';

export interface UpstreamRequest {
  method?: string;
  /** Path and query as the client spelled them, where that matters to a signature. */
  path?: string;
  headers?: Record<string, string>;
  body?: Readable;
  signal?: AbortSignal;
  /** Whether the user chose the host, which may then be on the local network. Any other is judged as a guest's. */
  trusted?: boolean;
}

/** One request from this machine to another, without following redirects or decoding the body. */
export async function requestUpstream(routes: Routes, url: URL, options: UpstreamRequest): Promise<IncomingMessage> {
  const { method, path = url.pathname + url.search, headers, body, signal, trusted } = options;
  const route = trusted ? { proxy: await routes.proxyForUser(url) } : await routes.forGuest(url);
  const { proxy } = route;
  const isSecure = url.protocol === 'https:';
  const way = proxy
    ? await throughProxy(proxy, url, path, headers)
    : {
        path,
        headers,
        ...(isSecure && { secureContext: hostTrust() }),
        ...('address' in route && pinnedTo(route.address)),
      };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const request = (isSecure ? httpsRequest : httpRequest)(
      url,
      { method, signal, timeout: SILENCE_LIMIT_MS, ...way },
      resolve,
    );
    request.on('error', reject);
    request.setTimeout(SILENCE_LIMIT_MS, () =>
      request.destroy(new Error(`${url.host} was silent for ${SILENCE_LIMIT_MS / 1000} s`)),
    );
    if (body) body.on('error', (error) => request.destroy(error)).pipe(request);
    else request.end();
  });
  const refusal = proxy && refusalIn(proxy, destinationOf(url), response);
  if (!refusal) return response;
  response.destroy();
  throw refusal;
}

/** The request gets a connection of its own, so that none opened for a trusted request is reused for it. */
function pinnedTo(address: string): RequestOptions {
  const lookup: LookupFunction = (_name, { all }, done) =>
    process.nextTick(done, null, all ? [{ address, family: 4 }] : address, 4);
  return { agent: false, lookup };
}

/** Makes a guest's request from this machine. A redirect goes back to the guest, which follows it by its own rules. */
export async function passOn(
  routes: Routes,
  request: HttpRequest,
  url: URL,
  { trusted = false } = {},
): Promise<HttpResponse> {
  const { method, headers, closed } = request;
  const chunked = 'transfer-encoding' in headers;
  try {
    const response = await requestUpstream(routes, url, {
      method,
      path: request.url,
      headers: { ...endToEnd(headers), ...(chunked && { 'transfer-encoding': 'chunked' }) },
      body: chunked || Number(headers['content-length']) > 0 ? request.body : undefined,
      signal: closed,
      trusted,
    });
    return { status: response.statusCode ?? 502, headers: endToEnd(joinHeaders(response.rawHeaders)), body: response };
  } catch (error) {
    return failedFetch(url.origin + url.pathname, error);
  }
}

export function failedFetch(name: string, error: unknown): HttpResponse {
  const refusal = error instanceof EgressError ? new ApiError(UNREACHABLE, error.message, { status: 502 }) : undefined;
  return { ...textResponse(502, `Stackyard could not fetch ${name}: ${messageOf(error)}`), refusal };
}

export function endToEnd<Value>(headers: Record<string, Value>): Record<string, Value> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}
