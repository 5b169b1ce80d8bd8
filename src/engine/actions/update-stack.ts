import { validationError } from '../../lib/api-error.ts';
import type { Shortcuts } from '../contract.ts';
import { type DefinitionRequest, prepareDefinition } from '../definition/definition.ts';
import { deployerOf } from '../definition/permission-checks.ts';
import { checkStackPolicy } from '../definition/stack-policy.ts';
import type { Engine } from '../engine.ts';
import { planDeployment } from '../planning/plan.ts';
import { checkUpdatable, refuseTypeChanges } from '../planning/preconditions.ts';
import type { Stack } from '../state/records.ts';
import { begin, isRetry } from './begin.ts';

export const NO_UPDATES = 'No updates are to be performed.';

export interface UpdateRequest {
  definition: DefinitionRequest;
  disableRollback: boolean;
  retainExceptOnCreate?: boolean;
  policy?: string;
  /** This policy replaces the stack's during this update only. */
  policyOverride?: string;
  clientToken?: string;
  strict?: boolean;
  shortcuts?: Shortcuts;
}

export async function updateStack(engine: Engine, stack: Stack, request: UpdateRequest): Promise<Stack> {
  const { disableRollback, retainExceptOnCreate, clientToken } = request;
  const { strict = false, shortcuts } = request;
  if (isRetry(engine, stack, 'UpdateStack', clientToken)) return stack;
  checkUpdatable(stack, request);
  for (const text of [request.policy, request.policyOverride]) if (text !== undefined) checkStackPolicy(text);
  const definition = await prepareDefinition(engine, { ...stack, strict }, request.definition);
  refuseTypeChanges(engine, stack, definition);
  const deployer = deployerOf(request.definition);
  const plan = await planDeployment(engine, stack, definition, { newChildren: false, deployer });

  // Another request may have come first while templates were being read.
  const current = engine.stacks.get(stack.id);
  if (current.phaseId !== stack.phaseId) return updateStack(engine, current, request);
  // `dev` stores even a change to a comment, or the lines in its explanations would not be the file's.
  if (plan.empty && !shortcuts?.dev) {
    engine.stacks.update(stack.id, { unappliedRequest: { definition, disableRollback, askedAt: Date.now() } });
    throw validationError(NO_UPDATES);
  }
  // A new policy applies only to later updates, so this one keeps the old policy.
  const policyOverride = request.policyOverride ?? (request.policy && (current.policy ?? '{}'));
  const onFailure = disableRollback ? 'DO_NOTHING' : 'ROLLBACK';
  return begin(engine, stack.id, 'UpdateStack', {
    status: 'UPDATE_IN_PROGRESS',
    operation: {
      action: 'UpdateStack',
      onFailure,
      deployer,
      clientToken,
      policyOverride,
      retainExceptOnCreate,
      shortcuts,
    },
    definition,
    disableRollback,
    policy: request.policy ?? current.policy,
    strict,
    changeSetId: undefined,
    updatedAt: Date.now(),
  });
}
