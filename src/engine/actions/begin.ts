import { ApiError } from '../../lib/api-error.ts';
import type { Engine } from '../engine.ts';
import type { Operation, Stack } from '../state/records.ts';
import { type Transition, transition, USER_INITIATED } from '../state/transition.ts';

/** Stores a user's request and starts the runner on it. `action` is the API's name for the request. */
export function begin(
  engine: Engine,
  stackId: string,
  action: string,
  next: Transition & { operation: Operation },
): Stack {
  const { clientToken } = next.operation;
  if (clientToken !== undefined) engine.stacks.useToken(stackId, clientToken, action);
  const stack = transition(engine, stackId, { statusReason: USER_INITIATED, ...next });
  engine.runner.start(stackId);
  return stack;
}

/** Whether this is a retry of a request that was already accepted. A token is good for one action on a stack. */
export function isRetry(engine: Engine, stack: Stack, action: string, token: string | undefined): boolean {
  const earlier = token === undefined ? undefined : engine.stacks.actionOfToken(stack.id, token);
  if (earlier === undefined || earlier === action) return earlier === action;
  throw new ApiError('TokenAlreadyExistsException', `ClientRequestToken ${token} already exists for ${earlier}`);
}
