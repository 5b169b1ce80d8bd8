import * as sdk from '@aws-sdk/client-efs';
import type { Call } from '../../api/call.ts';
import { restJsonApi } from '../../api/rest-json.ts';
import { action } from '../../api/service-api.ts';
import { type Page, pageByKey } from '../../api/wire/paging.ts';
import { ApiError } from '../../lib/api-error.ts';
import type { Tag } from '../common/tags.ts';
import type { AccessPoint, FileSystem, MountTarget } from './model.ts';

// This file serves EFS's API, which describes and deletes what templates have made.

/** The size that EFS gives for an empty file system. Sizes are not measured here. */
const EMPTY_BYTES = 6144;

function pageOf<Item extends { id: string }>(items: Item[], token: string | undefined, size = 100): Page<Item> {
  return pageByKey(items, ({ id }) => id, { token, size, invalidToken: 'BadRequest' });
}

const nameIn = (tags: Tag[]): string | undefined => tags.find(({ Key }) => Key === 'Name')?.Value;

function fileSystemShape(fileSystem: FileSystem, { region, services }: Call): sdk.FileSystemDescription {
  const { id, zone, createdAt = 0, settings = {}, tags = [] } = fileSystem;
  return {
    OwnerId: services.context.accountId,
    CreationToken: id,
    FileSystemId: id,
    FileSystemArn: services.efs.arn(region, `file-system/${id}`),
    CreationTime: new Date(createdAt),
    LifeCycleState: services.efs.isLost(id) ? 'error' : 'available',
    Name: nameIn(tags),
    NumberOfMountTargets: services.efs.targetsOf(region, id).length,
    SizeInBytes: { Value: EMPTY_BYTES },
    PerformanceMode: (settings.PerformanceMode ?? 'generalPurpose') as sdk.PerformanceMode,
    ThroughputMode: (settings.ThroughputMode ?? 'bursting') as sdk.ThroughputMode,
    Encrypted: settings.Encrypted ?? false,
    AvailabilityZoneName: zone,
    Tags: tags,
  };
}

function mountTargetShape(target: MountTarget, { region, services }: Call): sdk.MountTargetDescription {
  const { subnetId, privateAddress } = services.ec2.region(region).interfaces.get(target.interfaceId);
  return {
    OwnerId: services.context.accountId,
    MountTargetId: target.id,
    FileSystemId: target.fileSystemId,
    SubnetId: subnetId,
    VpcId: target.vpcId,
    LifeCycleState: 'available',
    IpAddress: privateAddress,
    NetworkInterfaceId: target.interfaceId,
    AvailabilityZoneName: target.zone,
  };
}

function accessPointShape(point: AccessPoint, { region, services }: Call): sdk.AccessPointDescription {
  const { id, creation } = point;
  const CreationInfo = creation && {
    OwnerUid: Number(creation.uid),
    OwnerGid: Number(creation.gid),
    Permissions: creation.mode,
  };
  return {
    OwnerId: services.context.accountId,
    AccessPointId: id,
    AccessPointArn: services.efs.arn(region, `access-point/${id}`),
    FileSystemId: point.fileSystemId,
    LifeCycleState: 'available',
    RootDirectory: { Path: point.root, CreationInfo },
  };
}

interface Named {
  FileSystemId?: string;
  MountTargetId?: string;
  AccessPointId?: string;
}

/** Calls are authorised on the file system that they name, directly or through one of its parts. */
const ON_FILE_SYSTEM = {
  resources({ FileSystemId, MountTargetId = '', AccessPointId = '' }: Named, { region, services }: Call): string[] {
    const { efs } = services;
    const part = efs.mountTargets.get(region, MountTargetId) ?? efs.accessPoints.get(region, AccessPointId);
    const id = FileSystemId?.split('/').pop() ?? part?.fileSystemId ?? '*';
    return [efs.arn(region, `file-system/${id}`)];
  },
};

