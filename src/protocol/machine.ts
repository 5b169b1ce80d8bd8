// This file has what the server and the program in a virtual machine's container agree on.

/** The container's first process. With a verb after it, it is a command in that container: see src/machine/main.ts. */
export const MACHINE_PROGRAM = ['/opt/stackyard/bin/node', '--max-semi-space-size=2', '/opt/machine/machine.cjs'];
/** This variable of the container holds its `MachineSettings`, in JSON. */
export const MACHINE_VARIABLE = 'STACKYARD_MACHINE';

/** The id of the one volume that holds all of a home's virtual disks, and where containers have it. */
export const DISKS_VOLUME = 'disks';
export const DISKS_FOLDER = '/disks';
/** In an image that CreateImage made, a link to the root disk that it starts from. That may be laid over an earlier one. */
export const BAKED_DISK = '/opt/machine/baked.qcow2';
/** The router mounts file systems below this folder of the container, and the machine sees them there. */
export const SHARED_FOLDER = '/srv/shared';

/** Asks the machine to power off. A container runtime that shuts down sends SIGPWR, as to any guest. */
export const POWER_OFF_SIGNAL = 'SIGUSR2';
/** What a guest's container ends with to ask for another start. systemd-nspawn gives the number the same meaning. */
export const REBOOT_EXIT_CODE = 133;

/** A container's limit is its machine's memory and this, for QEMU and the code that it has translated. */
export const QEMU_MEMORY_BYTES = 640 * 2 ** 20;

/** Holds the bytes of memory that the machine has at its next boot. Its type may change, and its settings cannot. */
export const MEMORY_FILE = '/memory-bytes';

export interface MachineSettings {
  instanceId: string;
  hostname: string;
  /** The DNS search domain. */
  domain: string;
  /** The certificate that the guest trusts, in PEM. */
  caCertificate: string;
  diskBytes?: number;
  emulated: boolean;
}

export function rootDiskOf(instanceId: string): string {
  return `${DISKS_FOLDER}/${instanceId}.qcow2`;
}
