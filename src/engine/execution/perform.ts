import { randomUUID } from 'node:crypto';
import type { Attributes, ExistingResource, Resource, Step } from '../contract.ts';
import type { ResourceRecord, Work } from '../state/records.ts';
import { applyConstraints } from './constraints.ts';
import { awaitCreationPolicy } from './creation-policy.ts';
import { Consequence, fail } from './failure.ts';
import type { Phase } from './phase.ts';
import { resourceView } from './resource-view.ts';

// This file calls a handler's `create` or `update`, once the work is stored and authorised.

export function beginWork(record: ResourceRecord, action: Work['action'], before?: ResourceRecord): Work {
  const { properties: previous, tags: previousTags } = before ?? {};
  record.work = { action, token: randomUUID(), startedAt: Date.now(), checkpoint: {}, previous, previousTags };
  return record.work;
}

/** Says whether the operation has a deployer who has yet to be allowed this work. */
export function needsAuthorizing({ stack }: Phase, work: Work): boolean {
  return stack.operation?.deployer !== undefined && !work.authorized;
}

/** Throws unless the operation's deployer may take this step. */
export async function authorize(
  phase: Phase,
  record: ResourceRecord,
  resource: Resource<unknown>,
  step: Step,
): Promise<void> {
  await phase.engine.environment.authorize(phase.stack.operation!.deployer!, resource, step);
  phase.throwIfStopping();
  record.work!.authorized = true;
  phase.save(record);
}

function stepOf(record: ResourceRecord, { action, previous = {}, previousTags = record.tags }: Work): Step {
  return action === 'update' ? { action, previous, previousStackTags: previousTags } : { action: 'create' };
}

/** Runs the stored create or update of a resource, for the first time or again, and says whether it succeeded. */
export async function perform(phase: Phase, record: ResourceRecord, cancelled: AbortSignal): Promise<boolean> {
  const { work } = record;
  if (!work) return true;
  const { environment } = phase.engine;
  const handler = environment.handlerFor(record.type, record.recorded);
  const resource = resourceView(phase, record, work, cancelled);
  const verb = work.action === 'create' ? 'CREATE' : 'UPDATE';
  try {
    const unworded = applyConstraints(phase, record, work);
    if (needsAuthorizing(phase, work)) await authorize(phase, record, resource, stepOf(record, work));
    if (work.action === 'update') {
      const existing = resource as ExistingResource<unknown>;
      keepAttributes(phase, record, await handler.update(existing, environment.services, work.previous));
      if (unworded) throw unworded;
    } else {
      if (work.signalsAwaitedSince === undefined) {
        keepAttributes(phase, record, await handler.create(resource, environment.services));
      }
      if (unworded) throw unworded;
      if (record.resolved.creationPolicy) await awaitCreationPolicy(phase, record, work, cancelled);
    }
  } catch (error) {
    // The next update is authorised by what it changes, so one that was never allowed must not count as deployed.
    if (work.previous && needsAuthorizing(phase, work))
      Object.assign(record, { properties: work.previous, tags: work.previousTags ?? record.tags });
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
  const { secretProperties = [], secretAttributes = [] } = engine.environment.handlerFor(record.type, record.recorded);
  const secrets = [
    ...secretProperties.map((name) => record.properties[name]),
    ...secretAttributes.map((name) => attributes[name]),
  ];
  for (const secret of secrets) if (typeof secret === 'string') engine.redactor.remember(stack.id, secret);
}
