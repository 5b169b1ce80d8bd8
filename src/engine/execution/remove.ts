import type { BoundTemplate, RemovalPolicy } from '../../template/model.ts';
import type { ExistingResource } from '../contract.ts';
import type { ResourceRecord } from '../state/records.ts';
import { fail } from './failure.ts';
import { authorize, beginWork, needsAuthorizing } from './perform.ts';
import type { Phase } from './phase.ts';
import { resourceView } from './resource-view.ts';
import { Walk } from './walk.ts';

/** Deletes all of a stack's resources, each after those that depend on it, and gives the logical ids of those that failed. */
export async function removeAll(phase: Phase): Promise<string[]> {
  const failed = new Set<string>();
  const records = [...phase.resources.values(), ...phase.retired];
  await walkBackwards(records, async (record) => {
    if (!(await remove(phase, record, policyFor(phase, record)))) {
      if (!phase.stack.operation?.forceDelete) {
        failed.add(record.logicalId);
        return false;
      }
      phase.engine.retained.add(phase.stack, record);
      phase.setStatus(record, 'DELETE_SKIPPED');
    }
    if (record.retired || record.refused) phase.forget(record);
    return true;
  });
  return [...failed];
}

/**
 * Deletes what the deployed definition no longer has, here and in nested stacks, and says whether all of it went.
 * As on AWS, what cannot be deleted is let go.
 */
export async function removeLeftovers(phase: Phase, template: BoundTemplate): Promise<boolean> {
  const { stacks } = phase.engine;
  const isLeftover = (record: ResourceRecord): boolean =>
    record.retired !== undefined || !template.resources.has(record.logicalId);
  const children = stacks.children(phase.stack.id).filter(({ status }) => status.endsWith('_CLEANUP_IN_PROGRESS'));
  const waiting = new Set<string | undefined>(children.map(({ id }) => id));
  const records = [...phase.retired, ...phase.resources.values()];
  let allDeleted = true;
  await walkBackwards(
    records.filter((record) => isLeftover(record) || waiting.has(record.physicalId)),
    async (record) => {
      if (record.physicalId !== undefined && waiting.has(record.physicalId)) await phase.runner.run(record.physicalId);
      phase.throwIfStopping();
      if (!isLeftover(record)) {
        phase.setStatus({ ...record, dependedOn: undefined }, 'UPDATE_COMPLETE');
        return true;
      }
      // A replacement that has the physical id of what it replaced is the same thing.
      const livesOn = record.retired && record.physicalId === phase.resources.get(record.logicalId)?.physicalId;
      if (!livesOn && !(await remove(phase, record, policyFor(phase, record)))) allDeleted = false;
      phase.forget(record);
      return true;
    },
  );
  return allDeleted;
}

/** Visits each record after those that depend on it, or that hold leftovers which do. */
function walkBackwards(
  records: ResourceRecord[],
  visit: (record: ResourceRecord) => Promise<boolean>,
): Promise<boolean> {
  const dependents = new Map<string, ResourceRecord[]>(records.map(({ id }) => [id, []]));
  const dependentsOf = (record: ResourceRecord): ResourceRecord[] => dependents.get(record.id) ?? [];
  const addEdges = (record: ResourceRecord, ids: string[]): void => {
    for (const id of ids) dependents.get(id)?.push(record);
  };
  for (const record of records) if (!record.dependedOn) addEdges(record, record.dependsOn);
  // Two definitions may order the same stacks both ways, and then the first edge wins.
  for (const record of records) {
    if (!record.dependedOn) continue;
    const earlier = new Set([record]);
    for (const each of earlier) for (const dependent of dependentsOf(each)) earlier.add(dependent);
    const closing = new Set([...earlier].map(({ id }) => id));
    addEdges(
      record,
      [...record.dependedOn, ...record.dependsOn].filter((id) => !closing.has(id)),
    );
  }
  return new Walk(dependentsOf, visit).run(records);
}

/** Deletes one resource, unless its policy keeps it, and says whether it is out of the way. */
export async function remove(phase: Phase, record: ResourceRecord, policy: RemovalPolicy): Promise<boolean> {
  phase.throwIfStopping();
  if (record.status === 'DELETE_COMPLETE' || record.status === 'DELETE_SKIPPED') return true;
  if (record.status === 'DELETE_FAILED' && record.phaseId === phase.stack.phaseId) return false;
  const kept = policy === 'Retain' && record.physicalId !== undefined;
  if (record.physicalId !== undefined && !kept) {
    let { work } = record;
    if (work?.action !== 'delete') {
      work = beginWork(record, 'delete');
      phase.setStatus(record, 'DELETE_IN_PROGRESS');
    }
    const { environment } = phase.engine;
    try {
      const resource = resourceView(phase, record, work, phase.runner.stopping) as ExistingResource<unknown>;
      if (needsAuthorizing(phase, work))
        await authorize(phase, record, resource, { action: 'delete', snapshot: policy === 'Snapshot' });
      const handler = environment.handlerFor(record.type, record.recorded);
      await handler.delete(resource, environment.services, policy === 'Snapshot' ? policy : 'Delete');
    } catch (error) {
      fail(phase, record, 'DELETE_FAILED', error);
      return false;
    }
    phase.throwIfStopping();
  }
  record.work = undefined;
  if (kept) phase.engine.retained.add(phase.stack, record);
  phase.setStatus(record, kept ? 'DELETE_SKIPPED' : 'DELETE_COMPLETE');
  return true;
}

function policyFor({ stack, undoesCreation }: Phase, record: ResourceRecord): RemovalPolicy {
  const { operation } = stack;
  if (stack.status === 'DELETE_IN_PROGRESS' && operation?.skip?.includes(record.logicalId)) return 'Retain';
  if (record.retired === 'abandoned') return 'Delete';
  const policy = (record.retired ? record.updateReplacePolicy : record.deletionPolicy) ?? 'Delete';
  if (policy === 'RetainExceptOnCreate') return undoesCreation ? 'Delete' : 'Retain';
  return undoesCreation && operation?.retainExceptOnCreate ? 'Delete' : policy;
}
