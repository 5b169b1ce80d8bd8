import { once } from 'node:events';
import type { Server, Socket } from 'node:net';
import { GATEWAY_ADDRESSES, S3_ADDRESS } from '../protocol/addresses.ts';
import { bareHost, isInRegion, serviceOfHost } from '../protocol/aws-hosts.ts';
import type { GuestPlan, NetworkPlan } from '../protocol/network-plan.ts';
import type { InterfaceEndpointPlan } from '../protocol/route-plan.ts';
import type { RouterConfig } from '../protocol/tunnel.ts';
import { ipv4 } from './addresses.ts';
import { targetOf } from './hops.ts';
import { IP_BATCH, run } from './run.ts';

const [HTTP, HTTPS] = [80, 443];

/** The interface endpoint that a host name stands for: by the endpoint's own name, or by its service's with private DNS. */
export function endpointNamed({ endpoints, region }: NetworkPlan, host: string): InterfaceEndpointPlan | undefined {
  return (
    endpoints.find(({ id }) => bareHost(host).includes(id) && bareHost(host).includes('.vpce.')) ??
    endpoints.find(
      ({ service, privateDns }) => privateDns && serviceOfHost(host) === service && isInRegion(host, region),
    )
  );
}

/** The address that a gateway endpoint's route covers, if the name is that of such a service in the VPC's region. */
export function gatewayAddressOf({ region }: NetworkPlan, host: string): string | undefined {
  return isInRegion(host, region) ? GATEWAY_ADDRESSES.get(serviceOfHost(host) ?? '') : undefined;
}

/** The VPC endpoint that a connection came through, if any, and whether that leads to this host. */
export function endpointOnWay(
  { plan, packageHosts }: RouterConfig,
  { remoteAddress = '', localAddress = '' }: Socket,
  guest: GuestPlan,
  host: string,
): { id: string; servesHost: boolean } | undefined {
  const local = plan.endpoints.find(({ addresses }) => addresses.includes(localAddress));
  if (local) return { id: local.id, servesHost: serviceOfHost(host) === local.service };
  const target = targetOf(plan, remoteAddress, localAddress);
  if (target?.kind !== 'endpoint') return undefined;
  const address =
    guest.packagesInS3 && packageHosts.includes(bareHost(host)) ? S3_ADDRESS : gatewayAddressOf(plan, host);
  return { id: target.id, servesHost: address === localAddress };
}

/** Interface endpoints, which are addresses of the router in their subnets. */
export class EndpointListeners {
  readonly #servers = new Map<string, Server[]>();

  constructor(private readonly createServer: () => Server) {}

  async follow({ endpoints }: NetworkPlan): Promise<void> {
    const wanted = new Map(endpoints.flatMap(({ addresses, service }) => addresses.map((each) => [each, service])));
    for (const [address, servers] of this.#servers) {
      if (wanted.has(address)) continue;
      for (const server of servers) server.close();
      this.#servers.delete(address);
      await run(IP_BATCH, [`address delete ${ipv4(address)}/32 dev lo`]);
    }
    for (const [address, service] of wanted) {
      if (this.#servers.has(address)) continue;
      await run(IP_BATCH, [`address replace ${ipv4(address)}/32 dev lo`]);
      const servers = (service === 's3' ? [HTTP, HTTPS] : [HTTPS]).map((port) =>
        this.createServer().listen(port, address),
      );
      this.#servers.set(address, servers);
      await Promise.all(servers.map((server) => once(server, 'listening')));
    }
  }
}
