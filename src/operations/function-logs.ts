import { on } from 'node:events';
import { Readable } from 'node:stream';
import { stackIdsOf } from '../aws/lambda/invocations.ts';
import type { Invocation, Origin, Outcome } from '../aws/lambda/model.ts';
import type { Records } from '../diagnose/collect/sources.ts';
import { instancesOf, resourcePath } from '../diagnose/collect/stack-family.ts';
import { ApiError } from '../lib/api-error.ts';
import type { HttpRequest, HttpResponse } from '../lib/http.ts';
import type { InstanceLogs } from '../protocol/control/control.ts';
import { findStackByName } from './find-target.ts';

/** A function, or a resource that has had one invoked, such as a custom resource. */
export interface FunctionTarget extends Required<Origin> {
  /** `STACK/LogicalId`. */
  name: string;
}

/** Gives undefined for a target that is left to `findInstance`. `STACK` alone is enough for a stack's only function. */
export function findFunction(records: Records, target: string, region: string): FunctionTarget | undefined {
  if (/^i-[0-9a-f]{8,}$/.test(target)) return undefined;
  const { engine, services } = records;
  const [name = '', ...path] = target.split('/');
  const root = findStackByName(records, name, region, { orDeleted: true });
  const resources = engine.stacks.family(root).flatMap((stack) =>
    engine.resources.list(stack.id).map(({ logicalId, type }) => ({
      name: `${name}/${resourcePath(engine, stack, logicalId)}`,
      stackId: stack.id,
      logicalId,
      isFunction: type === 'AWS::Lambda::Function',
    })),
  );
  const named = resources.find((each) => each.name === target);
  if (named && (named.isFunction || services.lambda.invocations.list(isOf(named)).length > 0)) return named;
  const functions = resources.filter(({ isFunction }) => isFunction);
  if (functions.length === 0 || instancesOf(records, root).length > 0) return undefined;
  if (path.length === 0 && functions.length === 1) return functions[0];
  const names = functions.map((each) => each.name).join(', ');
  throw new ApiError('NotFound', `${target} is not a function. The stack has ${names}.`, { status: 404 });
}

export function readFunctionLogs(records: Records, target: FunctionTarget): InstanceLogs {
  const logs = records.services.lambda.invocations.list(isOf(target)).map(logWriter(records));
  return { instanceId: target.name, isFunction: true, running: true, logs };
}

/** Streams each invocation's log once that has ended, the earlier ones first. */
export function followFunctionLogs(records: Records, target: FunctionTarget, { closed }: HttpRequest): HttpResponse {
  const { invocations } = records.services.lambda;
  const earlier = invocations.list(isOf(target)).filter(({ outcome }) => outcome);
  const later = on(invocations, 'ended', { signal: closed }) as AsyncIterable<[Invocation]>;
  const write = logWriter(records);
  const format = (invocation: Invocation): string => {
    const { name, text } = write(invocation);
    return `==> ${name} <==\n${text}\n`;
  };
  async function* texts(): AsyncGenerator<string> {
    yield* earlier.map(format);
    for await (const [invocation] of later) if (isOf(target)(invocation)) yield format(invocation);
  }
  const body = Readable.from(texts(), { objectMode: false });
  return { status: 200, headers: { 'content-type': 'text/plain; charset=utf-8' }, body };
}

function isOf({ stackId, logicalId }: FunctionTarget): (invocation: Invocation) => boolean {
  return ({ owner, origin }) =>
    [owner, origin].some((each) => each?.stackId === stackId && each.logicalId === logicalId);
}

/** The function that this returns mentions each substitute once. */
function logWriter(records: Records): (invocation: Invocation) => InstanceLogs['logs'][0] {
  const mentioned = new Set<string | undefined>();
  return (invocation) => {
    const substitution = mentioned.has(invocation.substitution) ? undefined : invocation.substitution;
    mentioned.add(substitution);
    return logOf(records, { ...invocation, substitution });
  };
}

function logOf({ services }: Records, invocation: Invocation): InstanceLogs['logs'][0] {
  const { startedAt, attempt, outcome, substitution, deniedLogAction, obstacles } = invocation;
  const notes = [
    substitution,
    ...obstacles.map((each) =>
      each.kind === 'blocked' ? (each.reason ?? `${each.host} was blocked.`) : `${each.code}: ${each.message}`,
    ),
    deniedLogAction && `The role lacks ${deniedLogAction}, so none of this is in CloudWatch Logs.`,
  ].flatMap((note) => (note ? [`Stackyard: ${note}\n`] : []));
  // The record was masked when it was stored, and its stacks may have learned of more secrets since.
  const mask = services.redactor.maskerForAll(stackIdsOf(invocation));
  return {
    name: mask(
      `${new Date(startedAt).toISOString()}${attempt > 1 ? `, attempt ${attempt}` : ''}: ${summaryOf(outcome)}`,
    ),
    text: mask(services.lambda.invocations.logOf(invocation) + notes.join('')),
  };
}

function summaryOf(outcome: Outcome | undefined): string {
  if (!outcome) return 'running';
  switch (outcome.kind) {
    case 'failed':
      return `failed with ${outcome.error.errorType}`;
    case 'timed-out':
      return `timed out after ${outcome.seconds} s`;
    case 'refused':
      return `refused. ${outcome.message}`;
    case 'not-run':
      return `not run. ${outcome.reason}`;
    default:
      return outcome.kind;
  }
}
