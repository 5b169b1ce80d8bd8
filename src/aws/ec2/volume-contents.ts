import type { Disk } from '../../protocol/disks.ts';
import { hypervisorOf } from '../../schemas/device-names.ts';
import { bareDeviceName } from '../../schemas/requests/volumes.ts';
import { errorState } from './disk-work.ts';
import type { Contents, Instance, Snapshot, Volume, VolumeAttachment } from './model.ts';
import type { Region } from './region.ts';

// Volumes and snapshots are records until a virtual machine is given one, or a root is copied. These functions ask for the work on their
// contents that a change to the records implies.

export interface AttachedVolume {
  volume: Volume;
  attachment: VolumeAttachment;
}

export function volumesOf(region: Region, instanceId: string): AttachedVolume[] {
  return region.volumes.list().flatMap((volume) => {
    const attachment = volume.attachments.find((each) => each.instanceId === instanceId);
    return attachment ? { volume, attachment } : [];
  });
}

export function isRootOf({ rootDevice = '' }: Instance, { device }: Pick<VolumeAttachment, 'device'>): boolean {
  return bareDeviceName(device) === bareDeviceName(rootDevice);
}

export function rootVolumeOf(region: Region, instance: Instance): AttachedVolume | undefined {
  return volumesOf(region, instance.id).find(({ attachment }) => isRootOf(instance, attachment));
}

/** Whether the instance's guest has devices for its volumes. A container has none. */
export function hasDisks({ kind, image }: Instance): boolean {
  return kind === 'vm' && image !== undefined;
}

/** Gives an instance's machine the volumes that are attached to it now. `detached` is one that it has just lost. */
export function presentVolumes(region: Region, instanceId: string, detached?: string): void {
  const instance = region.instances.get(instanceId);
  const attached = volumesOf(region, instanceId).sort(byAttachment);
  const root = attached.find(({ attachment }) => isRootOf(instance, attachment));
  const others = attached.filter((each) => each !== root);
  noteDevices(
    region,
    instanceId,
    others.map(({ volume: { lacksData }, attachment: { device } }) => ({ device, lacksData })),
  );
  if (root) region.instances.update(instanceId, { rootGiB: root.volume.settings.Size });
  if (!hasDisks(instance)) return;
  for (const { volume } of others) if (!volume.hasContents) region.volumes.update(volume.id, { hasContents: true });
  const disks = root && { hypervisor: hypervisorOf(instance.type), root: diskOf(root), others: others.map(diskOf) };
  region.account.disks.add({ kind: 'attach', instanceId, disks, detached });
}

export function noteDevices(region: Region, instanceId: string, devices: NonNullable<Instance['dataDevices']>): void {
  const all = [...(region.instances.get(instanceId).dataDevices ?? []), ...devices];
  region.instances.update(instanceId, { dataDevices: [...new Map(all.map((each) => [each.device, each])).values()] });
}

/** Nitro numbers the volumes of a launch in the order of their names, as a rule, and later ones as they come. */
function byAttachment({ attachment: a }: AttachedVolume, { attachment: b }: AttachedVolume): number {
  const letters = ({ device }: VolumeAttachment): string => device.replace(/^.*?(sd|xvd|hd)/, '').padStart(4);
  return a.attachedAt - b.attachedAt || letters(a).localeCompare(letters(b));
}

function diskOf({ volume: { id, settings }, attachment }: AttachedVolume): Disk {
  const device = bareDeviceName(attachment.device);
  return { volumeId: id, bytes: settings.Size * 2 ** 30, device, shared: settings.MultiAttachEnabled };
}

/** Asks for a copy of what `source` holds, and returns what to record of the copy. */
export function copyContents(
  region: Region,
  source: Volume | Snapshot | undefined,
  to: string,
  detached?: VolumeAttachment,
): Contents {
  if (!source) return {};
  const attachments = 'attachments' in source ? source.attachments : [];
  const holders = attachments.map((attachment) => ({
    attachment,
    instance: region.instances.get(attachment.instanceId),
  }));
  const owner = holders.find(({ instance, attachment }) => isRootOf(instance, attachment))?.instance;
  const writers = holders.flatMap(({ instance }) =>
    hasDisks(instance) && instance.disk === 'made' ? instance.id : [],
  );
  if (owner?.disk === 'lost') return { copyFailure: `Its data went with the container of ${owner.id}.` };
  if (owner && owner.disk !== 'made') return { lacksData: true };
  if (!owner && source.copyFailure) throw errorState(source.id, source.copyFailure);
  if (!owner && !source.hasContents) return { lacksData: source.lacksData };
  region.account.disks.add({ kind: 'copy', from: owner?.id ?? source.id, to, writers, detached });
  const { lacksData, fromContainer }: Contents = owner ? { fromContainer: !hasDisks(owner) || undefined } : source;
  return { hasContents: true, lacksData, fromContainer, copyFailure: undefined };
}

/** A root's contents are part of its guest, so one that leaves the instance takes a copy. */
export function takeRootAway(region: Region, volume: Volume, detached?: VolumeAttachment): void {
  region.volumes.update(volume.id, copyContents(region, volume, volume.id, detached));
}

export function removeContents(region: Region, { id, hasContents }: Volume | Snapshot): void {
  if (hasContents) region.account.disks.add({ kind: 'remove', id });
}
