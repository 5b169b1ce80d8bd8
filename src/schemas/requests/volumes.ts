import type { JsonPath } from '../../lib/json.ts';
import { type RequestRule, refusal, type Verdict } from './rules.ts';

interface VolumeType {
  gib: [min: number, max: number];
  /** A type without this takes no IOPS. `baseline` is what a volume has when it is given none. */
  iops?: { max: number; perGiB?: number; baseline?: number };
  takesThroughput?: boolean;
  multiAttach?: boolean;
  boots: boolean;
}

/** The limits of each type, from EC2's API reference and the EBS user guide. */
export const VOLUME_TYPES = new Map<string, VolumeType>([
  ['gp2', { gib: [1, 16_384], boots: true }],
  ['gp3', { gib: [1, 65_536], iops: { max: 80_000, perGiB: 500, baseline: 3000 }, takesThroughput: true, boots: true }],
  ['gp3a', { gib: [1, 65_536], iops: { max: 80_000, baseline: 3000 }, takesThroughput: true, boots: true }],
  ['io1', { gib: [4, 16_384], iops: { max: 64_000, perGiB: 50 }, multiAttach: true, boots: true }],
  ['io2', { gib: [4, 65_536], iops: { max: 256_000, perGiB: 1000 }, multiAttach: true, boots: true }],
  ['io2a', { gib: [4, 65_536], iops: { max: 256_000 }, multiAttach: true, boots: true }],
  ['sc1', { gib: [125, 16_384], boots: false }],
  ['st1', { gib: [125, 16_384], boots: false }],
  ['standard', { gib: [1, 1024], boots: true }],
]);

export const DEFAULT_VOLUME_TYPE = 'gp2';
/** EC2 takes IOPS and throughput below a type's baseline, although its documentation forbids them, and raises them. */
const MIN_IOPS = 100;
const THROUGHPUT = { baseline: 125, max: 2000, perIops: 0.25 };

/** What a volume holds and how fast it is. A size is left out where an unknown snapshot decides it. */
export interface Capacity {
  VolumeType: string;
  Size?: number;
  Iops?: number;
  Throughput?: number;
}

/** A request for a volume, in the shape that CreateVolume and templates share. */
export interface VolumeRequest extends Partial<Capacity> {
  AvailabilityZone?: string;
  AvailabilityZoneId?: string;
  SnapshotId?: string;
  SourceVolumeId?: string;
  Encrypted?: boolean;
  KmsKeyId?: string;
  MultiAttachEnabled?: boolean;
}

/** EC2 reads a type's name in any case. */
export function volumeTypeName(written: string | undefined, otherwise = DEFAULT_VOLUME_TYPE): string {
  return written?.toLowerCase() || otherwise;
}

/** Fills in the IOPS and throughput that a volume gets without asking. */
export function performanceOf({ VolumeType, Size = 0, Iops = 0, Throughput = 0 }: Capacity): Omit<Capacity, 'Size'> {
  if (VolumeType === 'gp2') return { VolumeType, Iops: Math.min(Math.max(3 * Size, MIN_IOPS), 16_000) };
  const { iops, takesThroughput } = VOLUME_TYPES.get(VolumeType) ?? {};
  return {
    VolumeType,
    Iops: iops && Math.max(Iops, iops.baseline ?? 0),
    Throughput: takesThroughput ? Math.max(Throughput, THROUGHPUT.baseline) : undefined,
  };
}

/** Holds a volume to its type's limits. `at` gives the path of the member that a limit is about. */
export function capacityRefusal(capacity: Capacity, at: (member: keyof Capacity) => JsonPath): Verdict {
  const { VolumeType: name, Size, Iops, Throughput } = capacity;
  const invalid = (member: keyof Capacity, message: string, explanation?: string): Verdict =>
    refusal('InvalidParameterValue', at(member), message, explanation);
  const misplaced = (member: keyof Capacity, message: string, explanation: string): Verdict =>
    refusal('InvalidParameterCombination', at(member), message, explanation);

  const type = VOLUME_TYPES.get(name);
  if (!type) {
    const message = `Unsupported volume type '${name}' for volume creation.`;
    return refusal(
      'UnknownVolumeType',
      at('VolumeType'),
      message,
      `EBS has no volume type ${name}. Choose from ${typesWith(() => true)}.`,
    );
  }
  const { gib, iops } = type;
  if (iops && !iops.baseline && !Iops) {
    const cure = `A volume of type ${name} needs Iops, from ${MIN_IOPS} to ${iops.max}. One of type gp3 needs none.`;
    return misplaced('VolumeType', `The parameter iops must be specified for ${name} volumes.`, cure);
  }
  if (!iops && Iops) {
    const cure = `A volume of type ${name} takes no Iops. Leave them out, or use one of ${typesWith((each) => each.iops)}.`;
    return misplaced('Iops', `The parameter iops is not supported for ${name} volumes.`, cure);
  }
  if (!type.takesThroughput && Throughput) {
    const cure = `A volume of type ${name} takes no Throughput. Leave it out, or use gp3.`;
    return misplaced('Throughput', `The throughput parameter is not supported for ${name} volumes.`, cure);
  }

  const sizes = `A volume of type ${name} has from ${gib[0]} to ${gib[1]} GiB.`;
  if (Size !== undefined && Size < gib[0]) {
    const message = `The volume size is invalid for ${name} volumes: ${Size} GiB. ${name} volumes must be at least ${gib[0]} GiB in size. Please specify a volume size above the minimum limit.`;
    return invalid('Size', message, sizes);
  }
  if (Size !== undefined && Size > gib[1])
    return invalid('Size', `Volume of ${Size}GiB is too large for volume type ${name}; maximum is ${gib[1]}GiB`, sizes);

  if (iops && Iops) {
    if (Iops < MIN_IOPS) return invalid('Iops', `Volume iops of ${Iops} is too low; minimum is ${MIN_IOPS}.`);
    if (Iops > iops.max) return invalid('Iops', `Volume iops of ${Iops} is too high; maximum is ${iops.max}.`);
    const { perGiB = Infinity, baseline = 0 } = iops;
    if (Size && Iops > baseline && Iops > Size * perGiB) {
      const message = `Iops to volume size ratio of ${(Iops / Size).toFixed(6)} is too high; maximum is ${perGiB}`;
      return invalid('Iops', message, `${Iops} IOPS of type ${name} need at least ${Math.ceil(Iops / perGiB)} GiB.`);
    }
  }

  if (!Throughput) return undefined;
  if (Throughput > THROUGHPUT.max)
    return invalid('Throughput', `Volume throughput of ${Throughput} is too high; maximum is ${THROUGHPUT.max}.`);
  const ratio = Throughput / Number(performanceOf(capacity).Iops);
  return (
    ratio > THROUGHPUT.perIops &&
    invalid(
      'Throughput',
      `Throughput (MiBps) to iops ratio of ${ratio.toFixed(6)} is too high; maximum is ${THROUGHPUT.perIops.toFixed(6)} MiBps per iops`,
      `${Throughput} MiB/s need Iops of at least ${Throughput / THROUGHPUT.perIops}.`,
    )
  );
}

