import { validationError } from '../../lib/api-error.ts';
import type { JsonPath } from '../../lib/json.ts';
import type { Collection } from '../../store/collection.ts';
import type { GroupRecord, LifecycleHook, Member, Refresh } from './model.ts';
import { withLaunchSettings } from './settings.ts';

export const PROCESSES = [
  'AZRebalance',
  'AddToLoadBalancer',
  'AlarmNotification',
  'HealthCheck',
  'InstanceRefresh',
  'Launch',
  'RemoveFromLoadBalancerLowPriority',
  'ReplaceUnhealthy',
  'ScheduledActions',
  'Terminate',
] as const;

/** A launch or a termination that failed. It is not stored, as a restarted server tries again at once. */
export interface ScalingFailure {
  message: string;
  explanation?: string;
  /** The place in the template of what EC2 refused. */
  path?: JsonPath;
  /** Whether a lifecycle hook abandoned the launch. */
  ofHook?: boolean;
  ofLaunch: boolean;
  retryAt: number;
}

export interface GroupStorage {
  records: Collection<GroupRecord>;
  members: Collection<Member>;
  onChange(group: Group): void;
}

/** One group and its instances, in memory and written through. Every write schedules a pass of the reconciler. */
export class Group {
  failure: ScalingFailure | undefined;
  private readonly byId: Map<string, Member>;

  constructor(
    public record: Readonly<GroupRecord>,
    private readonly storage: GroupStorage,
  ) {
    this.byId = new Map(storage.members.list(record.arn).map((member) => [member.id, member]));
  }

  /** The group's instances, oldest first. */
  get members(): Member[] {
    return [...this.byId.values()];
  }

  /** The members that count towards its size. */
  get active(): Member[] {
    return this.members.filter(({ state }) => state !== 'Terminating');
  }

  /** The failure, unless an instance that is on its way out may free what the launch lacked. */
  get lastingFailure(): ScalingFailure | undefined {
    const { failure, members } = this;
    const mayFree = members.some(({ state, inServiceAt }) => state === 'Terminating' && inServiceAt !== undefined);
    return mayFree && failure?.ofLaunch && !failure.ofHook ? undefined : failure;
  }

  get hooks(): LifecycleHook[] {
    return this.record.hooks ?? [];
  }

  /** The instance refresh that is under way. */
  get refresh(): Refresh | undefined {
    const [latest] = this.record.refreshes ?? [];
    return latest?.endedAt === undefined ? latest : undefined;
  }

  /** The record by which it launches, which has the desired configuration of a refresh in place of its own. */
  get toLaunch(): GroupRecord {
    const { record, refresh } = this;
    if (!refresh?.desired || refresh.rollback) return record;
    return { ...record, settings: withLaunchSettings(record.settings, refresh.desired) };
  }

  hook(name: string): LifecycleHook | undefined {
    return this.hooks.find(({ LifecycleHookName }) => LifecycleHookName === name);
  }

  member(id: string): Member | undefined {
    return this.byId.get(id);
  }

  update(changes: Partial<GroupRecord>): void {
    this.record = { ...this.record, ...changes };
    this.storage.records.put(this.record.region, this.record.name, this.record);
    this.storage.onChange(this);
  }

  /** The reconciler then terminates its instances, and forgets it. */
  beginDeletion(): void {
    this.failure = undefined;
    this.update({ deleting: true, settings: { ...this.record.settings, MinSize: 0, MaxSize: 0, DesiredCapacity: 0 } });
  }

  add(member: Member): void {
    this.byId.set(member.id, member);
    this.updateMember(member, {});
  }

  updateMember(member: Member, changes: Partial<Member>): void {
    this.storage.members.put(this.record.arn, member.id, Object.assign(member, changes));
    this.storage.onChange(this);
  }

  drop({ id }: Member): void {
    this.byId.delete(id);
    this.storage.members.delete(this.record.arn, id);
    this.storage.onChange(this);
  }

  isSuspended(process: (typeof PROCESSES)[number]): boolean {
    return process in this.record.suspended;
  }

  suspend(processes: readonly string[]): void {
    const added = checkProcesses(processes).map((name) => [name, Date.now()] as const);
    this.update({ suspended: { ...Object.fromEntries(added), ...this.record.suspended } });
  }

  resume(processes: readonly string[]): void {
    checkProcesses(processes);
    const kept = Object.entries(this.record.suspended).filter(([name]) => !processes.includes(name));
    this.update({ suspended: Object.fromEntries(kept) });
  }
}

export function checkProcesses(names: readonly string[]): readonly string[] {
  const unknown = names.find((name) => !PROCESSES.some((each) => each === name));
  if (unknown === undefined) return names;
  throw validationError(`Invalid scaling process: ${unknown}`, `The processes are ${PROCESSES.join(', ')}.`);
}
