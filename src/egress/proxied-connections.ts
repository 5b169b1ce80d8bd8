import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { Duplex, pipeline, type Readable } from 'node:stream';
import { createSecureContext, type SecureContext, TLSSocket } from 'node:tls';
import type { OutboundConnection } from '../compute/networks/guest-calls.ts';
import { BoundedMap } from '../lib/bounded-map.ts';
import {
  distrustOf,
  type EgressError,
  openTunnel,
  portRefusal,
  refusalIn,
  startTls,
  throughProxy,
} from '../lib/proxy/client.ts';
import type { HttpProxy } from '../lib/proxy/settings.ts';
import { hasPublicRoot } from '../lib/proxy/trust.ts';
import { endToEnd } from './upstream.ts';

// A guest connects as if there were no proxy. This file turns its connection into what a proxy takes.

const TLS_HANDSHAKE = 0x16;
/** A client that is silent this long is taken to wait for the server's greeting, as with SMTP and MySQL. */
const GREETING_MS = 2000;
const MAX_CERTIFICATES = 256;

type Protocol = 'tls' | 'http' | 'other';

/** Waits for a client's first bytes, and leaves them in the stream. */
export function firstBytes(stream: Readable, port: number): Promise<Buffer | undefined> {
  return new Promise((resolve) => {
    const finish = (bytes?: Buffer): void => {
      clearTimeout(timer);
      stream.off('data', finish).off('end', finish).off('close', finish).pause();
      if (bytes) stream.unshift(bytes);
      resolve(bytes);
    };
    const timer = port === 80 || port === 443 ? undefined : setTimeout(finish, GREETING_MS);
    if (stream.destroyed) finish();
    else stream.on('data', finish).on('end', finish).on('close', finish);
  });
}

export function protocolOf(bytes: Buffer | undefined): Protocol {
  if (bytes?.[0] === TLS_HANDSHAKE) return 'tls';
  return /^[A-Z]+ \/\S*( HTTP\/1\.|$)/.test(bytes?.toString('latin1') ?? '') ? 'http' : 'other';
}

/** A proxy's error page never reaches a guest, which would take it for the download. Its connection breaks instead. */
export class ProxiedConnections {
  readonly #contexts = new BoundedMap<string, SecureContext>(MAX_CERTIFICATES);

  async carry(connection: OutboundConnection, proxy: HttpProxy, protocol: Protocol): Promise<void> {
    const { stream, host } = connection;
    if (protocol === 'http') return carryRequests(connection, proxy);
    if (protocol === 'other') return carryBytes(connection, proxy);
    const upstream = await startTls(proxy, connection);
    const distrust = distrustOf(upstream, proxy, host);
    if (distrust || hasPublicRoot(upstream)) {
      // The guest judges this certificate itself. Its template may have reason to trust what this host does not.
      upstream.destroy();
      if (distrust) connection.onProblem(distrust.message);
      return join(stream, await openTunnel(proxy, connection), connection, proxy);
    }
    // Only this host trusts the authority that signed, so the guest gets a certificate of the one that it trusts.
    const secureContext = await this.#contextFor(connection);
    if (stream.destroyed) upstream.destroy();
    else join(new TLSSocket(stream, { isServer: true, secureContext }), upstream, connection, proxy);
  }

  async #contextFor({ host, authority }: OutboundConnection): Promise<SecureContext> {
    const context = this.#contexts.get(host) ?? createSecureContext(await authority.issue(host));
    this.#contexts.set(host, context);
    return context;
  }
}

/** A proxy that looks into tunnels accepts this one too, and hangs up when it finds no TLS there. */
async function carryBytes(connection: OutboundConnection, proxy: HttpProxy): Promise<void> {
  const upstream = await openTunnel(proxy, connection);
  const onSilence = (): void => {
    if (!connection.stream.readableEnded) connection.onProblem(portRefusal(proxy, connection, 'it hung up').message);
  };
  upstream.once('end', onSilence).once('error', onSilence);
  upstream.once('data', () => upstream.off('end', onSilence).off('error', onSilence));
  join(connection.stream, upstream, connection, proxy);
}

