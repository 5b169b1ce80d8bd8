import { isJsonObject, type JsonObject } from '../protocol/json.ts';
import { ResourceFailure } from './contract.ts';
import type { Phase } from './phase.ts';
import type { ResourceRecord, Work } from './records.ts';
import { waitUntil } from './wait-until.ts';

const PATH = ['CreationPolicy', 'ResourceSignal'];
const LONGEST_TIMEOUT_SECONDS = 12 * 60 * 60;

/** Holds a created resource until its signals have come, and throws if one is a failure or time runs out. */
export async function awaitCreationPolicy(
  phase: Phase,
  record: ResourceRecord,
  work: Work,
  abort: AbortSignal,
): Promise<void> {
  const { engine, stack } = phase;
  const { ResourceSignal: policy } = record.resolved.creationPolicy ?? {};
  if (!isJsonObject(policy)) return;
  const { count, timeout, seconds } = readPolicy(policy);
  const handler = engine.environment.handlerFor(record.type);
  if (!handler.acceptsSignals) {
    if (!handler.recorded) return;
    const message = `Its CreationPolicy is not waited for, because nothing boots for ${record.type}.`;
    return engine.journal.addNotice(stack, record.logicalId, { kind: 'lenient', message, path: PATH });
  }

  work.signalsAwaitedSince ??= Date.now();
  phase.save(record);
  let missing = count;
  const isMet = (): boolean => missing <= 0 || engine.signals.isAssumed(stack.id, record.logicalId);
  await waitUntil({
    settled: () => {
      const signals = engine.signals.list(stack.id, work.token);
      const failure = signals.find(({ status }) => status === 'FAILURE');
      if (failure) {
        throw new ResourceFailure(`Received FAILURE signal with UniqueId ${failure.uniqueId}`, {
          rule: 'failure-signal',
          explanation: 'The bootstrap reported its own failure.',
          path: PATH,
        });
      }
      missing = count - signals.length;
      return isMet() || engine.signals.isAbandoned(stack.id, work.token);
    },
    changed: (signal) => engine.signals.next(stack.id, signal),
    deadline: work.signalsAwaitedSince + seconds * 1000,
    abort,
  });
  if (isMet()) return;
  throw new ResourceFailure(`Failed to receive ${missing} resource signal(s) within the specified duration`, {
    rule: 'signal-timeout',
    explanation: `${count - missing} of ${count} signals came within ${timeout}.`,
    path: PATH,
  });
}

function readPolicy({ Count = '1', Timeout: timeout = 'PT5M' }: JsonObject): {
  count: number;
  timeout: string;
  seconds: number;
} {
  if (typeof Count !== 'string' || !/^\d+$/.test(Count)) {
    throw new ResourceFailure('Invalid value for ResourceSignal Count: it must be a whole number', {
      path: [...PATH, 'Count'],
    });
  }
  const parts = typeof timeout === 'string' ? /^PT(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?$/.exec(timeout) : null;
  const seconds = parts?.slice(1).reduce((total, part) => total * 60 + (Number(part) || 0), 0);
  if (typeof timeout !== 'string' || seconds === undefined || seconds > LONGEST_TIMEOUT_SECONDS) {
    throw new ResourceFailure('Invalid value for ResourceSignal Timeout: it must be an ISO 8601 duration', {
      explanation: 'Write it as PT#H#M#S, such as PT15M, and at most 12 hours.',
      path: [...PATH, 'Timeout'],
    });
  }
  return { count: Number(Count), timeout, seconds };
}
