import type { ServerHttp2Stream } from 'node:http2';
import { hostAddresses } from '../../lib/addresses.ts';
import { HostError, messageOf } from '../../lib/host-error.ts';
import { Serial } from '../../lib/serial.ts';
import type { HealthReport } from '../../protocol/router/balancer-plan.ts';
import type { Drop } from '../../protocol/router/drops.ts';
import type { NetworkPlan } from '../../protocol/router/network-plan.ts';
import type { Certificate, Endpoint, GuestBoot, LinkErrors, RouterConfig } from '../../protocol/router/tunnel.ts';
import type { Containers } from '../containers.ts';
import type { ContainerImages } from '../images/container-images.ts';
import type { ContainerStorage } from '../storage/container-storage.ts';
import { answerCall, type CallContext } from './guest-calls.ts';
import { PublicPorts } from './public-ports.ts';
import { dialRouter, ensureRouter, routerLogTail } from './router-container.ts';
import { Tunnel, TunnelClosed } from './tunnel.ts';

const ATTEMPTS = 3;
const RETRY_MS = { first: 10, most: 30_000 };

export interface VpcContext extends CallContext {
  containers: Containers;
  images: ContainerImages;
  storage: ContainerStorage;
  visitorAddress: string;
  /** The open public ports of all VPCs but this one. */
  portsOutside(vpcId: string): Endpoint[];
  onPortsChanged(vpcId: string): void;
  onHealth(vpcId: string, health: HealthReport): void;
  onDisconnected(instanceId: string): void;
}

/** One VPC. Whatever changes or breaks, the same pass brings its router into line with the plan. */
export class VpcNetwork {
  readonly publicPorts: PublicPorts;
  readonly #boots = new Map<string, GuestBoot>();
  readonly #passes = new Serial();
  #plan?: NetworkPlan;
  #certificates: Record<string, Certificate> = {};
  #progress?: (line: string) => void;
  #tunnel?: Tunnel;
  /** The configuration that the router has taken in full. */
  #applied?: string;
  /** A pass that has not begun, and so will see every change made until it does. */
  #nextPass?: Promise<LinkErrors>;
  #retry?: NodeJS.Timeout;
  /** Passes that have failed in a row. */
  #failures = 0;
  #active = false;

  constructor(
    private readonly vpcId: string,
    private readonly context: VpcContext,
  ) {
    this.publicPorts = new PublicPorts({
      visitorAddress: context.visitorAddress,
      connect: (target) => this.connect(target),
      onChange: () => context.onPortsChanged(vpcId),
    });
  }

  /** Whether the VPC should have a router. */
  get active(): boolean {
    return this.#active;
  }

