import { once } from 'node:events';
import { get } from 'node:http';
import { connect, createServer } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import type { HttpHandler } from '../../src/lib/http.ts';
import { requestListener } from '../../src/lib/node-http.ts';
import { serve } from '../support/network-http.ts';

const echo: HttpHandler = async ({ scheme, url, headers }) => ({
  status: 200,
  body: `${scheme} ${url} ${headers.host} ${headers['x-twice']}`,
});

test('the path stays as sent, and repeated headers are joined', async () => {
  const { origin } = await serve(requestListener(echo));
  const request = get(origin, { path: '/a/../b%2F', headers: { host: 'h', 'X-Twice': ['1', '2'] } });
  expect(await text((await once(request, 'response'))[0])).toBe('http /a/../b%2F h 1,2');
});

test('over HTTP/2, the authority is the host', async () => {
  const server = createServer(requestListener(echo)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = connect(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  expect(await text(client.request({ ':path': '/x', ':authority': 'h', 'x-twice': '1' }))).toBe('http /x h 1');
  client.close();
  server.close();
});

test('a handler that throws gives a 500', async () => {
  const errors: unknown[] = [];
  const { origin } = await serve(
    requestListener(
      () => Promise.reject('broken'),
      (error) => errors.push(error),
    ),
  );
  expect((await fetch(origin)).status).toBe(500);
  expect(errors).toEqual(['broken']);
});

test('a client that leaves aborts the request and releases the body', async () => {
  const body = new Readable({ read() {} });
  body.push('start');
  let signal!: AbortSignal;
  const { origin } = await serve(
    requestListener(async ({ closed }) => {
      signal = closed;
      return { status: 200, body };
    }),
  );
  (await once(get(origin), 'response'))[0].destroy();
  await expect.poll(() => [signal.aborted, body.destroyed], { timeout: 30_000 }).toEqual([true, true]);
});
