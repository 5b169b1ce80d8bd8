import type { NormalizedSchema } from '@smithy/core/schema';
import type { StaticStructureSchema } from '@smithy/types';
import { constraintError, type Violation, violationsOf } from '../../aws/common/constraints.ts';
import { ApiError } from '../../lib/api-error.ts';
import { type ApiLimits, apiLimits, type MemberLimits } from '../../schemas/constraints.ts';
import type { SchemaApi } from '../service-api.ts';

// This file refuses input that lacks a member which AWS's model requires, or that is outside the model's limits.

const MAX_REPORTED = 20;

interface Part {
  path: string[];
  /** It is undefined for a required member that is missing. */
  value: unknown;
  limits?: MemberLimits;
}

function* partsOf(schema: NormalizedSchema, part: Part, model: ApiLimits): Generator<Part> {
  const { path, value, limits } = part;
  if (limits) yield part;
  if (schema.isListSchema()) {
    const item = schema.getValueSchema();
    for (const [index, each] of (value as unknown[]).entries()) {
      yield* partsOf(item, { path: [...path, `${index + 1}.member`], value: each, limits: limits?.items }, model);
    }
  } else if (schema.isMapSchema()) {
    const item = schema.getValueSchema();
    for (const [key, each] of Object.entries(value as object))
      yield* partsOf(item, { path: [...path, `${key}.member`], value: each }, model);
  } else if (schema.isStructSchema()) {
    // The SDK lists a structure's required members first, and ends with their number.
    const structure = schema.getSchema() as StaticStructureSchema;
    let required = structure[6] ?? 0;
    for (const [name, member] of schema.structIterator()) {
      const given = { path: [...path, name], value: (value as Record<string, unknown>)[name] };
      if (given.value !== undefined) yield* partsOf(member, { ...given, limits: model[structure[2]]?.[name] }, model);
      else if (required > 0 && !member.isIdempotencyToken()) yield given;
      required--;
    }
  }
}

export function checkInput(
  api: Pick<SchemaApi, 'protocol' | 'queryErrorCodes'> & Partial<Pick<SchemaApi, 'name' | 'version'>>,
  schema: NormalizedSchema,
  input: unknown,
): void {
  const model = (api.name && api.version && apiLimits(api.name, api.version)) || {};
  const violations: Violation[] = [];
  for (const { path, value, limits = {} } of partsOf(schema, { path: [], value: input }, model)) {
    if (api.protocol === 'ec2-query' || api.queryErrorCodes) {
      throw new ApiError('MissingParameter', `The request must contain the parameter ${path.at(-1)}`);
    }
    const member = path.map((name) => name.charAt(0).toLowerCase() + name.slice(1)).join('.');
    if (value === undefined) violations.push({ member, value: null, rule: 'not be null' });
    else if (value !== null) violations.push(...violationsOf(member, value as string | number | unknown[], limits));
    if (violations.length >= MAX_REPORTED) break;
  }
  if (violations.length === 0) return;
  throw constraintError(api.protocol === 'query' ? 'ValidationError' : 'ValidationException', ...violations);
}
