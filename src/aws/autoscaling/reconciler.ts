import { EventEmitter, once } from 'node:events';
import { messageOf } from '../../lib/host-error.ts';
import { atNow } from './activities.ts';
import type { Group } from './group.ts';
import type { Groups } from './groups.ts';
import { checkHealth, type HealthDependencies } from './health.ts';
import { type Hooks, openActions } from './hooks.ts';
import { capacityOf } from './instance-mix.ts';
import type { LaunchSources } from './launch-sources.ts';
import type { Members } from './members.ts';
import type { Member } from './model.ts';
import type { Refreshes } from './refreshes.ts';
import { nextToTerminate } from './scale-in.ts';

const CHECK_INTERVAL_MS = 500;
const DIFFERENCE = 'a difference between desired and actual capacity';

interface Dependencies extends HealthDependencies {
  groups: Groups;
  hooks: Hooks;
  members: Members;
  refreshes: Refreshes;
  sources: LaunchSources;
  forget: (group: Group) => void;
}

/** Keeps each group as its settings ask. A pass decides from what is stored alone, so any number of them do no harm. */
export class Reconciler {
  private readonly due = new Set<Group>();
  private readonly passes = new EventEmitter().setMaxListeners(0);
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly dependencies: Dependencies) {
    dependencies.groups.on('change', (group) => this.schedule(group));
  }

  start(): void {
    const checkAll = (): void => this.dependencies.groups.list().forEach((group) => this.schedule(group));
    this.timer = setInterval(checkAll, CHECK_INTERVAL_MS).unref();
    checkAll();
  }

  close(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    this.due.clear();
  }

  /** Resolves after the group's next pass, which follows each change of it and comes regularly without one. */
  nextPass({ record }: Group, signal: AbortSignal): Promise<unknown> {
    return once(this.passes, record.arn, { signal });
  }

  private schedule(group: Group): void {
    if (!this.timer || this.due.has(group)) return;
    this.due.add(group);
    setImmediate(() => {
      if (!this.due.has(group)) return;
      try {
        this.pass(group);
      } catch (error) {
        this.dependencies.context.log(`${group.record.name}: ${messageOf(error)}`);
      }
      this.due.delete(group);
      this.passes.emit(group.record.arn);
    });
  }

  private pass(group: Group): void {
    const { members, hooks, refreshes } = this.dependencies;
    if (group.failure && group.failure.retryAt <= Date.now()) group.failure = undefined;
    hooks.timeOutOverdue(group);
    if (group.record.deleting) for (const member of group.active) members.retire(group, member, 'a user request');
    else {
      this.replaceUnhealthy(group);
      refreshes.advance(group);
      this.resize(group);
    }
    for (const member of group.members) members.advance(group, member);
    if (group.record.deleting && group.members.length === 0) this.dependencies.forget(group);
  }

  private replaceUnhealthy(group: Group): void {
    const replaces = !group.isSuspended('ReplaceUnhealthy') && !group.isSuspended('Terminate');
    const isHeld = (member: Member): boolean => member.waitingSince !== undefined && openActions(member).length > 0;
    for (const member of group.active.filter((each) => each.state === 'InService' || isHeld(each))) {
      const unhealthy =
        member.unhealthy || group.isSuspended('HealthCheck')
          ? undefined
          : checkHealth(this.dependencies, group, member);
      if (unhealthy) group.updateMember(member, { unhealthy });
      if (member.unhealthy && replaces) this.dependencies.members.retire(group, member, member.unhealthy);
    }
  }

  private resize(group: Group): void {
    const { members, sources } = this.dependencies;
    const { resizing, settings } = group.record;
    const [from, to] = [capacityOf(group.active), settings.DesiredCapacity + (group.refresh?.surge ?? 0)];
    if (from < to && !group.isSuspended('Launch')) {
      const cause = `${atNow()} an instance was started in response to ${DIFFERENCE}, increasing the capacity from ${from} to ${to}.`;
      while (capacityOf(group.active) < to && !group.failure)
        members.launch(group, resizing ? `${resizing}  ${cause}` : cause);
    }
    while (capacityOf(group.active) > to && !group.isSuspended('Terminate')) {
      const member = nextToTerminate(group, (source) => sources.isCurrent(group.toLaunch, source));
      // With weights, a group stays above its desired capacity rather than fall below it.
      if (!member || capacityOf(group.active) - capacityOf([member]) < to) break;
      members.retire(group, member, `${DIFFERENCE}, shrinking the capacity from ${from} to ${to}`);
    }
    if (resizing && capacityOf(group.active) >= to) group.update({ resizing: undefined });
  }
}
