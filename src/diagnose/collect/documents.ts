import { awsCommand } from '../../aws/common/aws-command.ts';
import type { Instance } from '../../aws/ec2/ec2.ts';
import { hasFailed, type Owner, type Refusal, type StepRun, type Unmanaged } from '../../aws/ssm/commands/model.ts';
import { documentPosition } from '../../check/for-diagnosis.ts';
import { valuesOf } from '../../engine/definition/definition.ts';
import type { Stack } from '../../engine/state/records.ts';
import { grouped } from '../../lib/grouped.ts';
import { regionOfArn } from '../../lib/regions.ts';
import type { Diagnosis } from '../../protocol/control/control.ts';
import type { ReportedEvent } from '../../protocol/guest/reported-events.ts';
import { isOurs } from '../catalogue.ts';
import { explainStep } from '../causes/document-steps.ts';
import { droppedTraffic } from '../causes/drops.ts';
import { place } from '../causes/place.ts';
import type { Obstacle } from '../facts.ts';
import { type CommandRun, commandRunsOf } from './command-runs.ts';
import { deployedSource, type Failure, placeOfCulprit } from './failures.ts';
import { bareFactsOf } from './guest-causes.ts';
import { dropsOf } from './named-drops.ts';
import type { Sources } from './sources.ts';
import { instancesOf, type PlacedInstance, resourcePath } from './stack-family.ts';

// This file finds what went wrong in Systems Manager's work for a stack: a step that failed, or an unmanaged instance.

/** The failures that only say that something did not happen in time, or was reported to have failed. */
export const WAITS = ['signal-timeout', 'failure-signal', 'association-failed', 'lifecycle-hook'];
const PROVIDERS = ['provider-failed', 'no-response'];

interface Scene {
  sources: Sources;
  root: Stack;
  startedAt: number;
  failure: Failure | undefined;
}

/** `failure` is the first that the stack had. What happened after it followed from its rollback. */
export function diagnoseDocuments(
  sources: Sources,
  root: Stack,
  startedAt: number,
  failure: Failure | undefined,
): Diagnosis[] {
  const rule = failure?.cause.rule;
  if (rule !== undefined && ![...WAITS, ...PROVIDERS].includes(rule)) return [];
  const scene = { sources, root, startedAt, failure };
  const isBlamed = (sender: Owner | undefined): boolean =>
    sender !== undefined && sender.stackId === failure?.stack.id && sender.logicalId === failure.event.logicalId;
  const ofRuns = commandRunsOf(sources, root, startedAt, failure?.event.timestamp)
    .filter(({ isDeclared, command }) => isDeclared || isBlamed(command.sender))
    .flatMap((run) => diagnoseRun(scene, run) ?? []);
  const ofRefusals = refusalsOf(sources, root, startedAt)
    .filter(({ refusal }) => refusal.endangersGroup || isBlamed(refusal.sender))
    .map(({ instance, refusal }) => diagnoseUnmanaged(scene, instance, refusal, refusal.sender));
  const all = [...ofRuns, ...ofRefusals];
  // A group's instances fail alike, so the first speaks for the rest.
  return [...grouped(all, ({ resource, line, cause }) => [resource, line, cause].join()).values()].flatMap(
    ([first, ...rest]) => {
      if (!first) return [];
      const others = new Set(rest.map(({ instanceId }) => instanceId).filter((id) => id !== first.instanceId)).size;
      return {
        ...first,
        message: `On ${first.instanceId}${others > 0 ? ` and ${others} more` : ''}: ${first.message}`,
        reason: isOurs(first.cause) ? undefined : failure?.event.reason,
      };
    },
  );
}

/** A wait for a signal that nothing here sends is our limit, if an association that does not run here might send it. */
export function diagnoseUnrun({ engine }: Sources, root: Stack, startedAt: number, failure?: Failure): Diagnosis[] {
  if (!failure || !['signal-timeout', 'lifecycle-hook'].includes(failure.cause.rule)) return [];
  const awaited = resourcePath(engine, failure.stack, failure.event.logicalId);
  return engine.stacks.family(root).flatMap((stack) =>
    engine.journal
      .noticesOf(stack.id)
      .filter(({ name }) => name === 'unrun-document')
      .map(({ logicalId, message }) => ({
        resource: resourcePath(engine, stack, logicalId),
        ...place(deployedSource(engine, stack, startedAt), ['Resources', logicalId, 'Properties', 'Name']),
        cause: 'unsupported',
        message: `${message} ${awaited} waited in vain, and on AWS that document may be what ends its wait.`,
      })),
  );
}

