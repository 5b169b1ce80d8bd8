import { randomUUID } from 'node:crypto';
import { XmlShapeDeserializer, XmlShapeSerializer } from '@aws-sdk/core/protocols';
import { NormalizedSchema } from '@smithy/core/schema';
import { authenticatedCall, checkPermission } from '../../../api/dispatch.ts';
import { splitUrl } from '../../../api/endpoint.ts';
import type { Action, RawApi } from '../../../api/service-api.ts';
import { checkInput } from '../../../api/wire/check-input.ts';
import { DATE_TIME } from '../../../api/wire/schema-kinds.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { HttpRequest, HttpResponse } from '../../../lib/http.ts';
import type { Services } from '../../services.ts';
import { invalidInput } from '../errors.ts';
import { recordActions } from './records.ts';
import { zoneActions } from './zones.ts';

const NAME = 'route53';
const ACTIONS: Action[] = [...zoneActions, ...recordActions];
const XML_SETTINGS = {
  xmlNamespace: 'https://route53.amazonaws.com/doc/2013-04-01/',
  serviceNamespace: '',
  timestampFormat: { useTrait: true, default: DATE_TIME },
} as const;

function httpOf({ schema }: Action): [method: string, path: string, status: number] {
  return (schema[3] as { http: [string, string, number] }).http;
}

/** Finds the action at a request's method and path, and the members that the path holds. */
function route({ method, url }: HttpRequest): { action: Action; labels: Record<string, string> } {
  const { path } = splitUrl(url);
  for (const action of ACTIONS) {
    const [wanted, pattern] = httpOf(action);
    const match = new RegExp(`^${pattern.replace(/\{(\w+)\}/g, '(?<$1>\\w+)')}/?$`).exec(path);
    if (match && method === wanted) return { action, labels: { ...match.groups } };
  }
  throw new ApiError('InvalidAction', `${method} ${path} of Route 53 is not implemented by Stackyard.`);
}

function readInput(schema: NormalizedSchema, { url }: HttpRequest, body: Buffer): Record<string, unknown> {
  let input: Record<string, unknown>;
  try {
    input = body.length > 0 ? new XmlShapeDeserializer(XML_SETTINGS).read(schema, body) : {};
  } catch {
    throw invalidInput('Could not parse XML');
  }
  const query = new URLSearchParams(splitUrl(url).query);
  for (const [name, member] of schema.structIterator()) {
    const text = query.get(member.getMergedTraits().httpQuery ?? '') ?? undefined;
    if (text === undefined) continue;
    if (member.isNumericSchema() && !/^[1-9]\d*$/.test(text)) throw invalidInput(`${name} must be a positive number`);
    input[name] = member.isNumericSchema() ? Number(text) : text;
  }
  return input;
}

async function handle(request: HttpRequest, services: Services): Promise<HttpResponse> {
  const { call, body } = await authenticatedCall(NAME, request, services);
  const { action, labels } = route(request);
  const schema = NormalizedSchema.of(action.schema[4]);
  const input = { ...readInput(schema, request, body), ...labels };
  checkInput({ protocol: 'query' }, schema, input);
  checkPermission(NAME, action, input, call);
  const { Location, ...output } = (await action.handle(input, call)) as { Location?: string };
  if (request.method !== 'GET') await services.route53.published();
  const writer = new XmlShapeSerializer(XML_SETTINGS);
  writer.write(NormalizedSchema.of(action.schema[5]), output);
  const headers = {
    'content-type': 'text/xml',
    'x-amzn-requestid': randomUUID(),
    ...(Location && { location: Location }),
  };
  return { status: httpOf(action)[2], headers, body: writer.flush() as string };
}

export const route53Api: RawApi = { name: NAME, actionNames: ACTIONS.map(({ name }) => name), handle };
