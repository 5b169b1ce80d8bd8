import { once } from 'node:events';
import { createServer, request as httpRequest, type IncomingMessage, type Server, ServerResponse } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import type { Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import type { Networks } from '../../compute/networks/networks.ts';
import { bareHost } from '../../lib/aws-hosts.ts';
import { messageOf } from '../../lib/host-error.ts';
import { originOf } from '../../schemas/requests/distributions.ts';
import { behaviorFor, covers } from './behaviors.ts';
import { type CloudFront, VIEWER_PORTS } from './cloudfront.ts';
import { forwardingOf, originHeaders, originQuery, passesCookie, VIA } from './forwarding.ts';
import type { Distribution } from './model.ts';
import { type OriginRoute, routeTo } from './origins.ts';

// This file is a distribution's web server. It passes every request to the origin, and caches nothing.

/** CloudFront's limit on a request's line and headers. */
const MAX_HEADER_BYTES = 32 * 1024;
const HOP_HEADERS = ['connection', 'keep-alive', 'transfer-encoding', 'trailer'];
/** A port that is forwarded, for want of privilege or to another machine, is asked for by these names. */
const OWN_HOSTS = ['127.0.0.1', 'localhost'];

/** An answer of CloudFront's own. */
class EdgeError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly location?: string,
  ) {
    super(message);
  }
}

interface Edge {
  cloudFront: CloudFront;
  networks: Networks;
  id: string;
  secure: boolean;
}

export async function edgeServers(
  cloudFront: CloudFront,
  { id, address, config }: Distribution,
  networks: Networks,
): Promise<{ http: Server; https: Server }> {
  const options = { maxHeaderSize: MAX_HEADER_BYTES, requestTimeout: 0 };
  const certificate = await networks.authority.issue(address, ...OWN_HOSTS, ...(config.Aliases ?? []));
  const serving = (server: Server, secure: boolean): Server => {
    const edge = { cloudFront, networks, id, secure };
    return server
      .on('request', (request, response) => answer(edge, request, response))
      .on('upgrade', (request, socket: Socket, head) => {
        socket.on('error', () => {}).unshift(head);
        if (request.headers.upgrade?.toLowerCase() !== 'websocket') {
          // Node.js reads no body after an offer such as h2c, so the request is parsed anew without the offer.
          socket.unshift(headWithoutUpgrade(request));
          return void server.emit(secure ? 'secureConnection' : 'connection', socket);
        }
        const response = Object.assign(new ServerResponse(request), { shouldKeepAlive: false });
        response.assignSocket(socket);
        response.on('finish', () => socket.destroySoon());
        answer(edge, request, response, socket);
      });
  };
  return {
    http: serving(createServer(options), false),
    https: serving(createHttpsServer({ ...options, ...certificate }), true),
  };
}

function headWithoutUpgrade({ method, url, httpVersion, headersDistinct }: IncomingMessage): Buffer {
  const lines = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    name === 'upgrade' ? [] : values.map((value) => `${name}: ${value}\r\n`),
  );
  return Buffer.from(`${method} ${url} HTTP/${httpVersion}\r\n${lines.join('')}\r\n`, 'latin1');
}

function answer(edge: Edge, request: IncomingMessage, response: ServerResponse, upgraded?: Socket): void {
  pass(edge, request, response, upgraded).catch((error: unknown) => {
    if (response.headersSent) return void response.destroy();
    const { status = 502, location } = error instanceof EdgeError ? error : {};
    const headers = { 'content-type': 'text/plain; charset=utf-8', server: 'CloudFront', via: VIA };
    const outcome = location
      ? { location, 'x-cache': 'Redirect from cloudfront' }
      : { 'x-cache': 'Error from cloudfront' };
    response.writeHead(status, { ...headers, ...outcome });
    response.end(
      location ? '' : `${status} ERROR\nThe request could not be satisfied.\n\nStackyard: ${messageOf(error)}\n`,
    );
  });
}

