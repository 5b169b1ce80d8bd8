import { isDeepStrictEqual } from 'node:util';
import type { Group } from './group.ts';
import type { LaunchSource, Member } from './model.ts';

/** Narrows down candidates, which come oldest first. */
type Preference = (candidates: Member[], current: LaunchSource) => Member[];

const outdated: Preference = (candidates, current) =>
  candidates.filter(({ source }) => !isDeepStrictEqual(source, current));
const indifferent: Preference = (candidates) => candidates;

export const TERMINATION_POLICIES = new Map<string, Preference>([
  ['Default', outdated],
  ['OldestLaunchConfiguration', outdated],
  ['OldestLaunchTemplate', outdated],
  ['OldestInstance', (candidates) => candidates.slice(0, 1)],
  ['NewestInstance', (candidates) => candidates.slice(-1)],
  ['AllocationStrategy', indifferent],
  ['ClosestToNextInstanceHour', indifferent],
]);

/** The instance that a shrinking group gives up: one from its fullest zone, chosen by its termination policies. */
export function nextToTerminate({ active, record }: Group, current: LaunchSource): Member | undefined {
  const sizes = zoneSizes(active);
  const { AvailabilityZones, TerminationPolicies } = record.settings;
  const sizeOf = ({ zone }: Member): number => (AvailabilityZones.includes(zone) ? (sizes.get(zone) ?? 0) : Infinity);
  const unprotected = active.filter(({ protectedFromScaleIn }) => !protectedFromScaleIn);
  const fullest = Math.max(...unprotected.map(sizeOf));
  let candidates = unprotected.filter((member) => sizeOf(member) === fullest);
  for (const name of TerminationPolicies) {
    const preferred = TERMINATION_POLICIES.get(name)?.(candidates, current) ?? [];
    if (preferred.length > 0) candidates = preferred;
  }
  return candidates[0];
}

export function zoneSizes(members: Member[]): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const { zone } of members) sizes.set(zone, (sizes.get(zone) ?? 0) + 1);
  return sizes;
}
