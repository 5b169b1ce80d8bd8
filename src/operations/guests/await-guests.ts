import { once } from 'node:events';
import type { Instance } from '../../aws/ec2/ec2.ts';
import { slownessOf } from '../../aws/ec2/guest-kind.ts';
import type { GuestReport } from '../../aws/ec2/guest-reports.ts';
import { isInGroup } from '../../aws/ec2/tags.ts';
import { isHopeless, owesSignal } from '../../diagnose/collect/awaited-signals.ts';
import type { Records } from '../../diagnose/collect/sources.ts';
import type { PlacedInstance } from '../../diagnose/collect/stack-family.ts';
import { endsBootstrap } from '../../diagnose/facts.ts';
import { waitUntil } from '../../engine/wait-until.ts';
import type { GuestControl } from '../dependencies.ts';

/** User data may rightly never end, as when it runs a server in the foreground. */
const LONGEST_WAIT_MINUTES = 10;

/** How often to look for a guest that powered off, which reports nothing. */
const RECHECK_MS = 1000;

/**
 * A stack completes without waiting for cfn-hup's hooks, or for user data that it expects no signal from. The user wants
 * the page that they set up, and to hear if they fail, so this waits. Gives a warning for each guest that it gave up on.
 */
export async function awaitGuests(
  control: GuestControl,
  guests: PlacedInstance[],
  startedAt: number,
  abort: AbortSignal,
): Promise<string[]> {
  const { services, prompts } = control;
  const isBusy = ({ instance }: PlacedInstance): boolean =>
    prompts.isPolling(instance.id) ||
    (instance.launchedAt >= startedAt && (instance.renewed ? isRenewing : isBooting)(control, instance));
  let pending = guests.filter(({ instance }) => instance.image);

  const minutes = LONGEST_WAIT_MINUTES * Math.max(1, ...pending.map(({ instance }) => slownessOf(instance)));
  const deadline = Date.now() + minutes * 60_000;
  while (pending.length > 0 && Date.now() < deadline) {
    await waitUntil({
      settled: () => (pending = pending.filter(isBusy)).length === 0,
      changed: (signal) =>
        Promise.race([once(services.guestReports, 'report', { signal }), once(prompts, 'polled', { signal })]),
      deadline: Date.now() + RECHECK_MS,
      abort,
    });
  }
  return pending.map(({ resource, instance }) => {
    const work = prompts.isPolling(instance.id) ? 'a hook of its cfn-hup' : 'its user data';
    return `${resource}: ${work} is still running after ${minutes} minutes.`;
  });
}

/** A guest is booting until its user data ends or it signals. A handle may hold the signal of the instance that this one replaced. */
function isBooting({ engine, services }: Records, instance: Instance): boolean {
  const { id, stackId = '', logicalId = '', launchedAt } = instance;
  // A group's CreationPolicy may wait for only some of its instances.
  const inGroup = isInGroup(instance);
  const endsBoot = ({ event }: GuestReport): boolean =>
    (event.kind === 'cloud-init' && event.state === 'finished') ||
    (event.kind === 'signal' && (event.target ? inGroup : !event.refusal));
  return (
    (inGroup || engine.resources.get(stackId, logicalId)?.resolved.creationPolicy === undefined) &&
    services.ec2.instances.find(id)?.state === 'running' &&
    !services.guestReports.since(id, launchedAt).some(endsBoot)
  );
}

/** No resource waits for a renewed guest's signal, so this does. */
function isRenewing(records: Records, instance: Instance): boolean {
  const { ec2, guestReports } = records.services;
  const events = guestReports.events(instance.id, instance.launchedAt);
  const ended = owesSignal(records, instance) ? isHopeless(records, instance) : events.some(endsBootstrap);
  return !ended && ec2.instances.find(instance.id)?.state === 'running';
}
