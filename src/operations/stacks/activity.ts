import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { inspect } from 'node:util';
import type { Instance } from '../../aws/ec2/ec2.ts';
import type { GuestReport } from '../../aws/ec2/guest-reports.ts';
import { isInGroup } from '../../aws/ec2/tags.ts';
import { owesSignal } from '../../diagnose/collect/awaited-signals.ts';
import type { Records } from '../../diagnose/collect/sources.ts';
import { resourcePath } from '../../diagnose/collect/stack-family.ts';
import type { Stack, StackEvent } from '../../engine/state/records.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { HttpRequest, HttpResponse } from '../../lib/http.ts';
import { jsonLine } from '../../lib/json-lines.ts';
import { isBusy, type ResourceStatus, type StackStatus } from '../../lib/statuses.ts';
import type { Activity, Ending } from '../../protocol/control/control.ts';
import { diagnosisWithoutLine } from './outcome.ts';

const SILENT_ENDING = 'user data finished without a signal; waiting for one until the time-out';

/** Answers with one line for each thing that happens while `work` runs, and its outcome last. */
export function streamActivity(
  records: Records,
  request: HttpRequest,
  work: (feed: Feed) => Promise<Ending>,
): HttpResponse {
  const body = new PassThrough();
  const feed = new Feed(records, (activity) => body.write(jsonLine(activity)), request.closed);
  work(feed)
    .then(async (ending) => {
      await records.services.context.store.synced();
      body.end(jsonLine(ending));
    })
    .catch((error: unknown) => {
      if (!request.closed.aborted) records.services.context.log(`${request.url} failed: ${inspect(error)}`);
      body.end(jsonLine(feed.faultEnding()));
    })
    .finally(() => feed.close());
  return { status: 200, headers: { 'content-type': 'application/x-ndjson' }, body };
}

/** Tells one client what happens in a stack, its nested stacks and their guests. */
export class Feed {
  private stopHurrying: (() => void) | undefined;
  private watched: { region: string; name: string } | undefined;

  constructor(
    private readonly records: Records,
    private readonly send: (activity: Activity) => void,
    /** This is aborted when the client has gone. The stack carries on. */
    readonly closed: AbortSignal,
  ) {
    records.engine.journal.on('event', this.onEvent).on('progress', this.onProgress);
    records.services.guestReports.on('report', this.onReport);
    records.services.context.store.on('stalled', this.onStalled);
  }

  /** Watches a stack by name, so that its first event is heard before it has an id. */
  watch({ region, name }: { region: string; name: string }): void {
    this.watched = { region, name };
  }

  /** While this client is there, a provider that has ended without answering fails its resource at once. */
  hurryProviders(): void {
    const { engine, services } = this.records;
    this.stopHurrying ??= services.customRequests.hurry((stackId) => this.isWatching(engine.stacks.get(stackId)));
  }

  note(message: string): void {
    this.send({ type: 'note', message });
  }

  /** Resolves when the stack has no operation under way. */
  settled(stackId: string): Promise<Stack> {
    return this.until(stackId, (status) => !isBusy(status));
  }

  async until(stackId: string, isReached: (status: StackStatus) => boolean): Promise<Stack> {
    const { stacks, journal } = this.records.engine;
    while (!isReached(stacks.get(stackId).status)) await once(journal, 'event', { signal: this.closed });
    return stacks.get(stackId);
  }

  isWatching(stack: Stack): boolean {
    if (stack.name === this.watched?.name && stack.region === this.watched.region) return true;
    return stack.parent !== undefined && this.isWatching(this.records.engine.stacks.get(stack.parent.id));
  }

  /** The ending of work that threw. Without one, the client would report that the server had gone away. */
  faultEnding(): Ending {
    const message = "The request failed because of a fault in Stackyard or its host. See the server's log.";
    const diagnosis = [diagnosisWithoutLine('no-verdict', message)];
    const outcome = { stack: this.watched?.name ?? '', status: null, outputs: {}, urls: {}, warnings: [], diagnosis };
    return { type: 'outcome', succeeded: false, leniencies: [], outcome };
  }

  close(): void {
    this.stopHurrying?.();
    this.records.engine.journal.off('event', this.onEvent).off('progress', this.onProgress);
    this.records.services.guestReports.off('report', this.onReport);
    this.records.services.context.store.off('stalled', this.onStalled);
  }

  private readonly onStalled = (error: Error): void => this.note(messageOf(error));

  private readonly onEvent = (stack: Stack, { physicalId, logicalId, type, status, reason }: StackEvent): void => {
    if (!this.isWatching(stack)) return;
    const { engine } = this.records;
    if (physicalId !== stack.id) {
      const resource = resourcePath(engine, stack, logicalId);
      const recorded =
        engine.environment.handlerFor(type, engine.resources.get(stack.id, logicalId)?.recorded).recorded === true;
      this.send({ type: 'resource', resource, resourceType: type, status: status as ResourceStatus, reason, recorded });
    } else if (stack.name === this.watched?.name) this.send({ type: 'stack', status: status as StackStatus, reason });
  };

  private readonly onProgress = (stack: Stack, logicalId: string, text: string): void => {
    if (!this.isWatching(stack)) return;
    const { engine } = this.records;
    this.send({
      type: 'step',
      resource: resourcePath(engine, stack, logicalId),
      text: engine.redactor.redact(stack.id, text),
    });
  };

  private readonly onReport = (instance: Instance, { event }: GuestReport): void => {
    const { stackId, logicalId } = instance;
    const ended = event.kind === 'cloud-init' && event.state === 'finished' && !event.errors?.length;
    const step = ended && owesSignal(this.records, instance) ? SILENT_ENDING : stepText(event);
    const text = step && isInGroup(instance) ? `${instance.id}: ${step}` : step;
    if (text && stackId && logicalId) this.onProgress(this.records.engine.stacks.get(stackId), logicalId, text);
  };
}

export function stepText(event: GuestReport['event']): string | undefined {
  if (event.kind === 'step')
    return { started: event.title, failed: `${event.title} failed`, succeeded: '', skipped: '' }[event.state];
  if (event.kind !== 'cloud-init') return undefined;
  if (event.state === 'started') return 'running user data';
  return event.errors?.length ? 'user data failed' : 'user data finished';
}
