import type { RemovalPolicy } from '../template/model.ts';
import type { ExistingResource } from './contract.ts';
import { fail } from './failure.ts';
import { beginWork } from './perform.ts';
import type { Phase } from './phase.ts';
import type { ResourceRecord } from './records.ts';
import { resourceView } from './resource-view.ts';
import { Walk } from './walk.ts';

/**
 * Deletes resources, each after those that depend on it, and gives the logical ids of those that failed.
 * With `letGo` they leave the stack whether or not they could be deleted.
 */
export async function removeAll(
  phase: Phase,
  records: ResourceRecord[],
  { letGo }: { letGo: boolean },
): Promise<string[]> {
  const dependents = new Map<string, ResourceRecord[]>(records.map(({ id }) => [id, []]));
  for (const record of records) for (const id of record.dependsOn) dependents.get(id)?.push(record);

  const failed = new Set<string>();
  const walk = new Walk<ResourceRecord>(
    (record) => dependents.get(record.id) ?? [],
    async (record) => {
      const removed = await remove(phase, record, policyFor(phase, record));
      if (!removed && phase.stack.operation?.forceDelete) {
        phase.setStatus(record, 'DELETE_SKIPPED');
        return true;
      }
      if (!removed) failed.add(record.logicalId);
      if (letGo || (removed && record.retired)) phase.forget(record);
      return removed || letGo;
    },
  );
  await walk.run(records);
  return [...failed];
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
    const { environment, runner } = phase.engine;
    try {
      const resource = resourceView(phase, record, work, runner.stopping) as ExistingResource<unknown>;
      await environment.handlerFor(record.type).delete(resource, environment.services);
    } catch (error) {
      fail(phase, record, 'DELETE_FAILED', error);
      return false;
    }
    phase.throwIfStopping();
  }
  record.work = undefined;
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
