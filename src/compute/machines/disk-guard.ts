import { statfs } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../lib/host-error.ts';
import { DISK_LIST_FILE, diskFileOf } from '../../protocol/disks.ts';
import type { Halt } from '../../protocol/guest/reported-events.ts';
import { DISKS_FOLDER, rootDiskOf } from '../../protocol/machine.ts';
import type { Containers } from '../containers.ts';
import { execIn } from '../docker/exec.ts';
import { unlessAbsent } from '../docker/not-found.ts';

// A container runtime has quotas only on a few file systems, so this file watches its disk and stops what fills it.

const MIB = 2 ** 20;
const LOOK_MS = 1000;
/** A measurement walks every guest's files, and one that failed is repeated. */
const AFTER_FAILURE_MS = 10_000;
/** Measuring containers reads all their files, so it is done only when the free space has fallen by this much. */
const STEP_BYTES = 512 * MIB;
/** A container that has grown by less is not what fills the disk. */
const GROWTH_BYTES = 128 * MIB;
/** The space that is kept for the host: this much, or a tenth of a small disk. */
const RESERVE_BYTES = 4096 * MIB;
/**
 * Prints the KiB that each volume and EFS folder of a container holds. All virtual machines share the folder of disks,
 * so of that only the root, `$0`, and the volumes in the machine's own list count.
 */
const MEASURE_VOLUMES = String.raw`while read -r _ folder type _; do
  case $type:$folder in
  *:${DISKS_FOLDER}) du -k "$0" $(grep -o 'vol-[0-9a-f]*' ${DISK_LIST_FILE} | sed 's,.*,${diskFileOf('&').path},') ;;
  *:/) ;;
  ext4:* | xfs:* | btrfs:* | zfs:*) du -sxk "$folder" ;;
  esac; done </proc/mounts`;

export interface Usage {
  /** What the container has written to its own files. */
  ownBytes: number;
  /** The size of an instance's disks, which those files stand for. */
  diskBytes?: number;
  volumeBytes?: number;
}

export interface Disk {
  space(): Promise<{ freeBytes: number; totalBytes: number }>;
  /** Measures each guest, database and function that runs, by its id. */
  usage(withVolumes: boolean): Promise<Map<string, Usage>>;
}

export type DiskHalt = Extract<Halt, 'outgrew-disk' | 'filled-host'>;

export class DiskGuard {
  #mark = 0;
  #last = new Map<string, Usage>();

  constructor(
    private readonly disk: Disk,
    private readonly halt: (id: string, why: DiskHalt) => Promise<void>,
  ) {}

  async watch(signal: AbortSignal, log: (message: string) => void): Promise<void> {
    let lastProblem: string | undefined;
    while (!signal.aborted) {
      const problem = await this.look().then(() => undefined, messageOf);
      if (problem && problem !== lastProblem && !signal.aborted) log(`Cannot watch the runtime's disk: ${problem}`);
      lastProblem = problem;
      await sleep(problem ? AFTER_FAILURE_MS : LOOK_MS, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  /** Only what is seen to grow is stopped, so a disk that others fill stops nothing of ours. */
  async look(): Promise<void> {
    const { freeBytes, totalBytes } = await this.disk.space();
    const reserve = Math.min(RESERVE_BYTES, totalBytes / 10);
    const isShort = freeBytes < reserve;
    this.#mark = Math.max(this.#mark, freeBytes);
    if (this.#mark - freeBytes < (isShort ? GROWTH_BYTES * 2 : STEP_BYTES)) return;
    const before = this.#last;
    this.#last = await this.disk.usage(freeBytes < 4 * reserve);
    this.#mark = freeBytes;
    for (const [id, now] of this.#last) {
      const then = before.get(id);
      const grew = (part: 'ownBytes' | 'volumeBytes'): boolean =>
        (now[part] ?? 0) - (then?.[part] ?? Infinity) > GROWTH_BYTES;
      if (now.ownBytes > (now.diskBytes ?? Infinity) && (!then || grew('ownBytes')))
        await this.halt(id, 'outgrew-disk');
      else if (isShort && (grew('ownBytes') || grew('volumeBytes'))) await this.halt(id, 'filled-host');
    }
  }
}

/** The disk of a runtime that is on this host. `ids` lists the containers to measure. */
export function diskOf(containers: Containers, ids: () => Promise<string[]>): Disk {
  const { runtime } = containers;
  async function volumeBytesOf(id: string): Promise<number> {
    const du = await execIn(runtime, containers.nameOf(id), { command: ['sh', '-c', MEASURE_VOLUMES, rootDiskOf(id)] });
    du.stdin.end();
    du.stderr.resume();
    const [printed] = await Promise.all([text(du.stdout), du.exitCode]);
    return (printed.match(/^\d+/gm) ?? []).reduce((sum, kib) => sum + Number(kib) * 1024, 0);
  }
  async function usageOf(id: string, withVolumes: boolean): Promise<[string, Usage][]> {
    const details = await unlessAbsent(containers.get(id).inspect({ size: true } as object));
    if (!details) return [];
    const diskBytes = /^STACKYARD_DISK_BYTES=(\d+)/m.exec(details.Config.Env.join('\n'))?.[1];
    const usage = {
      ownBytes: (details as { SizeRw?: number }).SizeRw ?? 0,
      diskBytes: diskBytes ? Number(diskBytes) : undefined,
      volumeBytes: withVolumes ? await volumeBytesOf(id).catch(() => undefined) : undefined,
    };
    return [[id, usage]];
  }
  return {
    async space() {
      const { bavail, blocks, bsize } = await statfs(runtime.dataFolder);
      return { freeBytes: bavail * bsize, totalBytes: blocks * bsize };
    },
    usage: async (withVolumes) =>
      new Map((await Promise.all((await ids()).map((id) => usageOf(id, withVolumes)))).flat()),
  };
}
