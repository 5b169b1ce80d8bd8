import { XmlShapeSerializer } from '@aws-sdk/core/protocols';
import { JsonShapeSerializer } from '@smithy/core/protocols';
import { NormalizedSchema } from '@smithy/core/schema';
import type { $SchemaRef, StaticOperationSchema, StaticStructureSchema } from '@smithy/types';
import type { ApiError } from '../../lib/api-error.ts';
import type { HttpResponse } from '../../lib/http.ts';
import type { SchemaApi } from '../service-api.ts';
import { BOOLEAN, DATE_TIME, EPOCH_SECONDS, LIST, STRING, STRUCTURE } from './schema-kinds.ts';

// This file encodes results and errors in each of AWS's protocols.

/** The characters that XML 1.0 cannot hold, even escaped. Signal reasons and command output are full of them. */
const NOT_XML = /[^\t\n\r\x20-\ufffd]/g;
const MAX_EXPLANATION_LENGTH = 1000;

/** How one request is to be answered. */
export interface ReplyFormat extends Pick<SchemaApi, 'protocol' | 'xmlNamespace' | 'queryErrorCodes'> {
  requestId: string;
  /** A Query request asked for JSON, as the helper scripts do. */
  prefersJson: boolean;
}

function structure(name: string, members: Record<string, $SchemaRef>): StaticStructureSchema {
  return [STRUCTURE, 'stackyard', name, 0, Object.keys(members), Object.values(members)];
}

const METADATA = structure('ResponseMetadata', { RequestId: STRING });
const ERROR = structure('Error', { Type: STRING, Code: STRING, Message: STRING });
const QUERY_ERROR = structure('ErrorResponse', { Error: ERROR, RequestId: STRING });
const EC2_ERROR = structure('Response', {
  Errors: [LIST, 'stackyard', 'Errors', 0, [ERROR, { xmlName: 'Error' }]],
  RequestID: STRING,
});

function toJson(schema: $SchemaRef, value: object): string {
  const writer = new JsonShapeSerializer({
    jsonName: false,
    timestampFormat: { useTrait: false, default: EPOCH_SECONDS },
  });
  writer.write(NormalizedSchema.of(schema), value);
  return writer.flush();
}

function toXml(schema: StaticStructureSchema, value: object, xmlNamespace = ''): string {
  const timestampFormat = { useTrait: true, default: DATE_TIME } as const;
  const writer = new XmlShapeSerializer({ xmlNamespace, serviceNamespace: '', timestampFormat });
  writer.write(schema, value);
  return (writer.flush() as string).replace(NOT_XML, '\ufffd');
}

function isJsonProtocol({ protocol }: ReplyFormat): boolean {
  return protocol === 'json-1.0' || protocol === 'json-1.1';
}

function headersOf(format: ReplyFormat): Record<string, string> {
  const queryType = format.prefersJson ? 'application/json' : 'text/xml; charset=utf-8';
  return {
    'content-type': isJsonProtocol(format) ? `application/x-amz-${format.protocol}` : queryType,
    'x-amzn-requestid': format.requestId,
  };
}

function successBody(format: ReplyFormat, operation: StaticOperationSchema, output: object): string {
  const [, , name, , , outputSchema] = operation;
  const { requestId, xmlNamespace } = format;
  const result = NormalizedSchema.of(outputSchema);
  const hasResult = result.isStructSchema();
  if (isJsonProtocol(format)) return hasResult ? toJson(outputSchema, output) : '{}';

  if (format.protocol === 'ec2-query') {
    const [, , , , names, schemas] = hasResult
      ? (result.getSchema() as StaticStructureSchema)
      : structure(name, { return: BOOLEAN });
    const envelope: StaticStructureSchema = [
      STRUCTURE,
      'stackyard',
      `${name}Response`,
      0,
      ['requestId', ...names],
      [STRING, ...schemas],
    ];
    return toXml(envelope, { ...output, requestId, return: true }, xmlNamespace);
  }
  const envelope = structure(`${name}Response`, {
    ...(hasResult && { [`${name}Result`]: outputSchema }),
    ResponseMetadata: METADATA,
  });
  const value = { [`${name}Result`]: output, ResponseMetadata: { RequestId: requestId } };
  return format.prefersJson ? `{"${name}Response":${toJson(envelope, value)}}` : toXml(envelope, value, xmlNamespace);
}

export function successReply(format: ReplyFormat, operation: StaticOperationSchema, output: unknown): HttpResponse {
  return { status: 200, headers: headersOf(format), body: successBody(format, operation, output ?? {}) };
}

export function errorReply(format: ReplyFormat, error: ApiError): HttpResponse {
  const { status, code, message, explanation } = error;
  const queryCode = format.queryErrorCodes?.[code] ?? code;
  const fault = status < 500 ? 'Sender' : 'Receiver';
  const headers = headersOf(format);
  if (explanation) {
    headers['x-stackyard-explanation'] = encodeURI(explanation.slice(0, MAX_EXPLANATION_LENGTH).toWellFormed());
  }
  if (isJsonProtocol(format)) {
    if (format.queryErrorCodes) headers['x-amzn-query-error'] = `${queryCode};${fault}`;
    return { status, headers, body: JSON.stringify({ __type: code, message }) };
  }
  if (format.protocol === 'ec2-query') {
    const value = { Errors: [{ Code: code, Message: message }], RequestID: format.requestId };
    return { status, headers, body: toXml(EC2_ERROR, value) };
  }
  const value = { Error: { Type: fault, Code: queryCode, Message: message }, RequestId: format.requestId };
  return {
    status,
    headers,
    body: format.prefersJson ? JSON.stringify(value) : toXml(QUERY_ERROR, value, format.xmlNamespace),
  };
}