async function pass(edge: Edge, request: IncomingMessage, response: ServerResponse, upgraded?: Socket): Promise<void> {
  const { cloudFront, networks, secure } = edge;
  const { method = '', url = '' } = request;
  const distribution = cloudFront.distributions.get('', edge.id);
  if (!distribution?.config.Enabled) throw new EdgeError(403, 'The distribution is disabled.');
  const { config, address } = distribution;
  const host = bareHost(request.headers.host ?? '');
  if (![address, ...OWN_HOSTS].includes(host) && !covers(config.Aliases, host))
    throw new EdgeError(403, "The request's host is not among the distribution's Aliases.");
  const [, asked, query = ''] = /^(\/[^?]*)(?:\?(.*))?$/s.exec(url) ?? [];
  if (asked === undefined) throw new EdgeError(400, 'The request has no path.');
  const path = asked === '/' ? `/${config.DefaultRootObject ?? ''}` : asked;
  // A behaviour is chosen by the normalised path, and the origin gets the path as it was sent.
  const behavior = behaviorFor(config, new URL(`http://host${path.replace(/\/+/g, '/')}`).pathname);
  const { ViewerProtocolPolicy, AllowedMethods = ['GET', 'HEAD'] } = behavior;
  if (!secure && ViewerProtocolPolicy === 'https-only') throw new EdgeError(403, 'ViewerProtocolPolicy is https-only.');
  if (!secure && ViewerProtocolPolicy === 'redirect-to-https') {
    const forwarded = OWN_HOSTS.includes(host) && (await networks.hostEndpoint(address, VIEWER_PORTS.https));
    const location = `https://${forwarded ? `${forwarded.host}:${forwarded.port}` : host}${url}`;
    throw new EdgeError(method === 'GET' || method === 'HEAD' ? 301 : 307, '', location);
  }
  if (!AllowedMethods.includes(method))
    throw new EdgeError(403, `${method} is not among the behaviour's AllowedMethods.`);
  if (method === 'GET' && (Number(request.headers['content-length']) > 0 || request.headers['transfer-encoding']))
    throw new EdgeError(403, 'CloudFront takes no GET request with a body.');

  const origin = originOf(config, behavior)!;
  const route = routeTo(cloudFront, config, behavior, origin, secure);
  if ('status' in route) throw new EdgeError(route.status, route.message);
  const policies = forwardingOf(cloudFront, behavior);
  const headers = originHeaders(policies, origin, request, { address: networks.visitorAddress, secure });
  const connection = await connectTo(networks, route);
  if (response.destroyed) return void connection.destroy();
  response.on('close', () => connection.destroy());
  const outgoing = httpRequest({
    createConnection: () => connection as Socket,
    method,
    path: `${origin.OriginPath ?? ''}${path}${originQuery(policies, query)}`,
    headers: { ...headers, ...(upgraded && { connection: 'Upgrade', upgrade: 'websocket' }) },
  });
  const { OriginReadTimeout: seconds = 30 } = origin.CustomOriginConfig ?? origin.VpcOriginConfig ?? {};
  const late = new EdgeError(
    504,
    `The origin ${origin.Id} did not answer within its OriginReadTimeout of ${seconds} s.`,
  );
  let timer: NodeJS.Timeout | undefined;
  outgoing.on('finish', () => (timer ??= setTimeout(() => outgoing.destroy(late), seconds * 1000).unref()));
  const [reply, head] = await new Promise<[IncomingMessage, Buffer?]>((resolve, reject) => {
    outgoing.on('response', (message) => resolve([message])).on('error', reject);
    if (upgraded) outgoing.on('upgrade', (message, _, first) => resolve([message, first])).end();
    else request.pipe(outgoing);
  }).finally(() => {
    outgoing.removeAllListeners('finish');
    clearTimeout(timer);
  });

  const answered = { ...reply.headers, via: VIA, 'x-cache': 'Miss from cloudfront' };
  // Only the older settings hold back the cookies that an origin sets.
  if (!behavior.CachePolicyId && !answered['set-cookie']?.some((each) => passesCookie(policies, each)))
    delete answered['set-cookie'];
  const passed = Object.entries(answered).filter(([name]) => head ?? !HOP_HEADERS.includes(name));
  response.writeHead(reply.statusCode ?? 502, Object.fromEntries(passed));
  if (!upgraded || !head) return void pipeline(reply, response, () => {});
  response.flushHeaders();
  upgraded.write(head);
  pipeline(upgraded, connection, upgraded, () => {});
}

/** An origin's certificate must be from an authority, and here the home's stands for all of them. */
async function connectTo(networks: Networks, { vpcId, target, source, secure }: OriginRoute): Promise<Duplex> {
  const stream = await networks.connect(vpcId, target, source).catch((error: unknown) => {
    const isRefused = messageOf(error).includes('ECONNREFUSED');
    throw new EdgeError(
      isRefused ? 502 : 504,
      `${isRefused ? 'Nothing listens on' : 'No answer came from'} the origin's port ${target.port}.`,
    );
  });
  stream.on('error', () => {});
  if (!secure) return stream;
  const socket = connectTls({
    socket: stream,
    ca: await networks.authority.certificate(),
    checkServerIdentity: () => undefined,
  });
  await once(
    socket.on('error', () => stream.destroy()),
    'secureConnect',
  ).catch((error: unknown) => {
    throw new EdgeError(
      502,
      `TLS with the origin failed: ${messageOf(error)}. CloudFront accepts no self-signed certificate.`,
    );
  });
  return socket;
}
