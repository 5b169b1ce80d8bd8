import { once } from 'node:events';
import { type IncomingHttpHeaders, type IncomingMessage, type RequestOptions, request } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls, type TLSSocket } from 'node:tls';
import { messageOf } from '../host-error.ts';
import type { HttpProxy } from './settings.ts';
import { hostTrust } from './trust.ts';

// This file talks to an HTTP proxy, and words each way in which that fails.

const ANSWER_TIMEOUT_MS = 30_000;
const UNKNOWN_AUTHORITY = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)/;

/** This host's network, or a rule of ours about it, is in the way. The message has the cause and the cure. */
export class EgressError extends Error {}

export interface Destination {
  host: string;
  port: number;
}

export function destinationOf({ hostname, port, protocol }: URL): Destination {
  return { host: hostname, port: Number(port || (protocol === 'https:' ? 443 : 80)) };
}

async function dial(proxy: HttpProxy): Promise<Socket> {
  const { host, port } = proxy;
  const socket = proxy.speaksTls
    ? connectTls({ host, port, servername: serverName(host), secureContext: hostTrust() })
    : connect({ host, port, noDelay: true });
  try {
    await awaitEvent(socket, proxy.speaksTls ? 'secureConnect' : 'connect');
    return socket;
  } catch (error) {
    throw new EgressError(`The proxy ${proxy.origin} cannot be reached: ${reasonOf(error)}. Check ${proxy.variable}.`);
  }
}

/** Gives a connection through the proxy, which carries any bytes that the proxy lets it. */
export async function openTunnel(proxy: HttpProxy, destination: Destination): Promise<Socket> {
  const socket = await dial(proxy);
  const path = `${destination.host}:${destination.port}`;
  const headers = { host: path, ...proxy.headers() };
  const asking = request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end();
  const [{ statusCode = 0, headers: answer }, , early] = await awaitEvent<[IncomingMessage, Socket, Buffer]>(
    asking,
    'connect',
  ).catch((error: unknown) => {
    throw new EgressError(`The proxy ${proxy.origin} gave no answer for ${path}: ${reasonOf(error)}.`);
  });
  if (statusCode >= 300) {
    socket.destroy();
    throw refusal(proxy, destination, statusCode, answer);
  }
  if (early.length > 0) socket.unshift(early);
  return socket.on('error', () => {});
}

/** Begins TLS in a tunnel. The caller must look at `authorized`, or at `distrustOf`. */
export async function startTls(proxy: HttpProxy, destination: Destination): Promise<TLSSocket> {
  const { host } = destination;
  const socket = await openTunnel(proxy, destination);
  const options = { socket, host, servername: serverName(host), secureContext: hostTrust() };
  const secure = connectTls({ ...options, rejectUnauthorized: false });
  await awaitEvent(secure, 'secureConnect').catch((error: unknown) => {
    throw new EgressError(`TLS with ${host} through the proxy ${proxy.origin} failed: ${reasonOf(error)}.`);
  });
  return secure;
}

export function distrustOf(socket: TLSSocket, proxy: HttpProxy, host: string): EgressError | undefined {
  if (socket.authorized) return undefined;
  const code = String(socket.authorizationError);
  const certificate = `The certificate for ${host} that came through the proxy ${proxy.origin}`;
  if (!UNKNOWN_AUTHORITY.test(code)) return new EgressError(`${certificate} is not valid: ${code}.`);
  return new EgressError(
    `${certificate} is signed by "${String(socket.getPeerCertificate().issuer?.CN ?? 'no name')}", which this host does not trust. ` +
      "If that is your company's authority, name its PEM file in NODE_EXTRA_CA_CERTS, and start the server again.",
  );
}

/** Gives the options with which `node:http` makes one request through the proxy, for a URL of either scheme. */
export async function throughProxy(
  proxy: HttpProxy,
  url: URL,
  path: string,
  given: IncomingHttpHeaders = {},
): Promise<RequestOptions> {
  const headers = { ...given, host: url.host };
  if (url.protocol === 'http:') {
    const socket = await dial(proxy);
    return { path: url.origin + path, headers: { ...headers, ...proxy.headers() }, createConnection: () => socket };
  }
  const socket = await startTls(proxy, destinationOf(url));
  const distrust = distrustOf(socket, proxy, url.hostname);
  if (!distrust) return { path, headers, createConnection: () => socket };
  socket.destroy();
  throw distrust;
}

