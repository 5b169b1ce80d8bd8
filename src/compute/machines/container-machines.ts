import { setTimeout as sleep } from 'node:timers/promises';
import type { ContainerInspectInfo } from 'dockerode';
import { messageOf } from '../../lib/host-error.ts';
import { Serial } from '../../lib/serial.ts';
import type { Halt, Interruption } from '../../protocol/guest/reported-events.ts';
import { POWER_OFF_SIGNAL, QEMU_MEMORY_BYTES } from '../../protocol/machine.ts';
import { type Containers, kindOf } from '../containers.ts';
import type { ContainerDisks } from '../disks/container-disks.ts';
import { execInGuest } from '../docker/exec.ts';
import { readFile } from '../docker/files.ts';
import { endingOf, guestContainerOptions, SIGNALS } from '../docker/guest-container.ts';
import { changeMemoryLimit } from '../docker/memory-limit.ts';
import { unlessAbsent } from '../docker/not-found.ts';
import type { CertificateAuthority } from '../networks/certificate-authority.ts';
import type { VpcNetwork } from '../networks/vpc-network.ts';
import { GuestAbsent, type GuestCommand, type GuestKind, type GuestProcess, type GuestSpec } from './machines.ts';
import type { VirtualMachines } from './virtual-machines.ts';

const SHUTDOWN_MS = { container: 30_000, vm: 300_000 };
const REMINDER_MS = 2000;
/** A guest that dies more often than this is left down. */
const RESTARTS = { most: 3, withinMs: 60_000, pauseMs: 1000 };

interface Guest {
  vpcId: string;
  /** Unknown until its container has been seen. */
  kind?: GuestKind;
  /** Whether the guest is meant to be running. */
  wanted: boolean;
  /** Whether its container is known to exist. */
  exists: boolean;
  /** Requests and the runtime's events take turns, so neither sees the other's work half done. */
  turns: Serial;
  /** The times at which the guest was lately found dead. */
  deaths: number[];
  /** What a container should have now. It was made with what its instance type had then. */
  memoryBytes?: number;
}

export interface MachinesOptions {
  containers: Containers;
  virtualMachines: VirtualMachines;
  disks: ContainerDisks;
  authority: CertificateAuthority;
  networkOf(vpcId: string): VpcNetwork;
  onHalted: (instanceId: string, halt: Halt) => void;
  onInterrupted: (instanceId: string, what: Interruption) => void;
  log: (message: string) => void;
}

/** Guests' containers, kept running and linked for as long as they are wanted. */
export class ContainerMachines {
  readonly #guests = new Map<string, Guest>();

  constructor(private readonly options: MachinesOptions) {}

