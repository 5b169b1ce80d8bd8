import { diagnoseBootstrap } from '../../diagnose/bootstrap.ts';
import { place, type Source } from '../../diagnose/place.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Cause, Stack, StackEvent } from '../../engine/records.ts';
import type { Diagnosis } from '../../protocol/control.ts';
import type { Parts } from '../parts.ts';
import { instancesOf, type PlacedInstance, resourcePath } from './targets.ts';

/** Failures that only say that a bootstrap went wrong. The guest knows how. */
const SIGNAL_RULES = ['failure-signal', 'signal-timeout'];

interface Failure {
  stack: Stack;
  event: StackEvent;
  cause: Cause;
}

/** The causes of what failed in a stack and its nested stacks since a time, without what only followed from them. */
export async function causesSince(parts: Parts, root: Stack, startedAt: number): Promise<Diagnosis[]> {
  const { engine } = parts;
  const failures = engine.stacks
    .family(root)
    .flatMap((stack) =>
      engine.journal
        .since(stack.id, startedAt)
        .flatMap((event) => (event.cause ? { stack, event, cause: event.cause } : [])),
    )
    .sort((a, b) => a.event.timestamp - b.event.timestamp);
  const aboutSignals = failures.filter(({ cause }) => SIGNAL_RULES.includes(cause.rule));

  // When something else failed first, the rollback cut the guests short and their failures mean nothing.
  const guestsMatter = failures.length === 0 || failures[0] === aboutSignals[0];
  const launched = instancesOf(parts, root).filter(
    ({ instance }) => guestsMatter && instance.image && instance.launchedAt >= startedAt,
  );
  const inGuests = (
    await Promise.all(launched.map((guest) => diagnoseGuest(parts, guest, startedAt, aboutSignals[0])))
  ).flat();
  const others = failures.filter((failure) => inGuests.length === 0 || !aboutSignals.includes(failure));
  return [...inGuests, ...others.map((failure) => diagnoseEvent(engine, failure))];
}

function diagnoseEvent(engine: Engine, { stack, event, cause }: Failure): Diagnosis {
  const ofStack = event.physicalId === stack.id;
  const parentPath = stack.parent
    ? resourcePath(engine, engine.stacks.get(stack.parent.id), stack.parent.logicalId)
    : null;
  return {
    resource: ofStack ? parentPath : resourcePath(engine, stack, event.logicalId),
    ...place(sourceOf(engine, cause), cause.path, cause.position),
    cause: cause.rule,
    message: cause.explanation ?? event.reason ?? '',
    reason: cause.explanation && event.reason,
  };
}

async function diagnoseGuest(
  { engine, services }: Parts,
  { instance, stack, resource }: PlacedInstance,
  startedAt: number,
  signalFailure: Failure | undefined,
): Promise<Diagnosis[]> {
  const reports = services.guestReports.since(instance.id, startedAt);
  const finding = await diagnoseBootstrap({
    logicalId: instance.logicalId ?? '',
    events: reports.map(({ event }) => event),
    timedOut: signalFailure?.cause.rule === 'signal-timeout',
    userDataOutput: async () =>
      (await services.ec2.instances.logs(instance.id)).find(({ name }) => name.endsWith('cloud-init-output.log'))
        ?.text ?? '',
  });
  if (!finding) return [];
  // After a rollback the stack's own definition is the older one.
  const failedHere = engine.journal.since(stack.id, startedAt).find(({ cause }) => cause?.templateId)?.cause;
  const source = sourceOf(
    engine,
    failedHere ?? { templateId: stack.definition?.templateId, file: stack.definition?.origin?.file },
  );
  const mask = engine.redactor.maskerFor(stack.id);
  return [
    {
      resource,
      ...place(source, finding.path),
      cause: finding.cause,
      message: mask(finding.message),
      reason: signalFailure?.event.reason,
      output: finding.output && mask(finding.output),
      instanceId: instance.id,
    },
  ];
}

function sourceOf(engine: Engine, { templateId, file }: Pick<Cause, 'templateId' | 'file'>): Source {
  return { text: templateId === undefined ? '' : engine.texts.read(templateId), file };
}
