import { substituteOf, systemOf } from '../../aws/ec2/image-choice.ts';
import { memoryOf } from '../../aws/ec2/memory.ts';
import { isInGroup } from '../../aws/ec2/tags.ts';
import { valuesOf } from '../../engine/definition/definition.ts';
import type { Stack } from '../../engine/state/records.ts';
import { isBusy } from '../../lib/statuses.ts';
import type { Diagnosis } from '../../protocol/control/control.ts';
import type { ReportedEvent, SnapshotEvent } from '../../protocol/guest/reported-events.ts';
import { type CauseName, isOurs } from '../catalogue.ts';
import { diagnoseBootstrap } from '../causes/bootstrap.ts';
import { isInForce } from '../causes/drops.ts';
import { withLoggedStep } from '../causes/init-log.ts';
import { oversightsOf } from '../causes/oversights.ts';
import { placeFinding } from '../causes/place-finding.ts';
import { withLateSignalAccepted, withUnaskedSignalExcused } from '../causes/uncounted-signals.ts';
import { type BootstrapFacts, type DiskFacts, type Finding, isTrouble } from '../facts.ts';
import { isAwaited, metadataOf, waitForRenewed } from './awaited-signals.ts';
import { deployedSource, type Failure, placeOfCulprit } from './failures.ts';
import { takeSnapshot } from './guest-snapshot.ts';
import type { Sources } from './sources.ts';
import { instancesOf, type PlacedInstance } from './stack-family.ts';

// This file gathers the facts of each guest in a stack, has `causes/` judge them, and picks the findings to show.

/** The causes of a wait that another guest's failure may explain. A blocked host or a closed port it does not. */
const MAY_FOLLOW = new Set<CauseName>(['still-running', 'no-signal', 'nat-instance', 'guest-interrupted']);

interface Found {
  guest: PlacedInstance;
  finding: Finding;
  /** The stack's failure, unless this guest was launched with nothing waiting for it. */
  failure: Failure | undefined;
}

export interface Examination {
  causes: Diagnosis[];
  /** Warnings about bootstraps that passed. They are of no use beside a cause. */
  oversights: string[];
}

/** What went wrong inside the guests of a stack. `failure` is the signal or time-out that failed it, if any did. */
export async function examineGuests(
  sources: Sources,
  root: Stack,
  startedAt: number,
  failure: Failure | undefined,
): Promise<Examination> {
  const guests = instancesOf(sources, root).filter(
    ({ instance }) => instance.image && (instance.terminatedAt ?? Infinity) >= startedAt,
  );
  const examined = await Promise.all(
    guests.map(async (guest) => {
      const { id, state, launchedAt } = guest.instance;
      // An older guest may have run cfn-init again, for cfn-hup or for `dev`.
      const isConcerned =
        launchedAt >= startedAt || sources.services.guestReports.events(id, startedAt).some(isTrouble);
      if (isConcerned && state === 'running') await takeSnapshot(sources, id);
      const facts = factsOf(sources, guest, startedAt, failure);
      const finding = facts && diagnoseBootstrap(await withLogs(sources, guest, facts));
      // A group that shrinks may end a bootstrap midway.
      const cutShort = finding?.inconclusive && !failure && state === 'terminated';
      return { guest, facts, finding: cutShort ? undefined : finding };
    }),
  );
  const found = examined.flatMap(({ guest, facts, finding }): Found[] => {
    const isApart = guest.instance.launchedAt >= startedAt && facts?.wait === undefined;
    return finding ? [{ guest, finding, failure: isApart ? undefined : failure }] : [];
  });
  const conclusive = found.filter(({ finding }) => !finding.inconclusive);
  const ofFailed = found.filter(({ guest }) => isOf(guest, failure));
  const obstructed = ofFailed.filter(({ finding }) => finding.inconclusive && !MAY_FOLLOW.has(finding.cause));
  const shown = conclusive.length > 0 ? [...conclusive, ...obstructed] : ofFailed.length > 0 ? ofFailed : found;
  return {
    causes: onceForEachGroup(shown).map((each) =>
      diagnosisOf(sources, each.guest, each.finding, startedAt, each.failure),
    ),
    oversights: examined.flatMap(({ guest, facts }) =>
      facts ? oversightsOf(facts).map((text) => `${guest.resource}: ${text}`) : [],
    ),
  };
}

