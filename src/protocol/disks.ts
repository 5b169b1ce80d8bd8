import { DISKS_FOLDER, rootDiskOf } from './machine.ts';

// What the server tells a virtual machine's container of its EBS volumes.

/** A virtual machine has a PCI slot for each. Nitro types take a few more. */
export const MOST_DATA_VOLUMES = 23;

/** Holds the machine's `AttachedDisks`, as JSON. */
export const DISK_LIST_FILE = '/disks.json';

export interface Disk {
  volumeId: string;
  bytes: number;
  /** The name under which it was attached, without its folder: `sdf`. */
  device: string;
  /** Other machines may write to it too. */
  shared: boolean;
}

export interface AttachedDisks {
  /** Nitro types give their volumes as NVMe devices, and older types as Xen's. */
  hypervisor: 'nitro' | 'xen';
  root: Disk;
  others: Disk[];
}

/** A copy of a container's root is a tar archive, with this after the disk's name, until a machine is given it. */
export const ARCHIVE_SUFFIX = '.tar';

/** A root has the id of its instance, and is laid over its image. Any other disk is a sparse file. */
export function diskFileOf(id: string): { path: string; format: 'qcow2' | 'raw' } {
  if (id.startsWith('i-')) return { path: rootDiskOf(id), format: 'qcow2' };
  return { path: `${DISKS_FOLDER}/${id}.raw`, format: 'raw' };
}
