import { ApiError } from '../../lib/api-error.ts';
import { messageOf } from '../../lib/host-error.ts';
import { type ServiceContext, scaledMs } from '../common/context.ts';
import type { Ec2 } from '../ec2/ec2.ts';
import { type Activities, type Activity, atNow } from './activities.ts';
import type { Balancers } from './balancers.ts';
import type { Group, ScalingFailure } from './group.ts';
import { type Hooks, openActions } from './hooks.ts';
import { needsSpot } from './instance-mix.ts';
import type { LaunchSources } from './launch-sources.ts';
import type { LifecycleAction, Member } from './model.ts';
import { zoneSizes } from './scale-in.ts';
import { type Place, placesOf } from './settings.ts';
import { propagated } from './tags.ts';

const RETRY_SECONDS = 60;

export interface MemberDependencies {
  context: ServiceContext;
  ec2: Ec2;
  activities: Activities;
  balancers: Balancers;
  hooks: Hooks;
  sources: LaunchSources;
}

/** Adds instances to groups and removes them. `launch` and `retire` store the intent, and `advance` carries it out. */
export class Members {
  private readonly underWay = new Map<string, AbortController>();
  private closed = false;

  constructor(private readonly dependencies: MemberDependencies) {}

  /** Adds an instance in the emptiest zone, or records on the group why that failed. */
  launch(group: Group, cause: string): void {
    const { ec2, activities, sources } = this.dependencies;
    const record = group.toLaunch;
    const { MixedInstancesPolicy, DesiredCapacity } = record.settings;
    let place: Place = { zone: record.settings.AvailabilityZones[0] ?? '' };
    try {
      place = this.emptiestPlace(group);
      const staying = group.active.filter(({ id }) => !group.refresh?.obsolete.includes(id));
      const spot = needsSpot(MixedInstancesPolicy, DesiredCapacity, staying);
      const { source, weight } = sources.choose(record, spot ? staying.filter((each) => each.spot) : []);
      const { id } = ec2.launch(record.region, sources.request(record, place, propagated(record.tags), source));
      if (spot) ec2.region(record.region).instances.update(id, { spot });
      group.add({
        id,
        zone: place.zone,
        source,
        weight,
        spot,
        state: 'Pending',
        protectedFromScaleIn: record.settings.NewInstancesProtectedFromScaleIn,
        registrations: [],
        unbalanced: group.isSuspended('AddToLoadBalancer'),
        activityKey: activities.begin(group, { kind: 'launch', instanceId: id, place, cause }).key,
      });
    } catch (error) {
      this.failLaunch(group, activities.begin(group, { kind: 'launch', place, cause }).key, error);
    }
  }

  /** Marks an instance for termination. `why` completes "an instance was taken out of service in response to". */
  retire(group: Group, member: Member, why: string): Activity {
    const { ec2, activities } = this.dependencies;
    const { id, zone, activityKey } = member;
    activities.end(group, activityKey, 'Cancelled', 'The instance was terminated before it was in service.');
    const place = { zone, subnetId: ec2.instances.find(id)?.subnetId };
    const cause = `${atNow()} instance ${id} was taken out of service in response to ${why}.`;
    const activity = activities.begin(group, { kind: 'terminate', instanceId: id, place, cause });
    group.updateMember(member, {
      state: 'Terminating',
      activityKey: activity.key,
      actions: undefined,
      waitingSince: undefined,
    });
    this.underWay.get(id)?.abort();
    return activity;
  }

  /** Starts what a member's state calls for, unless that is under way. */
  advance(group: Group, member: Member): void {
    if (this.underWay.has(member.id) || group.failure?.ofLaunch === false) return;
    const step = this.stepFor(group, member);
    if (!step) return;
    const work = new AbortController();
    this.underWay.set(member.id, work);
    void this.dependencies.context.store
      .synced()
      .then(() => step(work.signal))
      .catch((error: unknown) => work.signal.aborted || this.fail(group, member, error))
      .finally(() => {
        this.underWay.delete(member.id);
        if (!this.closed && group.member(member.id)) this.advance(group, member);
      });
  }

  close(): void {
    this.closed = true;
    for (const work of this.underWay.values()) work.abort();
  }

  private stepFor(group: Group, member: Member): ((abort: AbortSignal) => Promise<void>) | undefined {
    const { balancers } = this.dependencies;
    const { state, waitingSince } = member;
    const isAnnounced = waitingSince !== undefined;
    if (isAnnounced && openActions(member).length > 0) return undefined;
    if (state === 'Pending')
      return (abort) => (isAnnounced ? this.enterService(group, member, abort) : this.boot(group, member, abort));
    if (state === 'Terminating')
      return (abort) => (isAnnounced ? this.terminate(group, member, abort) : this.drain(group, member, abort));
    return balancers.isRegisteredAsWanted(group, member)
      ? undefined
      : (abort) => balancers.follow(group, member, abort);
  }

  private async boot(group: Group, member: Member, abort: AbortSignal): Promise<void> {
    const { ec2, hooks } = this.dependencies;
    const instance = ec2.region(group.record.region).instances.get(member.id);
    const image = await ec2.instances.prepareImage(instance, () => {}, abort, group.record.owner.warmPackages);
    abort.throwIfAborted();
    // The actions are open before the guest runs, since its user data may complete one at once.
    hooks.begin(group, member);
    await ec2.instances.boot(member.id, image);
    abort.throwIfAborted();
    hooks.announce(group, member);
  }

