import type { ServerHttp2Stream } from 'node:http2';
import { pipeline, Readable } from 'node:stream';
import { bareHost, isAwsHost } from '../../protocol/aws-hosts.ts';
import { messageOf } from '../../protocol/host-error.ts';
import type { HttpHandler, HttpResponse } from '../../protocol/http.ts';
import { textResponse } from '../../protocol/node-http.ts';
import type { Endpoint, RequestHead, ResponseHead } from '../../protocol/tunnel.ts';
import { bodyOf, packMessage } from '../../protocol/tunnel-streams.ts';
import type { EgressMode } from '../compute.ts';
import type { CertificateAuthority } from './certificate-authority.ts';
import type { GuestCall } from './tunnel.ts';

/** What the server does for guests. */
export interface GuestHandlers {
  /** Gets requests for AWS's hosts, for those that `answersHost` claims, and what IMDS passes on. */
  handleGuestRequest: HttpHandler;
  answersHost: (host: string) => boolean | Promise<boolean>;
  /** Hears each time that a guest looks up a name which the egress mode keeps from it. */
  onBlocked?: (blocked: { instanceId: string; host: string }) => void;
}

export interface CallContext extends GuestHandlers {
  egress: EgressMode;
  authority: CertificateAuthority;
  visit: (target: Endpoint) => Promise<ServerHttp2Stream>;
  log: (message: string) => void;
}

/** Answers one of a router's calls. Rejecting is how a call is refused. */
export async function answerCall(call: GuestCall, stream: ServerHttp2Stream, context: CallContext): Promise<void> {
  const reply = (message: unknown): void => stream.resume().respond(packMessage(message), { endStream: true });
  switch (call.kind) {
    case 'request':
      return answerRequest(call.head, stream, context);
    case 'lookup': {
      const { host, instanceId } = call;
      const served = await context.answersHost(host);
      if (!served && context.egress !== 'open') context.onBlocked?.({ instanceId, host });
      return reply(served);
    }
    case 'certificate': {
      const host = bareHost(call.host);
      if (!isAwsHost(host) && !(await context.answersHost(host))) throw new Error(`${host} is not served here.`);
      return reply(await context.authority.issue(host));
    }
    case 'visit': {
      const visited = await context.visit(call.target);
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

async function answerRequest(head: RequestHead, stream: ServerHttp2Stream, context: CallContext): Promise<void> {
  const closed = new AbortController();
  stream.once('aborted', () => closed.abort());
  const requestBody = bodyOf(stream);
  // The stream stays open until the rest of the request is read.
  stream.once('finish', () => requestBody.resume());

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
