import type { Group } from './group.ts';
import { needsSpot } from './instance-mix.ts';
import type { LaunchSource, Member } from './model.ts';

// This file chooses the instance that a shrinking group terminates.

/** Narrows down candidates, which come oldest first. */
type Preference = (candidates: Member[], isCurrent: (source: LaunchSource) => boolean) => Member[];

const outdated: Preference = (candidates, isCurrent) => candidates.filter(({ source }) => !isCurrent(source));
const noPreference: Preference = (candidates) => candidates;

export const TERMINATION_POLICIES = new Map<string, Preference>([
  ['Default', outdated],
  ['OldestLaunchConfiguration', outdated],
  ['OldestLaunchTemplate', outdated],
  ['OldestInstance', (candidates) => candidates.slice(0, 1)],
  ['NewestInstance', (candidates) => candidates.slice(-1)],
  ['AllocationStrategy', noPreference],
  ['ClosestToNextInstanceHour', noPreference],
]);

/**
 * Returns the instance that a shrinking group gives up: one from its fullest zone, chosen by its termination policies.
 */
export function nextToTerminate(
  { active, record }: Group,
  isCurrent: (source: LaunchSource) => boolean,
): Member | undefined {
  const sizes = zoneSizes(active);
  const { AvailabilityZones, TerminationPolicies } = record.settings;
  const sizeOf = ({ zone }: Member): number => (AvailabilityZones.includes(zone) ? (sizes.get(zone) ?? 0) : Infinity);
  const { MixedInstancesPolicy, DesiredCapacity } = record.settings;
  const all = active.filter(({ protectedFromScaleIn }) => !protectedFromScaleIn);
  // The purchase option that has more than its share gives up an instance first.
  const onDemand = all.filter(({ spot }) => !spot);
  const hasSpare = needsSpot(
    MixedInstancesPolicy,
    DesiredCapacity,
    active.filter((each) => each !== onDemand[0]),
  );
  const surplus = hasSpare ? onDemand : all.filter(({ spot }) => spot);
  const unprotected = surplus.length > 0 ? surplus : all;
  const fullest = Math.max(...unprotected.map(sizeOf));
  let candidates = unprotected.filter((member) => sizeOf(member) === fullest);
  for (const name of TerminationPolicies) {
    const preferred = TERMINATION_POLICIES.get(name)?.(candidates, isCurrent) ?? [];
    if (preferred.length > 0) candidates = preferred;
  }
  return candidates[0];
}

export function zoneSizes(members: Member[]): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const { zone } of members) sizes.set(zone, (sizes.get(zone) ?? 0) + 1);
  return sizes;
}
