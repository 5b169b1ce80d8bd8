import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import { VISITOR_ADDRESS } from '../lib/addresses.ts';
import { messageOf } from '../lib/host-error.ts';
import type { Halt, Interruption } from '../protocol/guest/reported-events.ts';
import type { HealthReport } from '../protocol/router/balancer-plan.ts';
import type { Compute, EgressMode } from './compute.ts';
import { Containers } from './containers.ts';
import { ContainerDisks } from './disks/container-disks.ts';
import { connectRuntime } from './docker/connect.ts';
import { readConsole } from './docker/files.ts';
import { isNotFound } from './docker/not-found.ts';
import { Outages } from './docker/outage.ts';
import { adviceOn, checkRequirements } from './docker/requirements.ts';
import { BakedImages } from './images/baked.ts';
import { RUNTIME_NEEDS_PROXY } from './images/behind-proxy.ts';
import type { ImagesOptions } from './images/builder.ts';
import { ContainerImages } from './images/container-images.ts';
import { ContainerMachines } from './machines/container-machines.ts';
import { watchContainers } from './machines/container-watch.ts';
import { DiskGuard, diskOf } from './machines/disk-guard.ts';
import { VirtualMachines } from './machines/virtual-machines.ts';
import { CertificateAuthority } from './networks/certificate-authority.ts';
import { ContainerNetworks } from './networks/container-networks.ts';
import type { GuestHandlers } from './networks/guest-calls.ts';
import { ContainerSandboxes, holdsNothing } from './sandboxes/container-sandboxes.ts';
import { ContainerStorage } from './storage/container-storage.ts';

export interface ComputeOptions extends GuestHandlers, Pick<ImagesOptions, 'aroundBuild' | 'proxy'> {
  /** Labels this server's containers and is part of their names. */
  serverId: string;
  homeFolder: string;
  cacheFolder: string;
  egress: EgressMode;
  /** The IPv4 address that security groups see the host's connections come from. `VISITOR_ADDRESS` unless given. */
  visitorAddress?: string;
  log: (message: string) => void;
}

export interface ContainerCompute extends Compute {
  /** The URL prefixes from which guest images install packages. */
  packageSources(): Promise<string[]>;
  /** Describes the runtime for the user, as in `Podman 4.3.1 (amd64, cgroup v1)`. */
  describeRuntime(): string;
  /** Lists what on this host will slow guests down or end them, each with its cure. */
  advice(): string[];
  /** Removes every guest, router and volume of this server, for a home that is thrown away. */
  removeAll(): Promise<void>;
  /** Lets go of the container runtime, tunnels and ports. Guests and their routers keep running. */
  close(): Promise<void>;
}

interface News {
  health: [vpcId: string, health: HealthReport];
  halted: [instanceId: string, halt: Halt];
  interrupted: [instanceId: string, what: Interruption];
}

/**
 * Connects to the container runtime, and touches no container until `adopt` is called. The public ports of adopted guests
 * open, and a router that died meanwhile is replaced, once each VPC's plan is applied again.
 */
