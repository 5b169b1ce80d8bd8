import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isBusy, isFailed } from '../../lib/statuses.ts';
import { resolveDynamicReferences } from '../../template/dynamic-references.ts';
import type { BoundResource, BoundTemplate } from '../../template/model.ts';
import { conformProperties } from '../../template/properties.ts';
import { ResourceFailure } from '../contract.ts';
import { resolverFor, resolveWithCurrentAttributes } from '../definition/resolvers.ts';
import { refusalByPolicy } from '../definition/stack-policy.ts';
import {
  changedKeys,
  namePropertyOf,
  needsReplacement,
  outdatedProperties,
  tagsChanged,
} from '../planning/difference.ts';
import { OVER_QUOTA, TOO_MANY_RESOURCES } from '../state/quota.ts';
import type { ResourceRecord } from '../state/records.ts';
import { fail } from './failure.ts';
import { beginWork, perform } from './perform.ts';
import type { Phase } from './phase.ts';
import { remove } from './remove.ts';

const REPLACING = 'Requested update requires the creation of a new physical resource; hence creating one.';

/** Brings one resource in line with the template, and says whether that succeeded. */
export async function converge(
  phase: Phase,
  template: BoundTemplate,
  resource: BoundResource,
  cancelled: AbortSignal,
): Promise<boolean> {
  let record = phase.resources.get(resource.logicalId);
  if (record?.phaseId === phase.stack.phaseId) {
    return record.work ? perform(phase, record, cancelled) : !isFailed(record.status);
  }
  if (cancelled.aborted) return false;
  if (record && phase.rollingBack) record = restoreReplaced(phase, record);
  if (record && !record.created && !isRetriedChild(phase, record)) {
    // The remains of a failed create are deleted first, as they may hold the name that the new resource needs.
    if (!(await remove(phase, record, 'Delete'))) return false;
    record = undefined;
  }

  const started = record ? planUpdate(phase, template, resource, record) : planCreate(phase, template, resource);
  return started.work ? perform(phase, started, cancelled) : !isFailed(started.status);
}

/** A nested stack that failed with rollback off is retried like its parent, so that it keeps what it has made. */
function isRetriedChild({ engine, rollingBack }: Phase, { type, physicalId }: ResourceRecord): boolean {
  if (rollingBack || physicalId === undefined || !engine.environment.handlerFor(type).childRequest) return false;
  const { status } = engine.stacks.get(physicalId);
  return status === 'CREATE_FAILED' || status.startsWith('UPDATE_');
}

function planCreate(phase: Phase, template: BoundTemplate, resource: BoundResource): ResourceRecord {
  const record = newRecord(phase, resource);
  try {
    record.resolved = resolve(phase, template, resource);
    Object.assign(record, reveal(phase, record));
  } catch (error) {
    phase.setStatus(record, 'CREATE_IN_PROGRESS');
    return fail(phase, { ...record, refused: true }, 'CREATE_FAILED', error);
  }
  beginWork(record, 'create');
  phase.setStatus(record, 'CREATE_IN_PROGRESS');
  return record;
}

function planUpdate(
  phase: Phase,
  template: BoundTemplate,
  resource: BoundResource,
  record: ResourceRecord,
): ResourceRecord {
  const { stack } = phase;
  const handler = phase.engine.environment.handlerFor(record.type, record.recorded);
  const next = newRecord(phase, resource);
  const { dependsOn, deletionPolicy, updateReplacePolicy, tags, phaseId } = next;
  const updated = { ...record, dependsOn, deletionPolicy, updateReplacePolicy, tags, phaseId, work: undefined };
  try {
    updated.resolved = next.resolved = resolve(phase, template, resource);
    if (phase.rollingBack && stack.operation?.skip?.includes(record.logicalId)) {
      return complete(phase, { ...updated, partlyUpdated: false }, 'Resource skipped during UpdateRollback');
    }
    const outdated = outdatedProperties(phase.engine, stack, record, stack.stableDefinition, stack.definition);
    const changed = [...changedKeys(record.resolved.properties, next.resolved.properties), ...outdated];
    const childMustRun = handler.childRequest && (!phase.rollingBack || childIsBusy(phase, record));
    const needsHandler = changed.length > 0 || record.partlyUpdated || childMustRun || tagsChanged(record, tags);
    if (!needsHandler && isDeepStrictEqual(record.resolved.metadata, next.resolved.metadata)) {
      if (isFailed(record.status) || isBusy(record.status)) return complete(phase, updated);
      phase.save(updated);
      return updated;
    }

    if (needsHandler) {
      const revealed = reveal(phase, next);
      for (const each of [updated, next]) Object.assign(each, revealed);
    }
    const replacing = needsReplacement(handler, record, next, changed);
    if (!phase.rollingBack) checkPermitted(phase, record, next, replacing);
    if (replacing) return replace(phase, record, next);
    if (changed.length > 0) phase.engine.journal.dropNotices(stack.id, record.id, changed);
    if (handler.childRequest) updated.dependedOn = [...new Set([...record.dependsOn, ...(record.dependedOn ?? [])])];
    if (needsHandler) {
      const work = beginWork(Object.assign(updated, { partlyUpdated: true }), 'update', record);
      if (handler.choosesReplacement) work.original = { ...record, work: undefined };
    }
    phase.setStatus(updated, 'UPDATE_IN_PROGRESS');
    return needsHandler ? updated : complete(phase, updated);
  } catch (error) {
    return fail(phase, record, 'UPDATE_FAILED', error);
  }
}

