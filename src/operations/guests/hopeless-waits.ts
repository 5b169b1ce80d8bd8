import { setMaxListeners } from 'node:events';
import type { Instance } from '../../aws/ec2/ec2.ts';
import type { GuestReport } from '../../aws/ec2/guest-reports.ts';
import { isInGroup } from '../../aws/ec2/tags.ts';
import type { Invocation } from '../../aws/ssm/commands/model.ts';
import { cutShortBy } from '../../diagnose/causes/interruptions.ts';
import {
  bootstrapOf,
  endedBadly,
  handlesAwaitedFrom,
  sentUselessSignal,
} from '../../diagnose/collect/awaited-signals.ts';
import { provesCutOff } from '../../diagnose/collect/cut-off.ts';
import { takeSnapshot } from '../../diagnose/collect/guest-snapshot.ts';
import type { Records, Sources } from '../../diagnose/collect/sources.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { Feed } from '../stacks/activity.ts';
import { lostScriptsOf } from './await-documents.ts';

/**
 * AWS sits out the whole time-out when user data dies before it signals, or has no way to. While the feed's client is
 * there, such waits time out at once instead. Gives the function that stops this.
 */
export function abandonHopelessWaits(sources: Sources, feed: Feed): () => void {
  const { engine, services } = sources;
  const stopped = new AbortController();
  setMaxListeners(0, stopped.signal);
  const onReport = (instance: Instance, { event }: GuestReport): void => {
    const { stackId, logicalId = '' } = instance;
    if (event.kind !== 'cloud-init' && event.kind !== 'interruption') return;
    if (!stackId || !feed.isWatching(engine.stacks.get(stackId))) return;
    if (event.kind === 'interruption') return abandonIfCutShort(sources, instance);
    if (event.state === 'started') return void abandonIfCutOff(sources, instance, stopped.signal);
    // A group that is too small for its Count is waiting for instances that it does not have.
    const ofGroup = isInGroup(instance) && engine.resources.get(stackId, logicalId)?.work?.token;
    if (ofGroup && hasSignalled(instance, engine.signals.list(stackId, ofGroup)))
      engine.signals.abandon(stackId, ofGroup, instance.id);
    if (endedBadly(instance, event) || sentUselessSignal(sources, instance)) abandonWaitsFor(sources, instance);
  };
  const onCommand = (invocation: Invocation): void => {
    const instance = services.ec2.instances.find(invocation.instanceId);
    if (instance?.stackId && feed.isWatching(engine.stacks.get(instance.stackId)))
      abandonIfDocumentLost(sources, instance, invocation);
  };
  services.guestReports.on('report', onReport);
  services.runCommand.on('changed', onCommand);
  return () => {
    stopped.abort();
    services.guestReports.off('report', onReport);
    services.runCommand.off('changed', onCommand);
  };
}

async function abandonIfCutOff(sources: Sources, instance: Instance, abort: AbortSignal): Promise<void> {
  try {
    if (!(await provesCutOff(sources, instance, abort))) return;
    // The rollback takes apart the network that is at fault.
    await takeSnapshot(sources, instance.id, { cutOff: true });
    if (!abort.aborted) abandonWaitsFor(sources, instance);
  } catch (error) {
    if (!abort.aborted) sources.services.context.log(`${instance.id} could not be probed: ${messageOf(error)}`);
  }
}

/** A group replaces such a guest, and the next may signal. */
function abandonIfCutShort(records: Records, instance: Instance): void {
  const events = records.services.guestReports.events(instance.id);
  if (!isInGroup(instance) && cutShortBy(events)) abandonWaitsFor(records, instance);
}

/** Gives up on the signals that only an association would have sent. */
function abandonIfDocumentLost(records: Records, instance: Instance, invocation: Invocation): void {
  const lost = lostScriptsOf(records, invocation);
  if (!lost) return;
  const own = bootstrapOf(records, instance);
  const targets = [...lost.signalledResources()].filter((each) => !own.signalledResources().has(each));
  abandon(
    records,
    instance,
    targets,
    lost.signalledHandles().filter((url) => !own.signalledHandles().includes(url)),
  );
}

function abandonWaitsFor(records: Records, instance: Instance): void {
  const targets = [instance.logicalId ?? '', ...bootstrapOf(records, instance).signalledResources()];
  abandon(records, instance, targets, handlesAwaitedFrom(records, instance));
}

function abandon({ engine, services }: Records, instance: Instance, targets: string[], handles: string[]): void {
  const { stackId = '' } = instance;
  for (const target of new Set(targets)) {
    const token = engine.resources.get(stackId, target)?.work?.token;
    if (token && !hasSignalled(instance, engine.signals.list(stackId, token)))
      engine.signals.abandon(stackId, token, instance.id);
  }
  for (const url of handles) {
    if (!hasSignalled(instance, services.waitHandles.find(url)?.signals ?? []))
      services.waitHandles.mark(url, { abandonedAt: Date.now() });
  }
}

function hasSignalled({ id }: Instance, signals: { uniqueId: string }[]): boolean {
  return signals.some(({ uniqueId }) => uniqueId === id);
}
