import { type Resource, ResourceFailure } from '../../../engine/contract.ts';
import type { VolumeRequest } from '../../../schemas/requests/volumes.ts';
import { lenient } from '../../common/resources/notices.ts';
import { type Tagged, tagsOf } from '../../common/resources/tags.ts';
import { required } from '../errors.ts';
import type { Region } from '../region.ts';
import { declareTags } from '../tags.ts';
import { attachedAt, attachVolume, detachVolume } from '../volume-attachments.ts';
import { noteDevices } from '../volume-contents.ts';
import { changedSettings, createVolume, deleteVolume, isVolumeId, modifyVolume } from '../volumes.ts';
import { ec2Handler } from './lifecycle.ts';

type Properties = VolumeRequest & Tagged;

/** CloudFormation neither changes these in place nor replaces the volume for them. */
const FIXED = ['AvailabilityZone', 'AvailabilityZoneId', 'Encrypted', 'KmsKeyId', 'SnapshotId'] as const;

export const volume = ec2Handler<Properties>({
  make: (region, { properties }) => createVolume(region, properties).id,

  configure(region, id, resource, previous) {
    const { SnapshotId, Tags } = resource.properties;
    if (previous) modify(region, id, resource, previous);
    if (SnapshotId && !region.snapshots.find(SnapshotId)) {
      const message = `This account has no snapshot ${SnapshotId}, so it is taken to be another's, and to fit the volume. The volume is blank.`;
      resource.notice({ kind: 'note', message, path: ['Properties', 'SnapshotId'] });
    }
    declareTags(region.volumes, id, tagsOf(resource, Tags));
    return { VolumeId: id };
  },

  remove(region, id, _properties, { stack, logicalId }, policy) {
    const description = `Created by CloudFormation for ${logicalId} of the stack ${stack.name}`;
    const final = { description, owner: { stackName: stack.name, logicalId } };
    deleteVolume(region, id, policy === 'Snapshot' ? final : undefined);
  },
});

function modify(region: Region, id: string, resource: Resource<Properties>, previous: Properties): void {
  const { properties, rollingBack } = resource;
  const fixed = FIXED.find((name) => (properties[name] || undefined) !== (previous[name] || undefined));
  if (fixed && !rollingBack) {
    throw new ResourceFailure(
      'Volume properties other than AutoEnableIO, type, size, and IOPS cannot be updated. Change the properties back to previous values and update the stack again.',
      {
        explanation: `A volume's ${fixed} never changes. For a new volume, give the resource another logical ID.`,
        path: ['Properties', fixed],
      },
    );
  }
  const current = region.volumes.get(id);
  const { VolumeType, Iops, Throughput, MultiAttachEnabled = false } = properties;
  // A rollback does not shrink a volume, which from then on is larger than its template says.
  const Size = rollingBack || properties.Size === previous.Size ? undefined : properties.Size;
  const target = changedSettings(current, { VolumeType, Size, Iops, Throughput, MultiAttachEnabled });
  if (!target) return;
  modifyVolume(region, current, target);
  if (target.Size > current.settings.Size && current.hasContents && current.attachments.length > 0) {
    const message = 'A guest of a Nitro type sees the new size only after a reboot, where on AWS it does at once.';
    resource.notice({ kind: 'note', message, path: ['Properties', 'Size'] });
  }
}

export interface Attached {
  VolumeId: string;
  Device?: string;
}

export const volumeAttachment = ec2Handler<Attached & { InstanceId: string }>({
  make(region, resource) {
    const { VolumeId, InstanceId } = resource.properties;
    attachDeclared(region, resource, InstanceId, resource.properties, 'VolumeId');
    return `${VolumeId}|${InstanceId}`;
  },

  configure: () => ({}),

  remove: (region, _id, properties) => detachDeclared(region, properties.InstanceId, properties),
});

/**
 * Attaches a volume that a template names. One that this account lacks is taken to exist, because a parameter may name
 * a volume of the real account, and no given makes one.
 */
export function attachDeclared(
  region: Region,
  resource: Resource<unknown>,
  instanceId: string,
  { VolumeId, Device }: Attached,
  property: string,
): void {
  if (isVolumeId(VolumeId) && !region.volumes.find(VolumeId)) {
    region.instances.update(instanceId, { hadDataVolume: true });
    noteDevices(region, instanceId, [{ device: Device ?? '', lacksData: true }]);
    return lenient(
      resource,
      'unknown-volume',
      property,
      `This account has no volume ${VolumeId}, so its attachment is assumed to succeed.`,
    );
  }
  attachVolume(region, VolumeId, instanceId, required('device', Device));
  const { kind, image } = region.instances.get(instanceId);
  if (!image || kind === 'vm') return;
  const message = `The volume at ${Device} is only a record: the guest is a container, which has no device for it. With --guests vm it would have one.`;
  resource.notice({ kind: 'ignored-property', message, path: ['Properties', property] });
}

export function isAttached(region: Region, instanceId: string, { VolumeId, Device = '' }: Attached): boolean {
  return attachedAt(region, instanceId, Device)?.volume.id === VolumeId;
}

export function detachDeclared(region: Region, InstanceId: string, declared: Attached): void {
  if (isAttached(region, InstanceId, declared)) detachVolume(region, declared.VolumeId, { InstanceId });
}
