import { validationError } from '../../lib/api-error.ts';
import type { Signal } from '../contract.ts';
import type { Engine } from '../engine.ts';
import type { ResourceRecord, Stack } from '../state/records.ts';

export function requireResource(engine: Engine, stack: Stack, logicalId: string, stackName: string): ResourceRecord {
  const record = engine.resources.get(stack.id, logicalId);
  if (record) return record;
  throw validationError(`Resource ${logicalId} does not exist for stack ${stackName}`);
}

export function signalResource(engine: Engine, stack: Stack, logicalId: string, signal: Signal): void {
  if (!['CREATE_IN_PROGRESS', 'UPDATE_IN_PROGRESS', 'UPDATE_ROLLBACK_IN_PROGRESS'].includes(stack.status)) {
    throw validationError(`Stack ${stack.id} is in ${stack.status} state and cannot be signaled`);
  }
  const record = requireResource(engine, stack, logicalId, stack.name);
  const { work, type, status, physicalId = '' } = record;
  const handler = engine.environment.handlerFor(type, record.recorded);
  if (!handler.acceptsSignals && !handler.recorded) {
    const { refusesSignals } = handler;
    throw validationError(
      `Resource ${logicalId} is of type ${refusesSignals?.typeName ?? type} and cannot be signaled`,
      refusesSignals?.cure(logicalId),
    );
  }
  if (!work) throw validationError(`Resource ${logicalId} is in ${status} state and cannot be signaled`);

  const senders = handler.signalSenders?.(physicalId, stack.region, engine.environment.services);
  if (!handler.countsAnySignal && !(senders ?? [physicalId]).includes(signal.uniqueId)) {
    const wanted = senders ? "the id of one of the group's instances" : `the instance's own id, ${physicalId}`;
    const message = `A signal with UniqueId ${signal.uniqueId} does not count: AWS wants ${wanted}.`;
    return engine.journal.addNotice(stack, logicalId, { kind: 'note', message, path: ['CreationPolicy'] });
  }
  if (!engine.signals.add(stack.id, work.token, signal)) return;
  // Outside a group, a FAILURE signal gets no event of its own, because the resource fails a moment later.
  if (signal.status === 'FAILURE' && !senders) return;
  const reason = `Received ${signal.status} signal with UniqueId ${signal.uniqueId}`;
  engine.journal.record(stack, { logicalId, physicalId, type, status, reason, properties: record.resolved.properties });
}
