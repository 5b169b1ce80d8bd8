import { validationError } from '../../lib/api-error.ts';
import { isBusy } from '../../lib/statuses.ts';
import type { Deployer } from '../contract.ts';
import type { Engine } from '../engine.ts';
import type { Operation, Stack } from '../state/records.ts';
import { transition, USER_INITIATED } from '../state/transition.ts';
import { begin, isRetry } from './begin.ts';

export interface DeleteRequest {
  retain?: string[];
  force?: boolean;
  clientToken?: string;
  deployer?: Deployer;
}

export function deleteStack(
  engine: Engine,
  stack: Stack,
  { retain = [], force, clientToken, deployer }: DeleteRequest,
): void {
  const { status } = stack;
  if (status === 'DELETE_COMPLETE' || status === 'DELETE_IN_PROGRESS') return;
  if (isRetry(engine, stack, 'DeleteStack', clientToken)) return;
  if ((stack.parent ? engine.stacks.get(stack.parent.rootId) : stack).terminationProtection) {
    throw validationError(`Stack [${stack.name}] cannot be deleted while TerminationProtection is enabled`);
  }
  if (isBusy(status) && status.startsWith('UPDATE')) {
    throw validationError(`Stack [${stack.name}] cannot be deleted while in status ${status}`);
  }
  if ((retain.length > 0 || force) && status !== 'DELETE_FAILED') {
    const rule = force
      ? 'You can activate DeletionMode FORCE_DELETE_STACK in a delete stack operation'
      : 'When you delete a stack, specify which resources to retain';
    throw validationError(
      `Invalid operation on stack [${stack.id}]. ${rule} only when the stack is in the DELETE_FAILED state.`,
    );
  }

  const operation: Operation = {
    action: 'DeleteStack',
    onFailure: 'DO_NOTHING',
    deployer,
    clientToken,
    skip: retain,
    forceDelete: force,
  };
  const refusal = engine.exports.deleteRefusal(stack);
  if (refusal === undefined) {
    engine.exports.withdraw(stack);
    return void begin(engine, stack.id, 'DeleteStack', { status: 'DELETE_IN_PROGRESS', operation });
  }
  // AWS accepts the call, deletes nothing, and puts the old status back.
  transition(engine, stack.id, { status: 'DELETE_IN_PROGRESS', statusReason: USER_INITIATED, operation });
  transition(engine, stack.id, { status, statusReason: refusal });
}
