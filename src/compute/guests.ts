import { setTimeout as sleep } from 'node:timers/promises';
import type { ContainerInspectInfo } from 'dockerode';
import { Serial } from '../protocol/serial.ts';
import type { GuestSpec } from './compute.ts';
import type { Containers } from './containers.ts';
import { unlessAbsent } from './docker/errors.ts';
import { exitedToReboot, guestContainerOptions } from './docker/guest-container.ts';
import type { CertificateAuthority } from './network/certificate-authority.ts';
import type { VpcNetwork } from './network/vpc-network.ts';

const SHUTDOWN_SECONDS = 30;
const REMINDER_MS = 2000;

interface Guest {
  vpcId: string;
  /** Whether it is meant to be running. */
  wanted: boolean;
  /** Requests and the engine's events take turns, so neither sees the other's work half done. */
  turns: Serial;
}

export interface GuestsOptions {
  containers: Containers;
  authority: CertificateAuthority;
  networkOf(vpcId: string): VpcNetwork;
  onHalted(instanceId: string): void;
}

/** Guests' containers, kept running and linked for as long as they are wanted. */
export class Guests {
  readonly #guests = new Map<string, Guest>();

  constructor(private readonly options: GuestsOptions) {}

  wantedIds(): string[] {
    return [...this.#guests].filter(([, guest]) => guest.wanted).map(([instanceId]) => instanceId);
  }

  /** Takes over a container of an earlier server, carrying on with a reboot that it began meanwhile. */
  adopt(instanceId: string, vpcId: string): Promise<void> {
    const guest = this.#register(instanceId, vpcId);
    return guest.turns.run(async () => {
      const state = (await this.options.containers.inspect(instanceId))?.State;
      guest.wanted = state !== undefined && (state.Running || exitedToReboot(state.ExitCode));
      if (guest.wanted) await this.#run(instanceId, guest, state);
    });
  }

  start(spec: GuestSpec): Promise<void> {
    const guest = this.#register(spec.instanceId, spec.vpcId);
    return guest.turns.run(async () => {
      const domain = this.options.networkOf(spec.vpcId).domainOf(spec.instanceId);
      const existing = await this.options.containers.inspect(spec.instanceId);
      if (!existing) await this.#create(spec, domain);
      await this.#run(spec.instanceId, guest, existing?.State);
    });
  }

  async reboot(instanceId: string): Promise<void> {
    const guest = this.#guests.get(instanceId);
    await guest?.turns.run(async () => {
      if (!guest.wanted) return;
      await this.#shutDown(instanceId);
      await this.#run(instanceId, guest);
    });
  }

  async stop(instanceId: string): Promise<void> {
    const guest = this.#guests.get(instanceId);
    await guest?.turns.run(async () => {
      this.#release(instanceId, guest);
      await this.#shutDown(instanceId);
    });
  }

  async remove(instanceId: string): Promise<void> {
    const guest = this.#guests.get(instanceId);
    if (!guest) return this.options.containers.remove(instanceId);
    await guest.turns.run(async () => {
      this.#release(instanceId, guest);
      await this.options.containers.remove(instanceId);
      this.#guests.delete(instanceId);
    });
  }

  /** Deals with a guest whose container may have ended: it rebooted, powered off or died. */
  async reconcile(instanceId: string): Promise<void> {
    const guest = this.#guests.get(instanceId);
    await guest?.turns.run(async () => {
      if (!guest.wanted) return;
      const state = (await this.options.containers.inspect(instanceId))?.State;
      if (state && (state.Running || exitedToReboot(state.ExitCode))) return this.#run(instanceId, guest, state);
      this.#release(instanceId, guest);
      this.options.onHalted(instanceId);
    });
  }

  #register(instanceId: string, vpcId: string): Guest {
    const guest = this.#guests.get(instanceId) ?? { vpcId, wanted: false, turns: new Serial() };
    this.#guests.set(instanceId, guest);
    return guest;
  }

  #release(instanceId: string, guest: Guest): void {
    if (guest.wanted) this.options.networkOf(guest.vpcId).forgetBoot(instanceId);
    guest.wanted = false;
  }

  async #create({ instanceId, vpcId, hostname, image }: GuestSpec, domain: string): Promise<void> {
    const { containers, authority } = this.options;
    await containers.engine.docker.createContainer(
      guestContainerOptions(containers.engine, {
        name: containers.nameOf(instanceId),
        labels: containers.labelsOf({ vpcId, instanceId }),
        hostname,
        domain,
        image: image.reference,
        caCertificate: await authority.certificate(),
      }),
    );
  }

  /** Starts the container unless `state` says that it runs, and links it. */
  async #run(instanceId: string, guest: Guest, state?: ContainerInspectInfo['State']): Promise<void> {
    const container = this.options.containers.get(instanceId);
    const network = this.options.networkOf(guest.vpcId);
    if (!state?.Running) {
      network.forgetBoot(instanceId);
      await container.start().catch(unlessAlreadySo);
    }
    const { Running, Pid, StartedAt, ExitCode } = state?.Running ? state : (await container.inspect()).State;
    if (!Running) throw new Error(`The container of ${instanceId} ended as it started, with status ${ExitCode}.`);
    guest.wanted = true;
    await network.link({ instanceId, pid: Pid, startedAt: StartedAt });
  }

  async #shutDown(instanceId: string): Promise<void> {
    const container = this.options.containers.get(instanceId);
    const stopped = unlessAbsent(container.stop({ t: SHUTDOWN_SECONDS }).catch(unlessAlreadySo)).then(() => true);
    // A signal that comes before systemd listens for it is lost.
    while (!(await Promise.race([stopped, sleep(REMINDER_MS, false, { ref: false })]))) {
      await container
        .inspect()
        .then(({ Config }) => container.kill({ signal: (Config as { StopSignal?: string }).StopSignal }))
        .catch(() => {});
    }
  }
}

/** The engine answers 304 to starting what runs and to stopping what does not. */
function unlessAlreadySo(error: unknown): void {
  if ((error as { statusCode?: number }).statusCode !== 304) throw error;
}
