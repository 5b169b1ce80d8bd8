import { type Resource, ResourceFailure } from '../../../engine/contract.ts';
import type { Services } from '../../services.ts';
import type { Group, ScalingFailure } from '../group.ts';
import { openActions } from '../hooks.ts';
import { capacityOf } from '../instance-mix.ts';

// These functions wait, during an operation on a group, for its instances to come into service or to go.

/** One operation on one group. */
export interface GroupWork {
  resource: Resource<unknown>;
  services: Services;
  group: Group;
}

export async function until({ resource, services, group }: GroupWork, isDone: () => boolean): Promise<void> {
  let told = '';
  while (!isDone()) {
    const names = new Set(group.members.flatMap(openActions).map(({ hook }) => hook.LifecycleHookName));
    const holding = [...names].join(', ');
    if (holding && holding !== told) resource.progress(`Waiting for the lifecycle hook ${holding} to be completed.`);
    told = holding;
    if (group.record.deleting && group.members.length === 0) throw new ResourceFailure('The group was deleted.');
    await services.autoScaling.reconciler.nextPass(group, resource.abort);
  }
}

/** Waits for the desired number of instances to be in service. AWS goes on trying for many minutes before it fails. */
export function awaitStable(work: GroupWork): Promise<void> {
  const { group } = work;
  return until(work, () => {
    const { DesiredCapacity } = group.record.settings;
    const { members, active, lastingFailure: failure } = group;
    const isStable = capacityOf(members.filter(({ state }) => state === 'InService')) >= DesiredCapacity;
    if (!isStable && failure) throw unstable(failure);
    if (capacityOf(active) < DesiredCapacity && group.isSuspended('Launch')) {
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
    if (!isDone && group.failure && !group.failure.ofLaunch) throw unstable(group.failure);
    return isDone;
  });
}

export function unstable({ message, explanation, path, ofHook }: ScalingFailure): ResourceFailure {
  return new ResourceFailure(`Group did not stabilize. Last scaling activity: ${message}`, {
    rule: ofHook ? 'lifecycle-hook' : 'launch-failed',
    explanation: ofHook ? explanation : explanation && `${message} ${explanation}`,
    path,
  });
}
