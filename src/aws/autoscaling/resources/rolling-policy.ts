import { type Duration, PolicyPart } from '../../../engine/definition/policies.ts';
import type { JsonObject, JsonPath } from '../../../lib/json.ts';
import { checkProcesses } from '../group.ts';

export interface RollingPolicy {
  maxBatchSize: number;
  minInService: number;
  percent: number;
  waitsForSignals: boolean;
  /** The pause after each batch or, when the update waits for signals, their time-out. */
  pause: Duration;
  suspends: readonly string[];
  path: JsonPath;
}

export function readRollingPolicy(updatePolicy: JsonObject | undefined): RollingPolicy | undefined {
  const part = new PolicyPart('UpdatePolicy', updatePolicy, 'AutoScalingRollingUpdate');
  if (!part.isGiven) return undefined;
  const waitsForSignals = part.flag('WaitOnResourceSignals');
  return {
    maxBatchSize: part.number('MaxBatchSize', 1, { min: 1 }),
    minInService: part.number('MinInstancesInService', 0),
    percent: part.number('MinSuccessfulInstancesPercent', 100, { max: 100 }),
    waitsForSignals,
    pause: part.duration('PauseTime', waitsForSignals ? 'PT5M' : 'PT0S', 1),
    suspends: checkProcesses(part.list('SuspendProcesses')),
    path: part.path,
  };
}

/** Words the event that opens a rolling update. */
export function announcement(policy: RollingPolicy, obsolete: number, batchSize: number): string {
  const { minInService, waitsForSignals, pause } = policy;
  const keeping = minInService > 0 ? `, while keeping at least ${minInService} instance(s) in service` : '';
  const opening = `Rolling update initiated. Terminating ${obsolete} obsolete instance(s) in batches of ${batchSize}${keeping}.`;
  if (!waitsForSignals && pause.seconds === 0) return opening;
  const wait = waitsForSignals ? 'Waiting on resource signals with a timeout of' : 'Pausing for';
  return `${opening} ${wait} ${pause.text} when new instances are added to the autoscaling group.`;
}
