import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { run } from '../lib/run.ts';
import {
  BAKED_DISK,
  type MachineSettings,
  MEMORY_FILE,
  QEMU_MEMORY_BYTES,
  rootDiskOf,
  SHARED_FOLDER,
} from '../protocol/machine.ts';
import { Monitor } from './monitor.ts';
import { TAP } from './network.ts';

// This file starts QEMU, and gives it what differs from one machine to the next. images/machine/qemu/qemu has the rest.

const IMAGE = {
  disk: '/opt/machine/disk.qcow2',
  savedDisk: '/opt/machine/saved.qcow2',
  savedState: '/opt/machine/saved.state',
};
/** This file is in the container, so a root disk that an earlier container left is not taken for ours. */
const DISK_MADE = '/opt/machine/root-disk-made';
/** As in images/machine/save.sh. */
const SAVED_MEMORY_MIB = 512;
/** Linux takes new memory in blocks of this size. */
const MEMORY_BLOCK_MIB = 128;
/** The container's limit, under cgroup v2 and v1. */
const LIMIT_FILES = ['/sys/fs/cgroup/memory.max', '/sys/fs/cgroup/memory/memory.limit_in_bytes'];

export const BOOTS_OUR_KERNEL = existsSync('/opt/machine/boots-our-kernel');

export interface Hardware {
  monitor: Monitor;
  /** The agent's serial port. */
  port: Socket;
  memoryMiB: number;
  /** A restored machine is running. Any other waits for `cont`. */
  isRestored: boolean;
}

/** `watch` is given QEMU's process as soon as there is one. Its standard output is the machine's console. */
export async function startQemu(
  settings: MachineSettings,
  mac: string,
  watch: (qemu: ChildProcess) => void,
): Promise<Hardware> {
  const { emulated } = settings;
  const memoryMiB = readMemoryMiB();
  const disk = rootDiskOf(settings.instanceId);
  const isNew = !existsSync(DISK_MADE);
  const baked = existsSync(BAKED_DISK) ? realpathSync(BAKED_DISK) : undefined;
  const isRestored = isNew && emulated && !baked && existsSync(IMAGE.savedState);
  if (isNew) await makeRootDisk(disk, baked ?? (isRestored ? IMAGE.savedDisk : IMAGE.disk));

  const sockets = Promise.all([acceptOne('/run/machine/qmp.sock'), acceptOne('/run/machine/agent.sock')]);
  const options = [
    ['-drive', `if=none,id=root,format=qcow2,file=${disk},discard=unmap,werror=report`],
    ['-netdev', `tap,id=net,ifname=${TAP},script=no,downscript=no`],
    ['-chardev', 'socket,id=agent,path=/run/machine/agent.sock'],
    ['-qmp', 'unix:/run/machine/qmp.sock'],
    ['-chardev', 'stdio,id=console,signal=off', '-serial', 'chardev:console', '-S'],
    isRestored ? ['-incoming', 'defer'] : [],
  ].flat();
  const memory = String(isRestored ? SAVED_MEMORY_MIB : memoryMiB);
  watch(
    spawn('/opt/machine/qemu', [emulated ? 'tcg' : 'kvm', memory, ...options], {
      env: { PATH: process.env.PATH, MAC: mac, KERNEL_OPTIONS: BOOTS_OUR_KERNEL ? 'rw' : '' },
      stdio: ['pipe', 'pipe', 'inherit', isRestored ? openSync(IMAGE.savedState, 'r') : 'ignore'],
    }),
  );
  const [monitorSocket, port] = await sockets;
  const monitor = new Monitor(monitorSocket);
  if (isRestored) await restore(monitor, memoryMiB);
  await growRootDisk(monitor, settings.diskBytes ?? 0);
  await shareFolder(monitor);
  return { monitor, port, memoryMiB, isRestored };
}

/** The server sets the container's limit, if the runtime has limits, before it links the container. */
function readMemoryMiB(): number {
  const read = (file: string): number => Number(readFileSync(file, 'utf8'));
  const limits = LIMIT_FILES.filter(existsSync).map(read).filter(Number.isFinite);
  const mib = Math.min(read(MEMORY_FILE), ...limits.map((limit) => limit - QEMU_MEMORY_BYTES)) / 2 ** 20;
  return Math.max(SAVED_MEMORY_MIB, mib - (mib % MEMORY_BLOCK_MIB));
}

async function makeRootDisk(disk: string, base: string): Promise<void> {
  await run(['qemu-img', 'create', '-f', 'qcow2', '-F', 'qcow2', '-b', base, disk]);
  writeFileSync(DISK_MADE, '');
}

async function acceptOne(path: string): Promise<Socket> {
  const server = createServer().listen(path);
  const [socket] = (await once(server, 'connection')) as [Socket];
  server.close();
  // QEMU's end tells all that there is to know.
  return socket.on('error', () => {});
}

/** One saved machine serves every instance type, because the rest of the memory is plugged in afterwards. */
async function restore(monitor: Monitor, memoryMiB: number): Promise<void> {
  const loaded = new Promise((resolve) =>
    monitor.on('MIGRATION', ({ status }) => status === 'completed' && resolve(0)),
  );
  await monitor.execute('migrate-set-capabilities', { capabilities: [{ capability: 'events', state: true }] });
  await monitor.execute('migrate-incoming', { uri: 'fd:3' });
  await loaded;
  await monitor.execute('cont');
  for (let plugged = SAVED_MEMORY_MIB; plugged < memoryMiB; ) {
    // The kernel keeps its account of new memory in the memory that it has.
    const mib = Math.min(memoryMiB - plugged, plugged * 8);
    const id = `memory${plugged}`;
    await monitor.execute('object-add', { 'qom-type': 'memory-backend-memfd', id, size: mib * 2 ** 20, share: true });
    await monitor.execute('device_add', { driver: 'pc-dimm', memdev: id });
    plugged += mib;
  }
}

/** A disk is never smaller than its image. */
export async function growRootDisk(monitor: Monitor, size: number): Promise<void> {
  type Drive = { device: string; inserted?: { image: { 'virtual-size': number } } };
  const root = (await monitor.execute<Drive[]>('query-block')).find(({ device }) => device === 'root');
  if (size > (root?.inserted?.image['virtual-size'] ?? 0))
    await monitor.execute('block_resize', { device: 'root', size });
}

/** A machine with this device cannot be saved, so it is plugged in at each boot. */
async function shareFolder(monitor: Monitor): Promise<void> {
  if (!BOOTS_OUR_KERNEL) return;
  const path = '/run/machine/shared.sock';
  const options = `source=${SHARED_FOLDER},sandbox=chroot,cache=auto`;
  const daemon = spawn('/usr/lib/qemu/virtiofsd', [`--socket-path=${path}`, '-o', options], { stdio: 'ignore' });
  while (!existsSync(path) && daemon.exitCode === null) await sleep(10);
  const addr = { type: 'unix', data: { path } };
  await monitor.execute('chardev-add', { id: 'shared', backend: { type: 'socket', data: { addr, server: false } } });
  await monitor.execute('device_add', { driver: 'vhost-user-fs-pci', addr: '7', chardev: 'shared', tag: 'efs' });
}
