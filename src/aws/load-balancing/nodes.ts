import { randomInt } from 'node:crypto';
import { ApiError, validationError } from '../../lib/api-error.ts';
import { urlSuffixOf } from '../../lib/regions.ts';
import { checkChoice } from '../common/constraints.ts';
import { associateAddress } from '../ec2/elastic-addresses.ts';
import type { Subnet } from '../ec2/model.ts';
import { createInterface, deleteInterface } from '../ec2/network-interfaces.ts';
import { choosePrivateAddress, freeAddressCount } from '../ec2/subnets.ts';
import { badConfiguration } from './checks.ts';
import type { Balancer } from './model.ts';
import type { BalancingRegion } from './region.ts';

// A balancer's nodes are network interfaces, one in each of its subnets. This file checks and places them.

const FREE_ADDRESSES_NEEDED = 8;
const MAX_GROUPS = 5;

export interface SubnetMapping {
  SubnetId: string;
  AllocationId?: string;
  PrivateIPv4Address?: string;
}

export interface Placement {
  mappings: SubnetMapping[];
  groupIds: string[];
}

type Placed = Pick<Balancer, 'id' | 'kind' | 'name' | 'scheme'> & { vpcId?: string };

/** Refuses subnets and groups that the balancer cannot have, and gives the id of their VPC. */
export function checkPlacement(region: BalancingRegion, balancer: Placed, { mappings, groupIds }: Placement): string {
  const { ec2 } = region;
  checkChoice('scheme', balancer.scheme, ['internet-facing', 'internal']);
  const subnets = mappings.map(({ SubnetId }) => subnetOf(region, SubnetId));
  const vpcId = balancer.vpcId ?? subnets[0]?.vpcId;
  if (!vpcId || subnets.length === 0) throw validationError('At least one subnet must be specified');
  if (subnets.some((subnet) => subnet.vpcId !== vpcId)) throw badConfiguration('Subnets must belong to the same VPC');
  const zones = subnets.map(({ zone }) => zone);
  const found = `Its subnets are in ${zones.join(', ')}.`;
  if (new Set(zones).size < zones.length) {
    throw badConfiguration(
      'A load balancer cannot be attached to multiple subnets in the same Availability Zone',
      found,
    );
  }
  if (balancer.kind === 'application' && zones.length < 2) {
    throw validationError('At least two subnets in two different Availability Zones must be specified', found);
  }
  if (balancer.scheme === 'internet-facing' && ec2.gateways.inVpc(vpcId).length === 0) {
    throw new ApiError('InvalidSubnet', `VPC ${vpcId} has no internet gateway`, {
      explanation: 'Attach an internet gateway before the load balancer is made, or set its Scheme to internal.',
    });
  }
  const occupied = region.nodesOf(balancer.id).map(({ subnetId }) => subnetId);
  for (const mapping of mappings) if (!occupied.includes(mapping.SubnetId)) checkNewNode(region, balancer, mapping);
  if (groupIds.length > MAX_GROUPS)
    throw badConfiguration(`A load balancer can have at most ${MAX_GROUPS} security groups`);
  const inOtherVpc = groupIds.find((id) => ec2.groups.find(id)?.vpcId !== vpcId);
  if (inOtherVpc !== undefined) {
    throw badConfiguration(
      'One or more security groups are invalid',
      `${inOtherVpc} is not the id of a group in ${vpcId}. Ref gives the name of a group that has no VpcId: use its GroupId.`,
    );
  }
  return vpcId;
}

/** Gives the balancer an interface in each of these subnets and in no other, and returns its DNS name. */
export function placeNodes(region: BalancingRegion, balancer: Placed, { mappings, groupIds }: Placement): string {
  const { ec2 } = region;
  const nodes = region.nodesOf(balancer.id);
  const isPublic = balancer.scheme === 'internet-facing';
  // One address stands for all nodes, because it is also the balancer's name.
  const shared = isPublic ? (nodes[0]?.balancer?.publicAddress ?? ec2.account.freePublicAddress()) : undefined;
  for (const node of nodes) {
    if (!mappings.some(({ SubnetId }) => SubnetId === node.subnetId)) deleteInterface(ec2, node.id);
  }
  for (const { SubnetId, AllocationId, PrivateIPv4Address } of mappings) {
    let node = nodes.find(({ subnetId }) => subnetId === SubnetId);
    if (!node) {
      const elastic = AllocationId ? ec2.addresses.get(AllocationId) : undefined;
      const publicAddress = elastic?.address ?? shared;
      node = { ...createInterface(ec2, SubnetId, PrivateIPv4Address), balancer: { id: balancer.id, publicAddress } };
      if (elastic) associateAddress(ec2, elastic, { NetworkInterfaceId: node.id });
    }
    ec2.interfaces.put({ ...node, securityGroupIds: [...new Set(groupIds)] });
  }
  return region.nodesOf(balancer.id)[0]?.balancer?.publicAddress ?? internalName(ec2.name, balancer);
}

export function removeNodes(region: BalancingRegion, balancerId: string): void {
  for (const node of region.nodesOf(balancerId)) deleteInterface(region.ec2, node.id);
}

function internalName(region: string, { kind, name, id }: Placed): string {
  const host =
    kind === 'network' || kind === 'gateway'
      ? `${name}-${id.split('/').at(-1)}.elb.${region}`
      : `internal-${name}-${randomInt(1e8, 2e9)}.${region}.elb`;
  return `${host}.${urlSuffixOf(region)}`;
}

function subnetOf({ ec2 }: BalancingRegion, id: string): Subnet {
  const subnet = ec2.subnets.find(id);
  if (subnet) return subnet;
  throw new ApiError('SubnetNotFound', `The subnet ID '${id}' is not valid`);
}

function checkNewNode(region: BalancingRegion, { kind, scheme }: Placed, mapping: SubnetMapping): void {
  const { SubnetId, AllocationId, PrivateIPv4Address } = mapping;
  const subnet = subnetOf(region, SubnetId);
  if (kind !== 'network' && kind !== 'gateway' && freeAddressCount(region.ec2, subnet) < FREE_ADDRESSES_NEEDED) {
    throw new ApiError(
      'InvalidSubnet',
      `Not enough IP space available in ${SubnetId}. ELB requires at least ${FREE_ADDRESSES_NEEDED} free IP addresses in each subnet.`,
    );
  }
  if (PrivateIPv4Address && (kind !== 'network' || scheme !== 'internal')) {
    throw validationError('Private IPv4 addresses can only be specified for internal network load balancers');
  }
  choosePrivateAddress(region.ec2, subnet, PrivateIPv4Address);
  if (!AllocationId) return;
  if (kind !== 'network' || scheme === 'internal') {
    throw validationError('Elastic IPs can only be specified for internet-facing network load balancers');
  }
  const address = region.ec2.addresses.find(AllocationId);
  if (!address) throw new ApiError('AllocationIdNotFound', `The allocation ID '${AllocationId}' does not exist`);
  if (address.association) throw new ApiError('ResourceInUse', 'The allocation IDs are not available for use');
}
