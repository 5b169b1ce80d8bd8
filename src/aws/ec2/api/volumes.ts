import type * as Sdk from '@aws-sdk/client-ec2';
import {
  AttachVolume$,
  CreateSnapshot$,
  CreateVolume$,
  DeleteSnapshot$,
  DeleteVolume$,
  DescribeSnapshots$,
  DescribeVolumeStatus$,
  DescribeVolumes$,
  DescribeVolumesModifications$,
  DetachVolume$,
  ModifyVolume$,
} from '@aws-sdk/client-ec2';
import { ApiError } from '../../../lib/api-error.ts';
import { zoneIdOf } from '../../../lib/regions.ts';
import { required } from '../errors.ts';
import type { Snapshot, Volume, VolumeModification } from '../model.ts';
import { refuseIfInImage } from '../own-images.ts';
import type { Region } from '../region.ts';
import { attachVolume, detachVolume } from '../volume-attachments.ts';
import type { AttachedVolume } from '../volume-contents.ts';
import {
  changedSettings,
  createSnapshot,
  createVolume,
  deleteSnapshot,
  deleteVolume,
  modifyVolume,
} from '../volumes.ts';
import { createTagged, ec2Action, tagSet } from './actions.ts';
import { byIds, type Fields, select } from './filters.ts';

// Each change is complete by the time of its reply, which gives the passing state that AWS's would, and the next read the final one.

function stateOf({ attachments, copyFailure }: Volume): Sdk.VolumeState {
  if (copyFailure) return 'error';
  return attachments.length > 0 ? 'in-use' : 'available';
}

function snapshotStateOf({ account }: Region, { id, copyFailure }: Snapshot): Sdk.SnapshotState {
  if (copyFailure) return 'error';
  return account.disks.isFilling(id) ? 'pending' : 'completed';
}

const progressOf = (region: Region, snapshot: Snapshot): string =>
  snapshotStateOf(region, snapshot) === 'completed' ? '100%' : '0%';

function describeAttachment({ volume, attachment }: AttachedVolume, State: Sdk.VolumeAttachmentState) {
  return {
    VolumeId: volume.id,
    InstanceId: attachment.instanceId,
    Device: attachment.device,
    AttachTime: new Date(attachment.attachedAt),
    State,
  } satisfies Sdk.VolumeAttachment;
}

function describeVolume(region: Region, volume: Volume): Sdk.Volume {
  return {
    ...volume.settings,
    VolumeType: volume.settings.VolumeType as Sdk.VolumeType,
    VolumeId: volume.id,
    AvailabilityZone: volume.zone,
    AvailabilityZoneId: zoneIdOf(region.name, volume.zone),
    State: stateOf(volume),
    CreateTime: new Date(volume.createdAt),
    Encrypted: volume.encrypted,
    KmsKeyId: volume.kmsKeyId,
    SnapshotId: volume.snapshotId ?? '',
    Attachments: volume.attachments.map((attachment) => ({
      ...describeAttachment({ volume, attachment }, 'attached'),
      DeleteOnTermination: attachment.deleteOnTermination,
    })),
    Tags: tagSet(volume),
  };
}

const VOLUME_FIELDS: Fields<Volume> = {
  'attachment.delete-on-termination': ({ attachments }) => attachments.map((each) => each.deleteOnTermination),
  'attachment.device': ({ attachments }) => attachments.map((each) => each.device),
  'attachment.instance-id': ({ attachments }) => attachments.map((each) => each.instanceId),
  'attachment.status': ({ attachments }) => attachments.map(() => 'attached'),
  'availability-zone': (volume) => volume.zone,
  'create-time': (volume) => new Date(volume.createdAt).toISOString(),
  encrypted: (volume) => volume.encrypted,
  'multi-attach-enabled': (volume) => volume.settings.MultiAttachEnabled,
  size: (volume) => volume.settings.Size,
  'snapshot-id': (volume) => volume.snapshotId,
  status: stateOf,
  'volume-id': (volume) => volume.id,
  'volume-type': (volume) => volume.settings.VolumeType,
};

function describeModification(VolumeId: string, { at, original, target }: VolumeModification): Sdk.VolumeModification {
  return {
    VolumeId,
    ModificationState: 'completed',
    Progress: 100,
    StartTime: new Date(at),
    EndTime: new Date(at),
    OriginalVolumeType: original.VolumeType as Sdk.VolumeType,
    OriginalSize: original.Size,
    OriginalIops: original.Iops,
    OriginalThroughput: original.Throughput,
    OriginalMultiAttachEnabled: original.MultiAttachEnabled,
    TargetVolumeType: target.VolumeType as Sdk.VolumeType,
    TargetSize: target.Size,
    TargetIops: target.Iops,
    TargetThroughput: target.Throughput,
    TargetMultiAttachEnabled: target.MultiAttachEnabled,
  };
}

function describeSnapshot(region: Region, snapshot: Snapshot): Sdk.Snapshot {
  return {
    SnapshotId: snapshot.id,
    VolumeId: snapshot.volumeId,
    VolumeSize: snapshot.gib,
    Description: snapshot.description,
    OwnerId: region.account.id,
    State: snapshotStateOf(region, snapshot),
    StateMessage: snapshot.copyFailure,
    Progress: progressOf(region, snapshot),
    StartTime: new Date(snapshot.createdAt),
    Encrypted: snapshot.encrypted,
    KmsKeyId: snapshot.kmsKeyId,
    StorageTier: 'standard',
    Tags: tagSet(snapshot),
  };
}

