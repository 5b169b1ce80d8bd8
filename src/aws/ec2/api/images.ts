import type * as Sdk from '@aws-sdk/client-ec2';
import { CreateImage$, DeregisterImage$, DescribeImages$ } from '@aws-sdk/client-ec2';
import { ApiError, invalidValue } from '../../../lib/api-error.ts';
import { titleOf } from '../../../schemas/systems.ts';
import type { Tag } from '../../common/tags.ts';
import { required } from '../errors.ts';
import { checkImageId } from '../image-choice.ts';
import { explainDiskLoss } from '../instance-states.ts';
import {
  draftImage,
  isOwnImageId,
  type OwnImage,
  registeredImage,
  registeredImages,
  snapshotIdsOf,
} from '../own-images.ts';
import { IMAGE_DATE, imageNameOf, listedImageIds, publicImageSystem } from '../public-images.ts';
import type { Region } from '../region.ts';
import { checkTags } from '../tags.ts';
import { deleteSnapshot } from '../volumes.ts';
import { ec2Action, tagSet } from './actions.ts';
import { select } from './filters.ts';

const OWNERS = { 'amazon-linux': '137112412989', ubuntu: '099720109477', debian: '136693071363' };

function describeImage(ImageId: string): Sdk.Image {
  const system = publicImageSystem(ImageId);
  return {
    ImageId,
    State: 'available',
    ImageType: 'machine',
    Public: true,
    CreationDate: IMAGE_DATE,
    PlatformDetails: 'Linux/UNIX',
    RootDeviceName: '/dev/xvda',
    RootDeviceType: 'ebs',
    VirtualizationType: 'hvm',
    BlockDeviceMappings: [],
    Architecture: system?.architecture ?? 'x86_64',
    ...(system && {
      Name: imageNameOf(system),
      Description: titleOf(system),
      OwnerId: OWNERS[system.distribution],
      ImageOwnerAlias: 'amazon',
    }),
  };
}

function describeOwnImage(region: Region, image: OwnImage): Sdk.Image & { tags: Tag[] } {
  const { id, root, failure } = image;
  const Ebs = { SnapshotId: root.snapshotId, VolumeSize: root.gib, VolumeType: 'gp3', DeleteOnTermination: true };
  return {
    ...describeImage(id),
    Name: image.name,
    Description: image.description,
    State: image.state,
    StateReason: failure ? { Code: 'Server.InternalError', Message: failure } : undefined,
    Public: false,
    OwnerId: region.account.id,
    ImageLocation: `${region.account.id}/${image.name}`,
    CreationDate: new Date(image.createdAt).toISOString(),
    Architecture: image.architecture,
    SourceInstanceId: image.sourceInstanceId,
    RootDeviceName: root.device,
    BlockDeviceMappings: [{ DeviceName: root.device, Ebs }, ...image.mappings] as Sdk.BlockDeviceMapping[],
    Tags: tagSet(image),
    tags: image.tags,
  };
}

export const imageActions = [
  ec2Action<Sdk.DescribeImagesRequest, Sdk.DescribeImagesResult>(DescribeImages$, (input, region, { services }) => {
    const { ImageIds = [], Owners = [] } = input;
    const { imageOverrides } = services.ec2.dependencies;
    const ids =
      ImageIds.length > 0
        ? ImageIds
        : [...listedImageIds(region.name), ...imageOverrides.keys(), ...registeredImages(region).map(({ id }) => id)];
    const owners = Owners.map((owner) => (owner === 'self' ? region.account.id : owner));
    const images = ids
      .map((id): Sdk.Image & { tags?: Tag[] } =>
        isOwnImageId(id) && !imageOverrides.has(id)
          ? describeOwnImage(region, registeredImage(region, id))
          : describeImage(imageOverrides.has(id) ? id : checkImageId(id, region)),
      )
      .filter(
        (image) => owners.length === 0 || owners.some((each) => [image.OwnerId, image.ImageOwnerAlias].includes(each)),
      );
    const { page, NextToken } = select(images, input, {
      architecture: (image) => image.Architecture,
      'block-device-mapping.snapshot-id': (image) => image.BlockDeviceMappings?.map(({ Ebs }) => Ebs?.SnapshotId),
      'creation-date': (image) => image.CreationDate,
      description: (image) => image.Description,
      'image-id': (image) => image.ImageId,
      'image-type': (image) => image.ImageType,
      'is-public': (image) => image.Public,
      name: (image) => image.Name,
      'owner-alias': (image) => image.ImageOwnerAlias,
      'owner-id': (image) => image.OwnerId,
      'root-device-type': (image) => image.RootDeviceType,
      'source-instance-id': (image) => image.SourceInstanceId,
      state: (image) => image.State,
      'virtualization-type': (image) => image.VirtualizationType,
    });
    return { Images: page, NextToken };
  }),

  ec2Action<Sdk.CreateImageRequest, Sdk.CreateImageResult>(CreateImage$, (input, region, { services }) => {
    const { Description: description, NoReboot, BlockDeviceMappings = [], TagSpecifications = [] } = input;
    const instance = region.instances.get(required('instanceId', input.InstanceId));
    if (instance.disk === 'lost') {
      throw new ApiError(
        'IncorrectInstanceState',
        `Stackyard cannot read ${instance.id}. ${explainDiskLoss(instance)}`,
      );
    }
    const other = TagSpecifications.find(({ ResourceType }) => ResourceType !== 'image' && ResourceType !== 'snapshot');
    if (other) throw invalidValue(`'${other.ResourceType}' is not a valid taggable resource type for this operation.`);
    const [tags = [], snapshotTags = []] = ['image', 'snapshot'].map((type) =>
      checkTags(TagSpecifications.flatMap(({ ResourceType, Tags = [] }) => (ResourceType === type ? Tags : []))),
    );
    const settings = {
      name: required('name', input.Name),
      description,
      reboot: !NoReboot,
      changes: BlockDeviceMappings,
    };
    const image = region.images.put({ ...draftImage(region, instance, settings), tags });
    for (const id of snapshotIdsOf(image))
      if (region.snapshots.find(id)) region.snapshots.update(id, { tags: snapshotTags });
    services.ec2.baking.follow(region);
    return { ImageId: image.id };
  }),

  ec2Action<Sdk.DeregisterImageRequest, Sdk.DeregisterImageResult>(DeregisterImage$, (input, region, { services }) => {
    const id = checkImageId(required('imageId', input.ImageId), region);
    if (!isOwnImageId(id)) throw new ApiError('AuthFailure', `Not authorized for image:${id}`);
    const image = region.images.update(registeredImage(region, id).id, { state: 'deregistered', tags: [] });
    const snapshotIds = input.DeleteAssociatedSnapshots
      ? snapshotIdsOf(image).filter((each) => region.snapshots.find(each))
      : [];
    for (const each of snapshotIds) deleteSnapshot(region, each);
    services.ec2.baking.follow(region);
    const DeleteSnapshotResults = snapshotIds.map((SnapshotId) => ({ SnapshotId, ReturnCode: 'success' as const }));
    return { Return: true, DeleteSnapshotResults };
  }),
];
