import type { Records } from '../../diagnose/collect/sources.ts';
import { resourcePath } from '../../diagnose/collect/stack-family.ts';
import type { ResourceRecord, Stack } from '../../engine/state/records.ts';
import { STACK_TYPE } from '../../lib/statuses.ts';
import type { DeployRequest } from '../../protocol/control/control.ts';
import { objectOf, textOf } from '../../template/values.ts';
import type { Assumed } from '../assume/assume.ts';
import type { Feed } from '../stacks/activity.ts';

const WAIT_CONDITION = 'AWS::CloudFormation::WaitCondition';
const GROUP = 'AWS::AutoScaling::AutoScalingGroup';
const LOOK_EVERY_MS = 250;

interface Wait {
  stack: Stack;
  record: ResourceRecord;
}

/**
 * When nothing boots, a signal that would be sent is assumed as soon as its sender exists. So once a deployment does
 * nothing but wait, the template sends no more. A guest's wait then times out at once, and a wait for a person or
 * another stack says so. Gives the function that stops this.
 */
export function endUnbootedWaits(records: Records, request: DeployRequest, feed: Feed, report: Assumed): () => void {
  const { engine } = records;
  const told = new Set<string>();
  let isQuiet = false;
  const onEvent = (stack: Stack): void => {
    if (feed.isWatching(stack)) isQuiet = false;
  };
  const timer = setInterval(() => {
    const root = isQuiet ? engine.stacks.find(request.region, request.name) : undefined;
    isQuiet = true;
    const family = root ? engine.stacks.family(root) : [];
    const all = family.flatMap((stack) => engine.resources.list(stack.id).map((record) => ({ stack, record })));
    const busy = all.filter(({ record }) => record.status.endsWith('IN_PROGRESS') && record.type !== STACK_TYPE);
    if (!busy.every(({ record }) => awaitsSignals(record))) return;
    for (const wait of busy) {
      const path = resourcePath(engine, wait.stack, wait.record.logicalId);
      // Where there is a bootstrap, it is far likelier to have forgotten its signal.
      const isFromOutside = wait.record.type === WAIT_CONDITION && !all.some(hasUserData);
      if (!isFromOutside) abandon(records, wait);
      else if (request.assume) assume(records, wait);
      if (told.has(path)) continue;
      told.add(path);
      if (isFromOutside && request.assume) report.assumptions.push(`${path} got its signal from outside the stack.`);
      else if (isFromOutside) feed.note(`${path} waits for a signal from outside the stack. --assume supplies it.`);
      else if (wait.record.type !== GROUP)
        feed.note(`Nothing in the template would signal ${path}, so its wait ends now.`);
    }
  }, LOOK_EVERY_MS);
  engine.journal.on('event', onEvent);
  return () => {
    clearInterval(timer);
    engine.journal.off('event', onEvent);
  };
}

function awaitsSignals({ type, status, work, resolved }: ResourceRecord): boolean {
  if (!work || status === 'DELETE_IN_PROGRESS') return false;
  if (type === GROUP) return resolved.creationPolicy !== undefined || resolved.updatePolicy !== undefined;
  return type === WAIT_CONDITION || work.signalsAwaitedSince !== undefined;
}

function hasUserData({ record }: Wait): boolean {
  const { UserData, LaunchTemplateData } = record.resolved.properties;
  return (UserData ?? objectOf(LaunchTemplateData).UserData) !== undefined;
}

function assume({ engine, services }: Records, { stack, record }: Wait): void {
  const handle = textOf(record.resolved.properties.Handle);
  if (handle) services.waitHandles.mark(handle, { assumed: true });
  else engine.signals.assume(stack.id, `outside ${record.logicalId}`, [record.logicalId]);
}

function abandon({ engine, services }: Records, { stack, record }: Wait): void {
  const { type, logicalId, physicalId = '', work, resolved } = record;
  const handle = textOf(resolved.properties.Handle);
  if (handle) return services.waitHandles.mark(handle, { abandonedAt: Date.now() });
  const token = work?.token ?? '';
  const senders = engine.environment.handlerFor(type).signalSenders?.(physicalId, stack.region, services) ?? [
    logicalId,
  ];
  const silent = engine.signals.silentSenders(stack.id, token);
  for (const sender of senders) if (!silent.includes(sender)) engine.signals.abandon(stack.id, token, sender);
}
