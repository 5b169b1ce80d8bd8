import type { Socket } from 'node:net';
import { Serial } from '../../lib/serial.ts';
import type { Endpoint } from '../../protocol/router/tunnel.ts';
import { type HostListener, listenOnHost } from './host-listener.ts';

export type Accept = (socket: Socket, port: number) => void;

/** The host's listeners for the public addresses that the server answers itself, which are in no VPC. */
export class PublishedPorts {
  readonly #addresses = new Map<
    string,
    { accept: Accept; listeners: Map<number, HostListener>; sockets: Set<Socket> }
  >();
  readonly #changes = new Serial();

  constructor(private readonly onChange: () => void) {}

  endpoints(): Endpoint[] {
    return [...this.#addresses].flatMap(([address, { listeners }]) =>
      [...listeners.keys()].map((port) => ({ address, port })),
    );
  }

  hostEndpoint({ address, port }: Endpoint): { host: string; port: number } | undefined {
    const listener = this.#addresses.get(address)?.listeners.get(port);
    return listener && { host: listener.host, port: listener.port };
  }

  publish(address: string, ports: number[], accept: Accept): Promise<void> {
    return this.#changes.run(async () => {
      const entry = this.#addresses.get(address) ?? { accept, listeners: new Map(), sockets: new Set() };
      this.#addresses.set(address, Object.assign(entry, { accept }));
      for (const port of ports.filter((each) => !entry.listeners.has(each))) {
        const listener = await listenOnHost({ address, port }, (socket) => {
          entry.sockets.add(socket.on('error', () => {}).on('close', () => entry.sockets.delete(socket)));
          entry.accept(socket, port);
        });
        entry.listeners.set(port, listener);
      }
      this.onChange();
    });
  }

  unpublish(address: string): Promise<void> {
    return this.#changes.run(async () => {
      const entry = this.#addresses.get(address);
      if (!entry) return;
      for (const listener of entry.listeners.values()) listener.close();
      for (const socket of entry.sockets) socket.destroy();
      this.#addresses.delete(address);
      this.onChange();
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#addresses.keys()].map((address) => this.unpublish(address)));
  }
}
