import { CLOUDFRONT_ADDRESS, GATEWAY_ADDRESSES, VPC_ORIGIN_ADDRESS } from '../../lib/addresses.ts';
import type { FirewallRule, GuestPlan, NetworkPlan, SecurityGroupPlan } from '../../protocol/router/network-plan.ts';
import type { InterfaceEndpointPlan, SubnetPlan } from '../../protocol/router/route-plan.ts';
import { cloudFrontListOf, VPC_ORIGINS_GROUP } from './cloudfront-lists.ts';
import { domainOf, privateDnsNameOf } from './host-names.ts';
import { metadataPlan } from './instance-metadata.ts';
import type { Direction, Instance, NetworkInterface, Rule, SecurityGroup, VpcEndpoint } from './model.ts';
import { baseImageOf } from './own-images.ts';
import { publicImageSystem } from './public-images.ts';
import type { Region } from './region.ts';
import { distinctRules, protocolNumber } from './security-group-rules.ts';
import { regionalGatewayPlans, subnetPlan } from './subnet-plan.ts';

/**
 * Builds what the VPC's router must know. Returns undefined when the VPC has no guest, database or load balancer, and
 * so needs no router.
 */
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
    subnets: [...subnets, ...regionalGatewayPlans(region, vpcId)],
    securityGroups: region.groups.inVpc(vpcId).map((group) => groupPlan(region, group)),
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
    packagesInS3: publicImageSystem(baseImageOf(instance))?.distribution === 'amazon-linux',
    imds: metadataPlan(region, instance, secret),
  };
}

/** Plans a network interface that belongs to no instance, such as a database's. */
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

function groupPlan(region: Region, group: SecurityGroup): SecurityGroupPlan {
  const rules = (direction: Direction): FirewallRule[] =>
    distinctRules(group.rules.filter((rule) => rule.direction === direction)).flatMap((rule) =>
      firewallRules(region, rule),
    );
  return { id: group.id, ingress: rules('ingress'), egress: rules('egress') };
}

/**
 * Guests have no IPv6, and a foreign group has no members here, so such rules match nothing. The prefix lists that
 * templates let traffic out to are nearly always those of the gateway services.
 */
function firewallRules(
  region: Region,
  { direction, protocol, fromPort: from, toPort: to, peer }: Rule,
): FirewallRule[] {
  const traffic = { protocol: protocolNumber(protocol), from, to };
  if (peer.kind === 'ipv4') return [{ ...traffic, peer: { cidr: peer.value } }];
  const having = (...addresses: string[]): FirewallRule[] =>
    addresses.map((address) => ({ ...traffic, peer: { cidr: `${address}/32` } }));
  const cloudFront = cloudFrontListOf(peer.value);
  if (cloudFront) return cloudFront.isIpv6 ? [] : having(CLOUDFRONT_ADDRESS, VPC_ORIGIN_ADDRESS);
  if (region.groups.find(peer.value)?.name === VPC_ORIGINS_GROUP) return having(VPC_ORIGIN_ADDRESS);
  if (peer.kind === 'prefix-list' && direction === 'egress') return having(...GATEWAY_ADDRESSES.values());
  return peer.kind === 'group' ? [{ ...traffic, peer: { groupId: peer.value } }] : [];
}
