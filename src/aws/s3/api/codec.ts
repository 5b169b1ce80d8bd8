import { buffer } from 'node:stream/consumers';
import { XmlShapeDeserializer, XmlShapeSerializer } from '@aws-sdk/core/protocols';
import { NormalizedSchema } from '@smithy/core/schema';
import type { StaticOperationSchema, StaticStructureSchema } from '@smithy/types';
import { DATE_TIME, STRING, STRUCTURE } from '../../../api/wire/schema-kinds.ts';
import type { ApiError } from '../../../lib/api-error.ts';
import type { HttpResponse } from '../../../lib/http.ts';
import { invalidArgument, malformedXml, S3Error } from '../errors.ts';
import type { Reply, S3Call } from './operation.ts';
import { payloadOf } from './payload.ts';

// This file decodes S3's requests and encodes its replies, by the SDK's schemas.

export const XML_NAMESPACE = 'http://s3.amazonaws.com/doc/2006-03-01/';
/** The limit leaves room for a list of 10,000 parts with their checksums, or of 1,000 long keys. */
const MAX_DOCUMENT_BYTES = 4 * 1024 * 1024;

const XML_SETTINGS = {
  xmlNamespace: XML_NAMESPACE,
  serviceNamespace: '',
  timestampFormat: { useTrait: true, default: DATE_TIME },
} as const;

/**
 * Reads an operation's input from the query, the headers and a document in the body. An object's bytes are left unread.
 */
export async function readInput(operation: StaticOperationSchema, call: S3Call): Promise<Record<string, unknown>> {
  const input: Record<string, unknown> = {};
  for (const [name, member] of NormalizedSchema.of(operation[4]).structIterator()) {
    const { httpQuery, httpHeader, httpPayload } = member.getMergedTraits();
    const text = httpQuery ? call.query.get(httpQuery) : httpHeader && call.headers[httpHeader.toLowerCase()];
    if (typeof text === 'string') input[name] = readText(member, httpQuery ?? httpHeader ?? name, text);
    if (httpPayload && !member.isBlobSchema()) {
      // The checksum that completes an upload is the whole object's, not this document's.
      const payload = payloadOf(call, { maxBytes: MAX_DOCUMENT_BYTES, ignoresChecksum: call.query.has('uploadId') });
      input[name] = readDocument(member, await buffer(payload.chunks));
    }
  }
  return input;
}

function readText(member: NormalizedSchema, name: string, text: string): unknown {
  if (member.isBooleanSchema()) return text.toLowerCase() === 'true';
  if (member.isTimestampSchema()) return new Date(text);
  if (!member.isNumericSchema()) return text;
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw invalidArgument(`Provided ${name} not an integer or within integer range`, name, text);
}

function readDocument(member: NormalizedSchema, bytes: Buffer): unknown {
  if (member.isStringSchema()) return new TextDecoder().decode(bytes);
  if (bytes.length === 0) return undefined;
  try {
    return new XmlShapeDeserializer(XML_SETTINGS).read(member, bytes);
  } catch {
    throw malformedXml();
  }
}

export function writeOutput(operation: StaticOperationSchema, { http, ...output }: Reply<object>): HttpResponse {
  const schema = NormalizedSchema.of(operation[5]);
  const headers: Record<string, string> = {};
  const elements: Record<string, unknown> = {};
  let document: [NormalizedSchema, unknown] | undefined;
  for (const [name, member] of schema.isStructSchema() ? schema.structIterator() : []) {
    const { httpHeader, httpPayload } = member.getMergedTraits();
    const value = (output as Record<string, unknown>)[name];
    if (httpHeader) {
      if (value !== undefined) headers[httpHeader.toLowerCase()] = String(value as string | number | boolean);
    } else if (httpPayload) {
      if (value !== undefined) document = [member, value];
    } else if (member.getMergedTraits().httpPrefixHeaders === undefined) {
      elements[name] = value;
      document = [schema, elements];
    }
  }
  if (document) headers['content-type'] = 'application/xml';
  return {
    status: http?.status ?? (operation[3] as { http: [string, string, number] }).http[2],
    headers: { ...headers, ...http?.headers },
    body: http?.body ?? (document && toXml(...document)),
  };
}

export function writeError(error: ApiError, requestId: string): HttpResponse {
  const { elements = {}, headers = {} } = error instanceof S3Error ? error : {};
  const fields = {
    Code: error.code,
    Message: error.message,
    ...elements,
    Explanation: error.explanation,
    RequestId: requestId,
  };
  const names = Object.keys(fields);
  const schema: StaticStructureSchema = [STRUCTURE, 'stackyard', 'Error', 0, names, names.map(() => STRING)];
  return {
    status: error.status,
    refusal: error,
    headers: { 'content-type': 'application/xml', ...headers },
    body: toXml(NormalizedSchema.of(schema), fields, ''),
  };
}

function toXml(schema: NormalizedSchema, value: unknown, xmlNamespace = XML_NAMESPACE): string {
  const writer = new XmlShapeSerializer({ ...XML_SETTINGS, xmlNamespace });
  writer.write(schema, value);
  // Like AWS, write a key's control characters as references rather than lose them.
  const xml = (writer.flush() as string).replace(/[^\t\x20-\ufffd]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return `<?xml version="1.0" encoding="UTF-8"?>\n${xml}`;
}
