import { NormalizedSchema } from '@smithy/core/schema';
import { requestTagKeys } from '../aws/common/tags.ts';
import type { Services } from '../aws/services.ts';
import { ApiError } from '../lib/api-error.ts';
import type { HttpRequest, HttpResponse } from '../lib/http.ts';
import { authenticate } from './auth/authenticate.ts';
import { authorize, authorizeAtEndpoint } from './auth/authorize.ts';
import { refusal } from './auth/refusals.ts';
import { taggingOnCreate, tagsIn } from './auth/request-tags.ts';
import { sha256 } from './auth/sigv4.ts';
import type { Call } from './call.ts';
import { splitUrl } from './endpoint.ts';
import type { Action, SchemaApi } from './service-api.ts';
import { checkInput } from './wire/check-input.ts';
import { readBody } from './wire/read-body.ts';
import { readJson } from './wire/read-json.ts';
import { readQuery } from './wire/read-query.ts';
import { type ReplyFormat, successReply } from './wire/reply.ts';

/** The limit leaves room for AWS's largest input, a 1 MiB message, with every byte percent-encoded. */
const MAX_BODY_BYTES = 4 * 1024 * 1024;

/** Runs one request to a service. `format` is updated if the request's body asks for JSON. */
export async function dispatch(
  api: SchemaApi,
  request: HttpRequest,
  services: Services,
  format: ReplyFormat,
): Promise<HttpResponse> {
  const { call, body } = await authenticatedCall(api.name, request, services);
  const { protocol } = format;
  const isQuery = protocol === 'query' || protocol === 'ec2-query';
  const parameters = new URLSearchParams(isQuery ? `${splitUrl(request.url).query}&${body.toString()}` : '');
  format.prefersJson ||= protocol === 'query' && parameters.get('ContentType') === 'JSON';
  const versioned = api.earlier?.version === parameters.get('Version') ? api.earlier : api;
  format.xmlNamespace = versioned.xmlNamespace;
  const action = findAction(
    versioned,
    isQuery ? parameters.get('Action') : request.headers['x-amz-target']?.split('.').pop(),
    isQuery,
  );
  const schema = NormalizedSchema.of(action.schema[4]);
  const input = isQuery ? readQuery(schema, parameters, protocol === 'ec2-query') : readJson(schema, body.toString());
  checkInput(versioned, schema, input);

  checkPermission(api.name, action, input, call);
  return successReply(format, action.schema, await action.handle(input, call));
}

/** Reads a request's body, and checks that it is signed for this service. */
export async function authenticatedCall(
  name: string,
  request: HttpRequest,
  services: Services,
  maxBodyBytes = MAX_BODY_BYTES,
): Promise<{ call: Call; body: Buffer }> {
  const body = await readBody(request, maxBodyBytes);
  const { caller, region, service } = authenticate(request, services, sha256(body));
  if (service !== name) throw refusal('scope', name, `Credential should be scoped to correct service: '${name}'.`);
  return { call: { region, caller, request, services }, body };
}

function findAction(api: SchemaApi, name: string | null | undefined, isQuery: boolean): Action {
  if (!name) {
    const needed = isQuery ? 'the parameter Action' : 'an X-Amz-Target header';
    throw new ApiError('MissingAction', `The request must contain ${needed}.`);
  }
  const action = api.actions.get(name);
  if (action) return action;
  const code = isQuery ? 'InvalidAction' : 'UnknownOperationException';
  throw new ApiError(code, `The action ${api.name}:${name} is not implemented by Stackyard.`);
}

export function checkPermission(service: string, action: Action, input: unknown, call: Call): void {
  const { kind } = call.caller;
  const needsNoPolicy = kind === 'instance' && action.allowsInstance;
  const byEndpoint = call.request.vpcEndpointId !== undefined;
  if (needsNoPolicy ? !byEndpoint : kind !== 'instance' && action.authorizesItself) return;
  const resourcePolicy = action.resourcePolicy?.(input, call);
  if (kind === 'root' && !resourcePolicy && !byEndpoint) return;
  const resources = action.resources?.(input, call) ?? [];
  const tags = tagsIn(input);
  for (const resource of resources.length > 0 ? resources : ['*']) {
    const context = { ...requestTagKeys(tags), ...action.context?.(input, call, resource) };
    const permission = {
      action: `${service}:${action.policyAction ?? action.name}`,
      resource,
      resourcePolicy,
      context,
    };
    if (needsNoPolicy) authorizeAtEndpoint(call, permission);
    else authorize(call, permission);
  }
  const tagging = tags.length > 0 && taggingOnCreate(`${service}:${action.name}`, input, resources, call);
  if (tagging) authorize(call, { ...tagging, context: { ...requestTagKeys(tags), ...tagging.context } });
}
