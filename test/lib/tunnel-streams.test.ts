import { once } from 'node:events';
import { connect, createServer } from 'node:http2';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { bodyOf } from '../../src/lib/tunnel-streams.ts';

test('a body ends although its empty stream ended before anyone read it', async () => {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const session = connect(`http://127.0.0.1:${server.address().port}`);
  onTestFinished(() => {
    session.destroy();
    server.close();
  });
  const sent = session.request({ ':method': 'POST' }).on('error', () => {});
  const [stream] = await once(server, 'stream');
  sent.end();
  await once(stream, 'end');
  expect(await text(bodyOf(stream))).toBe('');
}, 20_000);
