import { ApiError, validationError } from '../../lib/api-error.ts';
import type { StackStatus } from '../../lib/statuses.ts';
import { bindDefinition } from '../definition/definition.ts';
import type { EngineState } from '../state/engine-state.ts';
import type { Definition, Stack } from '../state/records.ts';

// These checks say whether a stack may be created or updated. Nested stacks pass them too.

const MAX_STACKS = 2000;
const UPDATABLE: StackStatus[] = ['CREATE_COMPLETE', 'UPDATE_COMPLETE', 'UPDATE_ROLLBACK_COMPLETE'];
const RETRYABLE: StackStatus[] = ['CREATE_FAILED', 'UPDATE_FAILED'];

export function checkRoomForStack(engine: EngineState, region: string): void {
  if (engine.stacks.countLive(region) < MAX_STACKS) return;
  throw new ApiError('LimitExceededException', 'Limit for stack has been exceeded', {
    explanation: `A region holds ${MAX_STACKS} stacks.`,
  });
}

/** A stack that failed with rollback off can be retried, with rollback off. */
export function checkUpdatable(stack: Stack, { disableRollback }: { disableRollback: boolean }): void {
  if (UPDATABLE.includes(stack.status)) return;
  if (!RETRYABLE.includes(stack.status)) {
    throw validationError(`Stack:${stack.id} is in ${stack.status} state and can not be updated.`);
  }
  if (stack.operation?.refusesRetry) {
    throw validationError(
      `This stack cannot be updated from [${stack.status}] state because it contains [on-failure: DO_NOTHING]. Please use disable-rollback option instead during stack creation.`,
    );
  }
  if (disableRollback) return;
  throw validationError(
    `This stack is currently in a non-terminal [${stack.status}] state. To update the stack from this state, please use the disable-rollback parameter with update-stack API. To rollback to the last known good state, use the rollback-stack API`,
  );
}

export function refuseTypeChanges(engine: EngineState, stack: Stack, definition: Definition): void {
  if (definition.transformFailure) return;
  const { resources } = bindDefinition(engine, stack, definition);
  const changed = engine.resources
    .list(stack.id)
    .filter(({ logicalId, type }) => (resources.get(logicalId)?.type ?? type) !== type)
    .map(({ logicalId }) => logicalId);
  if (changed.length === 0) return;
  throw validationError(
    `Update of resource type is not permitted. The new template modifies resource type of the following resources: [${changed.join(', ')}]`,
    'Give the resource of the new type a new logical id.',
  );
}

export function deadlineAfter(
  { environment }: Pick<EngineState, 'environment'>,
  minutes: number | undefined,
): number | undefined {
  return minutes === undefined ? undefined : environment.clock.now() + minutes * 60_000;
}

/** A stack may wait for the guests of any that it is nested with. */
export function timeFactorOf(
  { environment, stacks }: Pick<EngineState, 'environment' | 'stacks'>,
  stack: Stack,
): number {
  const factorBelow = (id: string): number =>
    Math.max(environment.slownessOf?.(id) ?? 1, ...stacks.children(id).map((child) => factorBelow(child.id)));
  return factorBelow(stack.parent?.rootId ?? stack.id);
}
