import { EventEmitter } from 'node:events';
import type { ReportedEvent } from '../../protocol/guest/reported-events.ts';
import type { Collection } from '../../store/collection.ts';
import { type Masker, maskedMembers, NO_STACK, Redactor } from '../../store/redactor.ts';
import type { ServiceContext } from '../common/context.ts';
import type { Instance } from './ec2.ts';

export interface GuestReport {
  timestamp: number;
  event: ReportedEvent;
}

/**
 * How many reports of each kind are kept for an instance. Past the limit, the first half stays and the second is
 * overwritten. A flood of one kind displaces no other.
 */
const KEPT = { steps: 2000, others: 200 };

/** Stores what guests have reported about their bootstraps. The reports outlive the guests. */
export class GuestReports extends EventEmitter<{ report: [instance: Instance, report: GuestReport] }> {
  private readonly reports: Collection<GuestReport>;
  private readonly counts: Collection<number>;
  private readonly redactor: Redactor;

  constructor(context: ServiceContext) {
    super();
    this.setMaxListeners(0);
    this.reports = context.store.collection('guest-reports');
    this.counts = context.store.collection('guest-report-counts');
    this.redactor = new Redactor(context.store);
  }

  add(instance: Instance, event: ReportedEvent, timestamp = Date.now()): void {
    const { id } = instance;
    const count = this.counts.get(id, event.kind) ?? 0;
    const half = (event.kind === 'step' ? KEPT.steps : KEPT.others) / 2;
    const report = {
      timestamp,
      event: maskedEvent(event, this.redactor.deletedMaskerFor(instance.stackId ?? NO_STACK)),
    };
    this.counts.put(id, event.kind, count + 1);
    this.reports.put(id, `${event.kind} ${count}`, report);
    if (count >= 2 * half) this.reports.delete(id, `${event.kind} ${count - half}`);
    this.emit('report', instance, report);
  }

  eraseSecrets(instanceId: string, mask: Masker): void {
    this.reports.rewrite(instanceId, (report) => ({ ...report, event: maskedEvent(report.event, mask) }));
  }

  clear(instanceId: string): void {
    this.reports.clear(instanceId);
    this.counts.clear(instanceId);
  }

  /** Returns an instance's reports from `timestamp` on, oldest first. */
  since(instanceId: string, timestamp: number): GuestReport[] {
    return this.reports.list(instanceId).filter((report) => report.timestamp >= timestamp);
  }

  /** Returns the same reports as `since`, without their times. */
  events(instanceId: string, since = 0): ReportedEvent[] {
    return this.since(instanceId, since).map(({ event }) => event);
  }
}

function maskedEvent(event: ReportedEvent, mask: Masker): ReportedEvent {
  // These members hold words of our own, or the template's keys, by which the diagnosis finds its way.
  const texts = Object.keys(event).filter((name) => !['kind', 'state', 'what', 'resource', 'path'].includes(name));
  return maskedMembers(event, texts as (keyof ReportedEvent)[], mask);
}
