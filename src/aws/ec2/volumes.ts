import { isDeepStrictEqual } from 'node:util';
import { ApiError } from '../../lib/api-error.ts';
import { availabilityZonesOf, zoneIdOf } from '../../lib/regions.ts';
import { smallerThanSnapshot, USUAL_ROOT } from '../../schemas/requests/block-devices.ts';
import { enforce, refusal } from '../../schemas/requests/rules.ts';
import {
  type Capacity,
  capacityRefusal,
  multiAttachRefusal,
  performanceOf,
  VOLUME_RULES,
  VOLUME_TYPES,
  type VolumeRequest,
  volumeTypeName,
} from '../../schemas/requests/volumes.ts';
import { newId } from './ids.ts';
import type { Contents, Snapshot, Volume, VolumeModification, VolumeSettings } from './model.ts';
import type { Region } from './region.ts';
import { logicalNameOf } from './tags.ts';
import { copyContents, presentVolumes, removeContents } from './volume-contents.ts';

const DAY_MS = 24 * 60 * 60 * 1000;
const MODIFICATIONS_PER_DAY = 4;

type SnapshotDetails = Pick<Snapshot, 'description' | 'owner'>;

export type VolumeChanges = Partial<Capacity> & Pick<VolumeRequest, 'MultiAttachEnabled'>;

/** A snapshot or source volume that this account lacks is taken to exist, since it may be public or shared. */
export function createVolume(region: Region, request: VolumeRequest): Volume {
  const source = region.volumes.find(request.SourceVolumeId ?? '');
  const snapshot = snapshotNamed(region, request.SnapshotId);
  const sized = { ...request, Size: request.Size ?? snapshot?.gib ?? source?.settings.Size };
  enforce(VOLUME_RULES, sized);
  const tooSmall = snapshot && smallerThanSnapshot(Number(sized.Size), snapshot, ['Size']);
  if (tooSmall) throw refusal('InvalidParameterValue', ['Size'], tooSmall.message, tooSmall.explanation);
  const Encrypted = request.Encrypted || source?.encrypted;
  const volume = draftVolume(region, source?.zone ?? zoneOf(region, request), { ...sized, Encrypted });
  const contents = source ? copyContents(region, source, volume.id) : contentsFromSnapshot(region, volume);
  return region.volumes.put({ ...volume, ...contents });
}

/** Asks for a new volume to be filled from its snapshot, if it has one. */
export function contentsFromSnapshot(region: Region, { id, snapshotId }: Volume): Contents {
  if (!snapshotId) return {};
  const snapshot = region.snapshots.find(snapshotId);
  return snapshot ? copyContents(region, snapshot, id) : { lacksData: true };
}

/** Builds the volume of a request that has been checked. */
export function draftVolume(region: Region, zone: string, request: VolumeRequest): Volume {
  const snapshot = snapshotNamed(region, request.SnapshotId);
  const VolumeType = volumeTypeName(request.VolumeType);
  const Size = request.Size ?? snapshot?.gib ?? Math.max(USUAL_ROOT.gib, VOLUME_TYPES.get(VolumeType)?.gib[0] ?? 0);
  return {
    id: newId('vol'),
    zone,
    settings: settingsOf({ ...request, VolumeType, Size }),
    encrypted: Boolean(request.Encrypted || snapshot?.encrypted),
    kmsKeyId: request.KmsKeyId || snapshot?.kmsKeyId,
    snapshotId: request.SnapshotId || undefined,
    createdAt: Date.now(),
    attachments: [],
    modifications: [],
    tags: [],
  };
}

/** Returns the settings that a volume would have after these changes, or undefined if they are those that it has. */
export function changedSettings({ settings }: Volume, changes: VolumeChanges): VolumeSettings | undefined {
  const VolumeType = volumeTypeName(changes.VolumeType, settings.VolumeType);
  const type = VOLUME_TYPES.get(VolumeType);
  const keptIops = VolumeType === settings.VolumeType ? settings.Iops : 3000;
  const wanted = {
    VolumeType,
    Size: changes.Size ?? settings.Size,
    Iops: changes.Iops ?? (type?.iops && keptIops),
    Throughput: changes.Throughput ?? (type?.takesThroughput ? settings.Throughput : undefined),
    MultiAttachEnabled: changes.MultiAttachEnabled ?? settings.MultiAttachEnabled,
  };
  if (wanted.Size < settings.Size) {
    const explanation = `The volume has ${settings.Size} GiB, and a volume can only grow.`;
    throw refusal('InvalidParameterValue', ['Size'], 'New size cannot be smaller than existing size', explanation);
  }
  const refused =
    capacityRefusal(wanted, (member) => [member]) || (wanted.MultiAttachEnabled && multiAttachRefusal(VolumeType));
  if (refused) throw refused;
  const next = settingsOf(wanted);
  return isDeepStrictEqual(next, settingsOf(settings)) ? undefined : next;
}

