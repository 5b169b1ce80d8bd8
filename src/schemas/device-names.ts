import { bareDeviceName } from './requests/volumes.ts';
import { type System, titleOf } from './systems.ts';

// What Linux calls an instance's volumes. Guests, `check` and `why` all go by this file. The facts are from EC2's user
// guide and from the udev rules of amazon-ec2-utils.

/** The instance types from before Nitro. AWS adds no more of them. */
const XEN_TYPES = /^(t[12]|m[1-4]|c[134]|r[34]|i[23]|d2|h1|x1e?|p[23]|g[23]s?|f1)\.(?!metal)/;
/** The instance types that come with disks of their own, besides their volumes. */
const INSTANCE_STORE =
  /^([a-z]+\d+[a-z]*d[a-z]*|[idhfp]\d\w*|i[ms]\d\w*|g[2567]\w*|gr6\w*|m[123]|c[13]|r3|x1e?|trn\w+|dl1)\./;
/** Matches the path of a disk or of a partition. Its group is the disk's name. */
const DEVICE_PATH = /^\/dev\/((?:sd|xvd|vd)[a-z]{1,2}(?=\d*$)|nvme\d+n\d+(?=(?:p\d+)?$))/;

export const LATE_ATTACHMENT =
  'A VolumeAttachment is made only once its instance is complete, which is after its signal. Name the volume in the Volumes of the instance instead.';

/** An instance's volumes, and what decides their names. */
export interface DiskLayout {
  instanceType: string;
  system?: System;
  /** The names under which the volumes are attached, the root's first. */
  devices: string[];
}

export function hypervisorOf(instanceType: string): 'nitro' | 'xen' {
  return XEN_TYPES.test(instanceType) ? 'xen' : 'nitro';
}

export function hasInstanceStore(instanceType: string): boolean {
  return INSTANCE_STORE.test(instanceType);
}

export function isDevicePath(path: string): boolean {
  return DEVICE_PATH.test(path);
}

/** Lists the device paths in a text. */
export function devicePathsIn(text: string): string[] {
  return (text.match(/\/dev\/[a-z\d]+(?![\w*?[${])/g) ?? []).filter(isDevicePath);
}

/** Gives each volume's names in /dev: the kernel's, and then any link to it. An unknown image is taken to make links. */
function namesOf({ instanceType, system, devices }: DiskLayout): string[][] {
  const makesLinks = system?.distribution !== 'ubuntu';
  return devices.map((device, index) => {
    const attached = bareDeviceName(device).replace(/\d+$/, '');
    const letters = attached.replace(/^(sd|xvd|hd)/, '');
    const names =
      hypervisorOf(instanceType) === 'xen' ? [`xvd${letters}`, `sd${letters}`] : [`nvme${index}n1`, attached];
    return names.slice(0, makesLinks ? 2 : 1);
  });
}

/** Whether a path is that of a disk, and of none of these volumes. */
export function lacksDevice(layout: DiskLayout, path: string): boolean {
  const [, name] = DEVICE_PATH.exec(path) ?? [];
  return name !== undefined && !namesOf(layout).flat().includes(name);
}

/** Says why an instance has no such device on AWS, and which it has. Undefined if it has, or may have. */
export function cureForDevice(layout: DiskLayout, path: string): string | undefined {
  const { instanceType, system, devices } = layout;
  if (!lacksDevice(layout, path) || hasInstanceStore(instanceType)) return undefined;
  // An unknown image has its root under either name, and Amazon Linux 1's image for ECS brings a volume.
  if ((!system && /\/(sd|xvd)a\d*$/.test(path)) || path.includes('xvdcz')) return undefined;
  const lack = `The instance has no ${path}.`;
  if (devices.length === 1) return `${lack} It has no volume but its root: add one in BlockDeviceMappings.`;
  const volumes = namesOf(layout)
    .slice(1)
    .map((each, index) => {
      const attached = `/dev/${bareDeviceName(devices[index + 1] ?? '')}`;
      return `the volume at ${attached} is ${each.map((one) => `/dev/${one}`).join(' or ')}`;
    });
  const isUnlinked = system?.distribution === 'ubuntu' && hypervisorOf(instanceType) === 'nitro';
  const where = `On ${system ? `${titleOf(system)} and ` : ''}${instanceType}`;
  const stable =
    ' A name that never changes is /dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_ and the id without its dash.';
  return `${lack} ${where}, ${volumes.join(', and ')}.${isUnlinked && volumes.length > 1 ? stable : ''}`;
}
