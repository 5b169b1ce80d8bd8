import { once } from 'node:events';
import type { Server } from 'node:net';
import type { Endpoint } from '../protocol/router/tunnel.ts';

/** A server on each of a changing list of addresses and ports. Connections outlast the server that accepted them. */
export class Listeners {
  readonly #servers = new Map<string, Server>();

  constructor(private readonly createServer: (endpoint: Endpoint) => Server) {}

  async follow(endpoints: Endpoint[]): Promise<void> {
    const wanted = new Map(endpoints.map((endpoint) => [`${endpoint.address}:${endpoint.port}`, endpoint]));
    for (const [key, server] of this.#servers) {
      if (wanted.has(key)) continue;
      server.close();
      this.#servers.delete(key);
    }
    for (const [key, endpoint] of wanted) {
      if (this.#servers.has(key)) continue;
      const server = this.createServer(endpoint);
      await once(server.listen(endpoint.port, endpoint.address), 'listening');
      this.#servers.set(key, server);
    }
  }
}