/**
 * Recognises an answer that is the proxy's own, and not the host's. Squid marks its pages. When it re-signs TLS, it
 * accepts every tunnel, and refuses with such a page inside it.
 */
export function refusalIn(
  proxy: HttpProxy,
  destination: Destination,
  { statusCode = 0, headers }: Pick<IncomingMessage, 'statusCode' | 'headers'>,
): EgressError | undefined {
  const isOwn = statusCode === 407 || (statusCode >= 400 && 'x-squid-error' in headers);
  return isOwn ? refusal(proxy, destination, statusCode, headers) : undefined;
}

function refusal(proxy: HttpProxy, to: Destination, status: number, headers: IncomingHttpHeaders): EgressError {
  const subject = `The proxy ${proxy.origin}`;
  if (status === 407) {
    const schemes = headers['proxy-authenticate'] ?? 'Basic';
    if (!/\bBasic\b/i.test(schemes)) {
      return new EgressError(
        `${subject} asks for NTLM, Kerberos or the like (407), and only Basic is spoken here. Put a local proxy that signs in for you in ${proxy.variable}.`,
      );
    }
    return new EgressError(
      proxy.hasUser
        ? `${subject} does not accept the user and password in ${proxy.variable} (407).`
        : `${subject} asks for a user and password (407). Write ${proxy.variable} as http://USER:PASSWORD@HOST:PORT.`,
    );
  }
  const code = /^\w+/.exec(String(headers['x-squid-error'] ?? ''))?.[0];
  const answer = [status, code].filter(Boolean).join(' ');
  if (status >= 500)
    return new EgressError(`${subject} could not reach ${to.host} (${answer}). Check the name and port.`);
  if (![80, 443].includes(to.port)) return portRefusal(proxy, to, answer);
  return new EgressError(
    `${subject} refuses ${to.host} (${answer}). Have it allowed there, or serve it with --mirror.`,
  );
}

export function portRefusal(proxy: HttpProxy, { host, port }: Destination, answer: string): EgressError {
  return new EgressError(
    `The proxy ${proxy.origin} does not carry port ${port} of ${host} (${answer}). Most carry only HTTP, and HTTPS on port 443. ` +
      'If this host has another way there, list the name in NO_PROXY.',
  );
}

/** Asks the proxy for a URL, and says what was in the way, if anything was. */
export async function probe(proxy: HttpProxy, url: URL): Promise<EgressError | undefined> {
  try {
    const asking = request({ method: 'HEAD', ...(await throughProxy(proxy, url, url.pathname)) }).end();
    const [response] = await awaitEvent<[IncomingMessage]>(asking, 'response');
    asking.destroy();
    return refusalIn(proxy, destinationOf(url), response);
  } catch (error) {
    if (error instanceof EgressError) return error;
    return new EgressError(`The proxy ${proxy.origin} gave no answer for ${url.host}: ${reasonOf(error)}.`);
  }
}

/** Says whether the proxy can be reached and takes the password, without asking it for any real host. */
export async function probeSignIn(proxy: HttpProxy): Promise<EgressError | undefined> {
  const url = new URL('http://stackyard.invalid/');
  const problem = await probe(proxy, url);
  return problem?.message.includes(url.host) ? undefined : problem;
}

/** Waits for a socket or a request, and destroys one that fails or takes too long. */
export async function awaitEvent<Values>(
  source: NodeJS.EventEmitter & { destroy(): unknown },
  event: string,
): Promise<Values> {
  source.on('error', () => {});
  try {
    return (await once(source, event, { signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) })) as Values;
  } catch (error) {
    source.destroy();
    throw (error as Error).name === 'AbortError' ? new Error(`it was silent for ${ANSWER_TIMEOUT_MS / 1000} s`) : error;
  }
}

/** Node.js gives no message when each of a name's addresses has failed. */
function reasonOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error).trim();
}

function serverName(host: string): string | undefined {
  return isIP(host) ? undefined : host;
}
