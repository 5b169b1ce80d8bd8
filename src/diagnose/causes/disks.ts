import { textAt } from '../../bootstrap/text.ts';
import { partsOf } from '../../bootstrap/user-data.ts';
import {
  cureForDevice,
  devicePathsIn,
  hasInstanceStore,
  LATE_ATTACHMENT,
  lacksDevice,
} from '../../schemas/device-names.ts';
import { type BootstrapFacts, eventsOf, type Finding, hasFinished, type Obstacle, userDataPath } from '../facts.ts';
import { byTolerance, type Command, lastWordsOf } from './commands.ts';

// This file explains a bootstrap that filled a disk, or that named a device which its instance does not have.

const NO_ROOM = /No space left on device|enough (free )?(disk )?space|ENOSPC(?!.*watch)|insufficient (disk )?space/i;
const NO_DEVICE =
  /No such (file|device)|does not exist|not found|not a block device|(cannot|can't|not) (open|stat|find)/i;
const NO_FILE_SYSTEM = /wrong fs type|bad superblock|unknown filesystem|can't find (UUID|LABEL)|special device/;

/** A full disk fails whatever writes next, and may lose the words that say so. */
export function fullDisk({ disks, events }: BootstrapFacts, command: Command): Obstacle | undefined {
  const fileSystems = eventsOf(events, 'snapshot').at(-1)?.fileSystems ?? [];
  const full = fileSystems.find(({ isFull }) => isFull);
  const isTold = NO_ROOM.test(lastWordsOf(command));
  if (!disks?.rootGiB || !(isTold || full?.mountPoint === '/')) return undefined;
  const named = fileSystems.find(({ mountPoint }) => mountPoint !== '/' && command.text.includes(mountPoint));
  const { mountPoint = '/', mib = 0 } = full ?? named ?? {};
  const message =
    mountPoint === '/'
      ? `The root volume ran out of room. It has ${disks.rootGiB} GiB, as on AWS: give ${disks.devices[0]} a larger VolumeSize in BlockDeviceMappings.`
      : `The file system at ${mountPoint} ran out of room. It has ${mib} MiB.`;
  return { cause: 'disk-full', message };
}

export function missingDevice({ disks, wait }: BootstrapFacts, command: Command): Obstacle | undefined {
  if (!disks) return undefined;
  const words = lastWordsOf(command).trimEnd().split('\n').slice(-3);
  const text = command.state ? command.text : byTolerance(command).decisive.text;
  const told = words.filter((line) => NO_DEVICE.test(line)).flatMap(devicePathsIn);
  // The log is shared, so a complaint counts only if this command may have named the device.
  const mayHaveNamed = (path: string): boolean => command.inexact || text.includes(path) || text.includes('$');
  const paths = [...(command.inexact ? [] : devicePathsIn(text)), ...told.filter(mayHaveNamed)];

  const [blank] = disks.withoutData;
  if (blank && (paths.some((path) => !lacksDevice(disks, path)) || words.some((line) => NO_FILE_SYSTEM.test(line)))) {
    const message = `This may be Stackyard's limit: the volume at ${blank} has data on AWS that is not here.`;
    return { cause: 'unsupported', message };
  }
  // A script that tries several names needs only one of them.
  const [path] = paths;
  if (!path || !paths.every((each) => lacksDevice(disks, each))) return undefined;
  if (hasInstanceStore(disks.instanceType)) {
    const message = `This may be Stackyard's limit: ${disks.instanceType} has disks of its own, and a guest has no instance store.`;
    return { cause: 'unsupported', message };
  }
  const isLate = disks.awaitsAttachment && wait !== undefined;
  const message = isLate ? `The instance has no ${path} yet. ${LATE_ATTACHMENT}` : cureForDevice(disks, path);
  return message ? { cause: 'no-such-device', message } : undefined;
}

/** cloud-init only warns of a disk that it cannot find, and goes on without it. */
export function unpreparedDisk(facts: BootstrapFacts): Finding | undefined {
  const { disks, userData } = facts;
  if (!disks || disks.awaitsAttachment || !hasFinished(facts)) return undefined;
  const devices = partsOf(textAt(userData, { path: [] })).flatMap((part) =>
    part.format === 'cloud-config' ? part.config.devices : [],
  );
  for (const { key, path } of devices) {
    const cure = cureForDevice(disks, path);
    if (!cure) continue;
    const index = userData.split('\n').findIndex((line) => line.includes(path));
    return {
      cause: 'no-such-device',
      message: `cloud-init could not carry out ${key}, and went on, so AWS would not notice. ${cure}`,
      path: userDataPath(facts),
      scriptLine: index < 0 ? undefined : index + 1,
    };
  }
  return undefined;
}
