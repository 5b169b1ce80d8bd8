import type { FirewallRule, GuestPlan, NetworkPlan, SecurityGroupPlan } from '../../protocol/network-plan.ts';
import { EVERYWHERE } from './cidr.ts';
import { endpointServicesOf } from './endpoints.ts';
import { domainOf, privateDnsNameOf } from './host-names.ts';
import { metadataPlan } from './instance-metadata.ts';
import type { Direction, Instance, Route, Rule, SecurityGroup } from './model.ts';
import type { Region } from './region.ts';
import { routeTableOf } from './route-tables.ts';
import { isActive } from './routes.ts';
import { distinctRules, protocolNumber } from './rules.ts';

/** What the VPC's router must know. Undefined when it has no guest, and so needs no router. */
export function networkPlan(region: Region, vpcId: string, secret: string): NetworkPlan | undefined {
  const guests = region
    .liveInstances()
    .filter((instance) => instance.vpcId === vpcId && instance.image && instance.state !== 'stopped');
  if (guests.length === 0) return undefined;
  return {
    vpcId,
    region: region.name,
    cidr: region.vpcs.get(vpcId).cidr,
    domain: domainOf(region.name),
    securityGroups: region.groups.inVpc(vpcId).map(groupPlan),
    guests: guests.map((instance) => guestPlan(region, instance, secret)),
  };
}

/** No packet crosses a NAT gateway or instance: a default route to one is taken on trust. */
export function isAssumedNat({ destination, target }: Route): boolean {
  return destination === EVERYWHERE && ['NatGatewayId', 'InstanceId', 'NetworkInterfaceId'].includes(target.kind);
}

function guestPlan(region: Region, instance: Instance, secret: string): GuestPlan {
  const table = routeTableOf(region, instance.subnetId);
  const wayOut = table.routes.find((route) => route.destination === EVERYWHERE && isActive(region, table, route));
  // Without a route to the gateway a public address carries nothing, in either direction.
  const publicAddress = wayOut?.target.id.startsWith('igw-') ? instance.publicAddress : undefined;
  return {
    instanceId: instance.id,
    address: instance.privateAddress,
    mac: instance.mac,
    subnetCidr: region.subnets.get(instance.subnetId).cidr,
    dnsNames: [privateDnsNameOf(instance), `${instance.id}.${domainOf(region.name)}`],
    publicAddress,
    securityGroupIds: instance.securityGroupIds,
    reachesInternet: publicAddress !== undefined || (wayOut !== undefined && isAssumedNat(wayOut)),
    endpointServices: endpointServicesOf(region, instance),
    imds: metadataPlan(region, instance, secret),
  };
}

function groupPlan(group: SecurityGroup): SecurityGroupPlan {
  const rules = (direction: Direction): FirewallRule[] =>
    distinctRules(group.rules.filter((rule) => rule.direction === direction)).flatMap(firewallRules);
  return { id: group.id, ingress: rules('ingress'), egress: rules('egress') };
}

/** Guests have no IPv6, and we do not know what a prefix list or a foreign group holds: such rules match nothing. */
function firewallRules({ protocol, fromPort: from, toPort: to, peer }: Rule): FirewallRule[] {
  const traffic = { protocol: protocolNumber(protocol), from, to };
  if (peer.kind === 'ipv4') return [{ ...traffic, peer: { cidr: peer.value } }];
  return peer.kind === 'group' ? [{ ...traffic, peer: { groupId: peer.value } }] : [];
}
