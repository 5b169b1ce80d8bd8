import { once } from 'node:events';
import { runsNothing } from '../../diagnose/silence.ts';
import type { Stack } from '../../engine/records.ts';
import { waitUntil } from '../../engine/wait-until.ts';
import { handlesSignalledBy, resourcesSignalledBy } from '../../resources/bootstrap-text.ts';
import type { Instance } from '../../services/ec2/ec2.ts';
import type { GuestReport } from '../../services/guest-reports.ts';
import type { Parts } from '../parts.ts';
import type { Feed } from './activity.ts';
import { bootstrapOf } from './awaited.ts';
import { instancesOf } from './targets.ts';

/** User data may rightly never end, as when it runs a server in the foreground. */
const LONGEST_WAIT_MINUTES = 10;
/** How often to look for a guest that powered off, which reports nothing. */
const RECHECK_MS = 1000;

/**
 * AWS sits out the whole time-out when user data dies before it signals. While the feed's client is there, such waits
 * time out at once instead. Gives the function that stops this.
 */
export function abandonHopelessWaits(parts: Parts, feed: Feed): () => void {
  const { engine, services } = parts;
  const onReport = (instance: Instance, { event }: GuestReport): void => {
    const { stackId, logicalId = '' } = instance;
    if (event.kind !== 'cloud-init' || event.state !== 'finished') return;
    const { userData } = instance;
    const failed = event.errors?.length || (userData && runsNothing(Buffer.from(userData, 'base64').toString()));
    if (!failed || !stackId || !feed.isWatching(engine.stacks.get(stackId))) return;
    const text = bootstrapOf(parts, instance);
    const hasSignalled = (signals: { uniqueId: string }[]): boolean =>
      signals.some(({ uniqueId }) => uniqueId === instance.id);
    for (const target of new Set([logicalId, ...resourcesSignalledBy(text)])) {
      const token = engine.resources.get(stackId, target)?.work?.token;
      if (token && !hasSignalled(engine.signals.list(stackId, token)))
        engine.signals.abandon(stackId, token, instance.id);
    }
    for (const url of handlesSignalledBy(text)) {
      if (!hasSignalled(services.waitHandles.find(url)?.signals ?? []))
        services.waitHandles.mark(url, { abandonedAt: Date.now() });
    }
  };
  services.guestReports.on('report', onReport);
  return () => services.guestReports.off('report', onReport);
}

/**
 * A stack completes without waiting for user data that it expects no signal from. The user wants the page that it
 * sets up, and to hear if it fails, so this waits for it. Gives a warning for each guest that it gave up on.
 */
export async function awaitUserData(
  parts: Parts,
  root: Stack,
  startedAt: number,
  abort: AbortSignal,
): Promise<string[]> {
  const { engine, services } = parts;
  let pending = instancesOf(parts, root).filter(({ instance, stack }) => {
    const signalled =
      engine.resources.get(stack.id, instance.logicalId ?? '')?.resolved.creationPolicy !== undefined ||
      handlesSignalledBy(bootstrapOf(parts, instance)).some((url) => services.waitHandles.find(url)?.signals.length);
    return instance.image && instance.launchedAt >= startedAt && !signalled;
  });
  const isBooting = (id: string): boolean =>
    services.ec2.instances.find(id)?.state === 'running' &&
    !services.guestReports
      .since(id, startedAt)
      .some(({ event }) => event.kind === 'cloud-init' && event.state === 'finished');

  const deadline = Date.now() + LONGEST_WAIT_MINUTES * 60_000;
  while (pending.length > 0 && Date.now() < deadline) {
    await waitUntil({
      settled: () => (pending = pending.filter(({ instance }) => isBooting(instance.id))).length === 0,
      changed: (signal) => once(services.guestReports, 'report', { signal }),
      deadline: Date.now() + RECHECK_MS,
      abort,
    });
  }
  return pending.map(
    ({ resource }) => `${resource}: its user data is still running after ${LONGEST_WAIT_MINUTES} minutes.`,
  );
}