export const volumeActions = [
  ec2Action<Sdk.CreateVolumeRequest, Sdk.Volume>(CreateVolume$, (input, region) => {
    const { ClientToken: token, SnapshotId } = input;
    if (SnapshotId) region.snapshots.get(SnapshotId);
    const earlier = token && region.volumes.list().find((volume) => volume.token === token);
    if (earlier) return describeVolume(region, earlier);
    const volume = createTagged(region.volumes, input, () => ({ ...createVolume(region, input), token }));
    return { ...describeVolume(region, volume), State: 'creating' };
  }),

  ec2Action<Sdk.DeleteVolumeRequest>(DeleteVolume$, ({ VolumeId }, region) =>
    deleteVolume(region, required('volume', VolumeId)),
  ),

  ec2Action<Sdk.DescribeVolumesRequest, Sdk.DescribeVolumesResult>(DescribeVolumes$, (input, region) => {
    const { page, NextToken } = select(byIds(region.volumes, input.VolumeIds), input, VOLUME_FIELDS);
    return { Volumes: page.map((volume) => describeVolume(region, volume)), NextToken };
  }),

  ec2Action<Sdk.DescribeVolumeStatusRequest, Sdk.DescribeVolumeStatusResult>(DescribeVolumeStatus$, (input, region) => {
    const { page, NextToken } = select(byIds(region.volumes, input.VolumeIds), input, {
      'availability-zone': (volume) => volume.zone,
      'volume-status.status': () => 'ok',
    });
    const VolumeStatuses = page.map(
      ({ id, zone }): Sdk.VolumeStatusItem => ({
        VolumeId: id,
        AvailabilityZone: zone,
        VolumeStatus: { Status: 'ok', Details: [{ Name: 'io-enabled', Status: 'passed' }] },
        Actions: [],
        Events: [],
      }),
    );
    return { VolumeStatuses, NextToken };
  }),

  ec2Action<Sdk.AttachVolumeRequest, Sdk.VolumeAttachment>(AttachVolume$, (input, region) => {
    const [volumeId, instanceId] = [required('volume', input.VolumeId), required('instance', input.InstanceId)];
    return describeAttachment(
      attachVolume(region, volumeId, instanceId, required('device', input.Device)),
      'attaching',
    );
  }),

  ec2Action<Sdk.DetachVolumeRequest, Sdk.VolumeAttachment>(DetachVolume$, (input, region) =>
    describeAttachment(detachVolume(region, required('volume', input.VolumeId), input), 'detaching'),
  ),

  ec2Action<Sdk.ModifyVolumeRequest, Sdk.ModifyVolumeResult>(ModifyVolume$, (input, region) => {
    const volume = region.volumes.get(required('volume', input.VolumeId));
    const modification = modifyVolume(region, volume, changedSettings(volume, input) ?? volume.settings);
    const begun = { ModificationState: 'modifying', Progress: 0, EndTime: undefined } as const;
    return { VolumeModification: { ...describeModification(volume.id, modification), ...begun } };
  }),

  ec2Action<Sdk.DescribeVolumesModificationsRequest, Sdk.DescribeVolumesModificationsResult>(
    DescribeVolumesModifications$,
    (input, region) => {
      const latest = byIds(region.volumes, input.VolumeIds).flatMap(({ id, modifications }) => {
        const last = modifications.at(-1);
        if (last || !input.VolumeIds?.length) return last ? describeModification(id, last) : [];
        throw new ApiError('InvalidVolumeModification.NotFound', `Modification for volume '${id}' does not exist.`);
      });
      const { page, NextToken } = select(latest, input, {
        'modification-state': (each) => each.ModificationState,
        'target-size': (each) => each.TargetSize,
        'volume-id': (each) => each.VolumeId,
      });
      return { VolumesModifications: page, NextToken };
    },
  ),

  ec2Action<Sdk.CreateSnapshotRequest, Sdk.Snapshot>(CreateSnapshot$, (input, region) => {
    const volume = region.volumes.get(required('volume', input.VolumeId));
    const details = { description: input.Description ?? '' };
    const snapshot = createTagged(region.snapshots, input, () => createSnapshot(region, volume, details));
    return { ...describeSnapshot(region, snapshot), State: 'pending', Progress: '' };
  }),

  ec2Action<Sdk.DeleteSnapshotRequest>(DeleteSnapshot$, ({ SnapshotId }, region) => {
    const id = required('snapshotId', SnapshotId);
    refuseIfInImage(region, id);
    deleteSnapshot(region, id);
  }),

  ec2Action<Sdk.DescribeSnapshotsRequest, Sdk.DescribeSnapshotsResult>(DescribeSnapshots$, (input, region) => {
    const { OwnerIds = [], SnapshotIds } = input;
    const asksForOwn = OwnerIds.length === 0 || OwnerIds.some((id) => id === 'self' || id === region.account.id);
    const { page, NextToken } = select(asksForOwn ? byIds(region.snapshots, SnapshotIds) : [], input, {
      description: (snapshot) => snapshot.description,
      encrypted: (snapshot) => snapshot.encrypted,
      'owner-id': () => region.account.id,
      progress: (snapshot) => progressOf(region, snapshot),
      'snapshot-id': (snapshot) => snapshot.id,
      'start-time': (snapshot) => new Date(snapshot.createdAt).toISOString(),
      status: (snapshot) => snapshotStateOf(region, snapshot),
      'volume-id': (snapshot) => snapshot.volumeId,
      'volume-size': (snapshot) => snapshot.gib,
    });
    return { Snapshots: page.map((snapshot) => describeSnapshot(region, snapshot)), NextToken };
  }),
];
