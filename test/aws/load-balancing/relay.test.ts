import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { connect as connectTls, createServer as createTlsServer } from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createLeaf, createRoot } from '../../../src/compute/networks/certificates.ts';
import { Pool } from '../../../src/router/balancer/pool.ts';
import { listenForTcp } from '../../../src/router/balancer/tcp.ts';

const LOOPBACK = '127.0.0.1';
const root = await createRoot();
const certificate = await createLeaf(root, LOOPBACK);

/** Sends bytes through a TCP listener to a target that returns them once they have all come. */
async function throughRelay(bytes, { secure = false, dialing = { secure: false } } = {}) {
  const echo = (socket) => {
    const chunks = [];
    socket.on('error', () => {}).on('data', (chunk) => chunks.push(chunk));
    socket.on('end', () => socket.end(Buffer.concat(chunks)));
  };
  const options = { allowHalfOpen: true, ...certificate };
  const target = dialing.secure ? createTlsServer(options, echo) : createServer(options, echo);
  await once(target.listen(0, LOOPBACK), 'listening');
  const pool = new Pool(false, () => {});
  pool.follow({
    check: {
      secure: dialing.secure,
      intervalMs: 60_000,
      timeoutMs: 30_000,
      healthyThreshold: 2,
      unhealthyThreshold: 2,
    },
    targets: [{ id: 'echo', address: LOOPBACK, source: LOOPBACK, port: target.address().port }],
  });
  const rules = [{ action: { kind: 'forward', destinations: [{ poolId: 'pool', weight: 1, ...dialing }] } }];
  const front = { plan: { idleSeconds: 60 }, certificate, pools: new Map([['pool', pool]]) };
  const listening = await listenForTcp({ ...front, listener: { port: 0, secure, rules } }, LOOPBACK);
  onTestFinished(() => {
    for (const server of [listening, target]) server.close();
    pool.retire();
  });
  await vi.waitFor(() => expect(pool.choose()).toBeDefined(), { timeout: 30_000 });

  const { port } = listening.address();
  const client = secure ? connectTls({ host: LOOPBACK, port, ca: root.cert }) : connect(port, LOOPBACK);
  await once(client, secure ? 'secureConnect' : 'connect');
  const ports = [client.localPort, port];
  return { ports, echoed: await buffer(client.end(bytes)) };
}

test.each([
  [false, false],
  [true, false],
  [true, true],
])('a large reply that follows a half close arrives whole (TLS in front: %s, behind: %s)', async (secure, behind) => {
  const bytes = Buffer.alloc(8 * 1024 * 1024, 'stack');
  const { echoed } = await throughRelay(bytes, { secure, dialing: { secure: behind } });
  expect(echoed.equals(bytes)).toBe(true);
});

test('version 1 of the proxy protocol names both ends in a line', async () => {
  const { ports, echoed } = await throughRelay('hello', { dialing: { secure: false, proxyProtocol: 1 } });
  expect(String(echoed)).toBe(`PROXY TCP4 127.0.0.1 127.0.0.1 ${ports.join(' ')}\r\nhello`);
});

test('version 2 names them in bytes', async () => {
  const { ports, echoed } = await throughRelay('!', { dialing: { secure: false, proxyProtocol: 2 } });
  const inHex = ports.map((port) => port.toString(16).padStart(4, '0')).join('');
  expect(echoed.toString('hex')).toBe(`0d0a0d0a000d0a515549540a2111000c7f0000017f000001${inHex}21`);
});
