import { ApiError } from '../../lib/api-error.ts';
import { EVERYWHERE } from './cidr.ts';
import { allocateAddress } from './elastic-addresses.ts';
import { invalidCombination, required } from './errors.ts';
import { newId } from './ids.ts';
import type { NatGateway } from './model.ts';
import type { Region } from './region.ts';
import { createRouteTable } from './route-tables.ts';
import { choosePrivateAddress } from './subnets.ts';

export interface NatGatewayRequest {
  SubnetId?: string;
  AllocationId?: string;
  ConnectivityType?: string;
  PrivateIpAddress?: string;
  AvailabilityMode?: string;
  VpcId?: string;
  AvailabilityZoneAddresses?: { AllocationIds?: string[] }[];
}

export function createNatGateway(region: Region, request: NatGatewayRequest, id = newId('nat')): NatGateway {
  if (request.AvailabilityMode === 'regional') return createRegional(region, request, id);
  const subnet = region.subnets.get(required('SubnetId', request.SubnetId));
  const { vpcId } = subnet;
  const privateAddress = choosePrivateAddress(region, subnet, request.PrivateIpAddress);
  const interfaceId = newId('eni');
  const { AllocationId: allocationId, ConnectivityType } = request;
  if (ConnectivityType !== 'private') takeAddress(region, required('AllocationId', allocationId), vpcId, interfaceId);
  else if (allocationId) throw invalidCombination('AllocationId cannot be used with a private NAT gateway.');
  const place = { vpcId, subnetId: subnet.id, privateAddress, interfaceId };
  return region.natGateways.put({ id, ...place, allocationId, createdAt: Date.now(), tags: [] });
}

const MAX_REGIONAL = 5;

/** A regional gateway leaves by the VPC's internet gateway, with an address of its own unless it is given some. */
function createRegional(region: Region, request: NatGatewayRequest, id: string): NatGateway {
  const zonal = (['SubnetId', 'AllocationId', 'PrivateIpAddress'] as const).find((name) => request[name]);
  if (zonal) throw invalidCombination(`${zonal} cannot be used with a regional NAT gateway.`);
  if (request.ConnectivityType === 'private') throw invalidCombination('A regional NAT gateway cannot be private.');
  const vpcId = region.vpcs.get(required('VpcId', request.VpcId)).id;
  const taken = region.natGateways.inVpc(vpcId).map(({ privateAddress }) => privateAddress);
  const addresses = Array.from({ length: MAX_REGIONAL }, (_, index) => `169.254.254.${index + 1}`);
  const privateAddress = addresses.find((address) => !taken.includes(address));
  if (!privateAddress) {
    throw new ApiError('NatGatewayLimitExceeded', `A VPC can have at most ${MAX_REGIONAL} regional NAT gateways.`);
  }
  const interfaceId = newId('eni');
  const given = givenAddresses(region, request, interfaceId);
  const target = { kind: 'GatewayId', id: internetGatewayOf(region, vpcId) };
  const [allocationId = allocateAddress(region).id, ...others] = given;
  for (const each of [allocationId, ...others]) takeAddress(region, each, vpcId, interfaceId);
  const routeTableId = createRouteTable(region, vpcId).id;
  region.routeTables.update(routeTableId, { routes: [{ destination: EVERYWHERE, target }] });
  const regional = { routeTableId, ownsAddress: given.length === 0 };
  const place = { vpcId, subnetId: id, privateAddress, interfaceId };
  return region.natGateways.put({ id, ...place, regional, allocationId, createdAt: Date.now(), tags: [] });
}

/** Gives a regional gateway that does not choose its own addresses those that a request now lists. */
export function setZoneAddresses(region: Region, gateway: NatGateway, request: NatGatewayRequest): void {
  const { id, vpcId, interfaceId, regional } = gateway;
  const given = givenAddresses(region, request, interfaceId);
  if (regional?.ownsAddress !== (given.length === 0))
    throw invalidCombination('A regional NAT gateway cannot change between automatic and manual addresses.');
  if (regional.ownsAddress) return;
  dropAddresses(region, gateway);
  for (const each of given) takeAddress(region, each, vpcId, interfaceId);
  region.natGateways.update(id, { allocationId: given[0] });
}

/** Checks them all before any is taken. */
function givenAddresses(region: Region, request: NatGatewayRequest, interfaceId: string): string[] {
  const given = request.AvailabilityZoneAddresses?.flatMap(({ AllocationIds = [] }) => AllocationIds) ?? [];
  for (const each of given) checkFree(region, each, interfaceId);
  return [...new Set(given)];
}

export function deleteNatGateway(region: Region, id: string): void {
  const gateway = region.natGateways.get(id);
  dropAddresses(region, gateway);
  if (gateway.regional) region.routeTables.delete(gateway.regional.routeTableId);
  region.natGateways.delete(id);
}

function dropAddresses(region: Region, { interfaceId, regional }: NatGateway): void {
  for (const address of region.addresses.list().filter(({ association }) => association?.interfaceId === interfaceId)) {
    if (regional?.ownsAddress) region.addresses.delete(address.id);
    else region.addresses.update(address.id, { association: undefined, vpcId: undefined });
  }
}

function takeAddress(region: Region, allocationId: string, vpcId: string, interfaceId: string): void {
  checkFree(region, allocationId, interfaceId);
  internetGatewayOf(region, vpcId);
  region.addresses.update(allocationId, { association: { id: newId('eipassoc'), interfaceId }, vpcId });
}

function checkFree(region: Region, allocationId: string, ownInterfaceId: string): void {
  const { association } = region.addresses.get(allocationId);
  if (!association || association.interfaceId === ownInterfaceId) return;
  throw new ApiError('Resource.AlreadyAssociated', `Elastic IP address [${allocationId}] is already associated`);
}

function internetGatewayOf(region: Region, vpcId: string): string {
  const [gateway] = region.gateways.inVpc(vpcId);
  if (gateway) return gateway.id;
  throw new ApiError('Gateway.NotAttached', `Network ${vpcId} has no Internet gateway attached`);
}
