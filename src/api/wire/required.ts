import type { NormalizedSchema } from '@smithy/core/schema';
import type { StaticStructureSchema } from '@smithy/types';
import { ApiError } from '../../protocol/api-error.ts';
import { constraintError } from '../../services/constraints.ts';
import type { SchemaApi } from '../service-api.ts';

const MAX_REPORTED = 20;

function* missingMembers(schema: NormalizedSchema, value: unknown, path: string[]): Generator<string[]> {
  if (schema.isListSchema()) {
    const item = schema.getValueSchema();
    for (const [index, each] of (value as unknown[]).entries()) {
      yield* missingMembers(item, each, [...path, `${index + 1}.member`]);
    }
  } else if (schema.isMapSchema()) {
    const item = schema.getValueSchema();
    for (const [key, each] of Object.entries(value as object))
      yield* missingMembers(item, each, [...path, `${key}.member`]);
  } else if (schema.isStructSchema()) {
    // The SDK lists a structure's required members first, and ends with their number.
    let required = (schema.getSchema() as StaticStructureSchema)[6] ?? 0;
    for (const [name, member] of schema.structIterator()) {
      const given = (value as Record<string, unknown>)[name];
      if (given !== undefined) yield* missingMembers(member, given, [...path, name]);
      else if (required > 0 && !member.isIdempotencyToken()) yield [...path, name];
      required--;
    }
  }
}

export function checkRequired(
  api: Pick<SchemaApi, 'protocol' | 'queryErrorCodes'>,
  schema: NormalizedSchema,
  input: unknown,
): void {
  const members: string[] = [];
  for (const path of missingMembers(schema, input, [])) {
    if (api.protocol === 'ec2-query' || api.queryErrorCodes) {
      throw new ApiError('MissingParameter', `The request must contain the parameter ${path.at(-1)}`);
    }
    const member = path.map((name) => name.charAt(0).toLowerCase() + name.slice(1)).join('.');
    if (members.push(member) === MAX_REPORTED) break;
  }
  if (members.length === 0) return;
  const code = api.protocol === 'query' ? 'ValidationError' : 'ValidationException';
  throw constraintError(code, ...members.map((member) => ({ member, value: null, rule: 'not be null' })));
}
