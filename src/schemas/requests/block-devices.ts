import type { JsonPath } from '../../lib/json.ts';
import { factsOf, type System } from '../systems.ts';
import { firstRefusal, indexOfRepeat, type RequestRule, refusal, type Verdict } from './rules.ts';
import {
  bareDeviceName,
  capacityRefusal,
  DEVICE_NAMES,
  isDeviceName,
  keyRefusal,
  VOLUME_TYPES,
  volumeTypeName,
} from './volumes.ts';

// This file reads the block device mappings of a launch, over those of its image.

export interface EbsMapping {
  VolumeType?: string;
  VolumeSize?: number;
  Iops?: number;
  Throughput?: number;
  SnapshotId?: string;
  Encrypted?: boolean;
  KmsKeyId?: string;
  DeleteOnTermination?: boolean;
}

export interface BlockDeviceMapping {
  DeviceName?: string;
  /** Each API writes this in its own way: `{}`, an empty string, or true. */
  NoDevice?: unknown;
  VirtualName?: string;
  Ebs?: EbsMapping;
}

/** The root volume that an image registers. */
export interface ImageRoot {
  device: string;
  snapshotId: string;
  gib: number;
}

export interface MappedLaunch {
  data: { BlockDeviceMappings?: BlockDeviceMapping[] };
  /** This is undefined for an image that we do not know, which may bring volumes under any name. */
  root: ImageRoot | undefined;
}

/** The names that images give their root devices. */
const ROOT_DEVICES = ['xvda', 'sda1', 'sda'];
/** What a root volume is taken to be where neither its image nor its mapping says. */
export const USUAL_ROOT = { device: '/dev/xvda', gib: 8, type: 'gp3' };

export function imageRootOf(system: System | undefined, snapshotId: string): ImageRoot | undefined {
  const { rootDevice: device, rootGiB: gib } = factsOf(system);
  return gib === undefined ? undefined : { device, snapshotId, gib };
}

export function isRootDevice(name: string | undefined, root: ImageRoot | undefined): boolean {
  const bare = bareDeviceName(name ?? '');
  return root ? bare === bareDeviceName(root.device) : ROOT_DEVICES.includes(bare);
}

export function isOmitted({ NoDevice }: BlockDeviceMapping): boolean {
  return NoDevice !== undefined && NoDevice !== false;
}

/** Lists the volumes that a launch makes, the root first. */
export function mappedVolumes({ data, root }: MappedLaunch): (EbsMapping & { device: string })[] {
  const mapped = (data.BlockDeviceMappings ?? []).flatMap((mapping) =>
    mapping.Ebs && !isOmitted(mapping) ? { ...mapping.Ebs, device: mapping.DeviceName ?? '' } : [],
  );
  const own = mapped.find(({ device }) => isRootDevice(device, root));
  const { device, gib } = root ?? USUAL_ROOT;
  const first = {
    ...own,
    device: root?.device ?? own?.device ?? device,
    VolumeSize: own?.VolumeSize ?? gib,
    VolumeType: own?.VolumeType || USUAL_ROOT.type,
    SnapshotId: own?.SnapshotId || root?.snapshotId,
  };
  return [first, ...mapped.filter((each) => each !== own)];
}

export function smallerThanSnapshot(size: number, snapshot: { id: string; gib: number }, path: JsonPath): Verdict {
  return (
    size < snapshot.gib &&
    refusal(
      'InvalidBlockDeviceMapping',
      path,
      `Volume of size ${size}GB is smaller than snapshot '${snapshot.id}', expect size >= ${snapshot.gib}GB`,
      `The volume needs at least ${snapshot.gib} GiB, which is the size of the image or snapshot that it is made from.`,
    )
  );
}

/** Makes a rule for each mapping that describes a volume. `at` is the path of its `Ebs`. */
function forVolumes(
  judge: (ebs: EbsMapping, place: { at: JsonPath; device: string; isRoot: boolean; root?: ImageRoot }) => Verdict,
): RequestRule<MappedLaunch> {
  return ({ data, root }) =>
    firstRefusal(data.BlockDeviceMappings, (mapping, index) => {
      if (!mapping.Ebs || isOmitted(mapping)) return undefined;
      const device = mapping.DeviceName ?? '';
      const at = ['BlockDeviceMappings', index, 'Ebs'];
      return judge(mapping.Ebs, { at, device, isRoot: isRootDevice(device, root), root });
    });
}

export const MAPPING_RULES: RequestRule<MappedLaunch>[] = [
  forVolumes((_, { at, device }) => {
    const path = [...at.slice(0, -1), 'DeviceName'];
    if (device === '') return refusal('InvalidBlockDeviceMapping', path, 'Missing device name');
    return (
      !isDeviceName(device) && refusal('InvalidBlockDeviceMapping', path, `Invalid device name ${device}`, DEVICE_NAMES)
    );
  }),

  ({ data: { BlockDeviceMappings = [] } }) => {
    const names = BlockDeviceMappings.map((each) =>
      isOmitted(each) || !each.Ebs ? undefined : bareDeviceName(each.DeviceName ?? ''),
    );
    const index = indexOfRepeat(names);
    const message = `The device '${names[index]}' is used in more than one block-device mapping`;
    return index >= 0 && refusal('InvalidBlockDeviceMapping', ['BlockDeviceMappings', index, 'DeviceName'], message);
  },

  forVolumes(
    (ebs, { at, device, isRoot, root }) =>
      root &&
      !isRoot &&
      ebs.VolumeSize === undefined &&
      !ebs.SnapshotId &&
      // Amazon Linux 1's image for ECS brings this volume, for Docker.
      device !== '/dev/xvdcz' &&
      refusal(
        'InvalidBlockDeviceMapping',
        at,
        `The request must contain the parameter size or snapshotId for device ${device}`,
        `This image's root is ${root.device}, so ${device} is another volume, and needs a VolumeSize.`,
      ),
  ),

  forVolumes(
    (ebs, { at, isRoot, root }) =>
      root &&
      isRoot &&
      !ebs.SnapshotId &&
      smallerThanSnapshot(ebs.VolumeSize ?? root.gib, { id: root.snapshotId, gib: root.gib }, [...at, 'VolumeSize']),
  ),

  forVolumes((ebs, { at, isRoot, root }) => {
    const name = volumeTypeName(ebs.VolumeType, '');
    return (
      root &&
      isRoot &&
      VOLUME_TYPES.get(name)?.boots === false &&
      refusal(
        'InvalidBlockDeviceMapping',
        [...at, 'VolumeType'],
        `The volume type ${name} is not supported for a root volume.`,
        'An instance cannot boot from a hard disk type. Use gp3.',
      )
    );
  }),

  forVolumes(({ VolumeType, VolumeSize, Iops, Throughput }, { at, isRoot, root }) => {
    if (!VolumeType && !root) return undefined;
    const name = volumeTypeName(VolumeType, isRoot ? USUAL_ROOT.type : undefined);
    const capacity = {
      VolumeType: name,
      Size: VolumeSize ?? (isRoot ? root?.gib : undefined),
      // EC2's reference allows Iops in the mapping of a type that takes none.
      Iops: VOLUME_TYPES.get(name)?.iops && Iops,
      Throughput,
    };
    return capacityRefusal(capacity, (member) => [...at, member === 'Size' ? 'VolumeSize' : member]);
  }),

  forVolumes((ebs, { at, isRoot, root }) => (root || !isRoot) && keyRefusal(ebs, at)),
];