/** A modification is complete at once. */
export function modifyVolume(region: Region, volume: Volume, target: VolumeSettings): VolumeModification {
  const { id, settings: original, attachments } = volume;
  if (target.VolumeType === 'standard')
    throw refusal('InvalidParameterValue', ['VolumeType'], 'Volume type EBS Magnetic is not supported.');
  const changesSharing = target.MultiAttachEnabled !== original.MultiAttachEnabled;
  if (changesSharing && (attachments.length > 0 || target.VolumeType === 'io1')) {
    const message =
      'Multi-Attach can be enabled or disabled only for io2 volumes that are not attached to an instance.';
    throw refusal('InvalidParameterCombination', ['MultiAttachEnabled'], message);
  }
  const recent = volume.modifications.filter(({ at }) => at > Date.now() - DAY_MS);
  const oldest = recent.at(-MODIFICATIONS_PER_DAY);
  if (oldest) {
    throw new ApiError(
      'VolumeModificationRateExceeded',
      `You've reached the maximum modification rate per volume limit. Wait until ${new Date(oldest.at + DAY_MS).toISOString()} before you can issue the next modification request for this volume.`,
      { explanation: `A volume can be modified ${MODIFICATIONS_PER_DAY} times in 24 hours, and a rollback counts.` },
    );
  }
  const modification = { at: Date.now(), original, target };
  region.volumes.update(id, { settings: target, modifications: [...recent, modification] });
  if (target.Size > original.Size) for (const { instanceId } of attachments) presentVolumes(region, instanceId);
  return modification;
}

/** With `final`, the volume's contents become those of a snapshot. */
export function deleteVolume(region: Region, id: string, final?: SnapshotDetails): void {
  const volume = region.volumes.get(id);
  const [attachment] = volume.attachments;
  if (attachment) {
    throw new ApiError('VolumeInUse', `Volume ${id} is currently attached to ${attachment.instanceId}`, {
      explanation: `Detach it from ${logicalNameOf(region, attachment.instanceId)} first, or terminate that instance.`,
    });
  }
  region.volumes.delete(id);
  if (!final) return removeContents(region, volume);
  const { hasContents, lacksData, fromContainer, copyFailure, tags } = volume;
  const snapshot = region.snapshots.put({
    ...draftSnapshot(volume, final),
    hasContents,
    lacksData,
    fromContainer,
    copyFailure,
    tags,
  });
  if (hasContents) region.account.disks.add({ kind: 'move', from: id, to: snapshot.id });
}

export function createSnapshot(region: Region, volume: Volume, details: SnapshotDetails): Snapshot {
  const snapshot = draftSnapshot(volume, details);
  return region.snapshots.put({ ...snapshot, ...copyContents(region, volume, snapshot.id) });
}

/** For a container's root, whose files an image keeps already. */
export function createBlankSnapshot(region: Region, volume: Volume, details: SnapshotDetails): Snapshot {
  return region.snapshots.put({ ...draftSnapshot(volume, details), lacksData: true });
}

export function deleteSnapshot(region: Region, id: string): void {
  const snapshot = region.snapshots.get(id);
  region.snapshots.delete(id);
  removeContents(region, snapshot);
}

function draftSnapshot({ id: volumeId, settings, encrypted, kmsKeyId }: Volume, details: SnapshotDetails): Snapshot {
  const source = { volumeId, gib: settings.Size, encrypted, kmsKeyId };
  return { id: newId('snap'), ...source, ...details, createdAt: Date.now(), tags: [] };
}

export function snapshotNamed(region: Region, id: string | undefined): Snapshot | undefined {
  if (!id) return undefined;
  if (/^snap-[0-9a-f]{8,17}$/.test(id)) return region.snapshots.find(id);
  const message = `Value (${id}) for parameter snapshotId is invalid. Expected: 'snap-...'.`;
  throw new ApiError('InvalidSnapshotID.Malformed', message);
}

export function isVolumeId(text: string): boolean {
  return /^vol-[0-9a-f]+$/.test(text);
}

function settingsOf(wanted: Capacity & { Size: number; MultiAttachEnabled?: boolean }): VolumeSettings {
  return { ...performanceOf(wanted), Size: wanted.Size, MultiAttachEnabled: wanted.MultiAttachEnabled ?? false };
}

function zoneOf({ name }: Region, { AvailabilityZone, AvailabilityZoneId, SourceVolumeId }: VolumeRequest): string {
  const zones = availabilityZonesOf(name);
  const wanted = AvailabilityZone || AvailabilityZoneId || (SourceVolumeId && zones[0]);
  const zone = zones.find((each) => wanted === (AvailabilityZoneId ? zoneIdOf(name, each) : each));
  if (zone) return zone;
  throw new ApiError('InvalidZone.NotFound', `The zone '${wanted}' does not exist.`, {
    explanation: `The zones of ${name} are ${zones.join(', ')}.`,
  });
}
