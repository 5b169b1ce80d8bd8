import { isIPv4 } from 'node:net';
import { ApiError, invalidValue } from '../../lib/api-error.ts';
import { availabilityZonesOf, zoneIdOf } from '../../lib/regions.ts';
import { addressAt, blockOf, contains, overlaps, parseBlock } from './cidr.ts';
import { invalidParameter, refuseIfUsed } from './errors.ts';
import { newId } from './ids.ts';
import type { Subnet } from './model.ts';
import type { Region } from './region.ts';
import { blocksOf, isLocal } from './vpcs.ts';

export interface SubnetRequest {
  vpcId: string;
  cidr: string;
  zone?: string;
  zoneId?: string;
}

export function createSubnet(region: Region, request: SubnetRequest, id = newId('subnet')): Subnet {
  const vpc = region.vpcs.get(request.vpcId);
  const { cidr, prefixLength } = parseBlock('cidrBlock', request.cidr);
  if (prefixLength > 28 || !isLocal(vpc, cidr)) {
    throw new ApiError('InvalidSubnet.Range', `The CIDR '${request.cidr}' is invalid.`, {
      explanation: `A subnet is at least a /28 and lies within its VPC, which is ${blocksOf(vpc).join(' and ')}.`,
    });
  }
  const zone = chooseZone(region, request);
  const conflicting = region.subnets.inVpc(vpc.id).find((subnet) => overlaps(subnet.cidr, cidr));
  if (conflicting) {
    throw new ApiError('InvalidSubnet.Conflict', `The CIDR '${request.cidr}' conflicts with another subnet`, {
      explanation: `It overlaps ${conflicting.id}, which is ${conflicting.cidr}.`,
    });
  }
  return region.subnets.put({ id, vpcId: vpc.id, cidr, zone, isDefault: false, mapsPublicAddress: false, tags: [] });
}

export function deleteSubnet(region: Region, id: string): void {
  const subnet = region.subnets.get(id);
  refuseIfUsed(`The subnet '${id}' has dependencies and cannot be deleted.`, occupants(region, subnet));
  for (const table of [region.associations, region.aclAssociations]) {
    for (const association of table.list()) if (association.subnetId === id) table.delete(association.id);
  }
  region.subnets.delete(id);
}

export function freeAddressCount(region: Region, subnet: Subnet): number {
  const { first, last } = usableRange(subnet);
  return last - first + 1 - takenAddresses(region, subnet).size;
}

/** Checks the address that was asked for, or finds a free one. */
export function choosePrivateAddress(region: Region, subnet: Subnet, wanted: string | undefined): string {
  const taken = takenAddresses(region, subnet);
  const { first, last } = usableRange(subnet);
  if (wanted === undefined) {
    // The search starts from the top, because the addresses that templates fix by hand are nearly always low ones.
    for (let position = last; position >= first; position--) {
      if (!taken.has(addressAt(position))) return addressAt(position);
    }
    throw new ApiError(
      'InsufficientFreeAddressesInSubnet',
      `There are not enough free addresses in subnet '${subnet.id}' to satisfy the requested number of instances.`,
    );
  }
  if (!isIPv4(wanted) || !contains(subnet.cidr, wanted)) {
    throw invalidValue(`Address ${wanted} does not fall within the subnet's address range`);
  }
  const position = blockOf(wanted).first;
  if (position < first || position > last)
    throw invalidValue(`Address ${wanted} is in subnet's reserved address range`);
  if (taken.has(wanted)) throw new ApiError('InvalidIPAddress.InUse', `Address ${wanted} is in use.`);
  return wanted;
}

/** AWS keeps a subnet's first four addresses and its last. */
function usableRange(subnet: Subnet): { first: number; last: number } {
  const { first, last } = blockOf(subnet.cidr);
  return { first: first + 4, last: last - 1 };
}

function occupants(region: Region, subnet: Subnet): { id: string; privateAddress: string }[] {
  const ofEndpoints = region.endpoints
    .list()
    .flatMap(({ id, interfaces }) => interfaces.map((each) => ({ id, ...each })));
  return [...region.liveInstances(), ...region.interfaces.list(), ...region.natGateways.list(), ...ofEndpoints].filter(
    ({ subnetId }) => subnetId === subnet.id,
  );
}

function takenAddresses(region: Region, subnet: Subnet): Set<string> {
  return new Set(occupants(region, subnet).map(({ privateAddress }) => privateAddress));
}

function chooseZone(region: Region, { zone, zoneId }: SubnetRequest): string {
  const zones = availabilityZonesOf(region.name);
  const names = zoneId ? zones.map((each) => zoneIdOf(region.name, each)) : zones;
  const wanted = zoneId || zone;
  const chosen = zones[wanted ? names.indexOf(wanted) : 0];
  if (chosen) return chosen;
  throw invalidParameter(
    zoneId ? 'availabilityZoneId' : 'availabilityZone',
    String(wanted),
    `Subnets can currently only be created in the following availability zones: ${names.join(', ')}.`,
  );
}
