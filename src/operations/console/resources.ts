import { startOf } from '../../diagnose/collect/failures.ts';
import type { Records } from '../../diagnose/collect/sources.ts';
import { declaredIn } from '../../diagnose/collect/stack-family.ts';
import type { Stack } from '../../engine/state/records.ts';
import { grouped } from '../../lib/grouped.ts';
import { isBusy, type ResourceStatus } from '../../lib/statuses.ts';
import type { ResourceView } from '../../protocol/control/console.ts';
import { hasStandInImage } from './instance.ts';
import { bootstrapProgress, type Progress } from './progress.ts';

/** Lists the resources that the template calls for, that await a cleanup, or that failed and were rolled back. */
export function resourceViews(sources: Records, progress: Progress, stack: Stack): ResourceView[] {
  const { engine, services } = sources;
  const startedAt = startOf(stack);
  const masker = engine.redactor.maskerFor(stack.id);
  const mask = (text: string | undefined): string | undefined => text && masker(text);
  const declared = declaredIn(engine, stack);
  const records = engine.resources.byLogicalId(stack.id);
  const events = engine.journal.since(stack.id, startedAt).filter(({ physicalId }) => physicalId !== stack.id);
  const lastEvents = new Map(events.map((event) => [event.logicalId, event]));
  const failures = new Map(events.filter(({ cause }) => cause).map((event) => [event.logicalId, event]));
  const notices = grouped(engine.journal.noticesOf(stack.id), ({ logicalId }) => logicalId);
  const instances = grouped(services.ec2.instances.ofStack(stack.id), ({ logicalId }) => logicalId);
  const children = new Map(engine.stacks.children(stack.id).map(({ parent, name }) => [parent?.logicalId, name]));
  const types = new Map([...declared, ...records, ...failures].map(([logicalId, { type }]) => [logicalId, type]));

  return [...types].map(([logicalId, type]) => {
    const [record, event] = [records.get(logicalId), lastEvents.get(logicalId)];
    const status = record?.status ?? (event?.status as ResourceStatus | undefined);
    const own = (instances.get(logicalId) ?? []).filter(({ terminatedAt = Infinity }) => terminatedAt >= startedAt);
    const newest = own.at(-1);
    const doing = (): string | undefined =>
      (newest && bootstrapProgress(sources, newest, newest.launchedAt < startedAt ? startedAt : 0)) ??
      progress.of(stack.id, logicalId);
    return {
      logicalId,
      type,
      status,
      reason: mask(record ? record.statusReason : event?.reason),
      failure: mask(failures.get(logicalId)?.reason),
      progress: status && isBusy(status) && status !== 'DELETE_IN_PROGRESS' ? mask(doing()) : undefined,
      physicalId: mask(record?.physicalId),
      dependsOn: declared.get(logicalId)?.dependsOn ?? [],
      recorded: engine.environment.handlerFor(type, record?.recorded).recorded === true,
      standIn: own.some(hasStandInImage),
      notices: notices.get(logicalId)?.map(({ message }) => message) ?? [],
      instances: own.map(({ id, state }) => ({ id, state })),
      nested: children.get(logicalId),
    };
  });
}