  get fileSystemIds(): string[] {
    return [...new Set(this.#plan?.mountTargets?.map(({ fileSystemId }) => fileSystemId))];
  }

  /** Attaches to a router that an earlier server left running. It keeps its configuration until a plan comes. */
  adopt(): void {
    this.#active = true;
    this.reconcileSoon();
  }

  async apply(plan: NetworkPlan, progress?: (line: string) => void): Promise<void> {
    this.#active = true;
    this.#plan = plan;
    this.#progress = progress ?? this.#progress;
    await Promise.all([this.publicPorts.follow(plan), this.#reconcile()]);
  }

  /** The search domain of a guest, which the plan must list. */
  domainOf(instanceId: string): string {
    if (this.#plan?.guests.some((guest) => guest.instanceId === instanceId)) return this.#plan.domain;
    throw new Error(`The plan of ${this.vpcId} does not list ${instanceId}.`);
  }

  /** Resolves once the guest has its link or, if no plan has come yet, at once. */
  async link(boot: GuestBoot): Promise<void> {
    this.#boots.set(boot.instanceId, boot);
    const problem = this.#plan && (await this.#reconcile())[boot.instanceId];
    if (problem) throw new Error(`${boot.instanceId} could not be joined to ${this.vpcId}: ${problem}`);
  }

  async drops(): Promise<Drop[]> {
    return this.#tunnel?.drops() ?? [];
  }

  forgetBoot(instanceId: string): void {
    this.#boots.delete(instanceId);
  }

  /** Reconciles in the background, and keeps trying. */
  reconcileSoon(): void {
    if (!this.#active || this.#retry) return;
    const pause = Math.min(RETRY_MS.most, RETRY_MS.first * 4 ** this.#failures);
    this.#retry = setTimeout(() => {
      this.#retry = undefined;
      this.#reconcile().catch((error: unknown) => {
        if (this.#active) this.context.log(`Could not restore the network of ${this.vpcId}: ${messageOf(error)}`);
        this.reconcileSoon();
      });
    }, pause);
  }

  /**
   * Deals with a router that may have ended: Docker can leave the tunnel's stream open after it. One that waits for its
   * next attempt gets it now, since the runtime may just have come back.
   */
  async checkRouter(): Promise<void> {
    const tunnel = this.#tunnel;
    if (tunnel) {
      if (!(await this.context.containers.inspect(this.vpcId))?.State.Running) tunnel.close();
    } else if (this.#retry) await this.#reconcile();
  }

  /** Lets go of the router, which keeps running. */
  async release(): Promise<void> {
    this.#active = false;
    clearTimeout(this.#retry);
    this.#plan = this.#retry = undefined;
    this.#tunnel?.close();
    await this.publicPorts.close();
  }

  /** Takes its turn among the passes: after one that may be creating the router, and before one for a later plan. */
  async remove(): Promise<void> {
    this.#nextPass = undefined;
    const removeRouter = (): Promise<void> => {
      this.#tunnel?.close();
      return this.context.containers.remove(this.vpcId);
    };
    await Promise.all([this.release(), this.#passes.run(removeRouter)]);
  }

  #reconcile(): Promise<LinkErrors> {
    this.#nextPass ??= this.#passes.run(() => {
      this.#nextPass = undefined;
      return this.#passWithRetries();
    });
    return this.#nextPass;
  }

  async #passWithRetries(): Promise<LinkErrors> {
    for (let attempt = 1; this.#active; attempt++) {
      try {
        const linkErrors = await this.#pass();
        this.#failures = 0;
        return linkErrors;
      } catch (error) {
        this.#failures++;
        // The runtime refuses an exec in a router that has just died.
        const routerLost = error instanceof TunnelClosed || (!this.#tunnel && 'statusCode' in Object(error));
        if (!routerLost) throw error;
        if (attempt === ATTEMPTS) throw await this.#failure(error);
      }
    }
    return {};
  }

  async #pass(): Promise<LinkErrors> {
    const tunnel = this.#tunnel ?? (await this.#attach());
    if (!this.#active) tunnel.close();
    if (!this.#plan) return {};
    const config = await this.#configFor(this.#plan);
    const text = JSON.stringify(config);
    if (text === this.#applied) return {};
    this.#applied = undefined;
    const linkErrors = await tunnel.configure(config);
    if (Object.keys(linkErrors).length === 0 && !tunnel.closed) this.#applied = text;
    return linkErrors;
  }

  /** Behind a proxy the server makes guests' connections, and the router needs no way out. */
  get #isOnline(): boolean {
    return this.context.egress === 'open' && !this.context.outbound?.plan?.internet;
  }

  async #configFor(plan: NetworkPlan): Promise<RouterConfig> {
    const { outbound, visitorAddress, authority, images, storage } = this.context;
    const mustExist = (id: string): boolean =>
      (plan.mountTargets ?? []).some((target) => target.fileSystemId === id && target.mustExist);
    const holders = await Promise.all(
      this.fileSystemIds.map(async (id) => [id, await storage.openFileStore(id, mustExist(id))] as const),
    );
    const sources = plan.guests.some(({ packagesInS3 }) => packagesInS3) ? await images.packageSources() : [];
    return {
      plan,
      boots: [...this.#boots.values()],
      internet: this.#isOnline ? { hostAddresses: hostAddresses() } : undefined,
      outbound: outbound?.plan,
      visitorAddress,
      packageHosts: sources.flatMap((source) => URL.parse(source)?.hostname ?? []),
      remotePorts: this.context.portsOutside(this.vpcId),
      fileStores: Object.fromEntries(holders),
      watched: this.publicPorts.watched(),
      certificates: await this.#certificatesFor(plan),
      tokenKey: await authority.deriveSecret('metadata tokens'),
    };
  }

  /** Each certificate is issued once, or no two configurations would be the same. */
  async #certificatesFor({ balancers = [] }: NetworkPlan): Promise<Record<string, Certificate>> {
    const certificates: Record<string, Certificate> = {};
    for (const { hosts } of balancers.filter(({ listeners }) => listeners.some(({ secure }) => secure))) {
      const key = hosts.join();
      certificates[key] = this.#certificates[key] ?? (await this.context.authority.issue(...hosts));
    }
    return (this.#certificates = certificates);
  }

  async #attach(): Promise<Tunnel> {
    const { containers, images, log } = this.context;
    const image = await images.router((line) => (this.#progress ?? log)(line));
    await ensureRouter(containers, { vpcId: this.vpcId, image, online: this.#isOnline });
    await this.#forgetEndedBoots();
    this.#tunnel = new Tunnel(await dialRouter(containers, this.vpcId), {
      onCall: (call, stream) =>
        void answerCall(call, stream, this.context).catch((error: Error) => stream.destroy(error)),
      onListening: (id, ports) =>
        void this.publicPorts.noteListening(id, ports).catch((error) => log(messageOf(error))),
      onHealth: (health) => this.context.onHealth(this.vpcId, health),
      onClosed: () => {
        this.#tunnel = this.#applied = undefined;
        if (this.#active) for (const instanceId of this.#boots.keys()) this.context.onDisconnected(instanceId);
        this.reconcileSoon();
      },
    });
    return this.#tunnel;
  }

  /** A runtime in a virtual machine gives out the same process ids again after a restart. */
  async #forgetEndedBoots(): Promise<void> {
    await Promise.all(
      [...this.#boots.values()].map(async (boot) => {
        const state = (await this.context.containers.inspect(boot.instanceId))?.State;
        const lasts = state?.Running && state.StartedAt === boot.startedAt;
        if (!lasts && this.#boots.get(boot.instanceId) === boot) this.forgetBoot(boot.instanceId);
      }),
    );
  }

  async connect(target: Endpoint, source?: string): Promise<ServerHttp2Stream> {
    if (!this.#tunnel) await this.#reconcile();
    if (!this.#tunnel) throw new TunnelClosed();
    return this.#tunnel.connect(target, source);
  }

  async #failure(cause: unknown): Promise<HostError> {
    const said = await routerLogTail(this.context.containers, this.vpcId).catch(() => '');
    return new HostError(
      `The router of ${this.vpcId} does not run: ${said || messageOf(cause)}`,
      "It needs a container runtime that allows the host's process namespace, and a kernel with nftables and veth.",
      { cause },
    );
  }
}
