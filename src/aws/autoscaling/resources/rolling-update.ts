import { setTimeout as sleep } from 'node:timers/promises';
import { ResourceFailure } from '../../../engine/contract.ts';
import { scaledMs } from '../../common/context.ts';
import type { GroupSettings } from '../model.ts';
import { announcement, type RollingPolicy } from './rolling-policy.ts';
import { awaitSignals } from './signals.ts';
import { awaitGone, awaitStable, type GroupWork } from './waits.ts';

type Batch = {
  leaving: string[];
  joining: number;
  /** The group's instances as the batch began, and any that had signalled and left. */
  earlier: string[];
  /** When its old instances had gone and its new ones were in service. */
  addedAt?: number;
};

/**
 * The rolling update's checkpoint. It is saved in the same turn as each change to the group, so a restart repeats no
 * step.
 */
type Progress = {
  /** The sizes that the group ends with. */
  MinSize: number;
  DesiredCapacity: number;
  batchSize: number;
  obsolete: string[];
  /** The obsolete instances that have not been in a batch yet. */
  remaining: string[];
  /** The processes that this update suspended. */
  suspended: string[];
  /** How many instances it adds in all, how many of them are yet to be launched, and how many did not signal success. */
  total: number;
  wanted: number;
  lost: number;
  batch: Batch | null;
};

/** `AutoScalingRollingUpdate`: replaces a group's obsolete instances in batches, and waits for those that it adds. */
export class RollingUpdate {
  constructor(
    private readonly work: GroupWork,
    private readonly policy: RollingPolicy,
  ) {}

  check({ MaxSize }: GroupSettings): void {
    const { minInService, path } = this.policy;
    if (minInService === 0 || minInService < MaxSize) return;
    throw new ResourceFailure("MinInstancesInService must be less than the autoscaling group's MaxSize", {
      explanation: `Keeping ${minInService} in service while one is replaced takes a MaxSize of at least ${minInService + 1}.`,
      path: [...path, 'MinInstancesInService'],
    });
  }

  /** Plans for a group that has just been given its new settings, and grows it if the first batch needs room. */
  begin(capacityBefore: number): void {
    const { resource, group } = this.work;
    const { maxBatchSize, minInService, suspends } = this.policy;
    const { MinSize, MaxSize, DesiredCapacity } = group.record.settings;
    const obsolete = this.obsolete();
    if (obsolete.length === 0 && DesiredCapacity <= capacityBefore) return;

    const [most, desired] = [this.instancesFor(MaxSize), this.instancesFor(DesiredCapacity)];
    const batchSize = Math.max(1, Math.min(maxBatchSize, obsolete.length, most - minInService));
    const present = group.active.length;
    const room = obsolete.length > 0 ? Math.min(most, Math.max(minInService + batchSize, present)) : 0;
    const size = Math.max(desired, room);
    const joining = Math.max(0, size - present);
    const total = Math.max(joining, desired - (present - obsolete.length));
    if (obsolete.length > 0) {
      resource.report(announcement(this.policy, obsolete.length, batchSize));
      if (size !== MinSize)
        resource.report(`Temporarily setting autoscaling group MinSize and DesiredCapacity to ${size}.`);
      this.holdAt(size);
    }
    this.save({
      MinSize,
      DesiredCapacity,
      batchSize,
      obsolete,
      remaining: obsolete,
      suspended: suspends.filter((name) => !(name in group.record.suspended)),
      total,
      wanted: total - joining,
      lost: 0,
      batch: { leaving: [], joining, earlier: group.members.map(({ id }) => id) },
    });
  }

  /** After a failure the group keeps its temporary size, as on AWS, until the rollback sets the template's. */
  async run(): Promise<void> {
    const { resource, group } = this.work;
    if (!resource.checkpoint.rolling) return;
    const { suspended, MinSize, DesiredCapacity } = this.progress;
    group.suspend(suspended);
    try {
      for (let { batch } = this.progress; batch; batch = this.progress.batch) {
        const lost = await this.finish(batch);
        this.save({ lost: this.progress.lost + lost });
        this.startNextBatch();
      }
      this.resize(MinSize, DesiredCapacity);
    } finally {
      group.resume(suspended);
    }
  }

