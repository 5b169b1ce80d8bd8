import { once } from 'node:events';
import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/records.ts';
import { waitUntil } from '../../engine/wait-until.ts';
import type { HttpRequest } from '../../protocol/http.ts';
import { isBusy } from '../../protocol/statuses.ts';

/** botocore gives up on a reply after 60 seconds. */
const LONGEST_HOLD_MS = 50_000;

/** botocore lists the feature `B` while a waiter polls; AWS CLIs from before that list name their command. */
function isWaiter(userAgent: string): boolean {
  // Any status satisfies this one.
  if (userAgent.includes('cloudformation.wait.stack-exists')) return false;
  const features = /(?:^| )m\/(\S+)/.exec(userAgent)?.[1];
  if (features !== undefined) return features.split(',').includes('B') && /aws-cli|botocore/i.test(userAgent);
  return /command[#/]cloudformation\.(deploy|wait)\b/.test(userAgent);
}

/** A waiter that hears "in progress" sleeps for 30 seconds, so its poll is answered when there is news. */
export async function holdWaiter(engine: Engine, stack: Stack, request: HttpRequest): Promise<void> {
  if (!isBusy(stack.status) || !isWaiter(request.headers['user-agent'] ?? '')) return;
  await waitUntil({
    settled: () => !isBusy(engine.stacks.get(stack.id).status),
    changed: (signal) => once(engine.journal, 'settled', { signal }),
    deadline: Date.now() + LONGEST_HOLD_MS,
    abort: request.closed,
  });
}