/** A guest's reports do not tell a document's signal from its user data's, so they blame the user data for either. */
export function isExplainedBy(ofDocuments: Diagnosis[], { cause, message }: Diagnosis): boolean {
  const isOfSignal = cause === 'no-signal' || cause === 'still-running' || message.includes('signalled a failure');
  return isOfSignal && ofDocuments.length > 0;
}

/** Warns of the instances that something asked Systems Manager for in vain. An instance that nothing asks for needs no agent. */
export function unmanagedWarnings(sources: Sources, root: Stack, startedAt: number): string[] {
  return refusalsOf(sources, root, startedAt)
    .filter(({ instance, refusal }) => instance.state === 'running' && refusal.isSettled && !refusal.endangersGroup)
    .map(({ instance, resource, refusal }) => `${resource}: ${explainUnmanaged(sources, instance, refusal).message}`);
}

function refusalsOf(sources: Sources, root: Stack, startedAt: number): (PlacedInstance & { refusal: Refusal })[] {
  return instancesOf(sources, root).flatMap((placed) => {
    const refusal = sources.services.runCommand.refusals.get(placed.instance.id, '');
    return refusal && refusal.at >= startedAt ? { ...placed, refusal } : [];
  });
}

function diagnoseRun(scene: Scene, run: CommandRun): Diagnosis | undefined {
  const { command, invocation, instance } = run;
  const { failure } = scene;
  const failedAt = failure?.event.timestamp ?? Infinity;
  const begun = invocation.steps.filter(
    ({ startedAt = Infinity }) => startedAt <= failedAt || (invocation.status === 'Failed' && startedAt === Infinity),
  );
  const signals = scene.sources.services.guestReports.since(instance.id, command.requestedAt);
  const hasSignalledFailure = ({ startedAt = 0, endedAt = Infinity }: StepRun): boolean =>
    signals.some(
      ({ timestamp, event }) =>
        event.kind === 'signal' && event.failed && startedAt <= timestamp && timestamp <= endedAt,
    );
  const failed = begun.find(
    (step) => hasFailed(step) && ((step.endedAt ?? 0) <= failedAt || hasSignalledFailure(step)),
  );
  if (failed) return diagnoseStep(scene, run, failed);

  const signaller = failure?.cause.rule === 'failure-signal' ? begun.find(hasSignalledFailure) : undefined;
  const running =
    failure?.cause.rule === 'failure-signal'
      ? undefined
      : begun.find(({ endedAt = Infinity }) => failure && endedAt > failedAt);
  const step = signaller ?? running;
  if (step) {
    const what = signaller ? 'signalled a failure' : 'was still running when the wait ended';
    return {
      ...placeOfStep(scene, run, command.documentOwner, step),
      cause: signaller ? 'document-failed' : 'still-running',
      message: `${titleOf(scene, command, step)} ${what}.`,
      instanceId: instance.id,
    };
  }
  const unmanaged = begun.length > 0 ? undefined : invocation.findings?.findLast(({ at }) => at <= failedAt);
  const isMet = failure ? unmanaged : invocation.unmanaged?.isSettled;
  return unmanaged && isMet ? diagnoseUnmanaged(scene, instance, unmanaged, command.association?.owner) : undefined;
}

function titleOf(
  { sources }: Scene,
  { documentName, documentOwner }: { documentName: string; documentOwner?: Owner },
  { name, action }: StepRun,
): string {
  const document = documentOwner ? pathOf(sources, documentOwner) : documentName;
  return name === action ? document : `The step ${name} of ${document}`;
}

function pathOf({ engine }: Sources, { stackId, logicalId }: Owner): string {
  const stack = engine.stacks.find(regionOfArn(stackId), stackId);
  return stack ? resourcePath(engine, stack, logicalId) : logicalId;
}

