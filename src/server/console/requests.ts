import * as v from 'valibot';
import { readBody } from '../../api/wire/read-body.ts';
import { jsonOf } from '../../api/wire/read-json.ts';
import { ApiError } from '../../lib/api-error.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { HttpRequest } from '../../lib/http.ts';
import type { JsonPath } from '../../lib/json.ts';
import { REGION_NAME } from '../../lib/regions.ts';
import type { DeployForm, TerminalInput } from '../../protocol/control/console.ts';
import { QUOTAS } from '../../template/limits.ts';
import { LARGEST_REQUEST } from '../control/answers.ts';

// This file parses and validates what the console's page sends.

const flag = v.optional(v.boolean(), false);
const deployForm = v.object({
  name: v.string(),
  region: v.pipe(v.string(), v.regex(REGION_NAME, "A region's name has letters, digits and hyphens.")),
  file: v.string(),
  texts: v.record(
    v.string(),
    v.pipe(
      v.string(),
      v.maxBytes(QUOTAS.templateBytes, `The template is larger than AWS's limit of ${QUOTAS.templateBytes} bytes.`),
    ),
  ),
  parameters: v.record(v.string(), v.string()),
  keep: flag,
  basis: v.optional(v.object({ region: v.string(), name: v.string(), stackId: v.string(), askedAt: v.number() })),
  inherits: flag,
});
const cells = v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(10_000));
const terminalInput = v.union([
  v.object({ keys: v.string() }),
  v.object({ shown: v.number() }),
  v.object({ columns: cells, rows: cells }),
]);

export async function readDeployForm(request: HttpRequest): Promise<DeployForm> {
  return read(deployForm, (await readBody(request, LARGEST_REQUEST)).toString());
}

export function readPath(text: string): JsonPath {
  return read(v.array(v.union([v.string(), v.number()])), text);
}

export function readTerminalInput(text: string): TerminalInput {
  return read(terminalInput, text);
}

function read<T>(schema: v.GenericSchema<unknown, T>, text: string): T {
  try {
    return v.parse(schema, jsonOf(text));
  } catch (error) {
    throw new ApiError('ValidationError', messageOf(error));
  }
}
