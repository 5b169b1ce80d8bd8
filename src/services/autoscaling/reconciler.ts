import { EventEmitter, once } from 'node:events';
import { messageOf } from '../../protocol/host-error.ts';
import { atNow } from './activities.ts';
import type { Group } from './group.ts';
import type { Groups } from './groups.ts';
import { checkHealth, type HealthParts } from './health.ts';
import type { LaunchSources } from './launch-sources.ts';
import type { Members } from './members.ts';
import { nextToTerminate } from './scale-in.ts';

const CHECK_INTERVAL_MS = 500;
const DIFFERENCE = 'a difference between desired and actual capacity';

interface Parts extends HealthParts {
  groups: Groups;
  members: Members;
  sources: LaunchSources;
}

/** Keeps each group as its settings ask. A pass decides from what is stored alone, so any number of them do no harm. */
export class Reconciler {
  private readonly due = new Set<Group>();
  private readonly passes = new EventEmitter().setMaxListeners(0);
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly parts: Parts) {
    parts.groups.on('change', (group) => this.schedule(group));
  }

  start(): void {
    const checkAll = (): void => this.parts.groups.list().forEach((group) => this.schedule(group));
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
        this.parts.context.log(`${group.record.name}: ${messageOf(error)}`);
      }
      this.due.delete(group);
      this.passes.emit(group.record.arn);
    });
  }

  private pass(group: Group): void {
    const { members } = this.parts;
    if (group.setback && group.setback.retryAt <= Date.now()) group.setback = undefined;
    if (group.record.deleting) for (const member of group.active) members.retire(group, member, 'a user request');
    else {
      this.replaceUnhealthy(group);
      this.resize(group);
    }
    for (const member of group.members) members.advance(group, member);
  }

  private replaceUnhealthy(group: Group): void {
    const replaces = !group.isSuspended('ReplaceUnhealthy') && !group.isSuspended('Terminate');
    for (const member of group.members.filter(({ state }) => state === 'InService')) {
      const unhealthy =
        member.unhealthy || group.isSuspended('HealthCheck') ? undefined : checkHealth(this.parts, group, member);
      if (unhealthy) group.updateMember(member, { unhealthy });
      if (member.unhealthy && replaces) this.parts.members.retire(group, member, member.unhealthy);
    }
  }

  private resize(group: Group): void {
    const { members, sources } = this.parts;
    const { resizing, settings } = group.record;
    const [from, to] = [group.active.length, settings.DesiredCapacity];
    if (from < to && !group.isSuspended('Launch')) {
      const cause = `${atNow()} an instance was started in response to ${DIFFERENCE}, increasing the capacity from ${from} to ${to}.`;
      for (let size = from; size < to && !group.setback; size++)
        members.launch(group, resizing ? `${resizing}  ${cause}` : cause);
    }
    for (let size = from; size > to && !group.isSuspended('Terminate'); size--) {
      const member = nextToTerminate(group, sources.current(group.record));
      if (!member) break;
      members.retire(group, member, `${DIFFERENCE}, shrinking the capacity from ${from} to ${to}`);
    }
    if (resizing && group.active.length === to) group.update({ resizing: undefined });
  }
}
