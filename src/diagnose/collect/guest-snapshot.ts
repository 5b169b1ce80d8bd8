import { text } from 'node:stream/consumers';
import type { Compute } from '../../compute/compute.ts';
import { messageOf } from '../../lib/host-error.ts';
import { endOf, startOf } from '../../lib/mask.ts';
import { LINE_TRACE_FILE } from '../../protocol/guest/guest-events.ts';
import type { SnapshotEvent } from '../../protocol/guest/reported-events.ts';
import { isTrouble } from '../facts.ts';
import { dropsOf } from './named-drops.ts';
import type { Sources } from './sources.ts';

// This file records what a guest is doing when its bootstrap has not ended well, before a rollback removes it.

/**
 * The time since the kernel began, then for each process of the user data, oldest first, the same when it began and
 * its command line. The first is cloud-init, which since 24.3 runs all its stages in one service.
 */
const LIST_RUNNING = String.raw`unit=cloud-final; [ -e /usr/lib/systemd/system/cloud-init-main.service ] && grep -qs cloud-init-main /proc/[0-9]*/cgroup && unit=cloud-init-main
echo "$(date +%s%3N) $(cut -d' ' -f1 /proc/uptime)"
for pid in $(grep -ls $unit /proc/[0-9]*/cgroup | cut -d/ -f3 | sort -n | tail -n 20); do
  echo "$(sed 's/.*) //' /proc/$pid/stat | cut -d' ' -f20) $(tr '\0\n' '  ' < /proc/$pid/cmdline | head -c 4096)"; done`;
/** Linux counts the start of a process in hundredths of a second. */
const TICK_MS = 10;
/** Prints the journal of the services that have failed since the user data began. */
const READ_SERVICE_LOG = String.raw`since=$(systemctl show -p ExecMainStartTimestamp --value cloud-final)
for unit in $(systemctl list-units --failed --plain --no-legend --type service | cut -d' ' -f1 | grep -v ^cloud- | head -n 3); do
  journalctl --quiet --unit "$unit" --since "$since" --lines 10 --output cat; done`;
const LIST_FILE_SYSTEMS = String.raw`stat -f -c '%S %b %f %n' $(awk '/^\/dev\// && $3 != "squashfs" { print $2 }' /proc/mounts)`;
/** ext4 keeps 16 MiB back even from root. */
const FULL_BELOW_MIB = 20;
/** A container's /proc/vmstat is its host's. Its own count is in its cgroup, of version 2 or 1. */
const COUNT_MEMORY_KILLS = {
  vm: "grep '^oom_kill ' /proc/vmstat",
  container: "cd /sys/fs/cgroup; grep -hs '^oom_kill ' memory.events memory/memory.oom_control",
};
/** How a helper runs, which the user called by its name alone. */
const HELPER_COMMAND = /^\/opt\/stackyard\/bin\/node .*?\/(cfn-[\w-]+)\.cjs/;
const LONGEST_TRACE = 64 * 1024;
const LONGEST_LOG = 4096;
const LONGEST_COMMAND = 500;
/** A busy host takes seconds to run a command in a guest, and without its answer the cause may be lost. */
const TIMEOUT_MS = 20_000;

/** Gives what a script prints in the guest. */
type Ask = (script: string) => Promise<string>;

