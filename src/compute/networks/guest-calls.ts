import type { ServerHttp2Stream } from 'node:http2';
import { Socket } from 'node:net';
import { pipeline, Readable } from 'node:stream';
import { bareHost, isAwsHost } from '../../lib/aws-hosts.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { HttpHandler, HttpResponse } from '../../lib/http.ts';
import { textResponse } from '../../lib/node-http.ts';
import { EgressError } from '../../lib/proxy/client.ts';
import { bodyOf, packMessage, splice } from '../../lib/tunnel-streams.ts';
import type { BlockedEvent } from '../../protocol/guest/reported-events.ts';
import type { Endpoint, HostAnswer, OutboundPlan, RequestHead, ResponseHead } from '../../protocol/router/tunnel.ts';
import type { EgressMode } from '../compute.ts';
import type { CertificateAuthority } from './certificate-authority.ts';
import type { GuestCall } from './tunnel.ts';

// This file answers the calls that a router makes through the tunnel on behalf of its guests.

/** What the server does for guests. */
export interface GuestHandlers {
  /** Gets requests for AWS's hosts, for those that `answersHost` claims, and what IMDS passes on. */
  handleGuestRequest: HttpHandler;
  answersHost: (host: string) => boolean | Promise<boolean>;
  outbound?: OutboundHandler;
  /** Hears each time that the egress mode, or this host's network, keeps a host from a guest. */
  onBlocked?: (blocked: { instanceId: string } & Pick<BlockedEvent, 'host' | 'reason'>) => void;
  /** Hears of a guest that found a port open, to which this host could not connect. */
  onFalseProbe?: (probe: { instanceId: string; host: string; port: number }) => void;
}

/** Makes connections for guests, from this host. */
export interface OutboundHandler {
  /** Undefined if it makes none. */
  plan: OutboundPlan | undefined;
  /** Says whether it connects to a host and, if it is not for the egress mode alone, why not. */
  carriesHost(host: string, isLocal: boolean): Promise<boolean | { reason: string }>;
  /** Rejects, with an `EgressError` if there is a cause to tell, when the connection cannot be made. */
  carry(connection: OutboundConnection): Promise<void>;
  /** Waits until it is known whether the ports that a guest has probed are open. */
  probesSettled(instanceId: string | undefined): Promise<void>;
}

export interface OutboundConnection {
  instanceId: string;
  host: string;
  port: number;
  /** The bytes from and to the guest. */
  stream: ServerHttp2Stream;
  authority: Pick<CertificateAuthority, 'issue'>;
  /** Hears of what may make the guest's command fail. */
  onProblem(reason: string): void;
  onFalseProbe(): void;
}

export interface CallContext extends GuestHandlers {
  egress: EgressMode;
  authority: CertificateAuthority;
  visit: (target: Endpoint) => Promise<ServerHttp2Stream | Socket>;
  log: (message: string) => void;
}

/** Answers one of a router's calls. Rejecting is how a call is refused. */
export async function answerCall(call: GuestCall, stream: ServerHttp2Stream, context: CallContext): Promise<void> {
  const reply = (message: unknown): void => stream.resume().respond(packMessage(message), { endStream: true });
  switch (call.kind) {
    case 'request':
      return answerRequest(call.head, stream, context);
    case 'lookup':
      return reply(await answerLookup(call, context));
    case 'outbound': {
      const { host, port, instanceId } = call;
      const { outbound, authority } = context;
      if (!outbound) throw new Error('This server makes no connections for guests.');
      const onProblem = (reason: string): void => context.onBlocked?.({ instanceId, host, reason });
      const onFalseProbe = (): void => context.onFalseProbe?.({ instanceId, host, port });
      stream.respond();
      return outbound
        .carry({ instanceId, host, port, stream, authority, onProblem, onFalseProbe })
        .catch((error: unknown) => {
          if (error instanceof EgressError) onProblem(error.message);
          throw error;
        });
    }
    case 'certificate': {
      const host = bareHost(call.host);
      if (!isAwsHost(host) && !(await context.answersHost(host))) throw new Error(`${host} is not served here.`);
      return reply(await context.authority.issue(host));
    }
    case 'visit': {
      const visited = await context.visit(call.target);
      if (visited instanceof Socket) {
        stream.respond();
        return splice(visited, stream);
      }
      bodyOf(stream)
        .on('error', (error) => visited.destroy(error))
        .pipe(visited);
      stream.respond();
      bodyOf(visited)
        .on('error', (error) => stream.destroy(error))
        .pipe(stream);
    }
  }
}

async function answerLookup(
  { host, instanceId, isLocal = false }: Extract<GuestCall, { kind: 'lookup' }>,
  context: CallContext,
): Promise<HostAnswer> {
  if (await context.answersHost(host)) return true;
  const carried = await context.outbound?.carriesHost(host, isLocal);
  if (carried === true) return 'outbound';
  if (carried) context.onBlocked?.({ instanceId, host, reason: carried.reason });
  else if (context.egress !== 'open' && !isLocal) context.onBlocked?.({ instanceId, host });
  return false;
}

async function answerRequest(head: RequestHead, stream: ServerHttp2Stream, context: CallContext): Promise<void> {
  const closed = new AbortController();
  stream.once('aborted', () => closed.abort());
  const requestBody = bodyOf(stream);
  // The stream stays open until the rest of the request is read.
  stream.once('finish', () => requestBody.resume());
  // A signal of success must not overtake a leniency that it rests on.
  await context.outbound?.probesSettled(head.instanceId);

  const request = { ...head, body: requestBody, closed: closed.signal };
  const {
    status,
    headers,
    body = '',
  } = await context.handleGuestRequest(request).catch((error): HttpResponse => {
    if (!closed.signal.aborted) context.log(`A request from ${head.instanceId} failed: ${messageOf(error)}`);
    return textResponse(500, "Stackyard failed. The server's log says why.");
  });
  if (body instanceof Readable) {
    if (closed.signal.aborted) return void body.destroy();
    stream.respond(packMessage({ status, headers: { ...headers } } satisfies ResponseHead));
    pipeline(body, stream, () => {});
  } else {
    const length = body.length > 0 || (status !== 204 && status !== 304 && head.method !== 'HEAD');
    const sized = { ...(length && { 'content-length': String(Buffer.byteLength(body)) }), ...headers };
    stream.respond(packMessage({ status, headers: sized } satisfies ResponseHead));
    stream.end(body);
  }
}
