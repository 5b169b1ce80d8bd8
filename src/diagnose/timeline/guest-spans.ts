import type { Instance } from '../../aws/ec2/ec2.ts';
import type { Stack } from '../../engine/state/records.ts';
import type { JsonPath } from '../../lib/json.ts';
import type { Span } from '../../protocol/control/console.ts';
import type { StepEvent } from '../../protocol/guest/guest-events.ts';
import type { SignalEvent } from '../../protocol/guest/reported-events.ts';
import type { Masker } from '../../store/redactor.ts';
import type { Records } from '../collect/sources.ts';
import { documentSpans } from './document-spans.ts';

export interface GuestSpans {
  instance: Instance;
  spans: Span[];
  /** The signals that were accepted. One sent to a wait handle has no `resource`. */
  signals: { at: number; resource?: string }[];
}

/** Lays out what a guest has done since a time: its boot, its user data, cfn-init's configs and steps, and its signals. */
export function guestSpans(records: Records, stack: Stack, instance: Instance, since: number): GuestSpans {
  const { engine, services } = records;
  const builder = new SpanBuilder(stack, instance, engine.redactor.maskerFor(stack.id));
  if (instance.launchedAt >= since) builder.launch();
  const reports = services.guestReports.since(instance.id, Math.max(since, instance.launchedAt));
  for (const { timestamp, event } of reports) {
    if (event.kind === 'step') builder.step(event, timestamp);
    else if (event.kind === 'signal') builder.signal(event, timestamp);
    else if (event.kind === 'cloud-init' && event.state === 'started') builder.startUserData(timestamp);
    else if (event.kind === 'cloud-init') builder.endUserData(event.errors ?? [], timestamp);
  }
  builder.spans.push(...documentSpans(records, stack, instance, since));
  if (instance.state !== 'running' && instance.state !== 'pending') {
    cutShort(builder.spans, instance.terminatedAt ?? reports.at(-1)?.timestamp ?? instance.launchedAt);
  }
  return { instance, spans: builder.spans, signals: builder.signals };
}

function cutShort(spans: Span[], end: number): void {
  for (const span of spans) {
    if (span.state === 'running') Object.assign(span, { end, state: 'stopped' });
    cutShort(span.children, end);
  }
}

class SpanBuilder {
  readonly spans: Span[] = [];
  readonly signals: GuestSpans['signals'] = [];
  private count = 0;
  private boot: Span | undefined;
  private userData: Span | undefined;
  private config: Span | undefined;

  constructor(
    private readonly stack: Stack,
    private readonly instance: Instance,
    private readonly mask: Masker,
  ) {}

  launch(): void {
    this.boot = this.open(this.spans, 'boot', 'boot', this.instance.launchedAt, this.ownPath('ImageId'));
    this.boot.message = 'From the launch until the user data starts, with any wait for the image to be built.';
  }

  startUserData(at: number): void {
    if (this.boot) Object.assign(this.boot, { end: at, state: 'succeeded' });
    const path = this.instance.launchedFrom?.userDataPath ?? this.ownPath('UserData');
    this.userData = this.open(this.spans, 'user-data', 'user data', at, path);
    this.boot = this.config = undefined;
  }

  endUserData(errors: string[], end: number): void {
    const message = errors.length > 0 ? this.mask(errors.join('\n')) : undefined;
    if (this.userData) Object.assign(this.userData, { end, message, state: message ? 'failed' : 'succeeded' });
    this.userData = this.config = undefined;
  }

  step({ state, resource, path, title, message, output }: StepEvent, at: number): void {
    // Metadata that came from a file has no place in the template.
    const place = resource === undefined ? undefined : ['Resources', resource, 'Metadata', ...path];
    const label = `config ${path[1] ?? ''}`.trim();
    if (this.config?.label !== this.mask(label)) {
      this.config = this.open(this.userData?.children ?? this.spans, 'config', label, at, place?.slice(0, 5));
    }
    const { config } = this;
    let step = config.children.at(-1);
    if (state === 'started' || step?.state !== 'running') {
      cutShort(config.children.slice(-1), at);
      step = this.open(config.children, 'step', title, at, place);
    }
    if (state === 'started') return void Object.assign(config, { end: undefined, state: 'running' });
    Object.assign(step, {
      end: at,
      state,
      message: message && this.mask(message),
      output: output && this.mask(output),
    });
    Object.assign(config, { end: at, state: state === 'failed' ? 'failed' : 'succeeded' });
    if (state === 'failed') this.config = undefined;
  }

  signal({ failed, reason, target, refusal }: SignalEvent, at: number): void {
    const label = `${failed ? 'failure' : 'success'} signal to ${target?.resource ?? 'a wait handle'}`;
    const path = target && ['Resources', target.resource, 'CreationPolicy'];
    const span = this.open(this.userData?.children ?? this.spans, 'signal', label, at, path);
    const message = refusal ? `Refused: ${refusal.message}` : reason;
    Object.assign(span, {
      end: at,
      state: failed || refusal ? 'failed' : 'succeeded',
      message: message && this.mask(message),
    });
    if (!refusal) this.signals.push({ at, resource: target?.resource });
    this.config = undefined;
  }

  private ownPath(property: string): JsonPath {
    const { launchedFrom, logicalId = '' } = this.instance;
    return ['Resources', launchedFrom?.logicalId ?? logicalId, 'Properties', property];
  }

  private open(siblings: Span[], kind: Span['kind'], label: string, start: number, path?: JsonPath): Span {
    const span: Span = {
      id: `${this.instance.id}-${this.count++}`,
      kind,
      label: this.mask(label),
      start,
      state: 'running',
      critical: false,
      place: path && {
        stack: this.stack.name,
        path: path.map((step) => (typeof step === 'string' ? this.mask(step) : step)),
      },
      instanceId: this.instance.id,
      children: [],
    };
    siblings.push(span);
    return span;
  }
}
