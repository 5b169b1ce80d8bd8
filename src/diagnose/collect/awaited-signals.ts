import type { Instance } from '../../aws/ec2/ec2.ts';
import { isInGroup } from '../../aws/ec2/tags.ts';
import { DeployedBootstrap } from '../../bootstrap/deployed.ts';
import { runsNothing } from '../../bootstrap/user-data.ts';
import type { Engine } from '../../engine/engine.ts';
import type { JsonObject } from '../../lib/json.ts';
import type { ReportedEvent } from '../../protocol/guest/reported-events.ts';
import { withLateSignalAccepted } from '../causes/uncounted-signals.ts';
import { type BootstrapFacts, endsBootstrap, eventsOf } from '../facts.ts';
import type { Records } from './sources.ts';

// These functions say which signals an instance owes, and whether it can still send them.

/** The Metadata of an instance's own resource, and of the launch template or launch configuration that it came from. */
export function metadataOf(engine: Engine, { stackId = '', logicalId = '', launchedFrom }: Instance): JsonObject[] {
  const logicalIds = launchedFrom ? [logicalId, launchedFrom.logicalId] : [logicalId];
  return logicalIds.map((each) => engine.resources.get(stackId, each)?.resolved.metadata ?? {});
}

export function bootstrapOf({ engine }: Records, instance: Instance): DeployedBootstrap {
  const { stackId = '', userData } = instance;
  return new DeployedBootstrap({
    userData,
    stack: { id: stackId, name: engine.stacks.get(stackId).name },
    ownMetadata: metadataOf(engine, instance),
    metadataOf: (logicalId) => engine.resources.get(stackId, logicalId)?.resolved.metadata,
  });
}

/** Whether something in its stack waits for a signal from this instance. */
export function isAwaited(records: Records, instance: Instance): boolean {
  const hasPolicy = (logicalId: string): boolean =>
    records.engine.resources.get(instance.stackId ?? '', logicalId)?.resolved.creationPolicy !== undefined;
  if (hasPolicy(instance.logicalId ?? '')) return true;
  return (
    [...bootstrapOf(records, instance).signalledResources()].some(hasPolicy) ||
    handlesAwaitedFrom(records, instance).length > 0
  );
}

/** The URLs of the wait handles that it has been given, or that it names by mistake in `cfn-signal --resource`. */
export function handlesAwaitedFrom(records: Records, instance: Instance): string[] {
  const bootstrap = bootstrapOf(records, instance);
  const named = [...bootstrap.signalledResources()].flatMap(
    (logicalId) => handleNamed(records, instance, logicalId) ?? [],
  );
  return [...bootstrap.signalledHandles(), ...named];
}

/** The URL of the wait handle that has this logical id in the instance's stack. */
function handleNamed({ engine }: Records, { stackId = '' }: Instance, logicalId: string): string | undefined {
  const record = engine.resources.get(stackId, logicalId);
  return record?.type === 'AWS::CloudFormation::WaitConditionHandle' ? record.physicalId : undefined;
}

export function owesSignal(records: Records, instance: Instance): boolean {
  const events = records.services.guestReports.events(instance.id);
  const sent = isInGroup(instance) ? withLateSignalAccepted(events, instance.logicalId ?? '') : events;
  return isAwaited(records, instance) && !sent.some((event) => event.kind === 'signal' && !event.refusal);
}

/** Whether its last signal had an id that does not count, named a wait handle, or met a VPC endpoint's policy. */
export function sentUselessSignal(records: Records, instance: Instance): boolean {
  const { id, logicalId, launchedAt } = instance;
  const last = records.services.guestReports.events(id, launchedAt).findLast(({ kind }) => kind === 'signal');
  if (last?.kind !== 'signal') return false;
  const { refusal, target } = last;
  if (refusal)
    return refusal.endpointId !== undefined || handleNamed(records, instance, target?.resource ?? '') !== undefined;
  return target !== undefined && target.resource === logicalId && target.uniqueId !== id;
}

/** Whether an event says that the user data has ended in failure, or was never run. */
export function endedBadly({ userData }: Instance, event: ReportedEvent): boolean {
  if (event.kind !== 'cloud-init' || event.state !== 'finished') return false;
  return Boolean(event.errors?.length || (userData && runsNothing(Buffer.from(userData, 'base64').toString())));
}

/** Whether a guest that owes a signal is known never to send it. */
export function isHopeless(records: Records, instance: Instance): boolean {
  const events = records.services.guestReports.events(instance.id, instance.launchedAt);
  return (
    events.some((event) => endedBadly(instance, event) || (event.kind === 'snapshot' && event.cutOff)) ||
    (events.some(endsBootstrap) && sentUselessSignal(records, instance))
  );
}

/** The stack does not wait for a renewed guest. This is how that wait would stand, unless it would have ended well. */
export function waitForRenewed(records: Records, instance: Instance): BootstrapFacts['wait'] {
  if (!isAwaited(records, instance)) return undefined;
  const events = records.services.guestReports.events(instance.id);
  const counted = eventsOf(events, 'signal').filter(
    ({ refusal, target }) => !refusal && (target?.resource !== instance.logicalId || target?.uniqueId === instance.id),
  );
  if (counted.length > 0) return counted.some(({ failed }) => failed) ? 'failed' : undefined;
  return events.some(endsBootstrap) || isHopeless(records, instance) ? 'timed-out' : 'going-on';
}
