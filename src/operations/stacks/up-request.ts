import { isStuckOnNeverCreated } from '../../aws/cloudformation/custom/never-created.ts';
import { type DefinitionRequest, parseSource, templateOf, valuesOf } from '../../engine/definition/definition.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/state/records.ts';
import { validationError } from '../../lib/api-error.ts';
import type { StackStatus } from '../../lib/statuses.ts';
import type { DeployRequest } from '../../protocol/control/control.ts';
import type { Planner } from '../dependencies.ts';
import { adviceOn } from './outcome.ts';
import { isKeptFailure } from './retry.ts';
import { supplyParameters } from './supplied-parameters.ts';

// This file works out what `up` would ask of a stack, and whether it may. `plan`, `dev` and the console use it too.

const CAPABILITIES = ['CAPABILITY_IAM', 'CAPABILITY_NAMED_IAM', 'CAPABILITY_AUTO_EXPAND'];

/** A stack in these was never created, so `up` deletes it and creates it anew, unless it is stuck. */
const EMPTY: StackStatus[] = ['REVIEW_IN_PROGRESS', 'ROLLBACK_COMPLETE', 'ROLLBACK_FAILED'];

/** Only deleting resources, or giving them up, leads on from these. That is for the user to decide. */
const STUCK: StackStatus[] = ['ROLLBACK_FAILED', 'DELETE_FAILED', 'UPDATE_ROLLBACK_FAILED'];

/** Refuses a stack that is stuck, or one that the request names only because two files are called alike. */
export function checkDeployable(engine: Engine, stack: Stack, { file, source }: DeployRequest): void {
  if (source?.nameGiven === false && stack.file !== undefined && ![file, source.realPath].includes(stack.file)) {
    throw validationError(
      `The stack "${stack.name}" came from ${stack.file}, and this is another file.`,
      `Give it a stack of its own with --name NAME. If the file has moved, or is to replace that one, use --name ${stack.name}.`,
    );
  }
  const isStuck = STUCK.includes(stack.status) && !isStuckOnNeverCreated(engine, stack);
  if (isStuck || (isKeptFailure(stack) && stack.operation?.refusesRetry)) {
    throw validationError(adviceOn(engine, stack)!);
  }
}

/** What `up` would ask of the stack. Adds to `warnings` a line for each parameter that it supplies. */
export async function definitionOf(
  planner: Planner,
  request: DeployRequest,
  stack: Stack | undefined,
  warnings: string[],
): Promise<DefinitionRequest> {
  const { engine } = planner;
  const textIds = Object.entries(request.texts).map(([path, text]) => [path, engine.texts.save(text)] as const);
  const source = {
    text: request.texts[request.file] ?? '',
    origin: { file: request.file, textIds: Object.fromEntries(textIds) },
  };
  const template = parseSource(engine, source);

  const previous = stack && !isEmpty(stack) ? stack.definition : undefined;
  const kept = Object.entries(stack ? keptValues(engine, stack) : {}).filter(([key]) => template.parameters.has(key));
  const given = { ...Object.fromEntries(kept), ...request.parameters };
  const supplied = await supplyParameters(planner, request.region, template, given);
  warnings.push(...supplied.map(({ note }) => note));
  return {
    ...source,
    parameters: { ...given, ...Object.fromEntries(supplied.map(({ name, value }) => [name, value])) },
    capabilities: CAPABILITIES,
    tags: previous?.tags ?? [],
    notificationArns: previous?.notificationArns ?? [],
    roleArn: previous?.roleArn,
  };
}

/**
 * As with `aws cloudformation deploy`, an update keeps the values that it is not given. A creation that is retried
 * follows the file's defaults, though, since a default may be what the user has mended.
 */
export function keptValues(engine: Engine, stack: Stack): Record<string, string> {
  const { definition, stableDefinition } = stack;
  if (!definition || isEmpty(stack)) return {};
  if (stableDefinition) return valuesOf(definition);
  const declared = templateOf(engine, definition).parameters;
  const chosen = Object.entries(valuesOf(definition)).filter(([name, value]) => value !== declared.get(name)?.default);
  return Object.fromEntries(chosen);
}

export function isEmpty({ status }: Stack): boolean {
  return EMPTY.includes(status);
}
