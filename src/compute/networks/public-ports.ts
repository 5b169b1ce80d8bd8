import type { ServerHttp2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import { Serial } from '../../lib/serial.ts';
import { resetSocket, splice } from '../../lib/tunnel-streams.ts';
import type { NetworkPlan } from '../../protocol/router/network-plan.ts';
import type { Endpoint } from '../../protocol/router/tunnel.ts';
import { type HostListener, listenOnHost } from './host-listener.ts';
import { isWide, openRanges, type PortRange, portsToListenOn } from './open-ports.ts';

interface PublicGuest {
  instanceId: string;
  address: string;
  publicAddress: string;
  ranges: PortRange[];
  /** Ports of wide ranges that the guest listens on, and that someone has asked for. */
  listening: number[];
  asked: Set<number>;
}

export interface PublicPortsOptions {
  visitorAddress: string;
  /** Connects to a guest's private address. */
  connect(target: Endpoint): Promise<ServerHttp2Stream>;
  onChange(): void;
}

/** The host's listeners for one VPC's public addresses. */
export class PublicPorts {
  readonly #listeners = new Map<string, { endpoint: Endpoint; listener: HostListener }>();
  readonly #changes = new Serial();
  #guests: PublicGuest[] = [];

  constructor(private readonly options: PublicPortsOptions) {}

  endpoints(): Endpoint[] {
    return [...this.#listeners.values()].map(({ endpoint }) => endpoint);
  }

  /** The instances for which we must know the ports in use. */
  watched(): string[] {
    return this.#guests.filter(({ ranges }) => ranges.some(isWide)).map(({ instanceId }) => instanceId);
  }

  follow(plan: NetworkPlan): Promise<void> {
    this.#guests = plan.guests.flatMap((guest) => {
      const { instanceId, address, publicAddress } = guest;
      if (!publicAddress) return [];
      const { listening = [], asked = new Set<number>() } = this.#guestWithId(instanceId) ?? {};
      const ranges = openRanges(plan, guest, this.options.visitorAddress);
      return { instanceId, address, publicAddress, ranges, listening, asked };
    });
    return this.#update();
  }

  async noteListening(instanceId: string, ports: number[]): Promise<void> {
    const guest = this.#guestWithId(instanceId);
    if (!guest) return;
    guest.listening = ports;
    await this.#update();
  }

  has(publicAddress: string): boolean {
    return this.#guestAt(publicAddress) !== undefined;
  }

  async hostEndpoint(endpoint: Endpoint): Promise<{ host: string; port: number } | undefined> {
    this.#guestAt(endpoint.address)?.asked.add(endpoint.port);
    await this.#update();
    const listener = this.#listeners.get(keyOf(endpoint))?.listener;
    return listener && { host: listener.host, port: listener.port };
  }

  /** Connects to a public address and port. The router's firewall has the last word. */
  async visit({ address, port }: Endpoint): Promise<ServerHttp2Stream> {
    const guest = this.#guestAt(address);
    if (!guest) throw new Error(`No instance has the address ${address}.`);
    return this.options.connect({ address: guest.address, port });
  }

  close(): Promise<void> {
    this.#guests = [];
    return this.#update();
  }

  #guestWithId(instanceId: string): PublicGuest | undefined {
    return this.#guests.find((guest) => guest.instanceId === instanceId);
  }

  #guestAt(publicAddress: string): PublicGuest | undefined {
    return this.#guests.find((guest) => guest.publicAddress === publicAddress);
  }

  #update(): Promise<void> {
    return this.#changes.run(async () => {
      const endpoints = this.#guests.flatMap(({ publicAddress, ranges, listening, asked }) =>
        portsToListenOn(ranges, [...listening, ...asked]).map((port) => ({ address: publicAddress, port })),
      );
      const wanted = new Set(endpoints.map(keyOf));
      const stale = [...this.#listeners].filter(([key]) => !wanted.has(key));
      const missing = endpoints.filter((endpoint) => !this.#listeners.has(keyOf(endpoint)));
      for (const [key, { listener }] of stale) {
        listener.close();
        this.#listeners.delete(key);
      }
      for (const endpoint of missing) {
        const listener = await listenOnHost(endpoint, (socket) => this.#accept(socket, endpoint));
        this.#listeners.set(keyOf(endpoint), { endpoint, listener });
      }
      if (stale.length + missing.length > 0) this.options.onChange();
    });
  }

  #accept(socket: Socket, endpoint: Endpoint): void {
    socket.on('error', () => {});
    this.visit(endpoint).then(
      (stream) => splice(socket, stream),
      () => resetSocket(socket),
    );
  }
}

function keyOf({ address, port }: Endpoint): string {
  return `${address}:${port}`;
}
