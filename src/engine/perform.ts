import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../protocol/json.ts';
import type { Attributes, ExistingResource } from './contract.ts';
import { awaitCreationPolicy } from './creation-policy.ts';
import { Consequence, fail } from './failure.ts';
import type { Phase } from './phase.ts';
import type { ResourceRecord, Work } from './records.ts';
import { resourceView } from './resource-view.ts';

export function beginWork(record: ResourceRecord, action: Work['action'], previous?: JsonObject): Work {
  record.work = { action, token: randomUUID(), startedAt: Date.now(), checkpoint: {}, previous };
  return record.work;
}

/** Runs the stored create or update of a resource, for the first time or again, and says whether it succeeded. */
export async function perform(phase: Phase, record: ResourceRecord, cancelled: AbortSignal): Promise<boolean> {
  const { work } = record;
  if (!work) return true;
  const { environment } = phase.engine;
  const handler = environment.handlerFor(record.type);
  const resource = resourceView(phase, record, work, cancelled);
  const verb = work.action === 'create' ? 'CREATE' : 'UPDATE';
  try {
    if (work.action === 'update') {
      const existing = resource as ExistingResource<unknown>;
      keepAttributes(phase, record, await handler.update(existing, environment.services, work.previous));
    } else {
      if (work.signalsAwaitedSince === undefined) {
        keepAttributes(phase, record, await handler.create(resource, environment.services));
      }
      if (record.resolved.creationPolicy) await awaitCreationPolicy(phase, record, work, cancelled);
    }
  } catch (error) {
    const cancellation = new Consequence(`Resource ${verb === 'CREATE' ? 'creation' : 'update'} cancelled`);
    fail(phase, record, `${verb}_FAILED`, cancelled.aborted ? cancellation : error);
    return false;
  }
  phase.throwIfStopping();
  Object.assign(record, { work: undefined, created: true, partlyUpdated: undefined });
  phase.setStatus(record, `${verb}_COMPLETE`);
  return true;
}

function keepAttributes({ engine, stack }: Phase, record: ResourceRecord, attributes: Attributes): void {
  record.attributes = attributes;
  if (typeof attributes.SecretAccessKey === 'string') engine.redactor.remember(stack.id, attributes.SecretAccessKey);
}
