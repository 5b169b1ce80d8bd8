import { once } from 'node:events';
import {
  DescribeStackEvents$,
  type DescribeStackEventsInput,
  type DescribeStackEventsOutput,
  DescribeStacks$,
  type DescribeStacksInput,
  type DescribeStacksOutput,
  GetStackPolicy$,
  type GetStackPolicyInput,
  type GetStackPolicyOutput,
  ListExports$,
  type ListExportsInput,
  type ListExportsOutput,
  ListImports$,
  type ListImportsInput,
  type ListImportsOutput,
  ListStacks$,
  type ListStacksInput,
  type ListStacksOutput,
} from '@aws-sdk/client-cloudformation';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { isLongDeleted } from '../../../engine/actions/forget-stacks.ts';
import type { Engine } from '../../../engine/engine.ts';
import type { Stack } from '../../../engine/state/records.ts';
import { waitUntil } from '../../../engine/wait-until.ts';
import { validationError } from '../../../lib/api-error.ts';
import type { HttpRequest } from '../../../lib/http.ts';
import { isBusy } from '../../../lib/statuses.ts';
import { findStack, MISSING, onStack } from './find-stack.ts';
import { page, pageFromEnd, readToken } from './paging.ts';
import { eventShape, stackShape, stackSummaryShape } from './shapes.ts';

/** botocore gives up on a reply after 60 seconds. */
const MAX_HOLD_MS = 50_000;

const EVENTS_PER_PAGE = 100;

export function stackReads(engine: Engine): Action[] {
  async function describe({ StackName, NextToken }: DescribeStacksInput, call: Call): Promise<DescribeStacksOutput> {
    if (StackName !== undefined) {
      await holdWaiter(engine, findStack(engine, call, StackName), call.request);
      return { Stacks: [stackShape(findStack(engine, call, StackName))] };
    }
    const { items, ...more } = pageFromEnd(
      (before) => engine.stacks.newestFirst(call.region, { deletedToo: false, before }),
      () => true,
      NextToken,
    );
    return { Stacks: items.map(stackShape), ...more };
  }

  function list({ StackStatusFilter: statuses = [], NextToken }: ListStacksInput, { region }: Call): ListStacksOutput {
    const isWanted = (stack: Stack): boolean =>
      (statuses.length === 0 || statuses.includes(stack.status)) && !isLongDeleted(stack);
    const deletedToo = statuses.length === 0 || statuses.includes('DELETE_COMPLETE');
    const { items, ...more } = pageFromEnd(
      (before) => engine.stacks.newestFirst(region, { deletedToo, before }),
      isWanted,
      NextToken,
    );
    return { StackSummaries: items.map(stackSummaryShape), ...more };
  }

  function describeEvents({ StackName, NextToken }: DescribeStackEventsInput, call: Call): DescribeStackEventsOutput {
    const stack = findStack(engine, call, StackName, MISSING.bracketed);
    if (NextToken !== undefined) readToken(NextToken);
    const found = engine.journal.latest(stack.id, EVENTS_PER_PAGE + 1, NextToken);
    const events = found.slice(0, EVENTS_PER_PAGE);
    const mask = engine.redactor.maskerFor(stack.id);
    return {
      StackEvents: events.map((event) => eventShape(stack, event, mask)),
      NextToken: found.length > events.length ? events.at(-1)?.key : undefined,
    };
  }

  function getPolicy({ StackName }: GetStackPolicyInput, call: Call): GetStackPolicyOutput {
    const { status, operation, policy } = findStack(engine, call, StackName, MISSING.bracketed);
    return { StackPolicyBody: (status === 'UPDATE_IN_PROGRESS' && operation?.policyOverride) || policy };
  }

  function listExports({ NextToken }: ListExportsInput, { region }: Call): ListExportsOutput {
    const { items, ...more } = page(engine.exports.list(region), NextToken);
    return {
      Exports: items.map((each) => ({ ExportingStackId: each.stackId, Name: each.name, Value: each.value })),
      ...more,
    };
  }

  function listImports({ ExportName = '', NextToken }: ListImportsInput, { region }: Call): ListImportsOutput {
    const { items, ...more } = page(engine.exports.importersOf(region, ExportName), NextToken);
    if (items.length === 0) throw validationError(`Export '${ExportName}' is not imported by any stack.`);
    return { Imports: items, ...more };
  }

  const ofStack = onStack(engine);
  return [
    action(DescribeStacks$, describe, ofStack),
    action(ListStacks$, list),
    action(DescribeStackEvents$, describeEvents, ofStack),
    action(GetStackPolicy$, getPolicy, ofStack),
    action(ListExports$, listExports),
    action(ListImports$, listImports),
  ];
}

/** botocore lists the feature `B` while a waiter polls; AWS CLIs from before that list name their command. */
function isWaiter(userAgent: string): boolean {
  // Any status satisfies the `stack-exists` waiter, so it is never held.
  if (userAgent.includes('cloudformation.wait.stack-exists')) return false;
  const features = /(?:^| )m\/(\S+)/.exec(userAgent)?.[1];
  if (features !== undefined) return features.split(',').includes('B') && /aws-cli|botocore/i.test(userAgent);
  return /command[#/]cloudformation\.(deploy|wait)\b/.test(userAgent);
}

/**
 * Delays the reply to a waiter's poll until the stack settles, because a waiter that hears "in progress" sleeps for 30
 * seconds.
 */
async function holdWaiter(engine: Engine, stack: Stack, request: HttpRequest): Promise<void> {
  if (!isBusy(stack.status) || !isWaiter(request.headers['user-agent'] ?? '')) return;
  await waitUntil({
    settled: () => !isBusy(engine.stacks.get(stack.id).status),
    changed: (signal) => once(engine.journal, 'settled', { signal }),
    deadline: Date.now() + MAX_HOLD_MS,
    abort: request.closed,
  });
}
