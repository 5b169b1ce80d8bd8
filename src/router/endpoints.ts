import type { Socket } from 'node:net';
import { GATEWAY_ADDRESSES, S3_ADDRESS } from '../lib/addresses.ts';
import { bareHost, isInRegion, serviceOfHost } from '../lib/aws-hosts.ts';
import type { GuestPlan, NetworkPlan } from '../protocol/router/network-plan.ts';
import type { InterfaceEndpointPlan } from '../protocol/router/route-plan.ts';
import type { Endpoint, RouterConfig } from '../protocol/router/tunnel.ts';
import { targetOf } from './hops.ts';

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
export function endpointUsedBy(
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

/** Lists the addresses and ports that the interface endpoints listen on. */
export function endpointPorts({ endpoints }: NetworkPlan): Endpoint[] {
  return endpoints.flatMap(({ addresses, service }) =>
    addresses.flatMap((address) => (service === 's3' ? [HTTP, HTTPS] : [HTTPS]).map((port) => ({ address, port }))),
  );
}