  wantedIds(): string[] {
    return [...this.#guests].filter(([, guest]) => guest.wanted).map(([instanceId]) => instanceId);
  }

  stoppedIds(): string[] {
    return [...this.#guests].filter(([, guest]) => guest.exists && !guest.wanted).map(([instanceId]) => instanceId);
  }

  /** Takes over a container of an earlier server. One that does not run is left for `resume` or `start`. */
  adopt(instanceId: string, vpcId: string, kind: GuestKind | undefined): Promise<void> {
    const guest = this.#register(instanceId, vpcId);
    guest.kind = kind;
    guest.exists = true;
    return guest.turns.run(async () => {
      const state = (await this.options.containers.inspect(instanceId))?.State;
      if (state?.Running) await this.#run(instanceId, guest, state);
    });
  }

  resume(instanceId: string, vpcId: string, memoryBytes?: number): Promise<void> {
    Object.assign(this.#register(instanceId, vpcId), { wanted: true, memoryBytes });
    return this.reconcile(instanceId);
  }

  start(spec: GuestSpec): Promise<void> {
    const guest = this.#register(spec.instanceId, spec.vpcId);
    guest.memoryBytes = spec.memoryBytes;
    return guest.turns.run(async () => {
      const domain = spec.pendingPlan?.domain ?? this.options.networkOf(spec.vpcId).domainOf(spec.instanceId);
      const existing = await this.options.containers.inspect(spec.instanceId);
      if (!existing && spec.mustExist) throw new GuestAbsent(spec.instanceId);
      guest.kind = existing ? kindOf(existing.Config.Labels) : (spec.kind ?? 'container');
      if (!existing) await this.#create(spec, domain);
      guest.exists = true;
      if (guest.kind === 'vm') await this.options.virtualMachines.setMemory(spec);
      await this.options.disks.writeList(spec.instanceId);
      if (spec.pendingPlan && !existing?.State.Running) await this.#boot(spec.instanceId, guest);
      // This starts it again if the runtime has restarted meanwhile.
      if (await (spec.pendingPlan?.isApplied ?? true)) await this.#run(spec.instanceId, guest, existing?.State);
    });
  }

  async reboot(instanceId: string): Promise<void> {
    const guest = this.#guests.get(instanceId);
    await guest?.turns.run(async () => {
      if (!guest.wanted) return;
      await this.#shutDown(instanceId, guest, SIGNALS.reboot);
      await this.#run(instanceId, guest);
    });
  }

  /** Does `work` while the guest is as it is or, with `reboot`, between its shutdown and its next boot. */
  async whileStill<T>(instanceId: string, reboot: boolean, work: () => Promise<T>): Promise<T> {
    const guest = this.#guests.get(instanceId);
    if (!guest) throw new GuestAbsent(instanceId);
    return guest.turns.run(async () => {
      if (!reboot || !guest.wanted) return work();
      await this.#shutDown(instanceId, guest, SIGNALS.reboot);
      return work().finally(() => this.#run(instanceId, guest));
    });
  }

  async stop(instanceId: string): Promise<void> {
    const guest = this.#guests.get(instanceId);
    await guest?.turns.run(async () => {
      this.#release(instanceId, guest);
      await this.#shutDown(instanceId, guest, SIGNALS.powerOff);
    });
  }

  async remove(instanceId: string): Promise<void> {
    const guest = this.#guests.get(instanceId);
    if (!guest) return this.#remove(instanceId, undefined);
    await guest.turns.run(async () => {
      this.#release(instanceId, guest);
      guest.exists = false;
      await this.#remove(instanceId, guest.kind);
      this.#guests.delete(instanceId);
    });
  }

  /** Ends a container at once. A guest stays down, and a function's sandbox is replaced as after a crash. */
  async halt(instanceId: string, why: Halt): Promise<void> {
    const { containers, onInterrupted, onHalted, log } = this.options;
    const guest = this.#guests.get(instanceId);
    log(`Stopping ${instanceId}: ${why}`);
    if (!guest) await containers.get(instanceId).kill();
    await guest?.turns.run(async () => {
      if (!guest.wanted) return;
      onInterrupted(instanceId, why);
      this.#release(instanceId, guest);
      await containers
        .get(instanceId)
        .kill()
        .finally(() => onHalted(instanceId, why));
    });
  }

  exec(instanceId: string, command: GuestCommand): Promise<GuestProcess> {
    const { containers, virtualMachines } = this.options;
    if (this.#guests.get(instanceId)?.kind === 'vm') return virtualMachines.exec(instanceId, command);
    return execInGuest(containers.runtime, containers.nameOf(instanceId), command);
  }

  readFile(instanceId: string, path: string, maxBytes: number): Promise<string | undefined> {
    const { containers, virtualMachines } = this.options;
    if (this.#guests.get(instanceId)?.kind === 'vm') return virtualMachines.readFile(instanceId, path, maxBytes);
    return readFile(containers.runtime, containers.nameOf(instanceId), path, maxBytes);
  }

  async #remove(instanceId: string, kind: GuestKind | undefined): Promise<void> {
    await this.options.containers.remove(instanceId);
    if (kind !== 'container') await this.options.disks.remove(instanceId);
  }

  /** Deals with a guest whose container may have ended. One that died is started again, as EC2 recovers an instance. */
  async reconcile(instanceId: string): Promise<void> {
    const guest = this.#guests.get(instanceId);
    await guest?.turns.run(async () => {
      const halt = await (guest.wanted ? this.#revive(instanceId, guest) : this.#checkStopped(instanceId, guest));
      if (!halt) return;
      if (guest.wanted) this.options.onInterrupted(instanceId, halt);
      this.#release(instanceId, guest);
      guest.deaths = [];
      guest.exists = halt !== 'removed';
      this.options.onHalted(instanceId, halt);
    });
  }

  async #checkStopped(instanceId: string, guest: Guest): Promise<Halt | undefined> {
    return guest.exists && !(await this.options.containers.inspect(instanceId)) ? 'removed' : undefined;
  }

  /** Starts a guest that has ended again, or gives the reason why it stays down. */
  async #revive(instanceId: string, guest: Guest, retrying = false): Promise<Halt | undefined> {
    const { onInterrupted, log } = this.options;
    const state = await this.#settledState(instanceId);
    if (!state) return 'removed';
    const ending = state.Running ? undefined : endingOf(state);
    if (ending === 'powered-off') return ending;
    if (ending === 'died' || retrying) {
      guest.deaths = [...guest.deaths.filter((at) => at > Date.now() - RESTARTS.withinMs), Date.now()];
      if (guest.deaths.length > RESTARTS.most) return 'crashed';
    }
    try {
      if (ending) await this.#boot(instanceId, guest);
    } catch (error) {
      // The runtime refuses while it removes the container or shuts down, for one.
      log(`${instanceId} could not be started again: ${messageOf(error)}`);
      await sleep(RESTARTS.pauseMs);
      return this.#revive(instanceId, guest, true);
    }
    if (ending === 'died') onInterrupted(instanceId, 'restarted');
    await this.#link(instanceId, guest, state);
    return undefined;
  }

  /**
   * Gives whoever has just ended a container the time to finish with it. Podman's `rm --force` lets go of the container
   * while it stops, and if that is started meanwhile, forgets it and leaves its processes running.
   */
  async #settledState(instanceId: string): Promise<ContainerInspectInfo['State'] | undefined> {
    const { containers } = this.options;
    const state = (await containers.inspect(instanceId))?.State;
    if (!state || state.Running || endingOf(state) === 'rebooted') return state;
    const endedMsAgo = Math.max(Date.now() - Date.parse(state.FinishedAt), 0);
    if (endedMsAgo >= RESTARTS.pauseMs) return state;
    await sleep(RESTARTS.pauseMs - endedMsAgo);
    return (await containers.inspect(instanceId))?.State;
  }

  #register(instanceId: string, vpcId: string): Guest {
    const guest = this.#guests.get(instanceId) ?? {
      vpcId,
      wanted: false,
      exists: false,
      turns: new Serial(),
      deaths: [],
    };
    this.#guests.set(instanceId, guest);
    return guest;
  }

  #release(instanceId: string, guest: Guest): void {
    if (guest.wanted) this.options.networkOf(guest.vpcId).forgetBoot(instanceId);
    guest.wanted = false;
  }

