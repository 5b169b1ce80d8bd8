import {
  DescribeEvents$,
  type DescribeEventsInput,
  type DescribeEventsOutput,
  type EventType,
} from '@aws-sdk/client-cloudformation';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import type { Engine } from '../../../engine/engine.ts';
import type { StackEvent } from '../../../engine/state/records.ts';
import { validationError } from '../../../lib/api-error.ts';
import { isFailed } from '../../../lib/statuses.ts';
import { findChangeSet } from './change-set-actions.ts';
import { findStack, MISSING, onStack } from './find-stack.ts';
import { pageFromEnd } from './paging.ts';
import { eventShape } from './shapes.ts';

// This file serves DescribeEvents, which lists a stack's events by operation.

function typeOf({ physicalId, stackId, status }: StackEvent): EventType {
  if (physicalId === stackId) return 'STACK_EVENT';
  return isFailed(status) ? 'PROVISIONING_ERROR' : 'PROGRESS_EVENT';
}

export function operationEventActions(engine: Engine): Action[] {
  function describe(input: DescribeEventsInput, call: Call): DescribeEventsOutput {
    const { StackName, ChangeSetName, OperationId, Filters, NextToken } = input;
    if (ChangeSetName !== undefined) {
      findChangeSet(engine, call, input);
      // A change set's events on AWS come from early validation. We check properties at deployment, so there are none.
      return { OperationEvents: [] };
    }
    if (StackName === undefined) throw validationError('Stackyard needs a StackName or a ChangeSetName.');
    const stack = findStack(engine, call, StackName, MISSING.bracketed);
    const isWanted = ({ operationId, status }: StackEvent): boolean =>
      (OperationId === undefined || operationId === OperationId) && (!Filters?.FailedEvents || isFailed(status));
    const { items, ...more } = pageFromEnd(
      (before) => engine.journal.newestFirst(stack.id, before),
      isWanted,
      NextToken,
    );
    const mask = engine.redactor.maskerFor(stack.id);
    return {
      OperationEvents: items.map((event) => ({ ...eventShape(stack, event, mask), EventType: typeOf(event) })),
      ...more,
    };
  }

  return [action(DescribeEvents$, describe, onStack(engine))];
}
