import { createServer as createHttpServer, type Server } from 'node:http';
import { createServer, type Socket, type Server as TcpServer } from 'node:net';
import { createSecureContext, createServer as createTlsServer, type SecureContext } from 'node:tls';
import { BoundedMap } from '../lib/bounded-map.ts';
import type { HttpRequest, HttpResponse } from '../lib/http.ts';
import { requestListener } from '../lib/node-http.ts';
import type { Certificate } from '../protocol/router/tunnel.ts';

const TLS_HANDSHAKE = 0x16;
const MAX_CERTIFICATES = 256;

export type GuestHandler = (request: HttpRequest, socket: Socket) => Promise<HttpResponse>;

/** An HTTP server for guests, whose handler also sees the connection and so who is calling. */
export function guestHttpServer(handler: GuestHandler): Server {
  return createHttpServer({ requestTimeout: 0, keepAliveTimeout: 60_000 }, (request, response) => {
    requestListener((parsed) => handler(parsed, request.socket), console.error)(request, response);
  });
}

/** Makes servers that speak HTTP and HTTPS on one port, told apart by the first byte, since a mirror's URL may name any port. */
export function webServers(
  handler: GuestHandler,
  certificateFor: (host: string) => Promise<Certificate>,
): () => TcpServer {
  const http = guestHttpServer(handler);
  const contexts = new BoundedMap<string, SecureContext>(MAX_CERTIFICATES);
  const contextFor = async (host: string): Promise<SecureContext> => {
    const context = contexts.get(host) ?? createSecureContext(await certificateFor(host));
    contexts.set(host, context);
    return context;
  };
  const tls = createTlsServer(
    { SNICallback: (host, done) => void contextFor(host).then((context) => done(null, context), done) },
    (socket) => http.emit('connection', socket),
  );

  const accept = (socket: Socket): void => {
    socket.on('error', () => {});
    socket.once('data', (first) => {
      socket.pause().unshift(first);
      if (first[0] === TLS_HANDSHAKE) tls.emit('connection', socket);
      else http.emit('connection', socket.resume());
    });
  };
  return () => createServer({ noDelay: true }, accept);
}

/** As NFS servers do, the router takes a low source port for the sign of a guest's root user. */
export function isFromRoot(port: number | undefined): boolean {
  return port !== undefined && port < 1024;
}
