import { ApiError } from '../../protocol/api-error.ts';
import { messageOf } from '../../protocol/host-error.ts';
import { type ServiceContext, scaledMs } from '../context.ts';
import type { Ec2 } from '../ec2/ec2.ts';
import { type Activities, type Activity, atNow } from './activities.ts';
import type { Balancers } from './balancers.ts';
import type { Group, Setback } from './group.ts';
import type { LaunchSources } from './launch-sources.ts';
import type { Member } from './model.ts';
import { zoneSizes } from './scale-in.ts';
import { type Place, placesOf } from './settings.ts';
import { propagated } from './tags.ts';

const RETRY_SECONDS = 60;

export interface MemberParts {
  context: ServiceContext;
  ec2: Ec2;
  activities: Activities;
  balancers: Balancers;
  sources: LaunchSources;
}

/** Instances joining and leaving groups. `launch` and `retire` store the intent, and `advance` carries it out. */
export class Members {
  private readonly underWay = new Map<string, AbortController>();
  private closed = false;

  constructor(private readonly parts: MemberParts) {}

  /** Adds an instance in the emptiest zone, or gives the group a setback. */
  launch(group: Group, cause: string): void {
    const { ec2, activities, sources } = this.parts;
    const { record } = group;
    let place: Place = { zone: record.settings.AvailabilityZones[0] ?? '' };
    try {
      place = this.emptiestPlace(group);
      const { id } = ec2.launch(record.region, sources.request(record, place, propagated(record.tags)));
      group.add({
        id,
        zone: place.zone,
        source: sources.current(record),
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

  /** `why` follows "an instance was taken out of service in response to". */
  retire(group: Group, member: Member, why: string): Activity {
    const { ec2, activities } = this.parts;
    const { id, zone, activityKey } = member;
    activities.end(group, activityKey, 'Cancelled', 'The instance was terminated before it was in service.');
    const place = { zone, subnetId: ec2.instances.find(id)?.subnetId };
    const cause = `${atNow()} instance ${id} was taken out of service in response to ${why}.`;
    const activity = activities.begin(group, { kind: 'terminate', instanceId: id, place, cause });
    group.updateMember(member, { state: 'Terminating', activityKey: activity.key });
    this.underWay.get(id)?.abort();
    return activity;
  }

  /** Starts what a member's state calls for, unless that is under way. */
  advance(group: Group, member: Member): void {
    if (this.underWay.has(member.id) || group.setback?.ofLaunch === false) return;
    const step = this.stepFor(group, member);
    if (!step) return;
    const work = new AbortController();
    this.underWay.set(member.id, work);
    void this.parts.context.store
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
    const { balancers } = this.parts;
    if (member.state === 'Pending') return (abort) => this.bringUp(group, member, abort);
    if (member.state === 'Terminating') return (abort) => this.takeDown(group, member, abort);
    return balancers.isInStep(group, member) ? undefined : (abort) => balancers.follow(group, member, abort);
  }

  private async bringUp(group: Group, member: Member, abort: AbortSignal): Promise<void> {
    const { ec2, activities, balancers } = this.parts;
    const instance = ec2.region(group.record.region).instances.get(member.id);
    const image = await ec2.instances.prepareImage(instance, () => {}, abort, group.record.owner.warmPackages);
    await ec2.instances.boot(member.id, image);
    abort.throwIfAborted();
    await balancers.follow(group, member, abort);
    abort.throwIfAborted();
    group.updateMember(member, { state: 'InService', inServiceAt: Date.now() });
    activities.end(group, member.activityKey, 'Successful');
  }

  private async takeDown(group: Group, member: Member, abort: AbortSignal): Promise<void> {
    const { ec2, activities, balancers } = this.parts;
    await balancers.follow(group, member, abort);
    abort.throwIfAborted();
    if (ec2.instances.find(member.id)) {
      // Termination protection does not hold against an instance's own group.
      ec2.region(group.record.region).instances.update(member.id, { protectedFromTermination: false });
      await ec2.instances.command(member.id, 'terminate');
      abort.throwIfAborted();
    }
    activities.end(group, member.activityKey, 'Successful');
    // What failed for want of capacity or of an address may succeed now.
    if (member.inServiceAt !== undefined) group.setback = undefined;
    group.drop(member);
  }

  private fail(group: Group, member: Member, error: unknown): void {
    this.parts.context.log(`${member.id} of ${group.record.name}: ${messageOf(error)}`);
    if (member.state !== 'Pending') return this.setBack(group, { message: messageOf(error), ofLaunch: false }, error);
    const endedByOthers = error instanceof ApiError && error.code === 'IncorrectInstanceState';
    if (!endedByOthers) this.failLaunch(group, member.activityKey, error);
    this.retire(group, member, 'a launch failure');
  }

  private failLaunch(group: Group, activityKey: string, error: unknown): void {
    const message = `${messageOf(error).replace(/\.?$/, '.')} Launching EC2 instance failed.`;
    this.parts.activities.end(group, activityKey, 'Failed', message);
    this.setBack(group, { message, ofLaunch: true }, error);
  }

  private setBack(group: Group, what: Pick<Setback, 'message' | 'ofLaunch'>, error: unknown): void {
    const explanation = error instanceof ApiError ? error.explanation : undefined;
    group.setback = { ...what, explanation, retryAt: Date.now() + scaledMs(this.parts.context, RETRY_SECONDS) };
  }

  private emptiestPlace({ record, active }: Group): Place {
    const region = this.parts.ec2.region(record.region);
    const sizes = zoneSizes(active);
    const inSubnet = ({ subnetId }: Place): number =>
      active.filter(({ id }) => region.instances.find(id)?.subnetId === subnetId).length;
    return placesOf(region, record.settings).reduce((best, place) => {
      const fuller = (sizes.get(place.zone) ?? 0) - (sizes.get(best.zone) ?? 0);
      return (fuller || (place.zone === best.zone ? inSubnet(place) - inSubnet(best) : 0)) < 0 ? place : best;
    });
  }
}
