import { connect, isIPv4 } from 'node:net';
import type { EgressMode } from '../compute/compute.ts';
import type { OutboundConnection, OutboundHandler } from '../compute/networks/guest-calls.ts';
import { isHostName } from '../lib/allow-list.ts';
import { messageOf } from '../lib/host-error.ts';
import { awaitEvent, EgressError } from '../lib/proxy/client.ts';
import { splice } from '../lib/tunnel-streams.ts';
import type { OutboundPlan } from '../protocol/router/tunnel.ts';
import { PortProbes } from './port-probes.ts';
import { firstBytes, ProxiedConnections, protocolOf } from './proxied-connections.ts';
import { type Route, type Routes, UnknownHostError } from './routes.ts';

/** The connections that the server makes for guests: to allowed hosts and, behind a proxy, to the internet. */
export class Outbound implements OutboundHandler {
  readonly plan: OutboundPlan | undefined;
  readonly #proxied = new ProxiedConnections();
  readonly #probes = new PortProbes();

  constructor(
    private readonly mode: EgressMode,
    private readonly routes: Routes,
  ) {
    const { allow, proxies } = routes;
    const internet = mode === 'open' && proxies !== undefined;
    this.plan = internet || allow.entries.length > 0 ? { internet, ranges: allow.ranges } : undefined;
  }

  async carriesHost(host: string, isLocal: boolean): Promise<boolean | { reason: string }> {
    const { allow } = this.routes;
    // A name that begins with an underscore is that of a service's record.
    if (this.mode === 'none' || !isHostName(host) || host.startsWith('_')) return false;
    const isNamed = allow.names(host);
    // This host's DNS hears of a name only if its answer matters, or if egress is open anyway.
    const matters = this.plan?.internet || allow.ranges.length > 0 || (isLocal && this.mode === 'open');
    if (!isNamed && !(matters && host.includes('.'))) return false;
    try {
      const { isAllowed } = await this.routes.forGuest(new URL(`https://${host}`), { isLocal });
      return isAllowed || (this.plan?.internet === true && !isLocal);
    } catch (error) {
      return error instanceof UnknownHostError && !isNamed ? false : { reason: messageOf(error) };
    }
  }

  carry(connection: OutboundConnection): Promise<void> {
    return this.#probes.watch(connection, this.#connect(connection));
  }

  probesSettled(instanceId: string | undefined): Promise<void> {
    return this.#probes.settled(instanceId);
  }

  async #connect(connection: OutboundConnection): Promise<void> {
    const { host, port, stream } = connection;
    if (!this.plan || !(isIPv4(host) || isHostName(host))) throw new Error(`${host} is not carried here.`);
    let route = await this.#route(`https://${host}:${port}`);
    if (route.proxy) {
      const protocol = protocolOf(await firstBytes(stream, port));
      if (protocol === 'http') route = await this.#route(`http://${host}:${port}`);
      if (route.proxy) return this.#proxied.carry(connection, route.proxy, protocol);
    }
    const socket = connect({ host: route.address, port, allowHalfOpen: true, noDelay: true });
    await awaitEvent(socket, 'connect').catch((error: unknown) => {
      throw new EgressError(`This host could not connect to ${host} on port ${port}: ${messageOf(error)}.`);
    });
    if (stream.destroyed) socket.destroy();
    else splice(socket, stream);
  }

  async #route(origin: string): Promise<Route> {
    const url = new URL(origin);
    const route = await this.routes.forGuest(url);
    if (route.isAllowed || this.mode === 'open') return route;
    throw new EgressError(`${url.hostname} is not allowed. To admit it, serve with --egress-allow ${url.hostname}.`);
  }
}
