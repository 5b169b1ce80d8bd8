import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Http2ServerRequest, Http2ServerResponse } from 'node:http2';
import { pipeline, Readable } from 'node:stream';
import type { HttpHandler, HttpRequest, HttpResponse } from './http.ts';

type NodeRequest = IncomingMessage | Http2ServerRequest;
type NodeResponse = ServerResponse | Http2ServerResponse;

/** How long the rest of a request is discarded after its answer, so that the client gets to read that. */
const DISCARD_MS = 10_000;

/**
 * Adapts a handler to a `node:http`, `node:https` or `node:http2` server. A handler is expected to answer its own
 * errors; one that throws gives a bare 500, and `onError` hears why.
 */
export function requestListener(
  handler: HttpHandler,
  onError?: (error: unknown) => void,
): (request: NodeRequest, response: NodeResponse) => void {
  return (request, response) => {
    const closed = new AbortController();
    response.once('close', () => {
      if (!response.writableEnded) closed.abort();
    });
    response.once('finish', () => {
      if (!request.complete) setTimeout(() => request.complete || request.destroy(), DISCARD_MS).unref();
    });
    handler(toHttpRequest(request, closed.signal))
      .then((answer) => send(answer, response, closed.signal))
      .catch((error: unknown) => {
        if (closed.signal.aborted) return;
        onError?.(error);
        if (response.headersSent) response.destroy();
        else response.writeHead(500, { 'content-length': 0 }).end();
      });
  };
}

/** Node's `rawHeaders` with lower-case names, and repeated headers joined with commas as SigV4 joins them. */
export function joinHeaders(rawHeaders: readonly string[]): Record<string, string> {
  const headers = new Map<string, string>();
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const [rawName = '', value = ''] = rawHeaders.slice(index, index + 2);
    const name = rawName === ':authority' ? 'host' : rawName.toLowerCase();
    if (name.startsWith(':')) continue;
    headers.set(name, headers.has(name) ? `${headers.get(name)},${value}` : value);
  }
  return Object.fromEntries(headers);
}

export function schemeOf({ socket }: NodeRequest): HttpRequest['scheme'] {
  return 'encrypted' in socket ? 'https' : 'http';
}

function toHttpRequest(request: NodeRequest, closed: AbortSignal): HttpRequest {
  return {
    method: request.method ?? 'GET',
    url: request.url ?? '/',
    headers: joinHeaders(request.rawHeaders),
    body: request,
    scheme: schemeOf(request),
    remoteAddress: request.socket.remoteAddress,
    closed,
  };
}

function send({ status, headers, body }: HttpResponse, response: NodeResponse, closed: AbortSignal): void {
  const hasBody = response.req.method !== 'HEAD' && status !== 204 && status !== 304;
  if (body instanceof Readable && (closed.aborted || !hasBody)) body.destroy();
  if (closed.aborted) return;

  for (const [name, value] of Object.entries(headers ?? {})) response.setHeader(name, value);
  if (body instanceof Readable) {
    response.writeHead(status);
    // A body that fails half way breaks the connection, which is all that the client can be told.
    if (hasBody) pipeline(body, response, () => {});
    else response.end();
    return;
  }
  if (hasBody && !response.hasHeader('content-length'))
    response.setHeader('content-length', Buffer.byteLength(body ?? ''));
  response.writeHead(status).end(hasBody ? (body ?? '') : '');
}

export function textResponse(status: number, text: string): HttpResponse {
  return { status, headers: { 'content-type': 'text/plain; charset=utf-8' }, body: `${text}\n` };
}
