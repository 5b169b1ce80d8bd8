import { isInGroup } from '../../aws/ec2/tags.ts';
import type { Invocation } from '../../aws/lambda/model.ts';
import { WAIT_CONDITION } from '../../check/machines.ts';
import type { Stack, StackEvent } from '../../engine/state/records.ts';
import { grouped } from '../../lib/grouped.ts';
import { isBusy, isFailed } from '../../lib/statuses.ts';
import type { Span, Timeline } from '../../protocol/control/console.ts';
import { lastLines } from '../causes/wording.ts';
import { startOf } from '../collect/failures.ts';
import type { Records } from '../collect/sources.ts';
import { declaredIn } from '../collect/stack-family.ts';
import { criticalChain, markGuest } from './critical-path.ts';
import { type GuestSpans, guestSpans } from './guest-spans.ts';

/** Lays out the stack's last create or update and its rollback, down into nested stacks and guests. */
export function timelineOf(records: Records, stack: Stack): Timeline {
  const start = startOf(stack);
  const settled = records.engine.journal
    .since(stack.id, start)
    .find(({ physicalId, status }) => physicalId === stack.id && /_(COMPLETE|FAILED)$/.test(status));
  const spans = spansIn(records, stack, { start, end: settled?.timestamp ?? Infinity }, true);
  return { start, end: lastEnd(spans, settled?.timestamp ?? Date.now()), spans };
}

interface Period {
  start: number;
  end: number;
}

function lastEnd(spans: Span[], atLeast: number): number {
  return spans.reduce((last, { end = Date.now(), children }) => lastEnd(children, Math.max(last, end)), atLeast);
}

function spansIn(records: Records, stack: Stack, period: Period, isCritical: boolean): Span[] {
  const { engine, services } = records;
  const events = engine.journal.since(stack.id, period.start).filter(({ timestamp }) => timestamp <= period.end);
  const work = workIn(stack, events, engine.redactor.maskerFor(stack.id));
  const first = new Map(work.toReversed().map(({ logicalId, span }) => [logicalId, span]));
  const forward = new Map(work.filter((each) => each.forward).map(({ logicalId, span }) => [logicalId, span]));
  const declared = declaredIn(engine, stack);
  if (isCritical) for (const span of criticalChain(forward, declared)) span.critical = true;

  const instances = services.ec2.instances
    .ofStack(stack.id)
    .filter(({ image, launchedAt, renewed }) => image && (renewed || launchedAt <= period.end));
  const guests = instances.map((instance) => guestSpans(records, stack, instance, period.start));
  for (const [logicalId, span] of forward) {
    if (span.critical) markGuest(guests, logicalId, span, declared.get(logicalId)?.type === WAIT_CONDITION);
  }

  const byResource = grouped(guests, ({ instance }) => instance.logicalId);
  const spans = work.map(({ span }) => span);
  for (const [logicalId = '', own] of byResource) {
    const shown = own.filter((guest) => guest.spans.length > 0);
    const children = shown.flatMap((guest) =>
      shown.length > 1 || isInGroup(guest.instance) ? asOneSpan(guest) : guest.spans,
    );
    const parent = first.get(logicalId);
    // cfn-hup may run in a guest whose own resource the update left alone.
    if (parent) parent.children = children;
    else spans.push(...shown.map((guest) => ({ ...asOneSpan(guest), label: logicalId })));
  }
  const invocations = services.lambda.invocations.list(({ origin }) => origin?.stackId === stack.id);
  for (const invocation of invocations) {
    const during = work.findLast(
      ({ logicalId, span }) => logicalId === invocation.origin?.logicalId && span.start <= invocation.startedAt,
    );
    if (invocation.startedAt <= period.end) during?.span.children.push(invocationSpan(records, stack, invocation));
  }
  for (const child of engine.stacks.children(stack.id)) {
    const parent = first.get(child.parent?.logicalId ?? '');
    parent?.children.push(...spansIn(records, child, period, parent.critical));
  }
  return spans;
}

interface Work {
  logicalId: string;
  /** Whether the work is part of the deployment, and not of a rollback or a cleanup. */
  forward: boolean;
  span: Span;
}

function workIn(stack: Stack, events: StackEvent[], mask: (text: string) => string): Work[] {
  const work: Work[] = [];
  const open = new Map<string, Span>();
  let forward = true;
  for (const { key, logicalId, physicalId, status, reason, timestamp, cause } of events) {
    if (physicalId === stack.id) {
      forward = status === 'CREATE_IN_PROGRESS' || status === 'UPDATE_IN_PROGRESS';
      continue;
    }
    const deletes = status.startsWith('DELETE');
    const label = forward ? logicalId : `${deletes ? 'delete' : 'roll back'} ${logicalId}`;
    let span = open.get(label);
    if (!span) {
      span = {
        id: `${stack.name}-${Number(key)}`,
        kind: 'resource',
        label,
        start: timestamp,
        state: 'running',
        critical: false,
        place: { stack: stack.name, path: ['Resources', logicalId] },
        children: [],
      };
      open.set(label, span);
      work.push({ logicalId, forward, span });
    }
    span.message = reason && mask(reason);
    if (isBusy(status)) continue;
    open.delete(label);
    span.end = timestamp;
    if (isFailed(status)) span.state = reason?.endsWith('cancelled') && !cause ? 'stopped' : 'failed';
    else span.state = forward ? 'succeeded' : 'undone';
  }
  return work;
}

function asOneSpan({ instance, spans }: GuestSpans): Span {
  const has = (state: Span['state']): boolean => spans.some((span) => span.state === state);
  return {
    id: instance.id,
    kind: 'instance',
    label: instance.id,
    start: spans[0]?.start ?? instance.launchedAt,
    end: has('running') ? undefined : lastEnd(spans, 0),
    state: (['failed', 'running', 'stopped'] as const).find(has) ?? 'succeeded',
    critical: spans.some(({ critical }) => critical),
    instanceId: instance.id,
    children: spans,
  };
}

function invocationSpan({ services }: Records, stack: Stack, invocation: Invocation): Span {
  const { requestId, attempt, owner, functionArn, startedAt, endedAt, outcome } = invocation;
  const own = owner?.stackId === stack.id ? owner.logicalId : undefined;
  const ending = outcome?.kind === 'returned' ? 'succeeded' : outcome?.kind === 'interrupted' ? 'stopped' : 'failed';
  return {
    id: `${requestId}-${attempt}`,
    kind: 'invocation',
    label: `invoke ${own ?? functionArn.split(':')[6]}`,
    start: startedAt,
    end: endedAt,
    state: outcome ? ending : 'running',
    critical: false,
    place: own === undefined ? undefined : { stack: stack.name, path: ['Resources', own] },
    output: lastLines(services.lambda.invocations.logOf(invocation)),
    children: [],
  };
}
