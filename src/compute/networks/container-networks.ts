import type { ServerHttp2Stream } from 'node:http2';
import { connect, type Socket } from 'node:net';
import type { Drop } from '../../protocol/router/drops.ts';
import type { Endpoint } from '../../protocol/router/tunnel.ts';
import type { PublicPorts } from './public-ports.ts';
import { PublishedPorts } from './published-ports.ts';
import { type VpcContext, VpcNetwork } from './vpc-network.ts';

/** All of a server's VPCs, and the little that joins them: their public addresses. */
export class ContainerNetworks {
  readonly published = new PublishedPorts(() => this.#networks.forEach((network) => network.reconcileSoon()));
  readonly #networks = new Map<string, VpcNetwork>();
  readonly #context: VpcContext;

  constructor(options: Omit<VpcContext, 'visit' | 'portsOutside' | 'onPortsChanged'>) {
    this.#context = {
      ...options,
      visit: (target) => this.#visit(target),
      portsOutside: (vpcId) => [
        ...this.#others(vpcId).flatMap((network) => network.publicPorts.endpoints()),
        ...this.published.endpoints(),
      ],
      onPortsChanged: (vpcId) => this.#others(vpcId).forEach((network) => network.reconcileSoon()),
    };
  }

  /** A VPC has no router until it is given a plan or adopts one. */
  of(vpcId: string): VpcNetwork {
    const network = this.#networks.get(vpcId) ?? new VpcNetwork(vpcId, this.#context);
    this.#networks.set(vpcId, network);
    return network;
  }

  activeIds(): string[] {
    return [...this.#networks].filter(([, network]) => network.active).map(([vpcId]) => vpcId);
  }

  async checkRouter(vpcId: string): Promise<void> {
    await this.#networks.get(vpcId)?.checkRouter();
  }

  /** Deals with a file store whose holder may have ended. */
  checkFileStore(id: string): void {
    for (const network of this.#networks.values()) if (network.fileSystemIds.includes(id)) network.reconcileSoon();
  }

  async remove(vpcId: string): Promise<void> {
    const network = this.of(vpcId);
    await network.remove();
    if (network.active) return;
    this.#networks.delete(vpcId);
    this.#context.onHealth(vpcId, {});
  }

  async drops(vpcId: string): Promise<Drop[]> {
    return this.#networks.get(vpcId)?.drops() ?? [];
  }

  async hostEndpoint(endpoint: Endpoint): Promise<{ host: string; port: number } | undefined> {
    return this.published.hostEndpoint(endpoint) ?? this.#portsOf(endpoint.address)?.hostEndpoint(endpoint);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#networks.values()].map((network) => network.release()));
    await this.published.close();
  }

  async #visit(target: Endpoint): Promise<ServerHttp2Stream | Socket> {
    const own = this.published.hostEndpoint(target);
    if (own) return connect({ ...own, allowHalfOpen: true, noDelay: true });
    const ports = this.#portsOf(target.address);
    if (!ports) throw new Error(`No instance has the address ${target.address}.`);
    return ports.visit(target);
  }

  #portsOf(publicAddress: string): PublicPorts | undefined {
    return [...this.#networks.values()].find(({ publicPorts }) => publicPorts.has(publicAddress))?.publicPorts;
  }

  #others(vpcId: string): VpcNetwork[] {
    return [...this.#networks].filter(([id]) => id !== vpcId).map(([, network]) => network);
  }
}