export async function openCompute(options: ComputeOptions): Promise<ContainerCompute> {
  const { serverId, homeFolder, cacheFolder, egress, visitorAddress = VISITOR_ADDRESS, log } = options;
  const { aroundBuild, proxy } = options;
  const runtime = await connectRuntime({ runFolder: join(homeFolder, 'run'), log });
  await checkRequirements(runtime);
  const containers = new Containers(runtime, serverId, log);
  const images = new ContainerImages(runtime, { cacheFolder, egress, log, aroundBuild, proxy });
  const authority = new CertificateAuthority(join(homeFolder, 'authority'));
  const news = new EventEmitter<News>();
  const storage = new ContainerStorage(containers, () => images.router(log));
  const disks = new ContainerDisks(containers, () => images.router(log));
  const networks = new ContainerNetworks({
    ...options,
    visitorAddress,
    containers,
    images,
    storage,
    authority,
    onHealth: (vpcId, health) => news.emit('health', vpcId, health),
    onDisconnected: (instanceId) => news.emit('interrupted', instanceId, 'disconnected'),
  });
  const guests = new ContainerMachines({
    containers,
    virtualMachines: new VirtualMachines(containers),
    disks,
    authority,
    networkOf: (vpcId) => networks.of(vpcId),
    onHalted: (instanceId, halt) => news.emit('halted', instanceId, halt),
    onInterrupted: (instanceId, what) => news.emit('interrupted', instanceId, what),
    log,
  });

  const baked = new BakedImages(containers);
  const sandboxes = new ContainerSandboxes(containers, networks, authority);

  const closing = new AbortController();
  const outages = new Outages(runtime, closing.signal);
  /** Wraps a function so that it waits for a runtime that is restarting. */
  const retrying =
    <Args extends unknown[], Result>(call: (...args: Args) => Promise<Result>) =>
    (...args: Args): Promise<Result> =>
      outages.retry(() => call(...args));
  const inBackground = (id: string, work: Promise<unknown>): void => {
    work.catch((error: unknown) => closing.signal.aborted || log(`Could not restore ${id}: ${messageOf(error)}`));
  };
  const close = async (): Promise<void> => {
    closing.abort();
    await sandboxes.close();
    await networks.close();
    await runtime.close();
  };

  const existing = await containers.list().catch(async (error: unknown) => {
    await close();
    throw error;
  });
  watchContainers({
    containers,
    wantedIds: () => [...guests.wantedIds(), ...networks.activeIds()],
    stoppedIds: () => guests.stoppedIds(),
    onEnded(id) {
      networks.checkFileStore(id);
      inBackground(id, Promise.all([guests.reconcile(id), networks.checkRouter(id)]));
    },
    log,
    signal: closing.signal,
  });
  if (runtime.sharesKernel) {
    const running = async (): Promise<string[]> =>
      (await containers.list()).flatMap(({ instanceId, running }) => (running && instanceId) || []);
    void new DiskGuard(diskOf(containers, running), (id, why) => guests.halt(id, why)).watch(closing.signal, log);
  }

  return {
    images: {
      prepare: retrying((request, progress) => images.prepare(request, progress)),
      warm: retrying((image, packages, progress) => images.warm(image, packages, progress)),
      virtualMachine: retrying((image, progress) => images.virtualMachine(image, progress)),
      describeVirtualization: retrying(() => images.machines.describe()),
      database: retrying((system, progress) => images.database(system, progress)),
      function: retrying((language, progress) => images.function(language, progress)),
    },
    machines: {
      memoryBytes: runtime.memoryBytes,
      // `prune` may take an image between its preparing and its first use.
      start: retrying((spec) =>
        guests.start(spec).catch(async (error: unknown) => {
          if (!isNotFound(error)) throw error;
          await images.restore(spec.image.reference);
          await guests.start(spec);
        }),
      ),
      resume: retrying((instanceId, vpcId, memoryBytes) => guests.resume(instanceId, vpcId, memoryBytes)),
      reboot: retrying((instanceId) => guests.reboot(instanceId)),
      stop: retrying((instanceId) => guests.stop(instanceId)),
      remove: retrying((instanceId) => guests.remove(instanceId)),
      bake: retrying((instanceId, imageId, { reboot }) =>
        guests.whileStill(instanceId, reboot, () =>
          disks.withRootInside(instanceId, imageId, (id) => baked.commit(id, imageId)),
        ),
      ),
      removeBaked: retrying((imageId) => baked.remove(imageId)),
      onHalted: (listener) => void news.on('halted', listener),
      onInterrupted: (listener) => void news.on('interrupted', listener),
      exec: (instanceId, command) => guests.exec(instanceId, command),
      readConsole: (instanceId, maxBytes) => readConsole(runtime, containers.nameOf(instanceId), maxBytes),
      readFile: (instanceId, path, maxBytes) => guests.readFile(instanceId, path, maxBytes),
    },
    networks: {
      apply: retrying((plan, progress) => networks.of(plan.vpcId).apply(plan, progress)),
      remove: retrying((vpcId) => networks.remove(vpcId)),
      drops: (vpcId) => networks.drops(vpcId),
      onTargetHealth: (listener) => void news.on('health', listener),
      hostEndpoint: (publicAddress, port) => networks.hostEndpoint({ address: publicAddress, port }),
      publish: (publicAddress, ports, accept) => networks.published.publish(publicAddress, ports, accept),
      unpublish: (publicAddress) => networks.published.unpublish(publicAddress),
      connect: (vpcId, target, source) => networks.of(vpcId).connect(target, source),
      authority,
      visitorAddress,
    },
    storage: {
      has: retrying((id) => storage.has(id)),
      copy: retrying((from, to) => storage.copy(from, to)),
      lacksVolume: retrying((guestId) => storage.lacksVolume(guestId)),
      copyFromGuest: retrying((guestId, folder) => storage.copyFromGuest(guestId, folder)),
      remove: retrying((id) => storage.remove(id)),
    },
    disks: {
      list: retrying((blank) => disks.list(blank)),
      attach: retrying((instanceId, attached) => disks.attach(instanceId, attached)),
      copy: retrying((from, to, writers) => disks.copy(from, to, writers)),
      move: retrying((from, to) => disks.move(from, to)),
      remove: retrying((id) => disks.remove(id)),
    },
    sandboxes: { start: (spec) => sandboxes.start(spec) },

    packageSources: () => images.packageSources(),
    describeRuntime: () => {
      const traits = [
        runtime.architecture,
        `cgroup v${runtime.cgroupVersion}`,
        ...(runtime.rootless ? ['rootless'] : []),
      ];
      return `${runtime.kind === 'podman' ? 'Podman' : 'Docker'} ${runtime.version} (${traits.join(', ')})`;
    },
    advice: () => [...adviceOn(runtime), ...(proxy && !runtime.hasProxy ? [RUNTIME_NEEDS_PROXY] : [])],

    adopt(known) {
      const knownIds = new Set([...known.guests.map(({ id }) => id), ...known.vpcIds]);
      const foundIds = new Set(existing.map(({ instanceId, vpcId }) => instanceId ?? vpcId));
      sandboxes.removeLeftovers([...foundIds].filter(holdsNothing));
      for (const { vpcId, instanceId, kind, running } of existing) {
        if (!knownIds.has(instanceId ?? vpcId) || holdsNothing(instanceId ?? vpcId)) continue;
        if (instanceId) inBackground(instanceId, guests.adopt(instanceId, vpcId, kind));
        else if (running) networks.of(vpcId).adopt();
      }
      for (const { id, expected } of known.guests) {
        if (!expected || foundIds.has(id)) continue;
        if (expected === 'running') news.emit('interrupted', id, 'removed');
        news.emit('halted', id, 'removed');
      }
      return [...foundIds]
        .filter((id) => !knownIds.has(id) && !holdsNothing(id))
        .map((id) => ({ id, name: containers.nameOf(id) }));
    },
    async removeAll() {
      const all = await containers.list();
      await Promise.all(all.flatMap(({ instanceId }) => (instanceId ? guests.remove(instanceId) : [])));
      await Promise.all(all.flatMap(({ instanceId, vpcId }) => (instanceId ? [] : networks.remove(vpcId))));
      await storage.removeAll();
      await baked.removeAll();
    },
    close,
  };
}
