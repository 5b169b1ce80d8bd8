import { hash, randomBytes } from 'node:crypto';
import type { GuestImage } from '../../compute/images/images.ts';
import { ApiError } from '../../lib/api-error.ts';
import type { GuestKind } from '../../lib/guest-kinds.ts';
import {
  type BlockDeviceMapping,
  type ImageRoot,
  isOmitted,
  USUAL_ROOT,
} from '../../schemas/requests/block-devices.ts';
import { architectureOfType } from '../../schemas/requests/launches.ts';
import { derivedId } from './ids.ts';
import type { LaunchData } from './launch-data.ts';
import type { Entity, Instance } from './model.ts';
import type { Region } from './region.ts';
import { volumesOf } from './volume-contents.ts';
import { createBlankSnapshot, createSnapshot } from './volumes.ts';

// This file keeps the records of the images that CreateImage makes. `baking.ts` makes their contents follow.

export interface OwnImage extends Entity {
  name: string;
  description?: string;
  createdAt: number;
  /** `pending` is an intent. A `deregistered` image is kept out of sight until its last instance has gone. */
  state: 'pending' | 'available' | 'failed' | 'deregistered';
  failure?: string;
  sourceInstanceId: string;
  reboot: boolean;
  /** The image that the first of its line was launched from, whose system it still has. */
  baseImageId: string;
  architecture: 'x86_64' | 'arm64';
  root: ImageRoot;
  /** The mappings of its volumes besides the root. */
  mappings: BlockDeviceMapping[];
  kind?: GuestKind;
  /** An image of an instance that is only a record has no contents. */
  contents?: GuestImage;
}

export interface ImageSettings {
  name: string;
  description?: string;
  reboot: boolean;
  /** These leave a volume out, change its size or type, or add an empty one. */
  changes: BlockDeviceMapping[];
}

/** Any other well-formed id is taken to exist on AWS, so an id of ours ends in digits that check the rest. */
const idFrom = (body: string): string => `ami-0${body}${hash('sha256', `own image ${body}`).slice(0, 6)}`;

export function isOwnImageId(id: string): boolean {
  return id === idFrom(id.slice('ami-0'.length, -6));
}

export function registeredImages(region: Region): OwnImage[] {
  return region.images.list().filter(({ state }) => state !== 'deregistered');
}

export function registeredImage(region: Region, id: string): OwnImage {
  const image = region.images.find(id);
  if (image && image.state !== 'deregistered') return image;
  throw new ApiError('InvalidAMIID.NotFound', `The image id '[${id}]' does not exist`, {
    explanation: isOwnImageId(id)
      ? 'CreateImage made it, and it has been deregistered or is in another region or home. `stackyard test` has a home of its own.'
      : undefined,
    member: ['ImageId'],
  });
}

/** Gives the account's own image that an id names, which must be ready, and undefined for any other id. */
export function imageToLaunch(region: Region, id: string): OwnImage | undefined {
  if (!isOwnImageId(id)) return undefined;
  const image = registeredImage(region, id);
  if (image.state === 'available') return image;
  throw new ApiError('InvalidAMIID.Unavailable', `The image id '[${id}]' is ${image.state}, and cannot be run`, {
    explanation: image.failure ?? `Wait for it with \`aws ec2 wait image-available --image-ids ${id}\`.`,
    member: ['ImageId'],
  });
}

/** The id that says which system an instance has, even if it was launched from an image of the account's own. */
export function baseImageOf({ imageId, baseImageId }: Pick<Instance, 'imageId' | 'baseImageId'>): string {
  return baseImageId ?? imageId;
}