/** A key without `Encrypted` is let through for a snapshot, which may be encrypted itself. */
export function keyRefusal(
  volume: Pick<VolumeRequest, 'Encrypted' | 'KmsKeyId' | 'SnapshotId'>,
  at: JsonPath,
): Verdict {
  return (
    !volume.Encrypted &&
    !volume.SnapshotId &&
    volume.KmsKeyId &&
    refusal(
      'InvalidParameterDependency',
      [...at, 'KmsKeyId'],
      'The parameter [KmsKeyId] requires the parameter Encrypted to be set.',
      'A volume with a KmsKeyId needs Encrypted set to true.',
    )
  );
}

export function multiAttachRefusal(typeName: string): Verdict {
  return (
    !VOLUME_TYPES.get(typeName)?.multiAttach &&
    refusal(
      'InvalidParameterCombination',
      ['MultiAttachEnabled'],
      `The parameter multi-attach-enabled is not supported for ${typeName} volumes.`,
      `Only ${typesWith((each) => each.multiAttach)} volumes attach to several instances.`,
    )
  );
}

/** The rules of CreateVolume. A copy takes what it is not given from its source, so they say little of one. */
export const VOLUME_RULES: RequestRule<VolumeRequest>[] = [
  (volume) =>
    !volume.AvailabilityZone &&
    !volume.AvailabilityZoneId &&
    !volume.SourceVolumeId &&
    refusal(
      'MissingParameter',
      [],
      'The request must contain the parameter zone',
      'A volume needs an AvailabilityZone.',
    ),
  (volume) =>
    volume.AvailabilityZoneId &&
    volume.AvailabilityZone &&
    refusal(
      'InvalidParameterCombination',
      ['AvailabilityZoneId'],
      'The parameter AvailabilityZone cannot be used with the parameter AvailabilityZoneId',
    ),
  (volume) =>
    volume.Size === undefined &&
    !volume.SnapshotId &&
    !volume.SourceVolumeId &&
    refusal(
      'MissingParameter',
      [],
      'The request must contain the parameter size/snapshot',
      'A volume needs a Size or a SnapshotId.',
    ),
  ({ VolumeType, Size, Iops, Throughput }) =>
    capacityRefusal({ VolumeType: volumeTypeName(VolumeType), Size, Iops, Throughput }, (member) => [member]),
  (volume) => !volume.SourceVolumeId && keyRefusal(volume, []),
  (volume) => volume.MultiAttachEnabled && multiAttachRefusal(volumeTypeName(volume.VolumeType)),
];

/** Says whether EC2 knows a name of this form. The names that Linux gives, such as `/dev/nvme1n1`, are not among them. */
export function isDeviceName(name: string): boolean {
  return /^(\/dev\/)?(sd|xvd|hd)[a-z]{1,2}\d{0,2}$/.test(name);
}

export const DEVICE_NAMES = 'A device needs a name such as /dev/sdf, even where Linux will call the disk /dev/nvme1n1.';

export const ATTACHMENT_RULES: RequestRule<{ Device?: string }>[] = [
  ({ Device }) => {
    const message = `Value (${Device}) for parameter device is invalid. ${Device} is not a valid EBS device name.`;
    return Device && !isDeviceName(Device) && refusal('InvalidParameterValue', ['Device'], message, DEVICE_NAMES);
  },
];

/** EC2 takes a device's name with or without its folder. */
export function bareDeviceName(name: string): string {
  return name.replace(/^\/dev\//, '');
}

function typesWith(has: (type: VolumeType) => unknown): string {
  return [...VOLUME_TYPES].flatMap(([name, type]) => (has(type) ? name : [])).join(', ');
}
