import type { NormalizedSchema } from '@smithy/core/schema';
import { ApiError } from '../../lib/api-error.ts';
import { isJsonObject, type Json } from '../../lib/json.ts';
import { exceedsLimits, JSON_LIMITS, parseJson } from '../../lib/json-text.ts';

function malformed(message: string): never {
  throw new ApiError('SerializationException', message);
}

/** Parses a request's JSON body, or throws AWS's SerializationException. */
export function jsonOf(body: string): Json {
  const value = parseJson(body);
  if (value !== undefined) return value;
  const { depth, values } = JSON_LIMITS;
  return exceedsLimits(body, JSON_LIMITS)
    ? malformed(`The request body is nested more than ${depth} levels deep, or has more than ${values} values.`)
    : malformed('The request body is not valid JSON.');
}

/** Reads an operation's input from a JSON body. Unlike the SDK's reader, it refuses a value of the wrong type. */
export function readJson(input: NormalizedSchema, body: string): unknown {
  return read(input, jsonOf(body || '{}'));
}

function read(schema: NormalizedSchema, value: Json): unknown {
  if (schema.isDocumentSchema()) return value;
  if (Array.isArray(value)) {
    if (schema.isListSchema()) return value.map((item) => read(schema.getValueSchema(), item));
  } else if (isJsonObject(value)) {
    const present = Object.entries(value).filter(([, member]) => member !== null);
    if (schema.isMapSchema()) {
      return Object.fromEntries(present.map(([key, item]) => [key, read(schema.getValueSchema(), item)]));
    }
    if (schema.isStructSchema() || schema.isUnitSchema()) {
      const members = new Map(schema.structIterator());
      const known = present.filter(([name]) => members.has(name));
      return Object.fromEntries(known.map(([name, item]) => [name, read(members.get(name)!, item)]));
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
