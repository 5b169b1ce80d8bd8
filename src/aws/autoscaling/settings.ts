import { ApiError, validationError } from '../../lib/api-error.ts';
import { availabilityZonesOf } from '../../lib/regions.ts';
import { checkLimits } from '../common/constraints.ts';
import type { LaunchTemplateReference } from '../ec2/launch-templates.ts';
import type { Region } from '../ec2/region.ts';
import type { GroupSettings, LaunchSettings } from './model.ts';
import { TERMINATION_POLICIES } from './scale-in.ts';

// These functions check a group's settings, and work out where its instances can go.

/** Where an instance can go. Without `subnetId`, it goes to the zone's default subnet. */
export interface Place {
  zone: string;
  subnetId?: string;
}

export function placesOf(region: Region, { VPCZoneIdentifier, AvailabilityZones }: GroupSettings): Place[] {
  if (VPCZoneIdentifier === '') return AvailabilityZones.map((zone) => ({ zone }));
  return VPCZoneIdentifier.split(',').map((id) => ({ subnetId: id.trim(), zone: region.subnets.get(id.trim()).zone }));
}

export function withLaunchSettings(settings: GroupSettings, launch: LaunchSettings): GroupSettings {
  const { LaunchConfigurationName, LaunchTemplate, MixedInstancesPolicy } = launch;
  return { ...settings, LaunchConfigurationName, LaunchTemplate, MixedInstancesPolicy };
}

/** Returns the launch template that a group uses, which for a mixed instances policy is that of its first override. */
export function templateOf({ LaunchTemplate, MixedInstancesPolicy }: LaunchSettings): {
  reference: LaunchTemplateReference;
} {
  const { LaunchTemplateSpecification: shared, Overrides: [first] = [] } = MixedInstancesPolicy?.LaunchTemplate ?? {};
  const reference = LaunchTemplate ?? first?.LaunchTemplateSpecification ?? shared ?? {};
  return { reference };
}

/** Checks the settings, and returns them with the zones of their subnets. */
export function checkSettings(region: Region, settings: GroupSettings): GroupSettings {
  checkSizes(settings);
  const { LaunchConfigurationName, LaunchTemplate, MixedInstancesPolicy, HealthCheckType } = settings;
  if ([LaunchConfigurationName, LaunchTemplate, MixedInstancesPolicy].filter(Boolean).length !== 1) {
    throw validationError(
      'Valid requests must contain either LaunchTemplate, LaunchConfigurationName, InstanceId or MixedInstancesPolicy parameter.',
    );
  }
  if (!HealthCheckType.split(',').every((type) => ['EC2', 'EBS', 'ELB', 'VPC_LATTICE'].includes(type.trim()))) {
    throw validationError(`Invalid health check type: ${HealthCheckType}`, 'The usual types are EC2 and ELB.');
  }
  const unknown = settings.TerminationPolicies.find(
    (name) => !TERMINATION_POLICIES.has(name) && !name.startsWith('arn:'),
  );
  if (unknown !== undefined) {
    const known = [...TERMINATION_POLICIES.keys()].join(', ');
    throw validationError(`The termination policy ${unknown} is not valid.`, `The policies are ${known}.`);
  }
  return { ...settings, AvailabilityZones: checkZones(region, settings) };
}

function checkSizes({
  MinSize,
  MaxSize,
  DesiredCapacity,
  DefaultCooldown,
  HealthCheckGracePeriod,
}: GroupSettings): void {
  const numbers = {
    minSize: MinSize,
    maxSize: MaxSize,
    desiredCapacity: DesiredCapacity,
    defaultCooldown: DefaultCooldown,
    healthCheckGracePeriod: HealthCheckGracePeriod,
  };
  for (const [member, value] of Object.entries(numbers)) {
    if (!Number.isInteger(value)) throw validationError(`The value of ${member} must be a whole number.`);
    checkLimits('ValidationError', member, value, { min: 0 });
  }
  if (MaxSize < MinSize)
    throw validationError(`Max bound, ${MaxSize}, must be greater than or equal to min bound, ${MinSize}`);
  if (DesiredCapacity < MinSize || DesiredCapacity > MaxSize) {
    throw validationError(
      `Desired capacity:${DesiredCapacity} must be between the specified min size:${MinSize} and max size:${MaxSize}`,
    );
  }
}

function checkZones(region: Region, settings: GroupSettings): string[] {
  const { AvailabilityZones: given } = settings;
  const unknown = given.filter((zone) => !availabilityZonesOf(region.name).includes(zone));
  if (unknown.length > 0) throw validationError(`The availability zone(s) [${unknown.join(', ')}] are not valid`);
  const places = withEc2Errors(() => placesOf(region, settings));
  if (places.length === 0) throw validationError('At least one Availability Zone or VPC Subnet is required.');
  if (new Set(places.map(({ subnetId = '' }) => region.subnets.find(subnetId)?.vpcId)).size > 1) {
    throw validationError('All subnets must belong to the same VPC');
  }
  const zones = [...new Set(places.map(({ zone }) => zone))];
  if (given.length > 0 && String(zones.toSorted()) !== String([...new Set(given)].sort())) {
    throw validationError(
      'The availability zones of the specified subnets and the Auto Scaling group do not match',
      `The subnets are in ${zones.join(', ')}. Leave out AvailabilityZones, which follow from them.`,
    );
  }
  return zones;
}

/** Clamps a desired capacity to the group's bounds, as AWS does when a request changes only the bounds. */
export function withinBounds(capacity: number, { MinSize, MaxSize }: { MinSize: number; MaxSize: number }): number {
  return Math.min(Math.max(capacity, MinSize), MaxSize);
}

/** Runs one of EC2's checks, and rethrows its refusal as Auto Scaling's ValidationError. */
export function withEc2Errors<T>(check: () => T, preamble = ''): T {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const { message, explanation, member } = error;
    throw new ApiError('ValidationError', preamble + message, { explanation, member });
  }
}
