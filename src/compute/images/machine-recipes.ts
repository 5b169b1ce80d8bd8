import { installedPath } from '../../lib/installed-path.ts';
import type { FetchedFile, Layer } from './layer.ts';
import { built, routerLayers } from './recipes.ts';

// This file has the recipes of virtual machines. A machine's image is QEMU with a disk, and the disk is made from a
// guest's image or from a user's file.

const recipe = (path: string): string => installedPath(`images/machine/${path}`);

/** These go on Debian. The router's tools and Node.js are built already. */
export function qemuLayers(node: FetchedFile): Layer[] {
  return [
    ...routerLayers(node).slice(0, -1),
    {
      name: 'qemu-packages',
      title: 'Installing QEMU and a kernel, for virtual machines',
      inputs: { qemu: recipe('qemu-packages.sh') },
      command: ['sh', 'qemu/qemu-packages.sh'],
      online: true,
    },
  ];
}

/** This goes on QEMU, and above a disk where it can, so that a change to the hardware needs no new one. */
export function hardwareLayer(): Layer {
  return {
    name: 'qemu',
    title: 'Setting up QEMU',
    inputs: { qemu: recipe('qemu') },
    command: ['sh', 'qemu/install.sh'],
  };
}

/** These go on a guest's image, and give the files of a disk. */
export function machineGuestLayers(): Layer[] {
  return [
    {
      name: 'machine-packages',
      title: 'Installing udev and the tools for disks',
      inputs: { packages: recipe('guest-packages.sh') },
      command: ['sh', 'packages/guest-packages.sh'],
      online: true,
    },
    {
      name: 'machine-guest',
      title: 'Making it a virtual machine',
      inputs: { guest: recipe('guest'), agent: recipe('agent') },
      command: ['bash', 'guest/configure.sh'],
    },
  ];
}

/** These go on QEMU. `files` is a tar archive. With KVM a boot is quick, and no machine is saved. */
export function builtDiskLayers(files: FetchedFile, emulated: boolean): Layer[] {
  const disk: Layer = {
    name: 'disk',
    title: "Making the virtual machine's disk",
    inputs: { disk: recipe('make-disk.sh'), files },
    command: ['bash', 'disk/make-disk.sh'],
  };
  const saved: Layer = {
    name: 'saved-machine',
    title: 'Booting the virtual machine once, to save it',
    inputs: { save: recipe('save.sh') },
    command: ['bash', 'save/save.sh'],
  };
  return [disk, hardwareLayer(), ...(emulated ? [saved] : []), programLayer()];
}

/** These go on QEMU. `disk` is a user's cloud image. */
export function importedDiskLayers(disk: FetchedFile): Layer[] {
  const inputs = { import: recipe('import'), agent: recipe('agent'), guest: installedPath('images/guest/root'), disk };
  const title = 'Copying the disk image, and adding the agent to the copy';
  return [
    hardwareLayer(),
    { name: 'imported-disk', title, inputs, command: ['bash', 'import/import.sh'] },
    programLayer(),
  ];
}

/** What changes most often is on top, where a change needs no new disk and no boot. */
function programLayer(): Layer {
  return {
    name: 'machine',
    title: "Adding the virtual machine's program",
    inputs: { program: recipe('program'), bundle: built('dist/guest/machine.cjs') },
    command: ['sh', 'program/install.sh'],
  };
}
