// Starts deployments and deletions for the console. They are the command line's, and go on if the page is closed.
import type { Records, VisitorSources } from '../../diagnose/collect/sources.ts';
import type { Stack } from '../../engine/state/records.ts';
import type { StackStatus } from '../../lib/statuses.ts';
import type { StackAddress, Started } from '../../protocol/control/console.ts';
import type { Activity, Ending } from '../../protocol/control/control.ts';
import type { Deployer } from '../dependencies.ts';
import { Feed } from '../stacks/activity.ts';
import { tearDown } from '../stacks/down.ts';
import { deploy } from '../stacks/up.ts';
import type { Reading } from './form.ts';

export async function startDeploy(
  deployer: Deployer,
  { request, conflict, missingSecrets, mask }: Reading,
): Promise<Started> {
  const objections = [...(conflict ? [conflict] : []), ...missingSecrets];
  if (objections.length > 0) return { refusals: objections.map(({ message }) => message) };
  const { refusals } = await start(deployer, request, ['CREATE_IN_PROGRESS', 'UPDATE_IN_PROGRESS'], (feed) =>
    deploy(deployer, request, feed),
  );
  return { refusals: refusals.map(mask) };
}

export function startDelete(sources: VisitorSources, stack: Stack): Promise<Started> {
  return start(sources, stack, ['DELETE_IN_PROGRESS'], (feed) => tearDown(sources, stack, feed));
}

/** Answers once the stack has a status of `underWay`, or else when the work ends. */
async function start(
  records: Records,
  { region, name }: StackAddress,
  underWay: StackStatus[],
  work: (feed: Feed) => Promise<Ending>,
): Promise<Started> {
  const refusals = await new Promise<string[]>((resolve, reject) => {
    const hear = (activity: Activity): void => {
      if (activity.type !== 'stack' || !underWay.includes(activity.status)) return;
      // A deletion that is cancelled, because an export is in use, has its old status back in the same turn.
      queueMicrotask(() => {
        const stack = records.engine.stacks.find(region, name);
        resolve(stack?.statusReason?.startsWith('Delete canceled') ? [stack.statusReason] : []);
      });
    };
    const feed = new Feed(records, hear, new AbortController().signal);
    work(feed)
      .then(({ outcome }) => resolve(outcome.diagnosis.map(({ message }) => message)), reject)
      .finally(() => feed.close());
  });
  await records.services.context.store.synced();
  return { refusals };
}