function complete(phase: Phase, record: ResourceRecord, reason?: string): ResourceRecord {
  phase.setStatus(record, 'UPDATE_COMPLETE', reason);
  return record;
}

function childIsBusy(phase: Phase, { physicalId }: ResourceRecord): boolean {
  const status = physicalId === undefined ? undefined : phase.engine.stacks.get(physicalId).status;
  return status !== undefined && (isBusy(status) || isFailed(status));
}

export const REPLACEMENT_NEEDS_ROLLBACK = 'Replacement type updates not supported on stack with disable-rollback.';

function checkPermitted(phase: Phase, record: ResourceRecord, next: ResourceRecord, replacing: boolean): void {
  const refusal = refusalByPolicy(phase.stack, record, replacing ? 'Update:Replace' : 'Update:Modify');
  if (refusal) throw new ResourceFailure(refusal);
  if (!phase.withinQuota(1)) throw new ResourceFailure(TOO_MANY_RESOURCES, OVER_QUOTA);
  if (!replacing) return;
  const { onFailure, shortcuts } = phase.stack.operation ?? {};
  if (onFailure === 'DO_NOTHING' && !shortcuts?.dev) {
    throw new ResourceFailure(REPLACEMENT_NEEDS_ROLLBACK, {
      explanation: 'This change replaces the resource, which AWS does only with rollback on.',
    });
  }
  const nameProperty = namePropertyOf(phase.engine.environment.handlerFor(record.type, record.recorded), record.type);
  const name = nameProperty && next.properties[nameProperty];
  if (nameProperty && typeof name === 'string' && name === record.properties[nameProperty]) {
    throw new ResourceFailure(
      `CloudFormation cannot update a stack when a custom-named resource requires replacing. Rename ${name} and update the stack again.`,
      { explanation: 'The new resource is made before the old one goes.', path: ['Properties', nameProperty] },
    );
  }
}

function replace(phase: Phase, record: ResourceRecord, next: ResourceRecord): ResourceRecord {
  const status = 'UPDATE_IN_PROGRESS';
  phase.setStatus({ ...record, resolved: next.resolved }, status, REPLACING);
  const retired = phase.rollingBack ? 'abandoned' : 'replaced';
  phase.save({ ...record, status, retired, updateReplacePolicy: next.updateReplacePolicy, work: undefined });
  beginWork(next, 'replace');
  next.status = status;
  phase.save(next);
  return next;
}

/** Puts back the resource that the failed update replaced, and leaves its successor to the cleanup. */
function restoreReplaced(phase: Phase, record: ResourceRecord): ResourceRecord {
  const original = phase.retired.find(
    ({ logicalId, retired }) => logicalId === record.logicalId && retired === 'replaced',
  );
  if (!original) return record;
  phase.forget(original);
  phase.save({ ...record, retired: 'abandoned', work: undefined });
  // A successor with the same physical id has written over the original.
  const partlyUpdated = original.partlyUpdated || original.physicalId === record.physicalId;
  const restored = { ...original, partlyUpdated, retired: undefined };
  phase.save(restored);
  return restored;
}

function newRecord(phase: Phase, resource: BoundResource): ResourceRecord {
  return {
    id: randomUUID(),
    logicalId: resource.logicalId,
    type: resource.type,
    status: 'CREATE_IN_PROGRESS',
    updatedAt: Date.now(),
    attributes: {},
    resolved: { properties: {} },
    properties: {},
    tags: phase.stack.definition?.tags ?? [],
    dependsOn: resource.dependsOn.flatMap((logicalId) => phase.resources.get(logicalId)?.id ?? []),
    deletionPolicy: resource.deletionPolicy,
    updateReplacePolicy: resource.updateReplacePolicy,
    recorded: phase.engine.environment.handlerFor(resource.type).recorded,
    created: false,
    phaseId: phase.stack.phaseId,
  };
}

function resolve(phase: Phase, template: BoundTemplate, { logicalId }: BoundResource): ResourceRecord['resolved'] {
  const { engine, stack, resources } = phase;
  const resolved = resolveWithCurrentAttributes(engine, resources, logicalId, (records) =>
    template.resolveResource(logicalId, resolverFor(engine, stack.region, records)),
  );
  return phase.admit(resolved, ['Resources', logicalId]);
}

/** Resolves dynamic references and applies the schema, which gives the properties as a handler gets them. */
function reveal(
  { engine, stack }: Phase,
  { type, resolved }: ResourceRecord,
): Pick<ResourceRecord, 'properties' | 'ssmReadings'> {
  const ssmReadings: ResourceRecord['ssmReadings'] = [];
  const revealed = resolveDynamicReferences(
    resolved.properties,
    (reference, property) => {
      const value = engine.environment.resolveDynamicReference(stack.region, reference, stack.operation?.deployer);
      if (reference.service !== 'ssm') engine.redactor.remember(stack.id, value);
      else if (reference.version === undefined) ssmReadings.push({ property, name: reference.name, value });
      return value;
    },
    type,
  );
  return { properties: conformProperties(type, revealed), ssmReadings };
}