/** Notes which lines a guest has run, what it is running and what of its traffic was dropped, unless its bootstrap ended well. */
export async function takeSnapshot(sources: Sources, instanceId: string, { cutOff = false } = {}): Promise<void> {
  const { compute, services } = sources;
  const instance = services.ec2.instances.find(instanceId);
  if (!compute || !instance?.image) return;
  const events = services.guestReports.events(instanceId);
  const ending = events.findLast((event) => event.kind === 'cloud-init');
  const finished = ending?.state === 'finished';
  const signalled = events.some((event) => event.kind === 'signal' && !event.refusal);
  const troubled = events.some(isTrouble);
  // A guest that finished in silence may have had its signal dropped.
  if (signalled && !troubled) return;
  const timeoutMs = TIMEOUT_MS * (instance.image.emulated ? 4 : 1);
  const ask: Ask = (script) => outputOfScript(compute, instanceId, script, { timeoutMs });
  try {
    // A busy guest may not answer in time, and its drops matter all the same.
    const [processes, lines, serviceLog, fileSystems, kills, drops] = await Promise.all([
      finished || signalled ? undefined : listRunning(ask).catch(() => undefined),
      readTrace(ask).catch(() => []),
      troubled ? ask(READ_SERVICE_LOG).catch(() => '') : Promise.resolve(''),
      instance.kind === 'vm' ? listFileSystems(ask).catch(() => []) : undefined,
      ask(COUNT_MEMORY_KILLS[instance.kind ?? 'container']).catch(() => ''),
      compute.networks.drops(instance.vpcId),
    ]);
    services.guestReports.add(instance, {
      kind: 'snapshot',
      running: [],
      ...processes,
      lines,
      cutOff,
      fileSystems,
      memoryKills: Number(/\d+/.exec(kills)?.[0] ?? 0),
      serviceLog: endOf(serviceLog, LONGEST_LOG),
      ...dropsOf(sources, instance, drops),
    });
  } catch (error) {
    services.context.log(`The state of ${instanceId} could not be read: ${messageOf(error)}`);
  }
}

export async function outputOfScript(
  compute: Compute,
  instanceId: string,
  script: string,
  { args = [], timeoutMs = TIMEOUT_MS }: { args?: string[]; timeoutMs?: number } = {},
): Promise<string> {
  const shell = await compute.machines.exec(instanceId, { command: ['sh', '-c', script, ...args] });
  const timer = timeoutMs === Infinity ? undefined : setTimeout(() => shell.detach(), timeoutMs);
  shell.stdin.end();
  shell.stderr.resume();
  const [printed] = await Promise.all([text(shell.stdout), shell.exitCode]).finally(() => clearTimeout(timer));
  return printed;
}

async function listRunning(ask: Ask): Promise<Pick<SnapshotEvent, 'running' | 'runningSince'>> {
  const [clocks = '', ...rows] = (await ask(LIST_RUNNING)).split('\n');
  const [now = 0, uptime = 0] = clocks.split(' ').map(Number);
  const processes = rows
    .flatMap((row) => {
      const [, ticks, command] = /^(\d+) (\S.*)/.exec(row) ?? [];
      return command ? { command: command.trim(), since: now - uptime * 1000 + Number(ticks) * TICK_MS } : [];
    })
    .slice(1);
  return {
    running: processes.map(({ command }) => startOf(command.replace(HELPER_COMMAND, '$1'), LONGEST_COMMAND)),
    runningSince: processes.at(-1)?.since,
  };
}

/** Asks for the blocks that are free to root, since `df` leaves out those that are reserved for it. */
async function listFileSystems(ask: Ask): Promise<SnapshotEvent['fileSystems']> {
  const listing = await ask(LIST_FILE_SYSTEMS);
  return Array.from(listing.matchAll(/^(\d+) (\d+) (\d+) (.+)$/gm), ([, blockBytes, blocks, free, mountPoint = '']) => {
    const mibOf = (count: string | undefined): number => Math.round((Number(count) * Number(blockBytes)) / 2 ** 20);
    return { mountPoint, mib: mibOf(blocks), isFull: mibOf(free) <= FULL_BELOW_MIB };
  });
}

async function readTrace(ask: Ask): Promise<SnapshotEvent['lines']> {
  const trace = await ask(`tail -c ${LONGEST_TRACE} ${LINE_TRACE_FILE}`);
  // A script's locale may write a decimal comma.
  return Array.from(trace.matchAll(/^(\d+) (\d+)[.,](\d+)$/gm), ([, line, seconds, fraction]) => ({
    line: Number(line),
    at: Math.floor(Number(`${seconds}.${fraction}`) * 1000),
  }));
}