  private async enterService(group: Group, member: Member, abort: AbortSignal): Promise<void> {
    const { activities, balancers } = this.dependencies;
    abort.throwIfAborted();
    const abandoned = member.actions?.find(({ result }) => result === 'ABANDON');
    if (abandoned) return this.abandon(group, member, abandoned);
    await balancers.follow(group, member, abort);
    abort.throwIfAborted();
    group.updateMember(member, {
      state: 'InService',
      inServiceAt: Date.now(),
      actions: undefined,
      waitingSince: undefined,
    });
    activities.end(group, member.activityKey, 'Successful');
  }

  private abandon(group: Group, member: Member, { hook, token, timedOut, reason = '' }: LifecycleAction): void {
    const { LifecycleHookName: name, HeartbeatTimeout, declared } = hook;
    const message = `Instance failed to complete user's Lifecycle Action: Lifecycle Action with token ${token} was abandoned: ${timedOut ? 'Heartbeat Timeout' : 'Lifecycle Action Completed with ABANDON Result'}`;
    const explanation = timedOut
      ? `Nobody completed the lifecycle hook ${name} for ${member.id}, which is abandoned after ${HeartbeatTimeout} s. ${reason}`
      : `The lifecycle hook ${name} was completed with ABANDON for ${member.id}. ${reason}`.trim();
    this.dependencies.activities.end(group, member.activityKey, 'Cancelled', message, { hook, explanation });
    const path = declared?.stackId === group.record.owner.stackId ? declared.path : undefined;
    const error = new ApiError('ValidationError', message, { explanation, member: path });
    this.recordFailure(group, { message, ofLaunch: true, ofHook: true }, error);
    this.retire(group, member, 'a launch failure');
  }

  /** As on AWS, an instance leaves its load balancers before the termination hooks hold it. */
  private async drain(group: Group, member: Member, abort: AbortSignal): Promise<void> {
    const { ec2, balancers, hooks } = this.dependencies;
    await balancers.follow(group, member, abort);
    abort.throwIfAborted();
    const instance = ec2.instances.find(member.id);
    if (instance && !instance.held) hooks.begin(group, member);
    if (openActions(member).length > 0 && instance?.state === 'running')
      await ec2.change(instance.region, ({ instances }) => instances.update(member.id, { leavingGroup: true }));
    abort.throwIfAborted();
    hooks.announce(group, member);
  }

  private async terminate(group: Group, member: Member, abort: AbortSignal): Promise<void> {
    const { ec2, activities } = this.dependencies;
    if (ec2.instances.find(member.id)) {
      // Termination protection does not apply to an instance's own group.
      ec2.region(group.record.region).instances.update(member.id, { protectedFromTermination: false });
      await ec2.instances.command(member.id, 'terminate');
      abort.throwIfAborted();
    }
    activities.end(group, member.activityKey, 'Successful');
    // A launch that failed for want of capacity or of an address may succeed now.
    if (member.inServiceAt !== undefined) group.failure = undefined;
    group.drop(member);
  }

  private fail(group: Group, member: Member, error: unknown): void {
    this.dependencies.context.log(`${member.id} of ${group.record.name}: ${messageOf(error)}`);
    if (member.state !== 'Pending')
      return this.recordFailure(group, { message: messageOf(error), ofLaunch: false }, error);
    const endedByOthers = error instanceof ApiError && error.code === 'IncorrectInstanceState';
    if (!endedByOthers) this.failLaunch(group, member.activityKey, error);
    this.retire(group, member, 'a launch failure');
  }

  private failLaunch(group: Group, activityKey: string, error: unknown): void {
    const message = `${messageOf(error).replace(/\.?$/, '.')} Launching EC2 instance failed.`;
    this.dependencies.activities.end(group, activityKey, 'Failed', message);
    this.recordFailure(group, { message, ofLaunch: true }, error);
  }

  private recordFailure(
    group: Group,
    what: Pick<ScalingFailure, 'message' | 'ofLaunch' | 'ofHook'>,
    error: unknown,
  ): void {
    const { explanation, member } = error instanceof ApiError ? error : {};
    const path = member?.[0] === 'Resources' ? member : undefined;
    group.failure = {
      ...what,
      explanation,
      path,
      retryAt: Date.now() + scaledMs(this.dependencies.context, RETRY_SECONDS),
    };
  }

  private emptiestPlace({ record, refresh, active: all }: Group): Place {
    const active = all.filter(({ id }) => !refresh?.obsolete.includes(id));
    const region = this.dependencies.ec2.region(record.region);
    const sizes = zoneSizes(active);
    const inSubnet = ({ subnetId }: Place): number =>
      active.filter(({ id }) => region.instances.find(id)?.subnetId === subnetId).length;
    return placesOf(region, record.settings).reduce((best, place) => {
      const fuller = (sizes.get(place.zone) ?? 0) - (sizes.get(best.zone) ?? 0);
      return (fuller || (place.zone === best.zone ? inSubnet(place) - inSubnet(best) : 0)) < 0 ? place : best;
    });
  }
}
