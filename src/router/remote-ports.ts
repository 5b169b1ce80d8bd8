import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import type { Endpoint } from '../protocol/tunnel.ts';

/** Stands in for the open public ports of other VPCs. Their addresses are loopback addresses here too. */
export class RemotePorts {
  readonly #servers = new Map<string, Server>();

  constructor(private readonly visit: (socket: Socket, target: Endpoint) => void) {}

  async listenOn(endpoints: Endpoint[]): Promise<void> {
    const wanted = new Map(endpoints.map((endpoint) => [`${endpoint.address}:${endpoint.port}`, endpoint]));
    for (const [key, server] of this.#servers) {
      if (wanted.has(key)) continue;
      server.close();
      this.#servers.delete(key);
    }
    for (const [key, target] of wanted) {
      if (this.#servers.has(key)) continue;
      const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => this.visit(socket, target));
      await once(server.listen(target.port, target.address), 'listening');
      this.#servers.set(key, server);
    }
  }
}
