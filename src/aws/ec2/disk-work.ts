import { randomUUID } from 'node:crypto';
import type { Disks } from '../../compute/disks/disks.ts';
import { ApiError } from '../../lib/api-error.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { AttachedDisks } from '../../protocol/disks.ts';
import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from '../common/context.ts';
import type { VolumeAttachment } from './model.ts';

/** What a change to a volume or a snapshot leaves to be done to its contents. */
export type DiskStep =
  | { kind: 'attach'; instanceId: string; disks?: AttachedDisks; detached?: string }
  | CopyStep
  | { kind: 'move'; from: string; to: string }
  | { kind: 'remove'; id: string };

export interface CopyStep {
  kind: 'copy';
  from: string;
  to: string;
  writers: string[];
  /** The attachment that a root has just lost, which is why it needs contents of its own. */
  detached?: VolumeAttachment;
}

/** A volume or a snapshot that has been given contents. Blank ones never take the place of those. */
interface Filled {
  id: string;
  /** Why they are not there. */
  loss?: string;
}

export interface DiskListener {
  /** Hears of a volume or a snapshot that did not get its contents, or has lost them. */
  noteLoss(id: string, reason: string): void;
  /** Takes back the change that asked for a copy which failed, if it can, and says whether it did. */
  undoCopy(step: CopyStep): boolean;
}

interface Job {
  id: string;
  step: DiskStep;
}

/**
 * The steps that are still to be done to disks. Each is stored in the same write as the change that asks for it, and
 * follows the earlier steps that touch the same contents. A server that is killed, or that runs with `--no-boot`, leaves
 * them to the next.
 */
export class DiskWork {
  private readonly jobs: Collection<Job>;
  private readonly filled: Collection<Filled>;
  /** The latest step that touches each volume, snapshot or machine. These never reject. */
  private readonly latest = new Map<string, Promise<void>>();
  private added: Promise<void>[] | undefined;
  private resumed = false;
  private closed = false;

  constructor(
    private readonly context: ServiceContext,
    private readonly disks: Disks | undefined,
    private readonly listener: DiskListener,
  ) {
    this.jobs = context.store.collection('ec2.disk-job');
    this.filled = context.store.collection('ec2.filled-disk');
  }

  add(step: DiskStep): void {
    this.resume();
    const job = { id: randomUUID(), step };
    this.jobs.put('', job.id, job);
    const done = this.schedule(job);
    this.added?.push(done);
  }

  /** Runs `work`, adding to `steps` each step that it asks for. */
  tracking<T>(steps: Promise<void>[], work: () => T): T {
    this.added = steps;
    try {
      return work();
    } finally {
      this.added = undefined;
    }
  }

  /** Runs `work`, and resolves once the steps that it asks for are done. */
  async follow(work: () => void): Promise<void> {
    const steps: Promise<void>[] = [];
    this.tracking(steps, work);
    await Promise.all(steps);
  }

  /** Takes up the steps of an earlier server, and looks for contents that have gone since. */
  resume(): void {
    if (this.resumed) return;
    this.resumed = true;
    for (const job of this.jobs.list('')) void this.schedule(job);
    if (!this.disks || this.filled.list('').every(({ loss }) => loss)) return;
    this.survey(this.disks).catch((error: unknown) => {
      if (!this.closed) this.context.log(`Could not list the disks: ${messageOf(error)}`);
    });
  }

  isFilling(id: string): boolean {
    return this.latest.has(id) && this.jobs.list('').some(({ step }) => 'to' in step && step.to === id);
  }

  close(): void {
    this.closed = true;
  }

  private schedule(job: Job): Promise<void> {
    const { disks, latest } = this;
    if (!disks) return Promise.resolve();
    const ids = touchedBy(job.step);
    const done = Promise.all(ids.flatMap((id) => latest.get(id) ?? [])).then(() => this.run(job, disks));
    const settled = done
      .catch((error: unknown) => {
        if (!this.closed) this.context.log(`Could not ${job.step.kind} ${ids.join(', ')}: ${messageOf(error)}`);
      })
      .then(() => {
        for (const id of ids) if (latest.get(id) === settled) latest.delete(id);
      });
    for (const id of ids) latest.set(id, settled);
    return done;
  }