function isOf({ instance, stack }: PlacedInstance, failure: Failure | undefined): boolean {
  const isOwnGroup =
    isInGroup(instance) && failure?.stack.id === stack.id && failure.event.logicalId === instance.logicalId;
  return isOwnGroup || failure?.event.physicalId === instance.id;
}

/** A group's instances share a bootstrap and fail alike, so the first speaks for the rest. */
function onceForEachGroup(found: Found[]): Found[] {
  const keyOf = ({ guest, finding }: Found): string =>
    [guest.resource, finding.cause, finding.path, finding.scriptLine].join();
  return found.flatMap((each) => {
    if (!isInGroup(each.guest.instance)) return each;
    const [first, ...rest] = found.filter((other) => keyOf(other) === keyOf(each));
    const others = rest.length > 0 ? ` and ${rest.length} more` : '';
    const message = `On ${each.guest.instance.id}${others}: ${each.finding.message}`;
    return each === first ? { ...each, finding: { ...each.finding, message } } : [];
  });
}

/** Reading a guest's logs takes time, which one that did no more than signal its success is spared. */
async function withLogs(
  { engine, services }: Sources,
  { instance, stack }: PlacedInstance,
  facts: BootstrapFacts,
): Promise<BootstrapFacts> {
  const { events } = facts;
  if (!events.some(({ kind }) => kind === 'cloud-init')) return facts;
  if (events.at(-1)?.kind === 'signal' && !events.some(isTrouble)) return facts;
  // The container runtime may be away, and the reports still say much.
  const logs = await services.ec2.instances.logs(instance.id).catch(() => []);
  const textOf = (log: string): string => logs.find(({ name }) => name.endsWith(`/${log}.log`))?.text ?? '';
  const masked = (log: string): string => engine.redactor.redact(stack.id, textOf(log));
  const ownerOf = (config: string): string | undefined =>
    [instance.logicalId, instance.launchedFrom?.logicalId].find((logicalId = '') => {
      const init = engine.resources.get(stack.id, logicalId)?.resolved.metadata?.['AWS::CloudFormation::Init'];
      return Object.hasOwn(Object(init), config);
    });
  return withLoggedStep(
    { ...facts, userDataOutput: textOf('cloud-init-output') },
    { main: masked('cfn-init'), commands: masked('cfn-init-cmd'), ownerOf },
  );
}

function factsOf(
  sources: Sources,
  guest: PlacedInstance,
  startedAt: number,
  failure: Failure | undefined,
): BootstrapFacts | undefined {
  const { services } = sources;
  const { instance, stack } = guest;
  const launched = instance.launchedAt >= startedAt;
  // What a guest does once the stack has failed follows from that.
  const failedAt = failure?.event.timestamp ?? Infinity;
  const events = services.guestReports
    .since(instance.id, startedAt)
    .filter(({ timestamp, event }) => timestamp <= failedAt || isNotedLate(event, failure))
    .map(({ timestamp, event }) => ({ at: timestamp, ...(event.kind === 'snapshot' ? asAt(event, failedAt) : event) }));
  // An older guest has no boot to answer for, only what cfn-hup has run since.
  if (!launched && !events.some(({ kind }) => kind === 'step')) return undefined;
  if (failure && instance.launchedAt > failure.event.timestamp) return undefined;

  if (!launched) {
    const since = events.filter(({ kind }) => kind !== 'cloud-init' && kind !== 'script-error');
    return { ...bareFactsOf(sources, guest, since), wait: undefined };
  }
  const facts = bareFactsOf(sources, guest, events);
  if (failure?.cause.rule === 'lifecycle-hook') return { ...facts, heldByHook: true };
  if (instance.renewed) return facts;
  // A wait that has failed, or goes on, may be the one that the signal was meant for.
  if (!isAwaited(sources, instance) && !isOf(guest, failure))
    return failure || isBusy(stack.status) ? facts : withUnaskedSignalExcused(facts);
  const outcome = failure && (failure.cause.rule === 'failure-signal' ? 'failed' : 'timed-out');
  return { ...facts, wait: outcome ?? (isBusy(stack.status) ? 'going-on' : undefined) };
}

