import { randomUUID } from 'node:crypto';
import { unescape as percentDecode } from 'node:querystring';
import { JsonShapeSerializer } from '@smithy/core/protocols';
import { NormalizedSchema } from '@smithy/core/schema';
import { ApiError } from '../lib/api-error.ts';
import type { HttpRequest, HttpResponse } from '../lib/http.ts';
import { authenticatedCall, checkPermission } from './dispatch.ts';
import { splitUrl } from './endpoint.ts';
import type { Action, RawApi } from './service-api.ts';
import { checkInput } from './wire/check-input.ts';
import { readJson } from './wire/read-json.ts';
import { EPOCH_SECONDS } from './wire/schema-kinds.ts';

/** Serves a REST-JSON API. The SDK's schemas say where in a message each member goes. */
export function restJsonApi(name: string, actions: Action[], maxBodyBytes?: number): RawApi {
  return {
    name,
    actionNames: actions.map((action) => action.name),

    async handle(request, services) {
      const { call, body } = await authenticatedCall(name, request, services, maxBodyBytes);
      const { action, labels } = route(name, actions, request);
      const schema = NormalizedSchema.of(action.schema[4]);
      const input = { ...readContent(schema, request, body), ...readQuery(schema, request), ...labels };
      checkInput({ protocol: 'json-1.1' }, schema, input);
      checkPermission(name, action, input, call);
      return writeOutput(action, await action.handle(input, call));
    },

    writeError(error, requestId) {
      const { status, code, message } = error;
      const { headers, ...response } = reply(status, requestId, JSON.stringify({ ErrorCode: code, Message: message }));
      return { ...response, headers: { ...headers, 'x-amzn-errortype': code }, refusal: error };
    },
  };
}

function httpOf({ schema }: Action): [method: string, path: string, status: number] {
  return (schema[3] as { http: [string, string, number] }).http;
}

/** Finds the action at a request's method and path, and the members that the path holds. */
function route(name: string, actions: Action[], { method, url }: HttpRequest): { action: Action; labels: object } {
  const { path } = splitUrl(url);
  for (const action of actions) {
    const [wanted, pattern] = httpOf(action);
    const match = method === wanted && new RegExp(`^${pattern.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}/?$`).exec(path);
    if (!match) continue;
    const labels = Object.entries(match.groups ?? {}).map(([member, text]) => [member, percentDecode(text)]);
    return { action, labels: Object.fromEntries(labels) };
  }
  throw new ApiError('UnknownOperationException', `${method} ${path} of ${name} is not implemented by Stackyard.`);
}

/** Reads the members that are in the headers and the body. */
function readContent(schema: NormalizedSchema, { headers }: HttpRequest, body: Buffer): object {
  const input: Record<string, unknown> = {};
  let isJson = true;
  for (const [name, member] of schema.structIterator()) {
    const { httpHeader, httpPayload } = member.getMergedTraits();
    if (httpHeader) input[name] = headers[httpHeader.toLowerCase()];
    if (httpPayload) [input[name], isJson] = [body, false];
  }
  return isJson ? { ...(readJson(schema, body.toString()) as object), ...input } : input;
}

function writeOutput(action: Action, output: unknown): HttpResponse {
  const response = reply(httpOf(action)[2], randomUUID(), '');
  if (output === undefined) return response;
  let isJson = true;
  for (const [name, member] of NormalizedSchema.of(action.schema[5]).structIterator()) {
    const { httpHeader, httpPayload, httpResponseCode } = member.getMergedTraits();
    const value = (output as Record<string, unknown>)[name];
    if (httpResponseCode) response.status = value as number;
    if (httpHeader && typeof value === 'string') response.headers![httpHeader.toLowerCase()] = value;
    if (httpPayload) [response.body, isJson] = [value as Uint8Array | undefined, false];
  }
  return isJson ? { ...response, body: toJson(action, output) } : response;
}

function readQuery(schema: NormalizedSchema, { url }: HttpRequest): Record<string, unknown> {
  const query = new URLSearchParams(splitUrl(url).query);
  const input: Record<string, unknown> = {};
  for (const [name, member] of schema.structIterator()) {
    const { httpQuery } = member.getMergedTraits();
    const text = httpQuery && query.get(httpQuery);
    if (!text) continue;
    if (member.isNumericSchema() && !/^[1-9]\d*$/.test(text)) {
      throw new ApiError('ValidationException', `${name} must be a positive number.`);
    }
    if (member.isListSchema()) input[name] = query.getAll(httpQuery);
    else input[name] = member.isNumericSchema() ? Number(text) : text;
  }
  return input;
}

function toJson({ schema }: Action, output: unknown): string {
  const timestampFormat = { useTrait: true, default: EPOCH_SECONDS } as const;
  const writer = new JsonShapeSerializer({ jsonName: true, timestampFormat });
  writer.write(NormalizedSchema.of(schema[5]), output);
  return writer.flush();
}

function reply(status: number, requestId: string, body: string): HttpResponse {
  return { status, headers: { 'content-type': 'application/json', 'x-amzn-requestid': requestId }, body };
}
