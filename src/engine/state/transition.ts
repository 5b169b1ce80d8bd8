import { randomUUID } from 'node:crypto';
import { isBusy, STACK_TYPE, type StackStatus } from '../../lib/statuses.ts';
import type { EngineState } from './engine-state.ts';
import type { Cause, OperationEntry, Stack, StackIdentity, StackRequest } from './records.ts';

export const USER_INITIATED = 'User Initiated';

/** As on AWS, a rollback is an operation of its own and a cleanup is not. */
const OPERATION_TYPES: Partial<Record<StackStatus, OperationEntry['type']>> = {
  CREATE_IN_PROGRESS: 'CREATE_STACK',
  UPDATE_IN_PROGRESS: 'UPDATE_STACK',
  DELETE_IN_PROGRESS: 'DELETE_STACK',
  ROLLBACK_IN_PROGRESS: 'ROLLBACK',
  UPDATE_ROLLBACK_IN_PROGRESS: 'ROLLBACK',
};

export interface Transition extends Partial<Stack> {
  status: StackStatus;
  cause?: Cause;
}

/** Changes a stack's status and records the event. Nothing else may change a status. */
export function transition(engine: EngineState, stackId: string, { cause, ...changes }: Transition): Stack {
  const statusReason = changes.statusReason && engine.redactor.redact(stackId, changes.statusReason);
  const phaseId = randomUUID();
  const before = engine.stacks.get(stackId);
  const opened = openedOperation(before, changes, phaseId);
  const shownCapabilities = changes.definition?.capabilities.length
    ? changes.definition.capabilities
    : capabilitiesOf(before);
  let { unappliedRequest } = before;
  if (changes.status === 'UPDATE_IN_PROGRESS') unappliedRequest = undefined;
  if (changes.status === 'UPDATE_ROLLBACK_IN_PROGRESS') unappliedRequest = lastRequestOf(before);
  const stack = engine.stacks.update(stackId, {
    ...changes,
    ...opened,
    statusReason,
    phaseId,
    unappliedRequest,
    shownCapabilities,
  });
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

function openedOperation(before: Stack, { status, operation }: Transition, id: string): Partial<Stack> {
  const type = operation?.action === 'ContinueUpdateRollback' ? 'CONTINUE_ROLLBACK' : OPERATION_TYPES[status];
  if (!type) return {};
  const undone = type.endsWith('ROLLBACK') ? (before.lastOperations?.slice(-1) ?? []) : [];
  return { operationId: id, lastOperations: [{ id, type }, ...undone] };
}

export function capabilitiesOf({ shownCapabilities, definition }: Stack): string[] | undefined {
  return shownCapabilities ?? definition?.capabilities;
}

/** The create or update that was last asked of a stack, whatever became of it. */
export function lastRequestOf(stack: Stack): StackRequest | undefined {
  const { unappliedRequest, definition, disableRollback, updatedAt, createdAt } = stack;
  return unappliedRequest ?? (definition && { definition, disableRollback, askedAt: updatedAt ?? createdAt });
}

/** Stores a new stack. The caller gives it its first status, and so its first event, in the same turn. */
export function addStack(engine: EngineState, identity: StackIdentity, parent?: Stack['parent']): void {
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
