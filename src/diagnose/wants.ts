import type { BootstrapFacts } from './facts.ts';
import type { Obstacle } from './obstacles.ts';

/** What needs a kernel of its own, or SYS_ADMIN. */
const BEYOND_A_GUEST =
  /(?:^|[\s;&|(/])(mount|swapon|modprobe|insmod|losetup|mkfs[.\w]*|sysctl|dockerd?|setenforce)(?=$|[\s;&|):])/m;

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

/** What a failing command wanted that its guest does not have. `command` is its text, and `said` what it printed. */
export function unmetWant({ hasRole }: BootstrapFacts, command: string, said: string): Obstacle | undefined {
  if (!hasRole && said.includes('Unable to locate credentials')) {
    return {
      cause: 'no-role',
      message: 'The instance has no role, so it has no keys to call AWS with. Give it an IamInstanceProfile.',
    };
  }
  const mounting = MOUNT_FAILURES.find(([pattern]) => pattern.test(said));
  if (mounting) return { cause: 'file-system', message: mounting[1] };
  const program = BEYOND_A_GUEST.exec(command)?.[1];
  if (program === undefined) return undefined;
  return {
    cause: 'guest-limit',
    message: `This may be Stackyard's limit and not the template's fault: a guest is an unprivileged container, where ${program} cannot do all that it does on EC2.`,
  };
}