/** A snapshot is taken after the failure, and this leaves out what came between the two. */
function asAt(snapshot: SnapshotEvent, time: number): SnapshotEvent {
  const { drops, lines, runningSince = 0 } = snapshot;
  return {
    ...snapshot,
    drops: drops.filter((drop) => isInForce(drop, time)),
    lines: lines?.filter(({ at }) => at <= time),
    runningSince: runningSince <= time ? runningSince : undefined,
  };
}

/** What is known without asking the guest, and apart from any wait that its stack is in. */
export function bareFactsOf(
  sources: Sources,
  { instance, stack }: PlacedInstance,
  events: ReportedEvent[],
): BootstrapFacts {
  const { engine, services } = sources;
  const logicalId = instance.logicalId ?? '';
  return {
    instanceId: instance.id,
    logicalId,
    stackName: stack.name,
    region: stack.region,
    // Masked now, since a quotation that is cut short could keep half of a secret.
    userData: engine.redactor.redact(stack.id, Buffer.from(instance.userData ?? '', 'base64').toString()),
    userDataPath: instance.launchedFrom?.userDataPath,
    inGroup: isInGroup(instance),
    heldByHook: services.autoScaling.groups
      .list(stack.region)
      .some((group) => group.member(instance.id)?.actions?.length),
    hasInit: metadataOf(engine, instance).some((metadata) => 'AWS::CloudFormation::Init' in metadata),
    kind: instance.kind,
    usesKvm: instance.image?.emulated === false,
    isOwnDisk: 'isDisk' in instance.imageChoice.request,
    memory: { type: instance.type, ...memoryOf(instance.type, sources.compute?.machines.memoryBytes) },
    hasDataVolume: instance.kind !== 'vm' && instance.hadDataVolume,
    disks: diskFactsOf(instance),
    hasRole: instance.instanceProfileArn !== undefined,
    system: systemOf(instance),
    substitute: substituteOf(instance),
    events: isInGroup(instance) ? withLateSignalAccepted(events, logicalId) : events,
    wait: instance.renewed ? waitForRenewed(sources, instance) : undefined,
    userDataOutput: '',
  };
}

function diskFactsOf(instance: PlacedInstance['instance']): DiskFacts | undefined {
  const { type, kind, kernelNeed, rootDevice, rootGiB, dataDevices } = instance;
  if (!rootDevice || !dataDevices) return undefined;
  return {
    instanceType: type,
    system: systemOf(instance),
    devices: [rootDevice, ...dataDevices.map(({ device }) => device)],
    rootGiB: kind === 'vm' ? rootGiB : undefined,
    withoutData: dataDevices.flatMap(({ device, lacksData }) => (lacksData ? device : [])),
    awaitsAttachment: kernelNeed?.feature === 'volume' && dataDevices.length === 0,
  };
}

/** A signal is noted once it has been answered, by when it may have failed the stack. */
function isNotedLate(event: ReportedEvent, failure: Failure | undefined): boolean {
  // After a time-out, one may get through only because the rollback has removed what was in its way.
  const mayBeCause = event.kind === 'signal' && !event.refusal && failure?.cause.rule !== 'signal-timeout';
  return event.kind === 'snapshot' || mayBeCause;
}

function diagnosisOf(
  { engine }: Sources,
  { instance, stack, resource }: PlacedInstance,
  finding: Finding,
  startedAt: number,
  failure: Failure | undefined,
): Diagnosis {
  const source = deployedSource(engine, stack, startedAt);
  const parameters = stack.definition ? valuesOf(stack.definition) : {};
  return {
    resource,
    ...placeFinding(source, finding, { logicalId: instance.logicalId ?? '', parameters, region: stack.region }),
    ...(finding.culprit && placeOfCulprit(engine, stack, finding.culprit, startedAt)),
    cause: finding.cause,
    reason: isOurs(finding.cause) ? undefined : failure?.event.reason,
    output: finding.output,
    instanceId: instance.id,
  };
}
