import type { Engine } from '../engine.ts';
import { validationError } from '../errors.ts';
import type { ResourceRecord, Stack } from '../records.ts';
import type { Signal } from '../signals.ts';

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
  const handler = engine.environment.handlerFor(type);
  if (!handler.acceptsSignals && !handler.recorded) {
    throw validationError(`Resource ${logicalId} is of type ${handler.signalledAs ?? type} and cannot be signaled`);
  }
  if (!work) throw validationError(`Resource ${logicalId} is in ${status} state and cannot be signaled`);

  if (!handler.countsAnySignal && signal.uniqueId !== physicalId) {
    const message = `A signal with UniqueId ${signal.uniqueId} does not count: AWS wants the instance's own id, ${physicalId}.`;
    return engine.journal.addNotice(stack, logicalId, { kind: 'note', message, path: ['CreationPolicy'] });
  }
  // A failure shows as the resource's own, a moment later.
  if (!engine.signals.add(stack.id, work.token, signal) || signal.status === 'FAILURE') return;
  const reason = `Received SUCCESS signal with UniqueId ${signal.uniqueId}`;
  engine.journal.record(stack, { logicalId, physicalId, type, status, reason, properties: record.resolved.properties });
}
