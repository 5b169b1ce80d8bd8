import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { HttpRequest, HttpResponse } from '../../src/lib/http.ts';

/** A request for this URL, with its path exactly as written. */
export function requestFor(url: string, headers: Record<string, string> = {}, method = 'GET'): HttpRequest {
  const [, scheme, host, path] = /^(https?):\/\/([^/]+)(.*)$/.exec(url)!;
  return {
    method,
    url: path || '/',
    headers: { host, ...headers },
    body: Readable.from([]),
    scheme: scheme as HttpRequest['scheme'],
    closed: new AbortController().signal,
  };
}

/** The status and the body. */
export async function summary(pending: Promise<HttpResponse | undefined>) {
  const { status, body = '' } = (await pending)!;
  return `${status} ${body instanceof Readable ? await text(body) : Buffer.from(body).toString()}`.trim();
}

/** A server on loopback for the length of the test. */
export async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(stop);
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, stop };
}
