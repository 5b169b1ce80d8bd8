import type { Group } from '../../aws/autoscaling/group.ts';
import { isUnattended } from '../../aws/autoscaling/hook-completers.ts';
import { openActions } from '../../aws/autoscaling/hooks.ts';
import type { Member } from '../../aws/autoscaling/model.ts';
import { bootstrapOf, endedBadly } from '../../diagnose/collect/awaited-signals.ts';
import { recordedListenerOf } from '../../diagnose/collect/lifecycle-hooks.ts';
import type { Records } from '../../diagnose/collect/sources.ts';
import type { Feed } from '../stacks/activity.ts';
import { lostScriptsOf } from './await-documents.ts';

const RECHECK_MS = 500;
const COMPLETES = /complete.?lifecycle.?action/i;

/**
 * AWS sits out the whole time-out of a lifecycle hook that nobody will complete. While the feed's client is there, it
 * times out at once instead. Gives the function that stops this.
 */
export function endHopelessHooks(records: Records, feed: Feed): () => void {
  const { engine, services } = records;
  const timer = setInterval(() => {
    for (const group of services.autoScaling.groups.list()) {
      const waiting = group.members.filter((each) => each.waitingSince !== undefined && openActions(each).length > 0);
      if (waiting.length === 0 || !feed.isWatching(engine.stacks.get(group.record.owner.stackId))) continue;
      for (const member of waiting) endIfHopeless(records, group, member);
    }
  }, RECHECK_MS);
  return () => clearInterval(timer);
}

function endIfHopeless(records: Records, group: Group, member: Member): void {
  const { engine, services } = records;
  const { hooks } = services.autoScaling;
  const instance = services.ec2.instances.find(member.id);
  if (!instance) return;
  const events = services.guestReports.events(member.id);
  const isLaunch = member.state === 'Pending';
  if (isLaunch && instance.image && !events.some((event) => event.kind === 'cloud-init' && event.state === 'finished'))
    return;
  const hasFailed = events.some(
    (event) => endedBadly(instance, event) || (event.kind === 'refused' && /Lifecycle ?Action/.test(event.message)),
  );
  const isOwnTask = (): boolean => COMPLETES.test(bootstrapOf(records, instance).text);
  const isLostTask = (): boolean =>
    !isOwnTask() &&
    services.runCommand
      .sentTo(member.id)
      .some(({ invocation }) => COMPLETES.test(lostScriptsOf(records, invocation)?.text ?? ''));
  for (const action of openActions(member)) {
    if (action.result) continue;
    const limit = recordedListenerOf(records, engine.stacks.get(group.record.owner.stackId), action.hook);
    if (limit && !isOwnTask()) {
      const message = `The lifecycle hook ${action.hook.LifecycleHookName} is taken to be completed. ${limit}`;
      services.guestReports.add(instance, { kind: 'warning', lenient: true, name: 'assumed-hook', message });
      hooks.complete(group, member, action, 'CONTINUE');
    } else if (
      isUnattended(services, group, member, action) ||
      (isLaunch && ((hasFailed && isOwnTask()) || isLostTask()))
    )
      hooks.timeOut(group, member, action);
  }
}
