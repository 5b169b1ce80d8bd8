import { refuseBootedStack } from '../../aws/cloudformation/boot-mode.ts';
import { giveUpNeverCreated } from '../../aws/cloudformation/custom/never-created.ts';
import { startTime } from '../../diagnose/collect/failures.ts';
import type { VisitorSources } from '../../diagnose/collect/sources.ts';
import { resourcePath } from '../../diagnose/collect/stack-family.ts';
import { deleteStack } from '../../engine/actions/delete-stack.ts';
import { cancelUpdate } from '../../engine/actions/roll-back.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/state/records.ts';
import { ApiError } from '../../lib/api-error.ts';
import { STACK_TYPE } from '../../lib/statuses.ts';
import type { Ending } from '../../protocol/control/control.ts';
import type { Feed } from './activity.ts';
import { endingOf, refusedEnding } from './outcome.ts';

/**
 * `stackyard down`. An update, which AWS lets nobody interrupt by a delete, is cancelled and rolled back first. With
 * `force`, what cannot be deleted is left behind.
 */
export async function tearDown(sources: VisitorSources, found: Stack, feed: Feed, force = false): Promise<Ending> {
  const { engine, services } = sources;
  feed.watch(found);
  feed.hurryProviders();
  try {
    refuseBootedStack(engine, services, found);
    if (found.status === 'UPDATE_IN_PROGRESS' && !found.parent && !found.terminationProtection) {
      feed.note('Cancelling the update that is under way.');
      cancelUpdate(engine, found, undefined);
    }
    let stack = found.status.startsWith('UPDATE') ? await feed.settled(found.id) : found;
    let startedAt = startTime();
    for (const note of giveUpNeverCreated(engine, services.customRequests, stack)) feed.note(note);
    deleteStack(engine, stack, {});
    stack = await feed.settled(stack.id);

    // AWS forces only a deletion that has failed.
    const warnings: string[] = [];
    if (force && stack.status === 'DELETE_FAILED') {
      warnings.push(...undeleted(engine, stack).map((resource) => `${resource} could not be deleted, and stays.`));
      deleteStack(engine, stack, { force });
      stack = await feed.settled(stack.id);
      // The failures on the way were foreseen, and explain nothing.
      if (stack.status === 'DELETE_COMPLETE') startedAt = startTime();
    }
    if (stack.status === 'DELETE_COMPLETE') services.customAnswers.forgetAssumed(stack.region, stack.name);
    return await endingOf(sources, stack, { startedAt, succeeded: stack.status === 'DELETE_COMPLETE', warnings });
  } catch (error) {
    if (error instanceof ApiError) return refusedEnding(sources, found, error);
    throw error;
  }
}

function undeleted(engine: Engine, root: Stack): string[] {
  return engine.stacks.family(root).flatMap((stack) =>
    engine.resources
      .list(stack.id)
      .filter(({ type, status }) => status === 'DELETE_FAILED' && type !== STACK_TYPE)
      .map(({ logicalId, physicalId }) => `${resourcePath(engine, stack, logicalId)} (${physicalId})`)
      .map((text) => engine.redactor.redact(stack.id, text)),
  );
}
