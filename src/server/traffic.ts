import { isForWaitHandle, putToWaitHandle } from '../api/cloudformation/wait-handle-endpoint.ts';
import { splitUrl } from '../api/endpoint.ts';
import { createGateway } from '../api/gateway.ts';
import { addressedBucket } from '../api/s3/addressing.ts';
import { bareHost, isAwsHost, METADATA_ADDRESS, serviceOfHost } from '../protocol/aws-hosts.ts';
import { CONSOLE_PATH } from '../protocol/console.ts';
import { CONTROL_PATH, type ServerOptions } from '../protocol/control.ts';
import type { HttpHandler, HttpRequest, HttpResponse } from '../protocol/http.ts';
import { apisOf } from './apis.ts';
import { answerAndNote, noteOfGuest } from './guest-calls.ts';
import type { Parts } from './parts.ts';

export function inServiceDomain({ serviceDomain }: ServerOptions, host: string): boolean {
  return serviceDomain !== undefined && bareHost(host).endsWith(`.${serviceDomain}`);
}

/** Sends each request, from the server's own port or from a guest, to the part that answers it. */
export function routeTraffic(parts: Parts): { fromHost: HttpHandler; fromGuest: HttpHandler } {
  const { services, engine, egress } = parts;
  const gateway = createGateway(services, apisOf(engine));
  const toAws: HttpHandler = (request) =>
    isForWaitHandle(request) ? putToWaitHandle(request, services) : gateway(request);

  /** Templates download from AWS's public buckets, which we do not have. */
  async function fromForeignBucket(request: HttpRequest): Promise<HttpResponse | undefined> {
    if (serviceOfHost(request.headers.host ?? '') !== 's3' || !['GET', 'HEAD'].includes(request.method))
      return undefined;
    const bucket = addressedBucket(request);
    if (bucket === undefined || services.s3.hasBucket(bucket) || isForWaitHandle(request)) return undefined;
    // Our keys mean nothing to real S3, and must not be sent there.
    const headers = Object.entries(request.headers).filter(([name]) => !/^(authorization|x-amz-)/.test(name));
    const url = /[?&](X-Amz-Signature|Signature)=/.test(request.url) ? splitUrl(request.url).path : request.url;
    const anonymous = { ...request, url, headers: Object.fromEntries(headers) };
    const response = (await egress.fromMirror(anonymous)) ?? (await egress.fromInternet(anonymous));
    if (!response) noteOfGuest(parts, request.instanceId, { kind: 'blocked', host: request.headers.host ?? '' });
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
      if (host === METADATA_ADDRESS) return (await import('./metadata-routes.ts')).answerMetadata(services, request);
      const denial =
        request.vpcEndpointId && (await import('./endpoint-policy.ts')).denialAtEndpoint(services, request);
      if (denial) return answerAndNote(parts, request, async () => denial);
      if (!isAwsHost(host) && !inServiceDomain(parts.status.options, host)) return egress.handle(request);
      return (await fromForeignBucket(request)) ?? answerAndNote(parts, request, toAws);
    },
  };
}
