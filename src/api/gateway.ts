import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import type { Services } from '../aws/services.ts';
import { ApiError } from '../lib/api-error.ts';
import { DiskError, explainingFullDisk, messageOf } from '../lib/host-error.ts';
import type { HttpHandler, HttpRequest, HttpResponse } from '../lib/http.ts';
import { presentsInstanceIdentity } from './auth/authenticate.ts';
import { refusal } from './auth/refusals.ts';
import { claimedService, readSignature } from './auth/signature.ts';
import { dispatch } from './dispatch.ts';
import { endpointOf, splitUrl } from './endpoint.ts';
import type { Api, RawApi } from './service-api.ts';
import { errorReply, type ReplyFormat } from './wire/reply.ts';

/** The clients of these services read the Query protocol's errors. Those of the other REST services read JSON's. */
const REST_XML_SERVICES = new Set(['route53', 'cloudfront']);

/** Answers AWS's APIs. `apis` are by signing name, and each is loaded when it is first called. */
export function createGateway(services: Services, apis: Record<string, () => Promise<Api>>): HttpHandler {
  const loaded = new Map<string, Promise<Api>>();

  function load(request: HttpRequest): Promise<Api> {
    const hosted = endpointOf(request.headers.host)?.service;
    const claimed = presentsInstanceIdentity(request) ? 'cloudformation' : claimedService(request);
    if ((claimed ?? hosted) === undefined && namesAction(request) && !readSignature(request)) {
      // SSM stands for the services that speak JSON.
      throw refusal('unsigned', request.headers['x-amz-target'] ? 'ssm' : '');
    }
    // A service's own host name wins, so that a request signed for another one is refused, as on AWS.
    const name = hosted !== undefined && Object.hasOwn(apis, hosted) ? hosted : (claimed ?? hosted ?? 's3');
    if (!Object.hasOwn(apis, name)) {
      if ((claimed ?? hosted) === undefined && !readSignature(request)) throw refusal('unsigned', '');
      throw new ApiError('InvalidAction', `The service ${name} is not implemented by Stackyard.`);
    }
    if (!loaded.has(name)) loaded.set(name, apis[name]!());
    return loaded.get(name)!;
  }

  return async (request) => {
    const { store, log } = services.context;
    let format = guessFormat(request);
    let ownErrors: RawApi['writeError'];
    const writeError = (error: ApiError): HttpResponse =>
      ownErrors?.(error, format.requestId) ?? { ...errorReply(format, error), refusal: error };
    try {
      const api = await load(request);
      if ('handle' in api) {
        ownErrors = api.writeError;
        return await store.durably(() => api.handle(request, services));
      }
      const { xmlNamespace, queryErrorCodes } = api;
      const protocol = queryErrorCodes && format.protocol === 'query' ? 'query' : api.protocol;
      format = { ...format, protocol, xmlNamespace, queryErrorCodes };
      format.prefersJson &&= protocol === 'query';
      return await store.durably(() => dispatch(api, request, services, format));
    } catch (thrown) {
      const error = explainingFullDisk(thrown);
      if (error instanceof ApiError) return writeError(error);
      if (error instanceof DiskError)
        return writeError(new ApiError('ServiceUnavailable', messageOf(error), { status: 503 }));
      if (!request.closed.aborted) log(`Request ${format.requestId} failed: ${inspect(error)}`);
      const message = `The request failed because of a fault in Stackyard. See request ${format.requestId} in the server's log.`;
      return { ...writeError(new ApiError('InternalFailure', message, { status: 500 })), refusal: undefined };
    }
  };
}

/** Whether it is a call in the Query or the JSON protocol. Any other unsigned request is taken to be for S3. */
function namesAction({ method, url, headers }: HttpRequest): boolean {
  if (method !== 'GET' && method !== 'POST') return false;
  if (new URLSearchParams(splitUrl(url).query).has('Action')) return true;
  return method === 'POST' && (isForm(headers) || headers['x-amz-target'] !== undefined);
}

function isForm(headers: HttpRequest['headers']): boolean {
  return headers['content-type']?.startsWith('application/x-www-form-urlencoded') ?? false;
}

/** Guesses which reply format the client can read, before its service is known. */
function guessFormat(request: HttpRequest): ReplyFormat {
  const { headers, url } = request;
  const query = new URLSearchParams(splitUrl(url).query);
  const readsXml = isForm(headers) || query.has('Action') || REST_XML_SERVICES.has(claimedService(request) ?? '');
  return {
    requestId: randomUUID(),
    protocol: readsXml ? 'query' : 'json-1.1',
    prefersJson: query.get('ContentType') === 'JSON' || (headers.accept?.startsWith('application/json') ?? false),
  };
}