  private startNextBatch(): void {
    const { resource, services, group } = this.work;
    const { batchSize, wanted } = this.progress;
    const remaining = group.active.filter(({ id }) => this.progress.remaining.includes(id));
    if (remaining.length === 0) return this.save({ batch: null });

    const members = remaining.slice(0, batchSize);
    const leaving = members.map(({ id }) => id);
    const joining = Math.min(leaving.length, wanted);
    const size = Math.max(
      this.instancesFor(group.record.settings.DesiredCapacity) - leaving.length + joining,
      this.instancesFor(this.progress.DesiredCapacity),
    );
    resource.report(`Terminating instance(s) [${leaving.join(',')}]; replacing with ${joining} new instance(s).`);
    for (const member of members) services.autoScaling.members.retire(group, member, 'a user request');
    this.holdAt(size);
    const heard = resource.signals.received().map(({ uniqueId }) => uniqueId);
    this.save({
      remaining: remaining.slice(batchSize).map(({ id }) => id),
      wanted: wanted - joining,
      batch: { leaving, joining, earlier: [...new Set([...group.members.map(({ id }) => id), ...heard])] },
    });
  }

  /** Waits for a batch to finish, and returns how many of its signals were not successes. */
  private async finish(batch: Batch): Promise<number> {
    const { resource, services } = this.work;
    const { waitsForSignals, pause, percent, path } = this.policy;
    const { joining: count, earlier } = batch;
    const since = batch.addedAt ?? (await this.awaitChanges(batch));
    if (count === 0) return 0;
    const { total, lost } = this.progress;
    if (waitsForSignals)
      return awaitSignals(this.work, { count, timeout: pause, since, earlier, total, percent, lost, path });
    await sleep(Math.max(0, since + scaledMs(services.context, pause.seconds) - Date.now()), undefined, {
      signal: resource.abort,
    });
    return 0;
  }

  private async awaitChanges(batch: Batch): Promise<number> {
    const { resource } = this.work;
    const { waitsForSignals, pause } = this.policy;
    const { leaving, joining } = batch;
    await awaitGone(this.work, leaving);
    await awaitStable(this.work);
    if (leaving.length > 0) {
      const { obsolete, remaining } = this.progress;
      const percent = Math.round(100 * (1 - remaining.length / obsolete.length));
      resource.report(`Successfully terminated instance(s) [${leaving.join(',')}] (Progress ${percent}%).`);
    }
    if (joining > 0 && (waitsForSignals || pause.seconds > 0)) {
      const wait = waitsForSignals ? `Waiting on ${joining} resource signal(s) with a timeout of` : 'Pausing for';
      resource.report(`New instance(s) added to autoscaling group - ${wait} ${pause.text}.`);
    }
    const addedAt = Date.now();
    this.save({ batch: { ...batch, addedAt } });
    return addedAt;
  }

  private obsolete(): string[] {
    const { resource, services, group } = this.work;
    const { sources } = services.autoScaling;
    return group.active
      .filter(({ source }) => !sources.isCurrent(group.record, source, resource.rollingBack))
      .map(({ id }) => id);
  }

  /** The capacity units that each new instance counts for. */
  private get weight(): number {
    return this.work.services.autoScaling.sources.choose(this.work.group.record).weight;
  }

  private instancesFor(capacity: number): number {
    return Math.ceil(capacity / this.weight);
  }

  private holdAt(instances: number): void {
    const capacity = Math.min(instances * this.weight, this.work.group.record.settings.MaxSize);
    this.resize(capacity, capacity);
  }

  private resize(MinSize: number, DesiredCapacity: number): void {
    this.work.services.autoScaling.configure(this.work.group, { MinSize, DesiredCapacity });
  }

  private get progress(): Progress {
    return this.work.resource.checkpoint.rolling as Progress;
  }

  private save(changes: Partial<Progress>): void {
    this.work.resource.saveCheckpoint({ rolling: { ...this.progress, ...changes } });
  }
}
