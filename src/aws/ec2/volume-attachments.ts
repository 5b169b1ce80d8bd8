import { ApiError } from '../../lib/api-error.ts';
import { MOST_DATA_VOLUMES } from '../../protocol/disks.ts';
import { hypervisorOf } from '../../schemas/device-names.ts';
import {
  type BlockDeviceMapping,
  type MappedLaunch,
  mappedVolumes,
  smallerThanSnapshot,
} from '../../schemas/requests/block-devices.ts';
import { enforce, firstRefusal } from '../../schemas/requests/rules.ts';
import { ATTACHMENT_RULES, bareDeviceName } from '../../schemas/requests/volumes.ts';
import type { Tag } from '../common/tags.ts';
import type { CopyStep } from './disk-work.ts';
import { invalidCombination, invalidParameter } from './errors.ts';
import { newId } from './ids.ts';
import type { Instance, Volume } from './model.ts';
import type { Region } from './region.ts';
import { logicalName, logicalNameOf } from './tags.ts';
import {
  type AttachedVolume,
  hasDisks,
  isRootOf,
  presentVolumes,
  removeContents,
  takeRootAway,
  volumesOf,
} from './volume-contents.ts';
import { contentsFromSnapshot, draftVolume, snapshotNamed } from './volumes.ts';

const MULTI_ATTACH_LIMIT = 16;

/** Holds the mappings of a launch to the sizes of this account's snapshots. */
export function checkMappedSnapshots(region: Region, mappings: BlockDeviceMapping[] | undefined): void {
  const refused = firstRefusal(mappings, ({ Ebs }, index) => {
    const snapshot = snapshotNamed(region, Ebs?.SnapshotId);
    const path = ['BlockDeviceMappings', index, 'Ebs', 'VolumeSize'];
    return snapshot && smallerThanSnapshot(Ebs?.VolumeSize ?? snapshot.gib, snapshot, path);
  });
  if (refused) throw refused;
}

/** Makes the volumes that an instance is launched with. */
export function createMappedVolumes(region: Region, instance: Instance, launch: MappedLaunch, tags: Tag[]): void {
  for (const { device, VolumeSize, DeleteOnTermination = true, ...ebs } of mappedVolumes(launch)) {
    const attachment = {
      instanceId: instance.id,
      device,
      attachedAt: instance.launchedAt,
      deleteOnTermination: DeleteOnTermination,
      mapped: true,
    };
    const volume = draftVolume(region, instance.zone, { ...ebs, Size: VolumeSize });
    const contents = isRootOf(instance, attachment) ? {} : contentsFromSnapshot(region, volume);
    region.volumes.put({ ...volume, ...contents, attachments: [attachment], tags });
  }
}

/** Gives an instance new volumes in place of those that it was launched with, as a replacement would have. */
export function renewMappedVolumes(region: Region, instance: Instance): void {
  for (const attached of volumesOf(region, instance.id)) {
    const { volume, attachment } = attached;
    if (!attachment.mapped) continue;
    release(region, attached);
    const { hasContents: _hasContents, lacksData: _lacksData, copyFailure: _copyFailure, ...record } = volume;
    const next = { ...record, id: newId('vol'), createdAt: Date.now(), attachments: [attachment] };
    region.volumes.put({ ...next, ...(!isRootOf(instance, attachment) && contentsFromSnapshot(region, next)) });
  }
}

export function attachVolume(region: Region, volumeId: string, instanceId: string, device: string): AttachedVolume {
  enforce(ATTACHMENT_RULES, { Device: device });
  const instance = region.instances.get(instanceId);
  const volume = region.volumes.get(volumeId);
  // A guest's bootstrap may ask before its instance is recorded as running, which on AWS it would be by then.
  if (!['pending', 'running', 'stopped'].includes(instance.state))
    throw new ApiError('IncorrectState', `Instance '${instanceId}' is not 'running'.`);
  if (volume.zone !== instance.zone) {
    throw new ApiError(
      'InvalidVolume.ZoneMismatch',
      `The volume '${volumeId}' is not in the same availability zone as instance '${instanceId}'`,
      { explanation: `${logicalName(volume)} is in ${volume.zone}, and ${logicalName(instance)} in ${instance.zone}.` },
    );
  }
  checkFree(region, volume, instance);
  if (attachedAt(region, instanceId, device))
    throw invalidParameter('unixDevice', device, `Attachment point ${device} is already in use`);
  if (volume.copyFailure)
    throw new ApiError('IncorrectState', `${volumeId} is not 'available'.`, { explanation: volume.copyFailure });
  if (instance.kind === 'vm' && volumesOf(region, instanceId).length > MOST_DATA_VOLUMES)
    throw new ApiError(
      'AttachmentLimitExceeded',
      `Stackyard gives an instance at most ${MOST_DATA_VOLUMES} volumes besides its root.`,
    );

  const attachment = { instanceId, device, attachedAt: Date.now(), deleteOnTermination: false };
  if (isRootOf(instance, attachment)) giveRoot(region, volume, instance);
  else region.instances.update(instanceId, { hadDataVolume: true });
  region.volumes.update(volumeId, { attachments: [...volume.attachments, attachment], formerRootOf: undefined });
  presentVolumes(region, instanceId);
  return { volume: region.volumes.get(volumeId), attachment };
}

