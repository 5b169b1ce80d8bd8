import type { Engine } from '../engine.ts';
import { validationError } from '../errors.ts';
import type { Operation, Stack } from '../records.ts';
import { begin } from './begin.ts';
import { isRetry } from './preconditions.ts';

export function cancelUpdate(engine: Engine, stack: Stack, clientToken: string | undefined): void {
  if (isRetry(engine, stack, 'CancelUpdateStack', clientToken)) return;
  if (stack.status !== 'UPDATE_IN_PROGRESS' || stack.operation?.parentToken) {
    throw validationError('CancelUpdateStack cannot be called from current stack status');
  }
  rollBack(engine, stack, 'CancelUpdateStack', { clientToken: clientToken ?? stack.operation?.clientToken });
}

export function continueUpdateRollback(
  engine: Engine,
  stack: Stack,
  request: Pick<Operation, 'clientToken' | 'skip'>,
): void {
  if (isRetry(engine, stack, 'ContinueUpdateRollback', request.clientToken)) return;
  if (stack.parent) throw validationError('RollbackUpdatedStack cannot be invoked on child stacks');
  if (stack.status !== 'UPDATE_ROLLBACK_FAILED') {
    throw validationError('ContinueUpdateRollback cannot be called from current stack status');
  }
  const invalid = request.skip?.filter(
    (name) => !name.includes('.') && engine.resources.get(stack.id, name)?.status !== 'UPDATE_FAILED',
  );
  if (invalid?.length) {
    throw validationError(
      `The following resources to skip are not in the UPDATE_FAILED state: [${invalid.join(', ')}]`,
    );
  }
  rollBack(engine, stack, 'ContinueUpdateRollback', request);
}

export function rollBackStack(
  engine: Engine,
  stack: Stack,
  request: Pick<Operation, 'clientToken' | 'retainExceptOnCreate'>,
): void {
  if (isRetry(engine, stack, 'RollbackStack', request.clientToken)) return;
  if (stack.parent || (stack.status !== 'CREATE_FAILED' && stack.status !== 'UPDATE_FAILED')) {
    throw validationError('RollbackStack cannot be called from current stack status');
  }
  rollBack(engine, stack, 'RollbackStack', request);
}

/** Returns to the last definition that was fully deployed or, if there never was one, to nothing. */
function rollBack(engine: Engine, stack: Stack, action: Operation['action'], request: Partial<Operation>): void {
  const { stableDefinition } = stack;
  begin(engine, stack.id, action, {
    status: stableDefinition ? 'UPDATE_ROLLBACK_IN_PROGRESS' : 'ROLLBACK_IN_PROGRESS',
    definition: stableDefinition ?? stack.definition,
    operation: { action, onFailure: 'DO_NOTHING', ...request },
  });
}
