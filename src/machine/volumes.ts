import { closeSync, existsSync, fstatSync, ftruncateSync, openSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../lib/host-error.ts';
import { run } from '../lib/run.ts';
import { Serial } from '../lib/serial.ts';
import {
  ARCHIVE_SUFFIX,
  type AttachedDisks,
  DISK_LIST_FILE,
  type Disk,
  diskFileOf,
  MOST_DATA_VOLUMES,
} from '../protocol/disks.ts';
import type { Agent } from './agent.ts';
import { connectWhenServed } from './commands.ts';
import { growRootDisk } from './hardware.ts';
import type { Monitor } from './monitor.ts';

const SOCKET = '/run/machine/volumes.sock';
/** The root is a virtio disk, since a machine with NVMe cannot be saved. An empty controller takes the number nvme0. */
const EMPTY_CONTROLLER_SLOT = 8;
/** How long a guest that is booting, busy or hung is waited for. */
const PATIENCE_MS = 60_000;
const RELEASE_POLL_MS = 100;

/** The machine's EBS volumes, which follow the list that the server keeps in the container. */
export class Volumes {
  readonly #plugged = new Map<string, { slot: number; bytes: number }>();
  readonly #turns = new Serial();
  #hasEmptyController = false;

  constructor(private readonly monitor: Monitor) {}

  /** Gives the machine the devices that it lacks. The guest need not run. */
  async plug(): Promise<void> {
    const disks = readList();
    if (!disks) return;
    await growRootDisk(this.monitor, disks.root.bytes);
    for (const disk of disks.others) {
      const plugged = this.#plugged.get(disk.volumeId);
      if (!plugged) await this.#add(disk, disks.hypervisor);
      // QEMU's NVMe controller reads its size only once.
      else if (disk.bytes > plugged.bytes && disks.hypervisor === 'xen') {
        await this.monitor.execute('block_resize', { 'node-name': disk.volumeId, size: disk.bytes });
        plugged.bytes = disk.bytes;
      }
    }
  }

  /** Resolves once the guest has each device under the names that it has on EC2. */
  async name(agent: Agent): Promise<void> {
    const disks = readList();
    if (!disks) return;
    const { hypervisor, root, others } = disks;
    const rows = [root, ...others].map((disk) => [serialOf(disk), disk.device, hypervisor].join(' '));
    await agent.run(readFileSync('/opt/machine/name-volumes.sh', 'utf8'), { VOLUMES: rows.join('\n') });
  }

  /** Follows the list again whenever `askToFollowList` connects, and answers with what went wrong. */
  serve(agent: Agent): void {
    createServer((socket) => {
      socket.on('error', () => {});
      this.#turns
        .run(() => this.#follow(agent))
        .then(
          () => socket.end(),
          (error: unknown) => socket.end(messageOf(error)),
        );
    }).listen(SOCKET);
  }

  /** Volumes attach and detach whatever state the guest is in, so its part is only tried. */
  async #follow(agent: Agent): Promise<void> {
    const tried = (work: Promise<void>): Promise<unknown> => Promise.race([work.catch(() => {}), sleep(PATIENCE_MS)]);
    const wanted = readList()?.others.map(({ volumeId }) => volumeId) ?? [];
    const leaving = [...this.#plugged.keys()].filter((id) => !wanted.includes(id));
    // A stack detaches its volumes from an instance that still has them mounted.
    if (leaving.length > 0) await tried(agent.run('sync'));
    for (const id of leaving) await this.#remove(id);
    await this.plug();
    await tried(this.name(agent));
  }

  async #add(disk: Disk, hypervisor: AttachedDisks['hypervisor']): Promise<void> {
    const { monitor } = this;
    const { volumeId: id, bytes, shared } = disk;
    if (this.#plugged.size === MOST_DATA_VOLUMES) throw new Error(`it has room for ${MOST_DATA_VOLUMES} volumes.`);
    const taken = [...this.#plugged.values()].map(({ slot }) => slot);
    let slot = EMPTY_CONTROLLER_SLOT + 1;
    while (taken.includes(slot)) slot++;
    if (hypervisor === 'nitro' && !this.#hasEmptyController) {
      await monitor.execute('device_add', { driver: 'nvme', addr: EMPTY_CONTROLLER_SLOT.toString(16), serial: 'root' });
      this.#hasEmptyController = true;
    }
    const { path: filename, format } = diskFileOf(id);
    if (existsSync(filename + ARCHIVE_SUFFIX))
      await run(['sh', '/opt/machine/unpack-root.sh', filename + ARCHIVE_SUFFIX, filename, String(bytes)]);
    extendFile(filename, bytes);
    const file = { driver: 'file', filename, discard: 'unmap' };
    await monitor.execute('blockdev-add', { 'node-name': id, driver: format, discard: 'unmap', file });
    const model = hypervisor === 'nitro' ? { driver: 'nvme' } : { driver: 'virtio-blk-pci', werror: 'report' };
    const device = { ...model, id, drive: id, addr: slot.toString(16), serial: serialOf(disk), 'share-rw': shared };
    await monitor.execute('device_add', device).catch(async (error: unknown) => {
      await monitor.execute('blockdev-del', { 'node-name': id });
      throw error;
    });
    this.#plugged.set(id, { slot, bytes });
  }

  /** QEMU asks the guest for the device, and refuses to close its file until the guest has given it up. */
  async #remove(id: string): Promise<void> {
    const { monitor } = this;
    // An earlier request may still stand, or have been met since.
    await monitor.execute('device_del', { id }).catch(() => {});
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(RELEASE_POLL_MS)) {
      const isClosed = await monitor.execute('blockdev-del', { 'node-name': id }).catch(() => false);
      if (isClosed) return void this.#plugged.delete(id);
    }
    throw new Error(`its system does not give ${id} up. Stop the instance to free the volume.`);
  }
}

/** The server's verb, for after it has changed the list. */
export async function askToFollowList(): Promise<void> {
  const complaint = await text(await connectWhenServed(SOCKET));
  if (complaint) throw new Error(complaint);
}

function readList(): AttachedDisks | undefined {
  return existsSync(DISK_LIST_FILE) ? (JSON.parse(readFileSync(DISK_LIST_FILE, 'utf8')) as AttachedDisks) : undefined;
}

/** Nitro's serial numbers are the ids without their dash, which then just fit. */
function serialOf({ volumeId }: Disk): string {
  return volumeId.replace('-', '');
}

function extendFile(path: string, bytes: number): void {
  const file = openSync(path, 'r+');
  try {
    if (fstatSync(file).size < bytes) ftruncateSync(file, bytes);
  } finally {
    closeSync(file);
  }
}
