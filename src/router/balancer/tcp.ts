import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { CONNECT_TIMEOUT_MS, dial } from './dial.ts';
import { type ListenerSocket, type ListenerState, routeClient } from './listener.ts';

export async function listenForTcp(state: ListenerState, address: string): Promise<ListenerSocket> {
  const options = { allowHalfOpen: true, noDelay: true };
  const accept = (client: Socket): void => relay(state, client);
  const server = state.listener.secure
    ? createTlsServer({ ...options, ...state.certificate }, accept)
    : createServer(options, accept);
  await once(server.listen(state.listener.port, address), 'listening');
  return server;
}

function relay(state: ListenerState, client: Socket): void {
  client.on('error', () => {});
  const route = client.remoteAddress && routeClient(state, client.remoteAddress);
  if (!route) return void client.destroy();
  const upstream = dial(route.target.plan, route.destination, client);
  const cut = (): void => void [client, upstream].map((socket) => socket.destroy());
  route.target.take(client);
  upstream
    .setTimeout(CONNECT_TIMEOUT_MS, cut)
    .once('connect', () => upstream.setTimeout(state.plan.idleSeconds * 1000));
  for (const socket of [client, upstream]) {
    // After a clean end in both directions, the other socket still has bytes to send, and closes by itself.
    socket.on('error', cut).on('close', () => (socket.readableEnded && socket.writableFinished) || cut());
  }
  client.pipe(upstream).pipe(client);
}
