import { randomUUID } from 'node:crypto';
import { isBusy, STACK_TYPE, type StackStatus } from '../protocol/statuses.ts';
import type { Engine } from './engine.ts';
import type { Cause, Stack, StackIdentity } from './records.ts';

export const USER_INITIATED = 'User Initiated';

/** As on AWS, a rollback is an operation of its own and a cleanup is not. */
const OPENS_OPERATION = /^(CREATE|UPDATE|DELETE|ROLLBACK|UPDATE_ROLLBACK)_IN_PROGRESS$/;

export interface Transition extends Partial<Stack> {
  status: StackStatus;
  cause?: Cause;
}

/** The one way a stack's status changes. */
export function transition(engine: Engine, stackId: string, { cause, ...changes }: Transition): Stack {
  const statusReason = changes.statusReason && engine.redactor.redact(stackId, changes.statusReason);
  const phaseId = randomUUID();
  const opened = OPENS_OPERATION.test(changes.status) && { operationId: phaseId };
  const stack = engine.stacks.update(stackId, { ...changes, ...opened, statusReason, phaseId });
  if (!isBusy(stack.status)) engine.changeSets.finishExecution(stack);
  else if (stack.status !== 'DELETE_IN_PROGRESS') engine.changeSets.markObsolete(stackId);
  engine.journal.record(stack, {
    logicalId: stack.name,
    physicalId: stack.id,
    type: STACK_TYPE,
    status: stack.status,
    reason: statusReason,
    cause,
  });
  return stack;
}

/** Stores a new stack. The caller gives it its first status, and so its first event, in the same turn. */
export function addStack(engine: Engine, identity: StackIdentity, parent?: Stack['parent']): void {
  engine.stacks.add({
    ...identity,
    parent,
    status: 'REVIEW_IN_PROGRESS',
    phaseId: '',
    createdAt: Date.now(),
    outputs: [],
    disableRollback: false,
    terminationProtection: false,
  });
}