function join(guest: Duplex, upstream: Duplex, connection: OutboundConnection, proxy: HttpProxy): void {
  const { stream } = connection;
  if (stream.destroyed) return void upstream.destroy();
  const cut = (error: Error): void => {
    upstream.unpipe(guest).destroy();
    reset(connection, error);
  };
  guest.on('error', cut).pipe(upstream);
  stream.once('close', () => (upstream.writableEnded ? upstream.resume() : upstream.destroy()));
  // Once all has come, the guest still gets it, even if its own last words found the other end closed.
  upstream.on('error', (error) => (upstream.readableEnded ? guest.resume() : cut(error)));
  upstream.once('end', () => guest.end());
  upstream.once('data', (first: Buffer) => {
    const refusal = refusalIn(proxy, connection, headIn(first));
    if (refusal) {
      connection.onProblem(refusal.message);
      return cut(refusal);
    }
    guest.write(first);
    upstream.pipe(guest, { end: false });
  });
}

/** Reads the status and Squid's mark from the start of what may be an HTTP response. */
function headIn(bytes: Buffer): Pick<IncomingMessage, 'statusCode' | 'headers'> {
  const [head = ''] = bytes.toString('latin1').split('\r\n\r\n', 1);
  const mark = /^x-squid-error: *(.*)/im.exec(head)?.[1];
  const statusCode = Number(/^HTTP\/1\.[01] (\d{3})/.exec(head)?.[1] ?? 0);
  return { statusCode, headers: mark === undefined ? {} : { 'x-squid-error': mark } };
}

/** Proxies take plain HTTP a request at a time. Each goes to the connection's host, whichever host it names. */
function carryRequests(connection: OutboundConnection, proxy: HttpProxy): void {
  const url = new URL(`http://${connection.host}:${connection.port}`);
  const forward = async (asked: IncomingMessage, response: ServerResponse): Promise<void> => {
    if (!asked.url?.startsWith('/')) return void response.writeHead(400).end();
    const framing = 'transfer-encoding' in asked.headers && { 'transfer-encoding': 'chunked' };
    const way = await throughProxy(proxy, url, asked.url, { ...endToEnd(asked.headers), ...framing });
    const passed = request({ method: asked.method, ...way }).on('error', (error) => reset(connection, error));
    if (connection.stream.destroyed) return void passed.destroy();
    response.once('close', () => passed.destroy());
    asked.pipe(passed).once('response', (answer: IncomingMessage) => {
      const refusal = refusalIn(proxy, connection, answer);
      if (refusal) return fail(refusal);
      response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers));
      pipeline(
        answer.on('error', (error) => reset(connection, error)),
        response,
        () => {},
      );
    });
  };
  const fail = (error: EgressError): void => {
    connection.onProblem(error.message);
    reset(connection, error);
  };
  const server = createServer({ requireHostHeader: false, keepAliveTimeout: 0 }, (asked, response) => {
    forward(asked, response).catch(fail);
  });
  server.emit('connection', socketOver(connection));
}

/**
 * `node:http` writes a response as a batch of strings and buffers, which Node.js 20 corrupts on an HTTP/2 stream. This
 * socket passes on one buffer at a time.
 */
function socketOver(connection: OutboundConnection): Duplex {
  const { stream } = connection;
  const socket = new Duplex({
    read: () => void stream.resume(),
    write: (chunk: Buffer, _encoding, done) => (chunk.length > 0 ? stream.write(chunk, done) : done()),
    final: (done) => stream.end(done),
  });
  socket.once('close', () => socket.writableFinished || reset(connection, new Error('The connection broke.')));
  stream.on('data', (chunk: Buffer) => socket.push(chunk) || stream.pause());
  stream.once('end', () => socket.push(null)).once('close', () => socket.destroy());
  return socket;
}

/** Destroying a stream from inside one of nghttp2's callbacks is not safe, so it waits for a later turn. */
function reset({ stream }: OutboundConnection, error: Error): void {
  setImmediate(() => stream.destroy(error));
}
