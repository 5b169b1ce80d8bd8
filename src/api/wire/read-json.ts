import type { NormalizedSchema } from '@smithy/core/schema';
import { ApiError } from '../../protocol/api-error.ts';
import { isJsonObject, type Json } from '../../protocol/json.ts';

/** Deeper than any real input; a few of AWS's shapes are recursive. */
const MAX_DEPTH = 64;

function malformed(message: string): never {
  throw new ApiError('SerializationException', message);
}

/** An operation's input from a JSON body. Unlike the SDK's reader, it refuses a value of the wrong type. */
export function readJson(input: NormalizedSchema, body: string): unknown {
  let document: Json;
  try {
    document = JSON.parse(body || '{}') as Json;
  } catch {
    // The parser's message quotes the body, which may hold a secret.
    malformed('The request body is not valid JSON.');
  }
  return read(input, document, 0);
}

function read(schema: NormalizedSchema, value: Json, depth: number): unknown {
  if (depth > MAX_DEPTH) malformed(`The request body is nested more than ${MAX_DEPTH} levels deep.`);
  if (schema.isDocumentSchema()) return value;
  if (Array.isArray(value)) {
    if (schema.isListSchema()) return value.map((item) => read(schema.getValueSchema(), item, depth + 1));
  } else if (isJsonObject(value)) {
    const present = Object.entries(value).filter(([, member]) => member !== null);
    if (schema.isMapSchema()) {
      return Object.fromEntries(present.map(([key, item]) => [key, read(schema.getValueSchema(), item, depth + 1)]));
    }
    if (schema.isStructSchema() || schema.isUnitSchema()) {
      const members = new Map(schema.structIterator());
      const known = present.filter(([name]) => members.has(name));
      return Object.fromEntries(known.map(([name, item]) => [name, read(members.get(name)!, item, depth + 1)]));
    }
  } else if (typeof value === 'string') {
    if (schema.isStringSchema()) return value;
    if (schema.isBlobSchema()) return Buffer.from(value, 'base64');
  } else if (typeof value === 'number') {
    if (schema.isNumericSchema()) return value;
    if (schema.isTimestampSchema()) return new Date(Math.round(value * 1000));
  } else if (typeof value === 'boolean' && schema.isBooleanSchema()) {
    return value;
  }
  return malformed(`Unexpected value type for ${schema.getMemberName() ?? 'the request body'}.`);
}
