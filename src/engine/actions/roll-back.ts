import { validationError } from '../../lib/api-error.ts';
import { STACK_TYPE } from '../../lib/statuses.ts';
import type { Engine } from '../engine.ts';
import type { Operation, Stack } from '../state/records.ts';
import { begin, isRetry } from './begin.ts';

// These are the three actions that start a rollback: CancelUpdateStack, ContinueUpdateRollback and RollbackStack.

export function cancelUpdate(engine: Engine, stack: Stack, clientToken: string | undefined): void {
  if (isRetry(engine, stack, 'CancelUpdateStack', clientToken)) return;
  if (stack.status !== 'UPDATE_IN_PROGRESS' || stack.operation?.parentToken) {
    throw validationError('CancelUpdateStack cannot be called from current stack status');
  }
  rollBack(engine, stack, 'CancelUpdateStack', {
    clientToken: clientToken ?? stack.operation?.clientToken,
    deployer: stack.operation?.deployer,
  });
}

export function continueUpdateRollback(
  engine: Engine,
  stack: Stack,
  request: Pick<Operation, 'clientToken' | 'deployer' | 'skip'>,
): void {
  if (isRetry(engine, stack, 'ContinueUpdateRollback', request.clientToken)) return;
  if (stack.parent) throw validationError('RollbackUpdatedStack cannot be invoked on child stacks');
  if (stack.status !== 'UPDATE_ROLLBACK_FAILED') {
    throw validationError('ContinueUpdateRollback cannot be called from current stack status');
  }
  for (const name of request.skip ?? []) checkSkippable(engine, stack, name);
  rollBack(engine, stack, 'ContinueUpdateRollback', request);
}

/** A resource of a nested stack is named `<that stack's name>.<logical id>`. */
function checkSkippable(engine: Engine, root: Stack, name: string): void {
  const [logicalId = '', stackName] = name.split('.').reverse();
  const owner =
    stackName === undefined ? root : engine.stacks.family(root).find((each) => each.parent && each.name === stackName);
  const record = owner && engine.resources.get(owner.id, logicalId);
  if (record?.status !== 'UPDATE_FAILED') {
    throw validationError(`The following resources to skip are not in the UPDATE_FAILED state: [${name}]`);
  }
  const child = record.type === STACK_TYPE ? engine.stacks.find(root.region, record.physicalId ?? '') : undefined;
  if (child && !child.status.startsWith('DELETE_')) {
    throw validationError('Nested stacks could not be skipped', `Skip its resources, as ${child.name}.<logical id>.`);
  }
}

export function rollBackStack(
  engine: Engine,
  stack: Stack,
  request: Pick<Operation, 'clientToken' | 'deployer' | 'retainExceptOnCreate' | 'shortcuts'>,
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
  const retainExceptOnCreate = request.retainExceptOnCreate ?? stack.operation?.retainExceptOnCreate;
  begin(engine, stack.id, action, {
    status: stableDefinition ? 'UPDATE_ROLLBACK_IN_PROGRESS' : 'ROLLBACK_IN_PROGRESS',
    definition: stableDefinition ?? stack.definition,
    operation: { action, onFailure: 'DO_NOTHING', ...request, retainExceptOnCreate },
  });
}
