import { setTimeout as sleep } from 'node:timers/promises';
import { diagnoseBalancers } from '../../diagnose/collect/balancers.ts';
import { diagnoseDistributions } from '../../diagnose/collect/distributions.ts';
import { masked } from '../../diagnose/collect/examine.ts';
import { startOf } from '../../diagnose/collect/failures.ts';
import { diagnoseHooks } from '../../diagnose/collect/lifecycle-hooks.ts';
import { diagnoseLostMachines } from '../../diagnose/collect/lost-machines.ts';
import type { VisitorSources } from '../../diagnose/collect/sources.ts';
import type { Stack } from '../../engine/state/records.ts';
import type { Outcome } from '../../protocol/control/control.ts';
import { endingOf } from './outcome.ts';

/** `why` must answer while the container runtime is down, for which a check of volumes would wait. */
const VOLUME_CHECK_MS = 2000;

/** `stackyard why`: the outcome of a stack's last create or update, whichever client asked for it, and of all since. */
export async function why(sources: VisitorSources, stack: Stack): Promise<Outcome> {
  // Whether it failed is for the facts to say: AWS's status may be complete, or still in progress.
  const { outcome } = await endingOf(sources, stack, { startedAt: startOf(stack), succeeded: true });
  await Promise.race([sources.services.efs.checkAllVolumes(), sleep(VOLUME_CHECK_MS, undefined, { ref: false })]);
  const since = [
    ...diagnoseLostMachines(sources, stack),
    ...diagnoseHooks(sources, stack),
    ...(await diagnoseBalancers(sources, stack)),
    ...(await diagnoseDistributions(sources, stack)),
  ];
  return {
    ...outcome,
    diagnosis: [...outcome.diagnosis, ...masked(since, sources.engine.redactor.maskerFor(stack.id))],
  };
}
