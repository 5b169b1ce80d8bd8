import { describeMemory } from '../../aws/ec2/memory.ts';
import type { CauseName } from '../catalogue.ts';
import { type BootstrapFacts, eventsOf, type Finding } from '../facts.ts';

// This file explains a failure by what its guest ran out of or lacked: memory, speed, or a kernel of its own.

/** The causes that say only what failed. A limit may be why. */
const UNEXPLAINED = new Set<CauseName>([
  'user-data-failed',
  'command-failed',
  'package-failed',
  'service-failed',
  'step-failed',
  'document-failed',
  'no-signal',
  'still-running',
]);

/** Ends every explanation of a container's limit, for whoever deploys without `up`. */
export const USE_A_MACHINE =
  'For a virtual machine, deploy a new instance with --guests vm, or serve with that option.';

/**
 * What programs print when a container refuses them. Packages' own scripts meet the `harmless` ones in passing, and
 * get over them.
 */
const REFUSALS: { said: RegExp; askedBy: RegExp; what: string; harmless?: true }[] = [
  {
    said: /Cannot connect to the Docker daemon|Job for (docker|containerd|k3s|kubelet)\.service failed|failed to start daemon|^docker: .*(not permitted|permission denied)|cannot clone: Operation not permitted/im,
    askedBy: /\b(docker|podman) /,
    what: 'run containers',
  },
  { said: /^swapon: .*(not permitted|Invalid argument)/m, askedBy: /\bswapon /, what: 'swap' },
  {
    said: /^mount: .*(permission denied|must be superuser|loop device)|^losetup: /m,
    askedBy: /\b(mount|losetup) /,
    what: 'mount a file system',
  },
  {
    said: /\bmodprobe: (FATAL|ERROR|(command )?not found)/,
    askedBy: /\bmodprobe /,
    what: 'load a kernel module',
    harmless: true,
  },
  {
    said: /^sysctl: (permission denied on key|setting key .*Read-only)|\/(proc\/sys|sys)\/\S+: Read-only file system/m,
    askedBy: /\bsysctl /,
    what: "change the kernel's settings",
    harmless: true,
  },
];

/** Says what a log shows that a container could not do, as a phrase to follow "cannot". */
export function containerLimitIn(log: string, { orHarmless }: { orHarmless: boolean }): string | undefined {
  return REFUSALS.find(({ said, harmless }) => (orHarmless || !harmless) && said.test(log))?.what;
}

const KILLED = /status 137\b|\bKilled\b|SIGKILL|signal 9\b|oom-kill|status=9\/KILL/;
const REFUSED_MEMORY = /Cannot allocate memory|\bMemoryError\b|heap out of memory|insufficient memory for the Java/;

type Failure = Pick<Finding, 'cause' | 'message' | 'output'>;

export function withGuestLimit<Found extends Failure>(facts: BootstrapFacts, finding: Found): Found {
  if (!UNEXPLAINED.has(finding.cause)) return finding;
  const explained = withMemory(facts, finding) ?? withEmulation(facts, finding) ?? withContainerLimit(facts, finding);
  return { ...finding, ...explained };
}

/** A handshake follows an accepted connection, so no security group was in the way. The other waits have other causes too. */
const SLOW_HANDSHAKE = /TLS handshake timeout/;
const SLOW_PROGRAM = /context deadline exceeded|because a timeout was exceeded|start operation timed out/;

/** A stack's time-outs are stretched for an emulated processor, and those of the guest's own programs cannot be. */
function withEmulation({ kind, usesKvm }: BootstrapFacts, finding: Failure): Failure | undefined {
  if (kind !== 'vm' || usesKvm) return undefined;
  const { cause, message, output = '' } = finding;
  const isCause = SLOW_HANDSHAKE.test(endOf(output));
  if (!isCause && !SLOW_PROGRAM.test(output)) return undefined;
  const limit =
    "This may be Stackyard's limit: the processor is emulated, which can be too slow for a program's own time-out. " +
    'Try again when this host is less busy, or with KVM.';
  return { cause: isCause ? 'host' : cause, message: `${message} ${limit}` };
}

function withMemory({ memory, events }: BootstrapFacts, finding: Failure): Failure | undefined {
  const words = `${finding.message}\n${finding.output ?? ''}`;
  const kills = eventsOf(events, 'snapshot').at(-1)?.memoryKills ?? 0;
  const isCause =
    kills > 0 ? KILLED.test(words) || REFUSED_MEMORY.test(words) : REFUSED_MEMORY.test(finding.output ?? '');
  if (!memory || !(isCause || kills > 0)) return undefined;
  const { type, mib, cappedFromMib } = memory;
  const what = isCause
    ? 'The instance ran out of memory.'
    : 'The instance has also run out of memory, and the kernel killed a process.';
  const why = cappedFromMib
    ? `This may be Stackyard's limit: ${type} has ${describeMemory(cappedFromMib)} on AWS, and this host can give it only ${describeMemory(mib)}.`
    : `${type} has ${describeMemory(mib)}, here as on AWS. Choose a larger InstanceType, or add swap.`;
  const cause = isCause ? (cappedFromMib ? 'host' : 'out-of-memory') : finding.cause;
  return { ...finding, cause, message: `${finding.message} ${what} ${why}` };
}

/**
 * The last words of what failed make a limit its cause, unless they may be those of another of the bootstrap's own
 * commands. A limit that was met earlier is only mentioned.
 */
function withContainerLimit(
  { kind, userData, userDataOutput, events }: BootstrapFacts,
  finding: Failure,
): Failure | undefined {
  if (kind === 'vm') return undefined;
  const { cause, message, output = '' } = finding;
  const isService = cause === 'service-failed';
  const lastWords = isService ? `${message}\n${output}` : endOf(output);
  const written = [userData, ...eventsOf(events, 'step').map(({ command }) => command)].join('\n');
  const hasFailed = cause !== 'no-signal' && cause !== 'still-running';
  const last = REFUSALS.find(
    ({ said, askedBy }) => hasFailed && said.test(lastWords) && (isService || !askedBy.test(written)),
  );
  const what = last?.what ?? containerLimitIn(`${userDataOutput}\n${output}`, { orHarmless: false });
  if (!what) return undefined;
  const limit = `This may be Stackyard's limit and not the template's fault: the guest is a container, which cannot ${what}.`;
  return { cause: last ? 'guest-limit' : cause, message: `${message} ${limit} ${USE_A_MACHINE}` };
}

/** What a command printed last, which is where it says why it failed. */
function endOf(output: string): string {
  return output.split('\n').slice(-3).join('\n');
}
