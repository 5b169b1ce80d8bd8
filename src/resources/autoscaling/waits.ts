import { type Resource, ResourceFailure } from '../../engine/contract.ts';
import type { Group, Setback } from '../../services/autoscaling/group.ts';
import type { Services } from '../../services/services.ts';

/** One operation on one group. */
export interface GroupWork {
  resource: Resource<unknown>;
  services: Services;
  group: Group;
}

export async function until({ resource, services, group }: GroupWork, isDone: () => boolean): Promise<void> {
  while (!isDone()) await services.autoScaling.reconciler.nextPass(group, resource.abort);
}

/** Waits for the desired number of instances to be in service. AWS goes on trying for many minutes before it fails. */
export function awaitStable(work: GroupWork): Promise<void> {
  const { group } = work;
  return until(work, () => {
    const { DesiredCapacity } = group.record.settings;
    const { members, active, setback } = group;
    // An instance that is on its way out frees what a launch may have lacked.
    const mayFree = members.some(({ state, inServiceAt }) => state === 'Terminating' && inServiceAt !== undefined);
    const isStable = members.filter(({ state }) => state === 'InService').length >= DesiredCapacity;
    if (!isStable && setback && (!mayFree || !setback.ofLaunch)) throw unstable(setback);
    if (active.length < DesiredCapacity && group.isSuspended('Launch')) {
      throw new ResourceFailure('Group did not stabilize.', {
        rule: 'launch-failed',
        explanation: `The group needs ${DesiredCapacity} instances and has ${active.length}, and its Launch process is suspended.`,
      });
    }
    return isStable;
  });
}

/** Waits until none of these instances is in the group. */
export function awaitGone(work: GroupWork, ids: string[]): Promise<void> {
  const { group } = work;
  return until(work, () => {
    const isDone = !ids.some((id) => group.member(id));
    if (!isDone && group.setback && !group.setback.ofLaunch) throw unstable(group.setback);
    return isDone;
  });
}

function unstable({ message, explanation }: Setback): ResourceFailure {
  return new ResourceFailure(`Group did not stabilize. Last scaling activity: ${message}`, {
    rule: 'launch-failed',
    explanation: explanation && `${message} ${explanation}`,
  });
}
