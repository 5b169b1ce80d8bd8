import { matchesPattern, starPattern } from '../../lib/wildcards.ts';
import { offerings } from '../../schemas/constraints.ts';
import type { InstanceRequirements } from '../../schemas/requests/groups.ts';
import { isNeverOffered } from '../../schemas/requests/launches.ts';
import type { Architecture } from '../../schemas/systems.ts';
import type { Member, MixedInstancesPolicy } from './model.ts';

// This file applies a mixed instances policy: which type meets its requirements, and which instances are Spot.

export interface TypeShape {
  type: string;
  vcpu: number;
  'memory-mib': number;
}

/** The vCPUs of the sizes below `2xlarge`. Each `xlarge` above that adds four. */
const VCPUS: Record<string, number> = { medium: 1, large: 2, xlarge: 4 };
const GIB_PER_VCPU: Record<string, number> = { c: 2, m: 4, r: 8 };
const BURSTABLE_GIB: Record<string, number> = {
  nano: 0.5,
  micro: 1,
  small: 2,
  medium: 4,
  large: 8,
  xlarge: 16,
  '2xlarge': 32,
};
const MAKERS: Record<string, string> = { a: 'amd', g: 'amazon-web-services' };

/** Returns the size of a general, compute, memory or burstable type, which follows from its name. */
function shapeOf(type: string): (TypeShape & { maker: string; burstable: boolean }) | undefined {
  const [, family = '', maker = '', size = ''] =
    /^([cmr](?=[5-9])|t(?=[34]))\d([agi]?)\.(\d*x?[a-km-z]*large|[mns][a-z]+)$/.exec(type) ?? [];
  const burstable = family === 't';
  const usual = VCPUS[size] ?? 4 * Number.parseInt(size, 10);
  const vcpu = burstable ? Math.max(2, usual || 0) : usual;
  const gib = burstable ? BURSTABLE_GIB[size] : vcpu * (GIB_PER_VCPU[family] ?? 0);
  return gib ? { type, vcpu, 'memory-mib': gib * 1024, maker: MAKERS[maker] ?? 'intel', burstable } : undefined;
}

/** Returns the smallest of the common types that meets the requirements. There are no prices to choose by. */
export function smallestType(
  requirements: InstanceRequirements,
  region: string,
  architecture: Architecture | undefined,
): TypeShape | undefined {
  const { VCpuCount, MemoryMiB, CpuManufacturers, AllowedInstanceTypes, ExcludedInstanceTypes } = requirements;
  const { BurstablePerformance = 'excluded' } = requirements;
  const within = (value: number, { Min = 0, Max = Infinity } = {}): boolean => value >= Min && value <= Max;
  const among = (type: string, patterns: string[] = []): boolean =>
    patterns.some((each) => matchesPattern(starPattern(each), type));
  return offerings()
    .instanceTypes.ec2.all.flatMap((type) => shapeOf(type) ?? [])
    .filter(
      (shape) =>
        within(shape.vcpu, VCpuCount) &&
        within(shape['memory-mib'], MemoryMiB) &&
        (!architecture || (shape.maker === MAKERS.g) === (architecture === 'arm64')) &&
        (!CpuManufacturers?.length || CpuManufacturers.includes(shape.maker)) &&
        BurstablePerformance !== (shape.burstable ? 'excluded' : 'required') &&
        (!AllowedInstanceTypes?.length || among(shape.type, AllowedInstanceTypes)) &&
        !among(shape.type, ExcludedInstanceTypes) &&
        !isNeverOffered(shape.type, region),
    )
    .sort((a, b) => a.vcpu - b.vcpu || a['memory-mib'] - b['memory-mib'])[0];
}

export function capacityOf(members: Member[]): number {
  return members.reduce((sum, { weight = 1 }) => sum + weight, 0);
}

/** Says whether the next instance is Spot. The On-Demand share is filled first, and rounded up, as on AWS. */
export function needsSpot(policy: MixedInstancesPolicy | undefined, desired: number, members: Member[]): boolean {
  const { OnDemandBaseCapacity: base = 0, OnDemandPercentageAboveBaseCapacity: percent = 100 } =
    policy?.InstancesDistribution ?? {};
  const onDemand = Math.min(base, desired) + Math.ceil((Math.max(0, desired - base) * percent) / 100);
  return percent < 100 && capacityOf(members.filter(({ spot }) => !spot)) >= onDemand;
}
