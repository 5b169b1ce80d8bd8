import type { IncomingMessage, Server } from 'node:http';
import type { Duplex } from 'node:stream';
import { splitUrl } from '../api/endpoint.ts';
import { isForWaitHandle, putToWaitHandle } from '../aws/cloudformation/api/wait-handle-endpoint.ts';
import { isResponseUrl, putResponse, watchingForHandover } from '../aws/cloudformation/custom/response-url.ts';
import { addressedBucket } from '../aws/s3/api/request.ts';
import { apisOf } from '../aws/services.ts';
import { answerAndNote, noteOfGuest } from '../diagnose/collect/guest-notes.ts';
import { UNREACHABLE } from '../egress/upstream.ts';
import { bareHost, isAwsHost, METADATA_ADDRESS, serviceOfHost } from '../lib/aws-hosts.ts';
import type { HttpHandler, HttpRequest, HttpResponse } from '../lib/http.ts';
import { CONSOLE_PATH } from '../protocol/control/console.ts';
import { CONTROL_PATH, type ServerOptions } from '../protocol/control/control.ts';
import type { Parts } from './parts.ts';

export function inServiceDomain({ serviceDomain }: ServerOptions, host: string): boolean {
  return serviceDomain !== undefined && bareHost(host).endsWith(`.${serviceDomain}`);
}

/** Sends each request, from the server's own port or from a guest, to the part that answers it. */
export function routeTraffic(parts: Parts): { fromHost: HttpHandler; fromGuest: HttpHandler } {
  const { services, engine, egress } = parts;
  let gateway: Promise<HttpHandler> | undefined;
  const toAws: HttpHandler = async (request) => {
    if (isResponseUrl(request)) return putResponse(request, services);
    if (isForWaitHandle(request)) return putToWaitHandle(request, services);
    // The wire codecs load on the first call, as each API does.
    gateway ??= import('../api/gateway.ts').then(({ createGateway }) => createGateway(services, apisOf(engine)));
    return (await gateway)(watchingForHandover(request, services));
  };

  function noteBlocked({ instanceId, headers }: HttpRequest, response: HttpResponse | undefined): void {
    const reason = response?.refusal?.code === UNREACHABLE ? response.refusal.message : undefined;
    noteOfGuest(parts, instanceId, { kind: 'blocked', host: bareHost(headers.host ?? ''), isServed: true, reason });
  }

  /** Templates download from AWS's public buckets, which we do not have. */
  async function fromForeignBucket(request: HttpRequest): Promise<HttpResponse | undefined> {
    if (serviceOfHost(request.headers.host ?? '') !== 's3' || !['GET', 'HEAD'].includes(request.method))
      return undefined;
    const bucket = addressedBucket(request);
    const object = services.s3.addressAt(`https://${request.headers.host}${request.url}`);
    const isHere = (name: string): boolean => (object ? !services.s3.isElsewhere(object) : services.s3.hasBucket(name));
    if (bucket === undefined || isHere(bucket) || isForWaitHandle(request)) return undefined;
    // Our keys mean nothing to real S3, and must not be sent there.
    const headers = Object.entries(request.headers).filter(([name]) => !/^(authorization|x-amz-)/.test(name));
    const url = /[?&](X-Amz-Signature|Signature)=/.test(request.url) ? splitUrl(request.url).path : request.url;
    const anonymous = { ...request, url, headers: Object.fromEntries(headers) };
    const response =
      (await egress.fromMirror(anonymous)) ??
      (await egress.fromInstallers(anonymous)) ??
      (await egress.fromInternet(anonymous));
    if (!response || response.refusal) noteBlocked(request, response);
    return response;
  }

  return {
    async fromHost(request) {
      const { url, headers } = request;
      if (!`${url}/`.startsWith(CONSOLE_PATH)) return toAws(request);
      if (url.startsWith(CONTROL_PATH) && headers.authorization?.startsWith('AWS'))
        return (await import('./control/routes.ts')).answerControl(parts, request);
      return (await import('./console/console.ts')).consoleOf(parts).answer(request);
    },
    async fromGuest(request) {
      const host = request.headers.host ?? '';
      if (host === METADATA_ADDRESS)
        return (await import('../aws/ec2/api/metadata-routes.ts')).answerMetadata(services, request);
      const denial =
        request.vpcEndpointId && (await import('../aws/s3/api/endpoint-policy.ts')).denialAtEndpoint(services, request);
      if (denial) return answerAndNote(parts, request, async () => denial);
      if (isAwsHost(host) || inServiceDomain(parts.status.options, host))
        return (await fromForeignBucket(request)) ?? answerAndNote(parts, request, toAws);
      const response = await egress.handle(request);
      if (response.refusal) noteBlocked(request, response);
      return response;
    },
  };
}

/** Hands the console its sockets. */
export function routeUpgrades(server: Server, parts: Parts): void {
  server.on('upgrade', (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    if (!request.url?.startsWith(CONSOLE_PATH)) return decline(server, request, socket, head);
    socket.on('error', () => socket.destroy());
    import('./console/console.ts').then(
      ({ consoleOf }) => consoleOf(parts).upgrade(request, socket, head),
      () => socket.destroy(),
    );
  });
}

/** Java's HTTP client offers HTTP/2 with every request. The server is given such a request again, without the offer. */
function decline(server: Server, { method, url, rawHeaders }: IncomingMessage, socket: Duplex, head: Buffer): void {
  const headers = rawHeaders.flatMap((name, index) =>
    index % 2 === 1 || name.toLowerCase() === 'upgrade' ? [] : `${name}: ${rawHeaders[index + 1]}\r\n`,
  );
  socket.unshift(Buffer.concat([Buffer.from(`${method} ${url} HTTP/1.1\r\n${headers.join('')}\r\n`, 'latin1'), head]));
  server.emit('encrypted' in socket ? 'secureConnection' : 'connection', socket);
}
