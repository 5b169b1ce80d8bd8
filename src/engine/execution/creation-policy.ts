import { ResourceFailure } from '../contract.ts';
import { readResourceSignal } from '../definition/policies.ts';
import { timeFactorOf } from '../planning/preconditions.ts';
import type { ResourceRecord, Work } from '../state/records.ts';
import { waitUntil } from '../wait-until.ts';
import type { Phase } from './phase.ts';

/** Holds a created resource until its signals have come, and throws if one is a failure or time runs out. */
export async function awaitCreationPolicy(
  phase: Phase,
  record: ResourceRecord,
  work: Work,
  abort: AbortSignal,
): Promise<void> {
  const { engine, stack } = phase;
  const handler = engine.environment.handlerFor(record.type, record.recorded);
  const policy = readResourceSignal(record.resolved.creationPolicy);
  if (!policy || handler.signalSenders) return;
  const { count, timeout, path } = policy;
  if (!handler.acceptsSignals) {
    if (!handler.recorded) return;
    const message = `Its CreationPolicy is not waited for, because nothing boots for ${record.type}.`;
    return engine.journal.addNotice(stack, record.logicalId, {
      kind: 'lenient',
      name: 'creation-policy',
      message,
      path,
    });
  }

  const { clock } = engine.environment;
  const since = (work.signalsAwaitedSince ??= clock.now());
  phase.save(record);
  let missing = count;
  const isMet = (): boolean => missing <= 0 || engine.signals.isAssumed(stack.id, record);
  await waitUntil({
    settled: () => {
      const signals = engine.signals.list(stack.id, work.token);
      const failure = signals.find(({ status }) => status === 'FAILURE');
      if (failure) {
        throw new ResourceFailure(`Received FAILURE signal with UniqueId ${failure.uniqueId}`, {
          rule: 'failure-signal',
          explanation: 'The bootstrap reported its own failure.',
          path,
        });
      }
      missing = count - signals.length;
      return isMet() || engine.signals.silentSenders(stack.id, work.token).length > 0;
    },
    changed: (signal) => engine.signals.next(stack.id, signal),
    deadline: () => since + timeout.seconds * 1000 * timeFactorOf(engine, stack),
    clock,
    abort,
  });
  if (isMet()) return;
  throw new ResourceFailure(`Failed to receive ${missing} resource signal(s) within the specified duration`, {
    rule: 'signal-timeout',
    explanation: `${count - missing} of ${count} signals came within ${timeout.text}.`,
    path,
  });
}
