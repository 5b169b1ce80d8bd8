import { randomUUID } from 'node:crypto';
import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from '../common/context.ts';
import { isoToTheSecond } from '../common/timestamps.ts';
import type { Sns } from '../sns/sns.ts';
import type { Group } from './group.ts';
import type { LifecycleHook } from './model.ts';
import { notify } from './notifications.ts';
import type { Place } from './settings.ts';

export interface Activity {
  id: string;
  /** The key orders a group's activities. */
  key: string;
  kind: 'launch' | 'terminate';
  instanceId?: string;
  place: Place;
  cause: string;
  status: 'InProgress' | 'Successful' | 'Failed' | 'Cancelled';
  statusMessage?: string;
  /** The hook that abandoned a launch, and why. */
  abandonment?: { hook: LifecycleHook; explanation: string };
  startedAt: number;
  endedAt?: number;
}

/** Old activities are dropped, because a group that fails to launch keeps trying for as long as it exists. */
const KEPT_PER_GROUP = 2000;
const AFTER_EVERY_KEY = '~';

const keyOf = (number: number): string => String(number).padStart(10, '0');

/** Each group's launches and terminations. */
export class Activities {
  private readonly stored: Collection<Activity>;

  constructor(
    private readonly context: ServiceContext,
    private readonly sns: Sns,
  ) {
    this.stored = context.store.collection('autoscaling.activity');
  }

  /** Returns a group's activities, newest first. */
  list({ record }: Group, limit = KEPT_PER_GROUP): Activity[] {
    return this.stored.before(record.arn, AFTER_EVERY_KEY, limit);
  }

  begin(group: Group, details: Pick<Activity, 'kind' | 'instanceId' | 'place' | 'cause'>): Activity {
    const number = Number(this.list(group, 1)[0]?.key ?? 0) + 1;
    const key = keyOf(number);
    const activity: Activity = { ...details, id: randomUUID(), key, status: 'InProgress', startedAt: Date.now() };
    this.stored.put(group.record.arn, key, activity);
    if (number > KEPT_PER_GROUP) this.stored.delete(group.record.arn, keyOf(number - KEPT_PER_GROUP));
    return activity;
  }

  /** Ends an activity and sends its notification. An activity that has already ended is left as it is. */
  end(
    group: Group,
    key: string,
    status: Activity['status'],
    statusMessage?: string,
    abandonment?: Activity['abandonment'],
  ): void {
    const begun = this.stored.get(group.record.arn, key);
    if (begun?.status !== 'InProgress') return;
    const activity = { ...begun, status, statusMessage, abandonment, endedAt: Date.now() };
    this.stored.put(group.record.arn, key, activity);
    if (status === 'Cancelled' && !abandonment) return;
    const event = `EC2_INSTANCE_${activity.kind.toUpperCase()}${status === 'Successful' ? '' : '_ERROR'}`;
    notify(this.sns, this.context.accountId, group.record, event, {
      ...describeActivity(activity),
      EC2InstanceId: activity.instanceId ?? '',
      Details: detailsOf(activity),
    });
  }

  clear({ record }: Group): void {
    this.stored.clear(record.arn);
  }
}

/** Returns the words with which an activity's cause begins: `At 2024-05-01T12:00:00Z`. */
export function atNow(): string {
  return `At ${isoToTheSecond(Date.now())}`;
}

/** Returns the members that the API and notifications share. */
export function describeActivity(activity: Activity): {
  ActivityId: string;
  Description: string;
  Cause: string;
  StartTime: Date;
  EndTime?: Date;
  StatusCode: Activity['status'];
  StatusMessage?: string;
  Progress: number;
} {
  const { kind, instanceId, statusMessage, endedAt } = activity;
  const what = kind === 'launch' ? 'Launching a new EC2 instance' : 'Terminating EC2 instance';
  return {
    ActivityId: activity.id,
    Description: `${what}${instanceId ? `: ${instanceId}` : ''}${statusMessage ? `.  Status Reason: ${statusMessage}` : ''}`,
    Cause: activity.cause,
    StartTime: new Date(activity.startedAt),
    EndTime: endedAt === undefined ? undefined : new Date(endedAt),
    StatusCode: activity.status,
    StatusMessage: statusMessage,
    Progress: endedAt === undefined ? 50 : 100,
  };
}

export function detailsOf({ place }: Activity): Record<string, string | undefined> {
  return { 'Subnet ID': place.subnetId, 'Availability Zone': place.zone };
}
