import { once } from 'node:events';
import { createServer, IncomingMessage, type Server, ServerResponse } from 'node:http';
import { createSecureServer } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import type { Socket } from 'node:net';
import { forwardRequest, forwardWebSocket, routeRequest } from './forward.ts';
import type { ListenerSocket, ListenerState } from './listener.ts';
import { reply, replyWithPage } from './replies.ts';
import { actionFor, locationOf } from './rules.ts';

/** AWS's limit on a request's headers. */
const MAX_HEADER_BYTES = 64 * 1024;

/** Node 20 stops reading any request that asks for an upgrade. One for HTTP/2, as Java sends, must be served as it is. */
class Request extends IncomingMessage {
  declare private upgradable: boolean;

  get upgrade(): boolean {
    return this.upgradable && this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(value: boolean) {
    this.upgradable = value;
  }
}

export async function listenForHttp(state: ListenerState, address: string): Promise<ListenerSocket> {
  const server = serverFor(state);
  server.on('request', (request: IncomingMessage, response: ServerResponse) => answer(state, request, response));
  // A classic balancer carries no WebSocket.
  if (state.plan.kind === 'application') {
    server.on('upgrade', (request: IncomingMessage, socket: Socket, head: Buffer) =>
      upgrade(state, request, socket, head),
    );
  }
  await once(server.listen(state.listener.port, address), 'listening');
  return server;
}

function serverFor({ listener, plan, certificate }: ListenerState): Server {
  const options = {
    ...certificate,
    IncomingMessage: Request,
    maxHeaderSize: MAX_HEADER_BYTES,
    requestTimeout: 0,
    keepAliveTimeout: plan.idleSeconds * 1000,
    requireHostHeader: false,
  };
  if (!listener.secure) return createServer(options);
  // HTTP/2's requests and responses are made to pass for those of HTTP/1.
  if (plan.http.http2)
    return createSecureServer({ ...options, allowHTTP1: true, Http1IncomingMessage: Request }) as unknown as Server;
  return createHttpsServer(options);
}

function answer(state: ListenerState, request: IncomingMessage, response: ServerResponse): void {
  const action = actionFor(state.listener, request);
  if (action?.kind === 'fixed') {
    return reply(state, response, action.status, { 'Content-Type': action.contentType }, action.body);
  }
  if (action?.kind === 'redirect') {
    return replyWithPage(state, response, action.status, { Location: locationOf(action, state.listener, request) });
  }
  const route = action && routeRequest(state, action, request);
  if (route) forwardRequest(route, request, response);
  else replyWithPage(state, response, 503);
}

function upgrade(state: ListenerState, request: IncomingMessage, socket: Socket, head: Buffer): void {
  socket.on('error', () => {});
  const action = actionFor(state.listener, request);
  const route = action?.kind === 'forward' && routeRequest(state, action, request);
  if (route) return forwardWebSocket(route, request, socket, head);
  const response = Object.assign(new ServerResponse(request), { shouldKeepAlive: false });
  response.assignSocket(socket);
  response.on('finish', () => socket.destroySoon());
  answer(state, request, response);
}