/** Checks a request, snapshots the instance's volumes, and gives the pending image to store. */
export function draftImage(region: Region, instance: Instance, { changes, ...settings }: ImageSettings): OwnImage {
  checkName(region, settings.name);
  if (!['running', 'stopping', 'stopped'].includes(instance.state)) {
    throw new ApiError('InvalidParameterValue', "Instance is not in state 'running' or 'stopping' or 'stopped'");
  }
  const id = idFrom(randomBytes(5).toString('hex'));
  const description = `Created by CreateImage(${instance.id}) for ${id}`;
  const changeAt = (device: string): BlockDeviceMapping =>
    changes.find(({ DeviceName }) => DeviceName === device) ?? {};
  const snapshotAt = (device: string): typeof createSnapshot =>
    device === instance.rootDevice && instance.kind !== 'vm' ? createBlankSnapshot : createSnapshot;
  const mappings = volumesOf(region, instance.id)
    .filter(({ attachment: { device } }) => device === instance.rootDevice || !isOmitted(changeAt(device)))
    .map(({ volume, attachment }) => ({
      DeviceName: attachment.device,
      Ebs: {
        SnapshotId: snapshotAt(attachment.device)(region, volume, { description }).id,
        VolumeSize: volume.settings.Size,
        VolumeType: volume.settings.VolumeType,
        Iops: volume.settings.VolumeType.startsWith('io') ? volume.settings.Iops : undefined,
        DeleteOnTermination: attachment.deleteOnTermination,
        ...changeAt(attachment.device).Ebs,
      },
    }));
  const added = changes.filter(
    ({ DeviceName, Ebs }) => Ebs && !mappings.some((each) => each.DeviceName === DeviceName),
  );
  const own = mappings.find(({ DeviceName }) => DeviceName === instance.rootDevice);
  return {
    id,
    tags: [],
    ...settings,
    createdAt: Date.now(),
    state: 'pending',
    sourceInstanceId: instance.id,
    baseImageId: baseImageOf(instance),
    architecture: architectureOfType(instance.type),
    root: {
      device: instance.rootDevice ?? USUAL_ROOT.device,
      snapshotId: own?.Ebs.SnapshotId ?? derivedId('snap', id),
      gib: own?.Ebs.VolumeSize ?? USUAL_ROOT.gib,
    },
    mappings: [...mappings.filter((each) => each !== own), ...added],
    kind: instance.kind,
  };
}

/** An image's volumes are launched too, unless the request maps their devices itself. */
export function withImageMappings(data: LaunchData, image: OwnImage | undefined): LaunchData {
  if (!image?.mappings.length) return data;
  const asked = data.BlockDeviceMappings ?? [];
  const laidOver = asked.map((mapping) => {
    const { Ebs } = image.mappings.find(({ DeviceName }) => DeviceName === mapping.DeviceName) ?? {};
    return Ebs && mapping.Ebs ? { ...mapping, Ebs: { ...Ebs, ...mapping.Ebs } } : mapping;
  });
  const others = image.mappings.filter(({ DeviceName }) => !asked.some((each) => each.DeviceName === DeviceName));
  return { ...data, BlockDeviceMappings: [...laidOver, ...others] };
}

export function snapshotIdsOf({ root, mappings }: OwnImage): string[] {
  return [root.snapshotId, ...mappings.flatMap(({ Ebs }) => Ebs?.SnapshotId ?? [])];
}

export function refuseIfInImage(region: Region, snapshotId: string): void {
  const image = registeredImages(region).find((each) => snapshotIdsOf(each).includes(snapshotId));
  if (image)
    throw new ApiError('InvalidSnapshot.InUse', `The snapshot ${snapshotId} is currently in use by ${image.id}`);
}

function checkName(region: Region, name: string): void {
  if (!/^[\w()[\] ./'@-]{3,128}$/.test(name)) {
    throw new ApiError(
      'InvalidAMIName.Malformed',
      "AMI names must be between 3 and 128 characters long, and may contain letters, numbers, '(', ')', '.', '-', '/' and '_'",
    );
  }
  const other = registeredImages(region).find((image) => image.name === name);
  if (other) throw new ApiError('InvalidAMIName.Duplicate', `AMI name ${name} is already in use by AMI ${other.id}`);
}