function giveRoot(region: Region, { id, hasContents, fromContainer, formerRootOf }: Volume, instance: Instance): void {
  if (!instance.image) return;
  const refusal = (why: string): ApiError =>
    new ApiError('UnsupportedOperation', `Stackyard cannot boot from ${id}, ${why}.`);
  if (!hasDisks(instance)) {
    if (formerRootOf === instance.id) return;
    throw refusal(`because ${instance.id} is a container, which takes back only its own root, unchanged`);
  }
  if (fromContainer) throw refusal("which holds a container's files");
  if (!hasContents) throw refusal('which no virtual machine has written');
  region.account.disks.add({ kind: 'copy', from: id, to: instance.id, writers: [] });
}

export function detachVolume(
  region: Region,
  volumeId: string,
  from: { InstanceId?: string; Device?: string },
): AttachedVolume {
  const volume = region.volumes.get(volumeId);
  const { attachments } = volume;
  if (attachments.length === 0)
    throw new ApiError('IncorrectState', `Volume '${volumeId}' is in the 'available' state.`);
  if (attachments.length > 1 && !from.InstanceId)
    throw new ApiError(
      'MissingParameter',
      'The request must contain the parameter InstanceId for a Multi-Attach volume',
    );
  const attachment = attachments.find(
    ({ instanceId, device }) => instanceId === (from.InstanceId ?? instanceId) && device === (from.Device ?? device),
  );
  if (!attachment) {
    const place = [from.InstanceId && `instance '${from.InstanceId}'`, from.Device && `device '${from.Device}'`];
    const message = `The volume '${volumeId}' is not attached to ${place.filter(Boolean).join(' as ')}`;
    throw new ApiError('InvalidAttachment.NotFound', message);
  }
  const instance = region.instances.get(attachment.instanceId);
  if (isRootOf(instance, attachment)) {
    if (instance.state !== 'stopped')
      throw new ApiError('IncorrectState', `Unable to detach root volume '${volumeId}' from instance '${instance.id}'`);
    takeRootAway(region, volume, attachment);
    region.volumes.update(volumeId, { formerRootOf: instance.id });
  }
  const detached = withoutAttachment(region, { volume, attachment });
  presentVolumes(region, instance.id, volumeId);
  return { volume: detached, attachment };
}

/** A root is attached and detached by a copy. If that fails, the data is still where it was, and the volume goes back there. */
export function undoRootChange(region: Region, { from, to, detached }: CopyStep): boolean {
  const volume = region.volumes.find(detached ? to : from);
  const instance = region.instances.find(detached ? from : to);
  if (!volume || !instance) return false;
  if (!detached) {
    region.volumes.update(volume.id, { attachments: volume.attachments.filter(({ instanceId }) => instanceId !== to) });
    return true;
  }
  const isFree =
    instance.state === 'stopped' && volume.attachments.length === 0 && !attachedAt(region, from, detached.device);
  if (isFree) region.volumes.update(volume.id, { attachments: [detached], formerRootOf: undefined });
  return isFree;
}

export function setDeleteOnTermination(region: Region, instanceId: string, device: string, value: boolean): void {
  const { volume, attachment } = attachedAt(region, instanceId, device) ?? {};
  if (!volume) throw new ApiError('InvalidInstanceAttributeValue', `No device is currently mapped at ${device}`);
  const attachments = volume.attachments.map((each) =>
    each === attachment ? { ...each, deleteOnTermination: value } : each,
  );
  region.volumes.update(volume.id, { attachments });
}

/** Detaches a terminated instance's volumes, and deletes those that were to go with it. */
export function releaseVolumes(region: Region, instanceId: string): void {
  for (const attached of volumesOf(region, instanceId)) release(region, attached);
}

function release(region: Region, attached: AttachedVolume): void {
  const volume = withoutAttachment(region, attached);
  if (!attached.attachment.deleteOnTermination || volume.attachments.length > 0) return;
  region.volumes.delete(volume.id);
  removeContents(region, volume);
}

export function attachedAt(region: Region, instanceId: string, device: string): AttachedVolume | undefined {
  return volumesOf(region, instanceId).find(
    ({ attachment }) => bareDeviceName(attachment.device) === bareDeviceName(device),
  );
}

function withoutAttachment(region: Region, { volume, attachment }: AttachedVolume): Volume {
  return region.volumes.update(volume.id, { attachments: volume.attachments.filter((each) => each !== attachment) });
}

function checkFree(region: Region, { id, settings, attachments }: Volume, instance: Instance): void {
  const holder = settings.MultiAttachEnabled
    ? attachments.find(({ instanceId }) => instanceId === instance.id)
    : attachments[0];
  if (holder) {
    const other = region.instances.get(holder.instanceId);
    const isReplaced =
      other !== instance && other.stackId === instance.stackId && other.logicalId === instance.logicalId;
    const explanation = isReplaced
      ? `The instance that is being replaced, ${other.id}, still holds ${logicalNameOf(region, id)}: a new instance is made before the old one goes. Remove the attachment in one update, and replace the instance in the next.`
      : `${logicalNameOf(region, id)} is attached to ${logicalName(other)} as ${holder.device}, and takes one attachment at a time.`;
    throw new ApiError('VolumeInUse', `${id} is already attached to an instance`, { explanation });
  }
  if (!settings.MultiAttachEnabled) return;
  if (hypervisorOf(instance.type) === 'xen') {
    const message = `Multi-Attach volumes cannot be attached to instances of type ${instance.type}.`;
    throw invalidCombination(message, 'They need a type that is built on Nitro, such as t3 or m5.');
  }
  if (attachments.length >= MULTI_ATTACH_LIMIT)
    throw new ApiError('AttachmentLimitExceeded', `${id} is already attached to ${MULTI_ATTACH_LIMIT} instances`);
}
