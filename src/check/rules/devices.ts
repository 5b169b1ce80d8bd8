// Disks that a bootstrap names, and that its instance does not have under that name.
import { hasUnreadCode } from '../../bootstrap/blind-spots.ts';
import { type Boot, callsOf } from '../../bootstrap/boot.ts';
import type { Fault } from '../../bootstrap/fault.ts';
import { isKnown } from '../../bootstrap/text.ts';
import type { Traced } from '../../bootstrap/traced.ts';
import { cureForDevice, type DiskLayout, isDevicePath, LATE_ATTACHMENT } from '../../schemas/device-names.ts';
import { isRootDevice } from '../../schemas/requests/block-devices.ts';
import { factsOf } from '../../schemas/systems.ts';
import type { Place } from '../../template/source-map.ts';
import { warning } from '../finding.ts';
import { GROUP, type Machines, textsOf } from '../machines.ts';
import type { Stack } from '../stack.ts';
import { launchSetting, systemOf } from './images.ts';

/** The programs that fail without the device that they are given. */
const DISK_TOOL =
  /^(mkfs.*|mke2fs|mkswap|swapon|mount|pvcreate|mdadm|parted|s?[fg]disk|growpart|resize2fs|cryptsetup)$/;
/** A bootstrap with these words may get more devices, or more names for them. */
const MAKES_DEVICES = /attach.?volume|udev|ec2-utils|mknod|\bln .*\/dev\//i;
const DEFAULT_TYPE = 'm1.small';

export function deviceFaults({ stack, boots }: Machines): Fault[] {
  return [...boots].flatMap(([logicalId, boot]) => {
    const uses = devicesUsedBy(boot);
    const attachments = attachedLater(stack, logicalId);
    const layout = uses.length > 0 && layoutOf(stack, logicalId);
    if (!layout || !attachments || textsOf(boot).some((text) => MAKES_DEVICES.test(text))) return [];
    // Code that cannot be read may attach a volume, and so may a function.
    if (layout.devices.length + attachments.length === 1 && (hasUnreadCode(boot) || !layout.system)) return [];
    if (stack.mentions(/attach.?volume/i, boots)) return [];
    const whole = { ...layout, devices: [...layout.devices, ...attachments] };
    const isAwaited = stack.valueAt(logicalId, 'CreationPolicy', 'ResourceSignal') !== undefined;
    const faults = new Map<string, Fault>();
    for (const { path, place } of uses) {
      const isLate = isAwaited && cureForDevice(layout, path) !== undefined;
      const message = cureForDevice(whole, path) ?? (isLate && `The instance has no ${path} yet. ${LATE_ATTACHMENT}`);
      if (message && !faults.has(path)) faults.set(path, warning('no-such-device', place, message));
    }
    return [...faults.values()];
  });
}

/** A script that asks first may be written for several instance types. */
function devicesUsedBy(boot: Boot): { path: string; place: Place }[] {
  const configured = boot.parts.flatMap((part) => (part.format === 'cloud-config' ? part.config.devices : []));
  const called = callsOf(boot).flatMap(({ call, reach }) =>
    DISK_TOOL.test(call.program) && reach !== 'latent' && !call.tested && !call.conditional
      ? call.words.flatMap((path, index) => (isDevicePath(path) ? { path, place: call.placeOfWord(index) } : []))
      : [],
  );
  return [...configured, ...called];
}

/** Gives undefined unless the resource itself says all that decides the names. */
function layoutOf(stack: Stack, logicalId: string): DiskLayout | undefined {
  const instanceType = launchSetting(stack, logicalId, 'InstanceType')?.text?.value ?? DEFAULT_TYPE;
  const mappings = membersOf(launchSetting(stack, logicalId, 'BlockDeviceMappings'));
  const volumes = membersOf(launchSetting(stack, logicalId, 'Volumes'));
  const names = knownTexts([
    ...(mappings ?? [undefined]).map((each) => each?.members?.get('DeviceName')),
    ...(volumes ?? [undefined]).map((each) => each?.members?.get('Device')),
  ]);
  const isOverridden = stack
    .usesOfResource(logicalId)
    .some(
      ({ path }) =>
        path.includes('MixedInstancesPolicy') ||
        (path.includes('LaunchTemplate') && stack.typeOf(String(path[1])) !== GROUP),
    );
  if (!names || !isKnown(instanceType) || isOverridden || launchSetting(stack, logicalId, 'LaunchTemplate'))
    return undefined;
  const system = systemOf(stack, logicalId);
  const root = system && { device: factsOf(system).rootDevice, snapshotId: '', gib: 0 };
  const others = names.filter((name) => !isRootDevice(name, root)).sort();
  return { instanceType, system, devices: [factsOf(system).rootDevice, ...others] };
}

function attachedLater(stack: Stack, logicalId: string): string[] | undefined {
  const own = stack
    .ofType('AWS::EC2::VolumeAttachment')
    .filter((each) =>
      stack.usesIn(stack.valueAt(each, 'Properties', 'InstanceId')).some(({ name }) => name === logicalId),
    );
  return knownTexts(own.map((each) => stack.valueAt(each, 'Properties', 'Device')));
}

function membersOf(list: Traced | undefined): Traced[] | undefined {
  return list ? list.members && [...list.members.values()] : [];
}

function knownTexts(values: (Traced | undefined)[]): string[] | undefined {
  const texts = values.flatMap((each) => each?.text?.value ?? []).filter(isKnown);
  return texts.length === values.length ? texts : undefined;
}
