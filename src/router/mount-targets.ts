import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { addressMatcher } from '../lib/addresses.ts';
import type { HttpRequest, HttpResponse } from '../lib/http.ts';
import { textResponse } from '../lib/node-http.ts';
import { Serial } from '../lib/serial.ts';
import { FILE_STORE_VARIABLE, type MountTargetPlan } from '../protocol/router/mount-plan.ts';
import type { GuestPlan, NetworkPlan } from '../protocol/router/network-plan.ts';
import type { RouterConfig } from '../protocol/router/tunnel.ts';
import { isContainerInit, type Links } from './links.ts';
import { Listeners } from './listeners.ts';
import { guestHttpServer, isFromRoot } from './web.ts';

const NFS_PORT = 2049;
const MOUNT_TIMEOUT_MS = 10_000;
const DENIED = textResponse(403, 'access denied by server');

/** The address that a file system's name has for one guest. */
export function mountTargetNamed(plan: NetworkPlan, guest: GuestPlan, host: string): string | undefined {
  return plan.mountTargets?.find(({ names }) =>
    names.some(({ name, cidrs }) => name === host && addressMatcher(cidrs)(guest.address)),
  )?.addresses[0];
}

/**
 * Mounts shared file systems in guests, which may not mount. A guest asks on the mount target's NFS port, so that the
 * firewall decides as it would for NFS: the connection's two addresses say who asks, and for what.
 */
export class MountTargets {
  readonly #listeners = new Listeners(() =>
    guestHttpServer((request, socket) => this.#turns.run(() => this.#answer(request, socket))),
  );
  /** An unmount looks at what it is to remove, so none may come between. */
  readonly #turns = new Serial();
  #config?: RouterConfig;

  constructor(private readonly links: Links) {}

  follow(config: RouterConfig): Promise<void> {
    this.#config = config;
    const addresses = config.plan.mountTargets?.flatMap((target) => target.addresses) ?? [];
    return this.#listeners.follow(addresses.map((address) => ({ address, port: NFS_PORT })));
  }

  async #answer({ url }: HttpRequest, { localAddress, remoteAddress, remotePort }: Socket): Promise<HttpResponse> {
    const { plan, fileStores } = this.#config!;
    const target = plan.mountTargets?.find(({ addresses }) => addresses[0] === localAddress);
    const guestPid = this.links.pidOf(plan.guests.find(({ address }) => address === remoteAddress)?.instanceId ?? '');
    if (!target || !guestPid || !isContainerInit(guestPid) || !isFromRoot(remotePort)) return DENIED;
    const storePid = fileStores[target.fileSystemId];
    if (!storePid) return textResponse(410, `the data of ${target.fileSystemId} is gone; run stackyard why`);
    if (!holds(storePid, target.fileSystemId)) return textResponse(503, 'the file store has ended');

    const { pathname, searchParams: asked } = new URL(url, 'http://mount-target');
    const action = pathname.slice(1);
    const details = action === 'umount' ? [asked.get('lazy') ? 'lazy' : 'busy'] : mountDetails(target, asked);
    if (!details || !['mount', 'umount'].includes(action)) return DENIED;
    return bindMount([action, String(storePid), String(guestPid), asked.get('target') ?? '', ...details]);
  }
}

/** Returns the arguments of a mount, or undefined for an access point that the file system lacks. */
function mountDetails({ accessPoints }: MountTargetPlan, asked: URLSearchParams): string[] | undefined {
  const details = [asked.get('ro') ? 'ro' : 'rw', asked.get('folder') || '/'];
  const accessPointId = asked.get('accesspoint');
  if (!accessPointId) return details;
  const { root, creation } = accessPoints.find(({ id }) => id === accessPointId) ?? {};
  if (root === undefined) return undefined;
  return [...details, root, ...(creation ? [creation.uid, creation.gid, creation.mode] : [])];
}

/** A process id that has been reused must not open another process's files. */
function holds(pid: number, fileSystemId: string): boolean {
  return readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(`${FILE_STORE_VARIABLE}=${fileSystemId}`);
}

function bindMount(args: string[]): Promise<HttpResponse> {
  if (args.some((each) => each.includes('\0'))) return Promise.resolve(DENIED);
  return new Promise((resolve) => {
    execFile('perl', ['/opt/stackyard/bind-mount.pl', ...args], { timeout: MOUNT_TIMEOUT_MS }, (error, _, complaint) =>
      resolve(error ? textResponse(409, complaint.trim() || 'timed out') : { status: 204 }),
    );
  });
}
