import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ContainerCreateOptions, ContainerInspectInfo } from 'dockerode';
import { Parser, type ReadEntry } from 'tar';
import {
  DISKS_FOLDER,
  DISKS_VOLUME,
  MACHINE_PROGRAM,
  MACHINE_VARIABLE,
  type MachineSettings,
  MEMORY_FILE,
  QEMU_MEMORY_BYTES,
  SHARED_FOLDER,
} from '../../protocol/machine.ts';
import type { Containers } from '../containers.ts';
import { Excerpt } from '../docker/excerpt.ts';
import { execIn } from '../docker/exec.ts';
import { writeFile } from '../docker/files.ts';
import { withHelper } from '../docker/helper-container.ts';
import { memoryLimit } from '../docker/memory-limit.ts';
import { KVM_DEVICE } from '../images/kvm.ts';
import type { GuestCommand, GuestProcess, GuestSpec } from './machines.ts';

const TUN_DEVICE = { PathOnHost: '/dev/net/tun', PathInContainer: '/dev/net/tun', CgroupPermissions: 'rw' };
const USUAL_MEMORY_BYTES = 2 ** 30;
/** A machine that has not answered by then is booting or hangs, and its disk is read from outside. */
const ANSWER_MS = 30_000;
const GATHER_MS = 300;

interface DiskRead {
  /** The most bytes that are wanted of each file. */
  wanted: Map<string, number>;
  texts: Promise<Map<string, string>>;
  begun: boolean;
  /** When the machine had stopped, if it had. */
  stoppedAt: string | undefined;
}

/** What differs for a guest whose container holds a virtual machine. src/machine/ is the program in that container. */
export class VirtualMachines {
  /** The last read of each disk. It boots a kernel, so files that are asked for together, or again, share one. */
  readonly #reads = new Map<string, DiskRead>();

  constructor(private readonly containers: Containers) {}

  /** Turns the options of a container guest into those of a machine's container. */
  containerOptions(
    guest: ContainerCreateOptions,
    { instanceId, hostname, image, diskBytes, memoryBytes = USUAL_MEMORY_BYTES }: GuestSpec,
    identity: Pick<MachineSettings, 'domain' | 'caCertificate'>,
  ): ContainerCreateOptions {
    const emulated = image.emulated === true;
    const settings: MachineSettings = { instanceId, hostname, ...identity, diskBytes, emulated };
    return {
      ...guest,
      Entrypoint: MACHINE_PROGRAM,
      Env: [`${MACHINE_VARIABLE}=${JSON.stringify(settings)}`, 'PATH=/usr/sbin:/usr/bin:/sbin:/bin'],
      HostConfig: {
        ...guest.HostConfig,
        ...memoryLimit(this.containers.runtime, memoryBytes + QEMU_MEMORY_BYTES),
        // QEMU gives them all up. The first two are for the network, and the rest for virtiofsd.
        CapAdd: ['NET_ADMIN', 'NET_RAW', 'SYS_ADMIN', 'SYS_CHROOT', 'MKNOD'],
        Devices: emulated ? [TUN_DEVICE] : [TUN_DEVICE, KVM_DEVICE],
        Tmpfs: { ...guest.HostConfig?.Tmpfs, [SHARED_FOLDER]: 'rw,size=64k' },
        Binds: [...(guest.HostConfig?.Binds ?? []), this.#disks()],
      },
    };
  }

  /** Says how much memory the machine has from its next boot on. */
  setMemory({ instanceId, memoryBytes = USUAL_MEMORY_BYTES }: GuestSpec): Promise<void> {
    const { containers } = this;
    return writeFile(containers.runtime, containers.nameOf(instanceId), MEMORY_FILE, String(memoryBytes));
  }

  exec(instanceId: string, { command, terminal }: GuestCommand): Promise<GuestProcess> {
    const { containers } = this;
    const inMachine = [...MACHINE_PROGRAM, 'exec', ...command];
    return execIn(containers.runtime, containers.nameOf(instanceId), { command: inMachine, terminal });
  }

  async readFile(instanceId: string, path: string, maxBytes: number): Promise<string | undefined> {
    const container = await this.containers.inspect(instanceId);
    if (!container) return undefined;
    const answer = container.State.Running && (await this.#askFor(instanceId, path, maxBytes).catch(() => false));
    if (answer !== false) return answer as string | undefined;
    const { Running, FinishedAt } = container.State;
    const last = this.#reads.get(instanceId);
    const isCurrent = !Running && last?.stoppedAt === FinishedAt && last.wanted.get(path) === maxBytes;
    const read = last && (isCurrent || !last.begun) ? last : this.#readSoon(instanceId, container);
    read.wanted.set(path, maxBytes);
    return (await read.texts).get(path);
  }

  #disks(): string {
    return `${this.containers.nameOf(DISKS_VOLUME)}:${DISKS_FOLDER}:z`;
  }

  /** Rejects if the machine does not answer. */
  async #askFor(instanceId: string, path: string, maxBytes: number): Promise<string | undefined> {
    const command = ['sh', '-c', '[ -f "$0" ] && exec cat -- "$0"', path];
    const reader = await this.exec(instanceId, { command });
    const timer = setTimeout(() => reader.detach(), ANSWER_MS);
    try {
      reader.stderr.resume();
      const content = new Excerpt(maxBytes);
      for await (const chunk of reader.stdout) content.add(chunk as Buffer);
      const status = await reader.exitCode;
      if (status > 1) throw new Error(`${instanceId} did not answer.`);
      return status === 0 ? content.toString() : undefined;
    } finally {
      clearTimeout(timer);
    }
  }

  #readSoon(instanceId: string, { Image, State }: ContainerInspectInfo): DiskRead {
    const wanted = new Map<string, number>();
    const texts = sleep(GATHER_MS).then(() => {
      read.begun = true;
      return this.#readDisk(instanceId, Image, wanted);
    });
    const read: DiskRead = { wanted, texts, begun: false, stoppedAt: State.Running ? undefined : State.FinishedAt };
    this.#reads.set(instanceId, read);
    texts.catch(() => this.#reads.delete(instanceId));
    return read;
  }

  #readDisk(instanceId: string, image: string, wanted: Map<string, number>): Promise<Map<string, string>> {
    const command = [...MACHINE_PROGRAM, 'read-disk', instanceId, ...wanted.keys()];
    const helper = { image, command, hostConfig: { Binds: [this.#disks()] } };
    return withHelper(this.containers.runtime, helper, async ({ stdout, stderr, exitCode }) => {
      const files = new Map<string, Excerpt>();
      const onReadEntry = (entry: ReadEntry): void => {
        const path = `/${entry.path}`;
        const content = new Excerpt(wanted.get(path) ?? 0);
        if (entry.type === 'File') files.set(path, content);
        entry.on('data', (chunk) => content.add(chunk));
      };
      const [complaint] = await Promise.all([
        text(stderr),
        pipeline(stdout, new Parser({ onReadEntry })).catch(() => {}),
      ]);
      // A machine that never started has no disk, and one that was damaged still has its console.
      if ((await exitCode) !== 0)
        this.containers.log(`The disk of ${instanceId} could not be read: ${complaint.trim()}`);
      return new Map([...files].map(([path, content]) => [path, content.toString()]));
    });
  }
}
