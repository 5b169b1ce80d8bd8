import { randomBytes } from 'node:crypto';
import type { ClientRequest, IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { createProxyServer, type ProxyServerOptions } from 'httpxy';
import type { CookiePlan, Destination, ForwardPlan } from '../../protocol/router/balancer-plan.ts';
import { cookieValue, readCookie, stickyCookies } from './cookies.ts';
import { CONNECT_TIMEOUT_MS } from './dial.ts';
import { chooseDestination, type ListenerState } from './listener.ts';
import { replyWithPage } from './replies.ts';
import type { Target } from './target.ts';

/** Hop-by-hop headers describe one connection, and so stop at the balancer. Node has already answered an Expect. */
const HOP_HEADERS = ['connection', 'keep-alive', 'proxy-connection', 'upgrade', 'http2-settings', 'te', 'expect'];

interface Route {
  state: ListenerState;
  destination: Destination;
  target: Target;
  cookies: [CookiePlan, string][];
}

const routes = new WeakMap<object, Route>();
const proxy = createProxyServer({ secure: false, preserveHeaderKeyCase: true });
proxy.on('proxyReq', (upstream, request) => limitWaiting(upstream, routes.get(request)!));
proxy.on('proxyRes', (answer, request) => amendAnswer(answer, routes.get(request)!));

export function routeRequest(state: ListenerState, action: ForwardPlan, request: IncomingMessage): Route | undefined {
  const stuckTo = action.stickiness && readCookie(request, action.stickiness);
  const stuck = stuckTo && action.destinations.find(({ poolId }) => cookieValue(poolId) === stuckTo);
  const destination = stuck || chooseDestination(action);
  if (!destination) return undefined;
  const cookie = typeof destination.stickiness === 'object' ? destination.stickiness : undefined;
  const target = state.pools.get(destination.poolId)?.choose(cookie && readCookie(request, cookie));
  if (!target) return undefined;
  const cookies: Route['cookies'] = cookie ? [[cookie, target.cookie]] : [];
  if (action.stickiness) cookies.push([action.stickiness, cookieValue(destination.poolId)]);
  return { state, destination, target, cookies };
}

export function forwardRequest(route: Route, request: IncomingMessage, response: ServerResponse): void {
  for (const name of HOP_HEADERS) delete request.headers[name];
  routes.set(request, route);
  route.target.take(response);
  const agent = route.target.agents[route.destination.secure ? 'https' : 'http'];
  proxy.web(request, response, { ...prepare(route, request), agent }).catch(({ code }: NodeJS.ErrnoException) => {
    if (response.headersSent) response.destroy();
    else replyWithPage(route.state, response, code === 'ETIMEDOUT' ? 504 : 502);
  });
}

export function forwardWebSocket(route: Route, request: IncomingMessage, socket: Socket, head: Buffer): void {
  route.target.take(socket);
  const options = { ...prepare(route, request), upgradeTimeout: route.state.plan.idleSeconds * 1000 };
  proxy.ws(request, socket, options, head).catch(() => socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'));
  socket.setTimeout(options.upgradeTimeout, () => socket.destroy());
}

/** Adds the balancer's headers to the request, and says where it goes. */
function prepare({ state, destination, target }: Route, { headers, socket }: IncomingMessage): ProxyServerOptions {
  const { kind, http } = state.plan;
  const client = http.forwardsClientPort ? `${socket.remoteAddress}:${socket.remotePort}` : socket.remoteAddress;
  if (http.forwardedFor === 'remove') delete headers['x-forwarded-for'];
  if (http.forwardedFor === 'append') {
    headers['x-forwarded-for'] = [headers['x-forwarded-for'] ?? [], client].flat().join(', ');
  }
  headers['x-forwarded-proto'] = state.listener.secure ? 'https' : 'http';
  headers['x-forwarded-port'] = `${state.listener.port}`;
  if (kind === 'application') {
    headers['x-amzn-trace-id'] ??=
      `Root=1-${Math.floor(Date.now() / 1000).toString(16)}-${randomBytes(12).toString('hex')}`;
  }
  const { address, port, source } = target.plan;
  const protocol = destination.secure ? 'https:' : 'http:';
  return { target: { protocol, host: address, port: destination.port ?? port }, localAddress: source };
}

function limitWaiting(upstream: ClientRequest, { state }: Route): void {
  const socket = upstream.socket!;
  const awaitAnswer = (): void => void socket.setTimeout(state.plan.idleSeconds * 1000);
  if (socket.connecting) socket.setTimeout(CONNECT_TIMEOUT_MS).once('connect', awaitAnswer);
  else awaitAnswer();
  upstream.on('timeout', () => upstream.destroy(Object.assign(new Error('No answer.'), { code: 'ETIMEDOUT' })));
}

function amendAnswer({ headers }: IncomingMessage, { state, cookies }: Route): void {
  for (const name of HOP_HEADERS) delete headers[name];
  const sent = headers['set-cookie'] ?? [];
  const added = cookies.flatMap(([cookie, value]) => stickyCookies(cookie, value, sent));
  if (added.length > 0) headers['set-cookie'] = [...sent, ...added];
  Object.assign(headers, state.listener.responseHeaders);
}
