import { planCreation } from '../../check/plan/creation.ts';
import { parseSource, prepareDefinition } from '../../engine/definition/definition.ts';
import { planDeployment } from '../../engine/planning/plan.ts';
import type { Stack } from '../../engine/state/records.ts';
import { ApiError, withExplanation } from '../../lib/api-error.ts';
import { isBusy } from '../../lib/statuses.ts';
import type { DeployRequest } from '../../protocol/control/control.ts';
import type { StackPlan } from '../../protocol/control/plan.ts';
import { UNKNOWN } from '../../template/model.ts';
import type { Planner } from '../dependencies.ts';
import { isKeptFailure } from '../stacks/retry.ts';
import { checkDeployable, definitionOf, isEmpty, keptValues } from '../stacks/up-request.ts';
import { changesIn } from './changes.ts';

/** `stackyard plan`: what `up` would do with the same request. */
export async function plan(planner: Planner, asked: DeployRequest): Promise<StackPlan> {
  const request = { ...asked, guests: asked.guests ?? planner.services.ec2.dependencies.guests };
  const stack = planner.engine.stacks.find(request.region, request.name);
  if (!stack) return planCreation(request);
  const planned = isEmpty(stack) ? planCreation(request) : await planUpdate(planner, stack, request);
  try {
    checkDeployable(planner.engine, stack, request);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // The changes to somebody else's stack would only mislead.
    const message = withExplanation(error);
    return { ...planned, changes: [], errors: [refusalOf(request, message)] };
  }
  const step = firstStep(stack);
  if (step) planned.notes.unshift(`${stack.name} is in ${stack.status}, so up ${step}.`);
  return planned;
}

function firstStep(stack: Stack): string | undefined {
  if (isEmpty(stack)) return 'deletes it first';
  if (isKeptFailure(stack)) return 'retries it with rollback off';
  return isBusy(stack.status) ? 'waits first' : undefined;
}

function refusalOf({ file }: DeployRequest, message: string): StackPlan['errors'][number] {
  return { file, line: 1, column: 1, severity: 'error', rule: 'refused', message };
}

async function planUpdate(planner: Planner, stack: Stack, request: DeployRequest): Promise<StackPlan> {
  const { engine } = planner;
  const planWith = (parameters: Record<string, string>): StackPlan => ({
    ...planCreation({ ...request, parameters }),
    operation: 'update',
  });
  let { parameters } = request;
  try {
    const declared = parseSource(engine, { text: request.texts[request.file] ?? '' }).parameters;
    const kept = keptValues(engine, stack);
    // Left unset, such a parameter might be given a key pair that is made for the purpose.
    const unset = [...declared].filter(([name, each]) => each.default === undefined && !Object.hasOwn(kept, name));
    parameters = { ...Object.fromEntries(unset.map(([name]) => [name, UNKNOWN])), ...parameters };
    const asked = await definitionOf(planner, { ...request, parameters }, stack, []);
    ({ parameters } = asked);
    const preview = await planDeployment(engine, stack, await prepareDefinition(engine, stack, asked), {
      newChildren: false,
    });
    const planned = { ...planWith(parameters), changes: changesIn(engine, preview) };
    return preview.problem === undefined ? planned : refused(planned, preview.problem);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return refused(planWith(parameters), error.message);
  }

  /** Adds the stack engine's refusal, unless `check` has found errors, which explain it better. */
  function refused(planned: StackPlan, reason: string): StackPlan {
    const error = refusalOf(request, engine.redactor.redact(stack.id, reason));
    return planned.errors.length > 0 ? planned : { ...planned, errors: [error] };
  }
}