function diagnoseStep(scene: Scene, run: CommandRun, outer: StepRun): Diagnosis {
  const { sources, root, startedAt } = scene;
  const { instance, command } = run;
  let failed = { documentName: command.documentName, documentOwner: command.documentOwner, step: outer } as NonNullable<
    StepRun['inner']
  >;
  let declared = failed;
  while (failed.step.inner) {
    failed = failed.step.inner;
    if (failed.documentOwner) declared = failed;
  }
  const mask = sources.engine.redactor.maskerForAll([root.id, instance.stackId ?? root.id]);
  const { script, drops = [], startedAt: from = 0, endedAt: to = Infinity } = failed.step;
  const events: ReportedEvent[] = [
    ...sources.services.guestReports
      .since(instance.id, from)
      .filter(({ timestamp, event }) => timestamp <= to && /^(blocked|refused|metadata-refused)$/.test(event.kind))
      .map(({ timestamp, event }) => ({ ...event, at: timestamp })),
    { kind: 'snapshot', running: [], serviceLog: '', ...dropsOf(sources, instance, drops) },
  ];
  const guest = bareFactsOf(sources, { instance, stack: root, resource: '' }, events);
  // The script is masked now, since a quotation that is cut short could keep half of a secret.
  const step = { ...failed.step, script: script && { ...script, text: mask(script.text) } };
  const { cause, message, output, line, culprit } = explainStep(
    { ...guest, events },
    step,
    titleOf(scene, failed, step),
  );
  const rerun =
    command.association && command.requestedAt < startedAt
      ? ` That was before this deployment. To try again, change the association or run \`${awsCommand(command.region, 'ssm start-associations-once --association-ids', command.association.id)}\`.`
      : '';
  const scriptLine = declared === failed && script && line !== undefined ? { text: script.text, line } : undefined;
  return {
    ...placeOfStep(scene, run, declared.documentOwner, declared.step, scriptLine),
    ...(culprit && placeOfCulprit(sources.engine, root, culprit, startedAt)),
    cause,
    message: message + rerun,
    output,
    instanceId: instance.id,
  };
}

type Placed = Pick<Diagnosis, 'resource' | 'file' | 'line' | 'column' | 'excerpt'>;
const NOWHERE = { resource: null, file: null, line: null, column: null };

/** A step of one of AWS's documents is placed at the association or the custom resource that asked for it. */
function placeOfStep(
  scene: Scene,
  { command }: CommandRun,
  documentOwner: Owner | undefined,
  step: StepRun,
  scriptLine?: { text: string; line: number },
): Placed {
  const { sources, startedAt } = scene;
  const asker = command.association?.owner ?? command.sender;
  const owner = documentOwner ?? asker;
  const stack = owner && sources.engine.stacks.find(command.region, owner.stackId);
  if (!stack) return NOWHERE;
  const source = deployedSource(sources.engine, stack, startedAt);
  const inputs = { parameters: stack.definition ? valuesOf(stack.definition) : {}, region: stack.region };
  const position = scriptLine && documentPosition(source.text, owner.logicalId, step.name, scriptLine, inputs);
  const below = documentOwner
    ? ['Properties', 'Content', ...step.path]
    : command.association
      ? ['Properties', 'Parameters']
      : [];
  return {
    resource: pathOf(sources, asker ?? owner),
    ...place(source, ['Resources', owner.logicalId, ...below], position),
  };
}

function explainUnmanaged(sources: Sources, instance: Instance, { message, drops, culpritId }: Unmanaged): Obstacle {
  const dropped = drops && droppedTraffic([dropsOf(sources, instance, drops)]);
  return {
    cause: 'not-managed',
    message: ['Systems Manager does not manage the instance.', message, dropped?.message].filter(Boolean).join(' '),
    culprit: dropped?.culprit ?? (culpritId === undefined ? undefined : { id: culpritId }),
  };
}

/** The place is the role, the rule or the route at fault, or else the property of the instance that should give it. */
function diagnoseUnmanaged(
  { sources, root, startedAt }: Scene,
  instance: Instance,
  unmanaged: Refusal,
  asker: Owner | undefined,
): Diagnosis {
  const { engine } = sources;
  const { cause, message, culprit } = explainUnmanaged(sources, instance, unmanaged);
  const { stackId, logicalId, launchedFrom } = instance;
  const owner = stackId && logicalId ? { stackId, logicalId } : asker;
  const stack = owner && engine.stacks.find(instance.region, owner.stackId);
  const settings = launchedFrom?.userDataPath.slice(0, -1) ?? ['Resources', owner?.logicalId ?? '', 'Properties'];
  const path = [...settings, unmanaged.lacks === 'agent' ? 'ImageId' : 'IamInstanceProfile'];
  const outlook = unmanaged.endangersGroup
    ? ' Its association will not run on the instances that its group launches.'
    : '';
  return {
    ...(stack
      ? { resource: pathOf(sources, owner), ...place(deployedSource(engine, stack, startedAt), path) }
      : NOWHERE),
    ...(culprit && placeOfCulprit(engine, stack ?? root, culprit, startedAt)),
    cause,
    message: message + outlook,
    instanceId: instance.id,
  };
}
