import type { Engine } from '../engine.ts';
import type { Operation, Stack } from '../records.ts';
import { type Transition, transition, USER_INITIATED } from '../transition.ts';

/** Stores a user's request and sets the stack going. `action` is the API's name for the request. */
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
