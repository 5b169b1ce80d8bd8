import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { CONNECT_TIMEOUT_MS, dial } from './dial.ts';
import { type Front, type Listening, routeClient } from './front.ts';

export async function listenForTcp(front: Front, address: string): Promise<Listening> {
  const options = { allowHalfOpen: true, noDelay: true };
  const accept = (client: Socket): void => relay(front, client);
  const server = front.listener.secure
    ? createTlsServer({ ...options, ...front.certificate }, accept)
    : createServer(options, accept);
  await once(server.listen(front.listener.port, address), 'listening');
  return server;
}

function relay(front: Front, client: Socket): void {
  client.on('error', () => {});
  const route = client.remoteAddress && routeClient(front, client.remoteAddress);
  if (!route) return void client.destroy();
  const upstream = dial(route.target.plan, route.destination, client);
  const cut = (): void => void [client, upstream].map((socket) => socket.destroy());
  route.target.take(client);
  upstream
    .setTimeout(CONNECT_TIMEOUT_MS, cut)
    .once('connect', () => upstream.setTimeout(front.plan.idleSeconds * 1000));
  for (const socket of [client, upstream]) {
    // After a clean end in both directions, the other socket still has bytes to send, and closes by itself.
    socket.on('error', cut).on('close', () => (socket.readableEnded && socket.writableFinished) || cut());
  }
  client.pipe(upstream).pipe(client);
}
