import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Sources } from '../../diagnose/collect/sources.ts';
import { messageOf } from '../../lib/host-error.ts';
import { joinHeaders, schemeOf } from '../../lib/node-http.ts';
import { findInstance } from '../../operations/find-target.ts';
import { SOCKET_PROTOCOL, SOCKET_REFUSED } from '../../protocol/control/console.ts';
import { CONTROL_PATH } from '../../protocol/control/control.ts';
import { noRoute, refusal } from '../control/answers.ts';
import type { Access } from './access.ts';
import { followLog, openTerminal, type Relay } from './relays.ts';

/** A paste is one message. */
const LARGEST_MESSAGE = 4 * 1024 * 1024;
const RELAYS = new Map<string, Relay>([
  [`${CONTROL_PATH}console/terminal`, openTerminal],
  [`${CONTROL_PATH}console/log`, followLog],
]);

const sockets = new WebSocketServer({
  noServer: true,
  clientTracking: false,
  maxPayload: LARGEST_MESSAGE,
  handleProtocols: () => SOCKET_PROTOCOL,
});

export function acceptSocket(
  sources: Sources,
  access: Access,
  request: IncomingMessage,
  raw: Duplex,
  head: Buffer,
): void {
  try {
    const headers = joinHeaders(request.rawHeaders);
    const scheme = schemeOf(request);
    access.checkHost({ scheme, headers });
    // Every browser names its page's origin to a socket.
    access.checkOrigin({ scheme, headers: { origin: '', ...headers } });
    access.checkToken(headers['sec-websocket-protocol']?.split(',')[1]?.trim() ?? '');
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://localhost');
    const relay = RELAYS.get(pathname);
    if (!relay) throw noRoute(pathname);
    sockets.handleUpgrade(request, raw, head, (socket) => void serve(sources, relay, searchParams, socket));
  } catch (error) {
    const { status } = refusal(error);
    raw.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\n\r\n${messageOf(error)}\n`, () =>
      raw.destroy(),
    );
  }
}

async function serve(sources: Sources, relay: Relay, query: URLSearchParams, socket: WebSocket): Promise<void> {
  const closed = new AbortController();
  // An error closes the socket too.
  socket.on('error', () => {}).on('close', () => closed.abort());
  try {
    const instance = findInstance(sources, query.get('target') ?? '', '');
    await relay({ sources, instance, query, socket, closed: closed.signal });
    socket.close();
  } catch (error) {
    socket.send(JSON.stringify({ message: messageOf(error) }));
    socket.close(SOCKET_REFUSED);
  }
}
