import { GATEWAY_ADDRESSES } from '../../protocol/addresses.ts';
import type { FirewallRule, GuestPlan, NetworkPlan, SecurityGroupPlan } from '../../protocol/network-plan.ts';
import type { InterfaceEndpointPlan, SubnetPlan } from '../../protocol/route-plan.ts';
import { domainOf, privateDnsNameOf } from './host-names.ts';
import { metadataPlan } from './instance-metadata.ts';
import type { Direction, Instance, NetworkInterface, Rule, SecurityGroup, VpcEndpoint } from './model.ts';
import { publicImageSystem } from './public-images.ts';
import type { Region } from './region.ts';
import { distinctRules, protocolNumber } from './rules.ts';
import { subnetPlan } from './subnet-plan.ts';

/** What the VPC's router must know. Undefined when it has no guest, database or load balancer, and so needs no router. */
export function networkPlan(region: Region, vpcId: string, secret: string): NetworkPlan | undefined {
  const guests = region
    .liveInstances()
    .filter((instance) => instance.vpcId === vpcId && instance.image && instance.state !== 'stopped');
  if (guests.length === 0 && !region.interfaces.inVpc(vpcId).some(({ balancer, appliance }) => balancer ?? appliance))
    return undefined;
  const subnets = region.subnets.inVpc(vpcId).map((subnet) => subnetPlan(region, subnet));
  return {
    vpcId,
    region: region.name,
    cidr: region.vpcs.get(vpcId).cidr,
    domain: domainOf(region.name),
    subnets,
    securityGroups: region.groups.inVpc(vpcId).map(groupPlan),
    endpoints: region.endpoints.inVpc(vpcId).flatMap(interfaceEndpointPlan),
    zones: region.account.zonesOf(region.vpcs.get(vpcId)),
    guests: [
      ...guests.map((instance) => guestPlan(region, instance, subnets, secret)),
      ...region.interfaces
        .inVpc(vpcId)
        .flatMap((each) =>
          each.appliance
            ? { ...interfacePlan(region, each), instanceId: each.appliance.guestId, dnsNames: [each.appliance.dnsName] }
            : [],
        ),
    ],
  };
}

function guestPlan(region: Region, instance: Instance, subnets: SubnetPlan[], secret: string): GuestPlan {
  const routes = subnets.find(({ id }) => id === instance.subnetId)?.routes ?? [];
  // Without a route to the gateway a public address carries nothing, in either direction.
  const publicAddress = routes.some(({ target }) => target.kind === 'internet') ? instance.publicAddress : undefined;
  return {
    instanceId: instance.id,
    address: instance.privateAddress,
    mac: instance.mac,
    subnetCidr: region.subnets.get(instance.subnetId).cidr,
    dnsNames: [privateDnsNameOf(instance), `${instance.id}.${domainOf(region.name)}`],
    publicAddress,
    securityGroupIds: instance.securityGroupIds,
    packagesInS3: publicImageSystem(instance.imageId)?.distribution === 'amazon-linux',
    imds: metadataPlan(region, instance, secret),
  };
}

/** Of what is linked like an instance and is none. */
export function interfacePlan(
  region: Region,
  { id, privateAddress, subnetId, securityGroupIds }: NetworkInterface,
): GuestPlan {
  return {
    instanceId: id,
    address: privateAddress,
    mac: ['02', '00', ...privateAddress.split('.').map((byte) => Number(byte).toString(16).padStart(2, '0'))].join(':'),
    subnetCidr: region.subnets.get(subnetId).cidr,
    dnsNames: [],
    securityGroupIds,
    imds: { enabled: false, tokensRequired: false, entries: {} },
  };
}

function interfaceEndpointPlan(endpoint: VpcEndpoint): InterfaceEndpointPlan[] {
  const { id, service, privateDns, securityGroupIds, interfaces } = endpoint;
  const addresses = interfaces.map(({ privateAddress }) => privateAddress);
  return endpoint.type === 'Interface' ? [{ id, service, privateDns, securityGroupIds, addresses }] : [];
}

function groupPlan(group: SecurityGroup): SecurityGroupPlan {
  const rules = (direction: Direction): FirewallRule[] =>
    distinctRules(group.rules.filter((rule) => rule.direction === direction)).flatMap(firewallRules);
  return { id: group.id, ingress: rules('ingress'), egress: rules('egress') };
}

/**
 * Guests have no IPv6, and a foreign group has no member here: such rules match nothing. The prefix lists that templates
 * let traffic out to are nearly always those of the gateway services.
 */
function firewallRules({ direction, protocol, fromPort: from, toPort: to, peer }: Rule): FirewallRule[] {
  const traffic = { protocol: protocolNumber(protocol), from, to };
  if (peer.kind === 'ipv4') return [{ ...traffic, peer: { cidr: peer.value } }];
  if (peer.kind === 'prefix-list' && direction === 'egress') {
    return [...GATEWAY_ADDRESSES.values()].map((address) => ({ ...traffic, peer: { cidr: `${address}/32` } }));
  }
  return peer.kind === 'group' ? [{ ...traffic, peer: { groupId: peer.value } }] : [];
}
