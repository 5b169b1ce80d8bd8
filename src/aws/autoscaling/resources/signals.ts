import { ResourceFailure, type Signal } from '../../../engine/contract.ts';
import type { Duration } from '../../../engine/definition/policies.ts';
import { waitUntil } from '../../../engine/wait-until.ts';
import type { JsonPath } from '../../../lib/json.ts';
import { bootstrapOf } from '../../common/resources/bootstrap.ts';
import type { GroupWork } from './waits.ts';

/** A wait for the signals of a group's first instances, or of one batch of a rolling update. */
export interface SignalWait {
  count: number;
  timeout: Duration;
  since: number;
  /** Instances from before the batch, whose signals do not count. */
  earlier: string[];
  /**
   * These three describe the whole operation: how many signals it expects, what share must succeed, and how many have
   * not.
   */
  total: number;
  percent: number;
  lost: number;
  path: JsonPath;
}

interface Tally {
  successes: number;
  failures: number;
  /**
   * How many instances may yet signal. It is infinite until one of them is known to have finished without signalling.
   */
  outstanding: number;
}

/**
 * Waits for signals, and returns how many failed or did not come. Throws if the operation cannot tolerate that many.
 */
export async function awaitSignals(work: GroupWork, wait: SignalWait): Promise<number> {
  const { resource, group } = work;
  const { count, total, percent, timeout, path } = wait;
  const needed = count - (total - Math.ceil((total * percent) / 100) - wait.lost);
  const { weight } = work.services.autoScaling.sources.choose(group.record);
  const size = Math.ceil(group.record.settings.DesiredCapacity / weight);
  const tooFew = `It needs ${needed} signals, and the group has ${size} instance${size === 1 ? '' : 's'} to send them.`;
  if (size < needed) resource.progress(tooFew);
  await waitUntil({
    settled: () => {
      const { successes, failures, outstanding } = tally(work, wait);
      const cannotSucceed = count - failures < needed || successes + outstanding < needed;
      return successes + failures >= count || outstanding === 0 || cannotSucceed;
    },
    changed: (signal) => resource.signals.changed(signal),
    deadline: wait.since + timeout.seconds * 1000 * resource.timeFactor(),
    abort: resource.abort,
  });

  const { successes, failures } = tally(work, wait);
  const unsatisfied = `Unable to satisfy ${percent}% MinSuccessfulInstancesPercent requirement`;
  if (successes < needed && count - failures < needed) {
    throw new ResourceFailure(`Received ${failures + wait.lost} FAILURE signal(s) out of ${total}. ${unsatisfied}`, {
      rule: 'failure-signal',
      explanation: 'The bootstrap reported its own failure.',
      path,
    });
  }
  const missing = count - successes - failures;
  if (missing > 0) {
    resource.report(
      `Failed to receive ${missing} resource signal(s) for the current batch.  Each resource signal timeout is counted as a FAILURE.`,
    );
  }
  if (successes >= needed) return Math.max(0, count - successes);

  const reason = `Received ${successes} SUCCESS signal(s) out of ${count}.  ${unsatisfied}`;
  if (size < needed) {
    const explanation = `${tooFew} Lower Count, or raise DesiredCapacity.`;
    throw new ResourceFailure(reason, { rule: 'too-few-instances', explanation, path: [...path, 'Count'] });
  }
  const explanation = `${successes} of ${count} signals came within ${timeout.text}.`;
  throw new ResourceFailure(reason, { rule: 'signal-timeout', explanation, path });
}

function tally(work: GroupWork, { earlier }: SignalWait): Tally {
  const { resource, group } = work;
  const counts = (id: string): boolean => !earlier.includes(id);
  const senders = group.active.map(({ id }) => id).filter(counts);
  const signals = resource.signals.received().filter(({ uniqueId }) => counts(uniqueId));
  const unheard = senders.filter((id) => !signals.some(({ uniqueId }) => uniqueId === id));
  const silent = resource.signals.silentSenders().filter(counts);
  const received = (wanted: Signal['status']): number => signals.filter(({ status }) => status === wanted).length;
  return {
    successes: received('SUCCESS') + countAssumedSignals(work, unheard),
    failures: received('FAILURE'),
    outstanding: silent.length === 0 ? Infinity : unheard.filter((id) => !silent.includes(id)).length,
  };
}

/** When nothing boots, each instance is taken to have sent the signal that its bootstrap would. */
function countAssumedSignals({ resource, services: { ec2, autoScaling }, group }: GroupWork, ids: string[]): number {
  if (ec2.dependencies.compute) return 0;
  if (resource.signals.areAssumed()) return ids.length;
  const declaration = autoScaling.sources.declarationOf(group.record.region, autoScaling.sources.current(group.record));
  const scripts = ids.map((id) => ec2.instances.find(id)?.userData);
  const signalling = [...new Set(scripts)].filter((userData) => {
    const bootstrap = bootstrapOf(resource, userData, declaration?.metadata);
    return bootstrap.signalledResources().has(resource.logicalId) || bootstrap.signalsUnnamed();
  });
  return scripts.filter((userData) => signalling.includes(userData)).length;
}