const describeFileSystems = action(
  sdk.DescribeFileSystems$,
  (input: sdk.DescribeFileSystemsRequest, call): sdk.DescribeFileSystemsResponse => {
    const { FileSystemId, CreationToken, Marker, MaxItems } = input;
    const { efs } = call.services;
    const found = FileSystemId ? [efs.get(call.region, FileSystemId)] : efs.fileSystems.list(call.region);
    const page = pageOf(
      found.filter(({ id }) => !CreationToken || id === CreationToken),
      Marker,
      MaxItems,
    );
    return { FileSystems: page.items.map((each) => fileSystemShape(each, call)), Marker, NextMarker: page.token };
  },
  ON_FILE_SYSTEM,
);

const describeMountTargets = action(
  sdk.DescribeMountTargets$,
  (input: sdk.DescribeMountTargetsRequest, call): sdk.DescribeMountTargetsResponse => {
    const { FileSystemId, MountTargetId, AccessPointId, Marker, MaxItems } = input;
    const { region, services } = call;
    const { efs } = services;
    if ([FileSystemId, MountTargetId, AccessPointId].filter(Boolean).length !== 1) {
      throw new ApiError('BadRequest', 'Specify exactly one of FileSystemId, MountTargetId and AccessPointId.');
    }
    const fileSystemId = AccessPointId ? efs.getAccessPoint(region, AccessPointId).fileSystemId : FileSystemId;
    const found = fileSystemId
      ? efs.targetsOf(region, efs.get(region, fileSystemId).id)
      : [efs.getMountTarget(region, MountTargetId ?? '')];
    const page = pageOf(found, Marker, MaxItems);
    return { MountTargets: page.items.map((each) => mountTargetShape(each, call)), Marker, NextMarker: page.token };
  },
  ON_FILE_SYSTEM,
);

const describeSecurityGroups = action(
  sdk.DescribeMountTargetSecurityGroups$,
  ({ MountTargetId = '' }: Named, { region, services }): sdk.DescribeMountTargetSecurityGroupsResponse => {
    const { interfaceId } = services.efs.getMountTarget(region, MountTargetId);
    return { SecurityGroups: services.ec2.region(region).interfaces.get(interfaceId).securityGroupIds };
  },
  ON_FILE_SYSTEM,
);

const describeAccessPoints = action(
  sdk.DescribeAccessPoints$,
  (input: sdk.DescribeAccessPointsRequest, call): sdk.DescribeAccessPointsResponse => {
    const { FileSystemId, AccessPointId, NextToken, MaxResults } = input;
    const { efs } = call.services;
    const wanted = FileSystemId && efs.get(call.region, FileSystemId).id;
    const found = AccessPointId ? [efs.getAccessPoint(call.region, AccessPointId)] : efs.accessPoints.list(call.region);
    const page = pageOf(
      found.filter(({ fileSystemId }) => !wanted || fileSystemId === wanted),
      NextToken,
      MaxResults,
    );
    return { AccessPoints: page.items.map((each) => accessPointShape(each, call)), NextToken: page.token };
  },
  ON_FILE_SYSTEM,
);

const deleteFileSystem = action(
  sdk.DeleteFileSystem$,
  ({ FileSystemId = '' }: Named, { region, services: { efs } }) => efs.delete(region, efs.get(region, FileSystemId).id),
  ON_FILE_SYSTEM,
);

const deleteMountTarget = action(
  sdk.DeleteMountTarget$,
  ({ MountTargetId = '' }: Named, { region, services: { ec2, efs } }) =>
    ec2.change(region, (each) => efs.deleteMountTarget(each, efs.getMountTarget(region, MountTargetId).id)),
  ON_FILE_SYSTEM,
);

const deleteAccessPoint = action(
  sdk.DeleteAccessPoint$,
  ({ AccessPointId = '' }: Named, { region, services: { efs } }) =>
    efs.deleteAccessPoint(region, efs.getAccessPoint(region, AccessPointId).id),
  {
    resources: ({ AccessPointId = '' }, { region, services }) => [
      services.efs.arn(region, `access-point/${AccessPointId.split('/').pop()}`),
    ],
  },
);

export const efsApi = restJsonApi('elasticfilesystem', [
  describeFileSystems,
  describeMountTargets,
  describeSecurityGroups,
  describeAccessPoints,
  deleteFileSystem,
  deleteMountTarget,
  deleteAccessPoint,
]);