  private async run({ id, step }: Job, disks: Disks): Promise<void> {
    await this.synced();
    const failure = await this.carryOut(step, disks).then(
      () => undefined,
      (error: unknown) => ({ error }),
    );
    await this.synced();
    if (!failure) this.record(step);
    else if (step.kind === 'copy' && !this.listener.undoCopy(step)) this.noteLoss(step.to, messageOf(failure.error));
    // The contents of a failed move or removal are as they were, so the next server can try again.
    if (!failure || step.kind === 'attach' || step.kind === 'copy') this.jobs.delete('', id);
    // A copy that ran again after later steps would hold what they wrote.
    await this.synced();
    if (failure && step.kind !== 'remove') throw failure.error;
    if (failure) this.context.log(`A deleted disk stays until the next start: ${messageOf(failure.error)}`);
  }

  private async carryOut(step: DiskStep, disks: Disks): Promise<void> {
    if (step.kind === 'remove') return disks.remove(step.id);
    if (step.kind === 'move') return disks.move(step.from, step.to);
    if (step.kind === 'copy') {
      if (!isRoot(step.from) && !(await this.survey(disks)).includes(step.from)) throw this.lossOf(step.from);
      return disks.copy(step.from, step.to, step.writers);
    }
    const wanted = step.disks?.others ?? [];
    const ids = wanted.map(({ volumeId }) => volumeId);
    if (ids.length > 0) await this.survey(disks, ids);
    const lost = ids.filter((id) => this.filled.get('', id)?.loss);
    const others = wanted.filter(({ volumeId }) => !lost.includes(volumeId));
    await disks.attach(step.instanceId, step.disks && { ...step.disks, others });
    if (lost[0] && !step.detached) throw this.lossOf(lost[0]);
  }

  /** Gives the ids of the contents that are there, and notes those that have gone. Of `needed`, new ones are made blank. */
  private async survey(disks: Disks, needed: string[] = []): Promise<string[]> {
    const expected = this.filled.list('');
    const blank = needed.filter((id) => !this.filled.get('', id));
    const present = await disks.list(blank);
    await this.synced();
    for (const id of blank) this.filled.put('', id, { id });
    const leaving = this.jobs
      .list('')
      .flatMap(({ step }) => (step.kind === 'move' ? step.from : step.kind === 'remove' ? step.id : []));
    const { copy } = this.context;
    const reason = copy
      ? `Its data is not in this home, which is a copy of ${copy.original}.`
      : "Its data is gone, because the container runtime's volume that held this home's disks was removed.";
    for (const { id, loss } of expected) {
      if (!loss && !present.includes(id) && !leaving.includes(id) && this.filled.get('', id)) this.noteLoss(id, reason);
    }
    return present;
  }

  private record(step: DiskStep): void {
    if (step.kind === 'remove') this.filled.delete('', step.id);
    if (step.kind === 'copy' && !isRoot(step.to)) this.filled.put('', step.to, { id: step.to });
    if (step.kind !== 'move') return;
    this.filled.put('', step.to, { id: step.to, loss: this.filled.get('', step.from)?.loss });
    this.filled.delete('', step.from);
  }

  private noteLoss(id: string, loss: string): void {
    if (!isRoot(id)) this.filled.put('', id, { id, loss });
    this.listener.noteLoss(id, loss);
  }

  private lossOf(id: string): ApiError {
    return errorState(id, this.filled.get('', id)?.loss ?? 'It was never given its data.');
  }

  private async synced(): Promise<void> {
    if (!this.closed) await this.context.store.synced();
    if (this.closed) throw new Error('The server is stopping.');
  }
}

/** The reason is in the message too, because it also ends up in an instance's state and in a copy's. */
export function errorState(id: string, reason: string): ApiError {
  return new ApiError('IncorrectState', `${id} is in the 'error' state. ${reason}`);
}

function isRoot(id: string): boolean {
  return id.startsWith('i-');
}

function touchedBy(step: DiskStep): string[] {
  if (step.kind === 'remove') return [step.id];
  if (step.kind !== 'attach') return [step.from, step.to, ...(step.kind === 'copy' ? step.writers : [])];
  const attached = step.disks?.others.map(({ volumeId }) => volumeId) ?? [];
  return [step.instanceId, ...attached, ...(step.detached ? [step.detached] : [])];
}
