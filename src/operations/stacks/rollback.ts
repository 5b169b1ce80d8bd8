import { refuseOtherBootMode } from '../../aws/cloudformation/boot-mode.ts';
import { startTime } from '../../diagnose/collect/failures.ts';
import type { VisitorSources } from '../../diagnose/collect/sources.ts';
import { continueUpdateRollback, rollBackStack } from '../../engine/actions/roll-back.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/state/records.ts';
import { ApiError, validationError } from '../../lib/api-error.ts';
import { STACK_TYPE } from '../../lib/statuses.ts';
import type { Ending } from '../../protocol/control/control.ts';
import type { Feed } from './activity.ts';
import { endingOf, refusedEnding } from './outcome.ts';
import { isKeptFailure } from './retry.ts';

/**
 * `stackyard rollback`: undoes a failure that was kept, or continues a rollback that failed. With `force`, the resources
 * on which it fails again are skipped.
 */
export async function rollBack(sources: VisitorSources, found: Stack, feed: Feed, force: boolean): Promise<Ending> {
  const { engine, services } = sources;
  feed.watch(found);
  feed.hurryProviders();
  try {
    refuseOtherBootMode(engine, services, found);
    let startedAt = startTime();
    if (found.status === 'UPDATE_ROLLBACK_FAILED') continueUpdateRollback(engine, found, {});
    else if (isKeptFailure(found)) rollBackStack(engine, found, {});
    else throw validationError(`${found.name} is in ${found.status}, from which Stackyard has nothing to roll back.`);
    let stack = await feed.settled(found.id);

    const skipped = new Set<string>();
    while (force && stack.status === 'UPDATE_ROLLBACK_FAILED') {
      const skip = failedUpdates(engine, stack, startedAt).filter((name) => !skipped.has(name));
      if (skip.length === 0) break;
      for (const name of skip) skipped.add(name);
      startedAt = startTime();
      continueUpdateRollback(engine, stack, { skip });
      stack = await feed.settled(stack.id);
    }
    const warnings = [...skipped].map((name) => `${name} was skipped, so it may differ from what the template says.`);
    const succeeded = stack.status.endsWith('ROLLBACK_COMPLETE');
    return await endingOf(sources, stack, { startedAt, succeeded, warnings });
  } catch (error) {
    if (error instanceof ApiError) return refusedEnding(sources, found, error);
    throw error;
  }
}

/** The resources that failed by themselves, named as `ResourcesToSkip` takes them. */
function failedUpdates(engine: Engine, root: Stack, since: number): string[] {
  return engine.stacks.family(root).flatMap((stack) =>
    engine.resources
      .list(stack.id)
      .filter(({ type, status, updatedAt }) => type !== STACK_TYPE && status === 'UPDATE_FAILED' && updatedAt >= since)
      .filter(({ statusReason }) => !statusReason?.endsWith('cancelled'))
      .map(({ logicalId }) => (stack.parent ? `${stack.name}.${logicalId}` : logicalId)),
  );
}
