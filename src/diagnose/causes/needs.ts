import { DEVICE } from '../../bootstrap/kernel-needs.ts';
import { programsIn } from '../../bootstrap/shell/statements.ts';
import { scriptsIn } from '../../bootstrap/user-data.ts';
import type { BootstrapFacts, Obstacle } from '../facts.ts';
import { byTolerance, type Command, lastWordsOf, mayUseNetwork } from './commands.ts';
import { USE_A_MACHINE } from './guest-limits.ts';

// This file explains a command that failed for want of something that its guest lacks, such as a disk or a role.

/** Programs that need a kernel of their own, or SYS_ADMIN. */
const BEYOND_A_GUEST = /^(mount|swapon|modprobe|insmod|losetup|mkfs[.\w]*|sysctl|dockerd?)$/;
const STARTS_DOCKER = /\b(systemctl|service)\b.*\b(docker)\b/;

/** Ways in which mounting an EFS file system fails on AWS too. */
const MOUNT_FAILURES: [said: RegExp, message: string][] = [
  [
    /Failed to resolve server \S*\.efs\./,
    "A file system's name resolves only once it has a mount target in the instance's zone, and only in a VPC with EnableDnsHostnames. Make the instance depend on that mount target.",
  ],
  [/unknown filesystem type 'efs'/, 'The type efs comes with the package amazon-efs-utils.'],
  [/you might need a \/sbin\/mount\./, 'The type nfs comes with the package nfs-common.'],
  [/mount\.(nfs4?|efs): mount point .* does not exist/, 'Make the folder before mounting on it.'],
];

const DISK_TOOL = /(?<![\w.-])(mkfs[.\w]*|pvcreate|mdadm|ebsnvme-id|fs_setup:|disk_setup:)\s/;

/** Says whether a text names a block device, or a tool that prepares one. */
export function usesDisk(text: string): boolean {
  const code = text.replace(/^[ \t]*#.*/gm, '');
  return DEVICE.test(code) || DISK_TOOL.test(code);
}

/** A command may name its device by a variable, which its complaint or its test for a block device then shows. */
function needsDisk(command: Command): boolean {
  const text = command.state ? command.text : byTolerance(command).decisive.text;
  const namesDevice = (code: string): boolean => DEVICE.test(code) || /(\[|test) +(! +)?-b /.test(code);
  if (!command.inexact && namesDevice(text)) return true;
  // Without the guest's trace, a script that pauses is known only to be in one of its loops.
  const loops = command.state === 'retrying' ? text.match(/\b(while|until|for)\s[^]*?\bdone\b/g) : undefined;
  if (loops?.every(namesDevice)) return true;
  const lastLine = lastWordsOf(command).trimEnd().split('\n').at(-1) ?? '';
  return (
    DEVICE.test(lastLine) && programsIn(text).some((program) => program !== 'aws' && lastLine.startsWith(`${program}:`))
  );
}

/** What a failing command needed that its guest does not have: a disk, keys, a file system or a kernel. */
export function unmetNeed(facts: BootstrapFacts, command: Command): Obstacle | undefined {
  const { hasRole, hasDataVolume, userData } = facts;
  if (hasDataVolume && needsDisk(command)) {
    return {
      cause: 'guest-limit',
      message: `This is Stackyard's limit, and the command may work on AWS: the guest is a container, which has no device for a volume. ${USE_A_MACHINE}`,
    };
  }
  const { decisive, tolerated } = byTolerance(command);
  if (!mayUseNetwork(decisive)) return undefined;
  const { programs } = decisive;
  const words = lastWordsOf(command);
  const lastLine = words.trimEnd().split('\n').at(-1) ?? '';
  const speaker = /^([\w.]+): /.exec(lastLine)?.[1];
  // A script may have called the program. The log is shared, so nothing else may have that can account for its words.
  const mayHaveCalled = (program: string): boolean =>
    programs.includes(program) ||
    ![...tolerated.programs, ...scriptsIn(userData).flatMap(programsIn)].includes(program);

  const noKeys = 'Unable to locate credentials';
  const lacksKeys =
    lastLine.includes(noKeys) || (words.includes(noKeys) && programs.includes('aws') && speaker !== 'aws');
  if (!hasRole && lacksKeys && mayHaveCalled('aws')) {
    return {
      cause: 'no-role',
      message: 'The instance has no role, so it has no keys to call AWS with. Give it an IamInstanceProfile.',
    };
  }
  const mounting = MOUNT_FAILURES.find(([pattern]) => pattern.test(words));
  if (mounting && mayHaveCalled('mount')) return { cause: 'file-system', message: mounting[1] };

  const isOneStatement = !command.inexact && !/\n|&&/.test(decisive.text);
  const suspects = speaker && !isOneStatement ? [speaker] : command.inexact ? [] : programs;
  const program =
    suspects.find((each) => BEYOND_A_GUEST.test(each) && mayHaveCalled(each)) ??
    (isOneStatement ? STARTS_DOCKER.exec(decisive.text)?.[2] : undefined);
  if (program === undefined || command.state || facts.kind === 'vm') return undefined;
  return {
    cause: 'guest-limit',
    message: `This may be Stackyard's limit and not the template's fault: the guest is a container, where ${program} cannot do all that it does on EC2. ${USE_A_MACHINE}`,
  };
}
