import { randomUUID } from 'node:crypto';
import type { Resource } from '../contract.ts';
import { generateName } from '../generate-name.ts';
import { timeFactorOf } from '../planning/preconditions.ts';
import type { ResourceRecord, Work } from '../state/records.ts';
import { resourcePath } from '../state/stack-store.ts';
import { NestedStack } from './nested-stack.ts';
import type { Phase } from './phase.ts';

const REPLACED = 'Requested update required the provider to create a new physical resource';

/** What a handler sees of a resource and may do to it. */
export function resourceView(phase: Phase, record: ResourceRecord, work: Work, abort: AbortSignal): Resource<unknown> {
  const { engine, stack } = phase;
  const { logicalId } = record;
  const view: Resource<unknown> = {
    stack,
    logicalId,
    type: record.type,
    properties: record.properties,
    metadata: record.resolved.metadata,
    stackTags: [
      ...record.tags,
      { Key: 'aws:cloudformation:stack-name', Value: stack.name },
      { Key: 'aws:cloudformation:logical-id', Value: logicalId },
      { Key: 'aws:cloudformation:stack-id', Value: stack.id },
    ],
    token: work.token,
    startedAt: work.startedAt,
    clock: engine.environment.clock,
    timeFactor: () => timeFactorOf(engine, stack),
    attributes: record.attributes,
    checkpoint: work.checkpoint,
    abort,
    stopping: phase.runner.stopping,
    rollingBack: phase.rollingBack,
    creationPolicy: record.resolved.creationPolicy,
    updatePolicy: record.resolved.updatePolicy,
    signals: {
      received: () => engine.signals.list(stack.id, work.token),
      areAssumed: () => engine.signals.isAssumed(stack.id, { logicalId: '', type: record.type }),
      silentSenders: () => engine.signals.silentSenders(stack.id, work.token),
      changed: (signal) => engine.signals.next(stack.id, signal),
    },
    shortcuts: stack.operation?.shortcuts ?? {},
    get path() {
      return resourcePath(engine, stack, logicalId);
    },
    get physicalId() {
      return record.physicalId;
    },
    get child() {
      return new NestedStack(phase, view);
    },

    metadataOf: (other) => engine.resources.get(stack.id, other)?.resolved.metadata,
    readings: () => phase.readingsOf(logicalId),
    declared: () => phase.declared,
    identify(physicalId) {
      if (record.physicalId === physicalId) return physicalId;
      record.physicalId = physicalId;
      phase.setStatus(record, record.status, 'Resource creation Initiated');
      return physicalId;
    },
    replaceWith(physicalId) {
      const { status, updateReplacePolicy } = record;
      const retired = phase.rollingBack ? 'abandoned' : 'replaced';
      phase.save({ ...work.original!, status, retired, updateReplacePolicy });
      phase.setStatus(Object.assign(record, { id: randomUUID(), physicalId }), status, REPLACED);
    },
    saveCheckpoint(values) {
      Object.assign(work.checkpoint, values);
      phase.save(record);
    },
    generateName: (maxLength) => generateName(stack.name, logicalId, work.token, maxLength),
    report: (reason) => phase.setStatus(record, record.status, reason),
    progress: (line) => void engine.journal.emit('progress', stack, logicalId, line),
    notice: (notice) => engine.journal.addNotice(stack, logicalId, notice),
    assumeSignals: (targets) => engine.signals.assume(stack.id, logicalId, targets),
    siblingsSettled: (types) => phase.siblingsSettled(logicalId, types),
  };
  return view;
}