  async #create(spec: GuestSpec, domain: string): Promise<void> {
    const { containers, authority, virtualMachines } = this.options;
    const { instanceId, vpcId, kind, image } = spec;
    const identity = { domain, caCertificate: await authority.certificate() };
    const options = guestContainerOptions(containers.runtime, {
      ...spec,
      ...identity,
      name: containers.nameOf(instanceId),
      labels: containers.labelsOf({ vpcId, instanceId, kind }),
      image: image.reference,
    });
    await containers.runtime.docker.createContainer(
      kind === 'vm' ? virtualMachines.containerOptions(options, spec, identity) : options,
    );
  }

  /** Starts the container unless `state` says that it runs, and links it. */
  async #run(instanceId: string, guest: Guest, state?: ContainerInspectInfo['State']): Promise<void> {
    if (!state?.Running) await this.#boot(instanceId, guest);
    await this.#link(instanceId, guest, state);
  }

  async #boot(instanceId: string, guest: Guest): Promise<void> {
    this.options.networkOf(guest.vpcId).forgetBoot(instanceId);
    await this.options.containers.get(instanceId).start().catch(unlessAlreadySo);
  }

  async #link(instanceId: string, guest: Guest, known?: ContainerInspectInfo['State']): Promise<void> {
    const { containers } = this.options;
    const { State, HostConfig } = known?.Running
      ? { State: known, HostConfig: undefined }
      : await containers.get(instanceId).inspect();
    const { Running, Pid, StartedAt, ExitCode } = State;
    if (!Running) throw new Error(`The container of ${instanceId} ended as it started, with status ${ExitCode}.`);
    // The guest boots on only once it is linked.
    const limit = guest.memoryBytes && guest.memoryBytes + (guest.kind === 'vm' ? QEMU_MEMORY_BYTES : 0);
    if (HostConfig && limit && HostConfig.Memory !== limit) {
      await changeMemoryLimit(containers.runtime, containers.nameOf(instanceId), limit).catch((error: unknown) =>
        this.options.log(`${instanceId} keeps the memory that it had: ${messageOf(error)}`),
      );
    }
    guest.wanted = true;
    await this.options.networkOf(guest.vpcId).link({ instanceId, pid: Pid, startedAt: StartedAt });
  }

  async #shutDown(instanceId: string, { kind = 'container' }: Guest, systemdSignal: string): Promise<void> {
    const { containers } = this.options;
    // Whoever reboots a guest starts it again, so a machine need only power off.
    const signal = kind === 'vm' ? POWER_OFF_SIGNAL : systemdSignal;
    if (!(await containers.inspect(instanceId))?.State.Running) return;
    const container = containers.get(instanceId);
    const stopped = unlessAbsent(container.wait()).then(() => true);
    const deadline = Date.now() + SHUTDOWN_MS[kind];
    // A signal that comes before systemd listens for it is lost, and one that comes after the end is refused.
    do void container.kill({ signal: Date.now() < deadline ? signal : 'SIGKILL' }).catch(() => {});
    while (!(await Promise.race([stopped, sleep(REMINDER_MS, false, { ref: false })])));
  }
}

/** The runtime answers 304 to starting what runs. */
function unlessAlreadySo(error: unknown): void {
  if ((error as { statusCode?: number }).statusCode !== 304) throw error;
}
