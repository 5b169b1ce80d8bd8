import { ApiError } from '../../protocol/api-error.ts';
import { invalidCombination, required } from './errors.ts';
import { newId } from './ids.ts';
import type { NatGateway } from './model.ts';
import type { Region } from './region.ts';
import { choosePrivateAddress } from './subnets.ts';

export interface NatGatewayRequest {
  SubnetId?: string;
  AllocationId?: string;
  ConnectivityType?: string;
  PrivateIpAddress?: string;
}

export function createNatGateway(region: Region, request: NatGatewayRequest, id = newId('nat')): NatGateway {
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

export function deleteNatGateway(region: Region, id: string): void {
  const { allocationId } = region.natGateways.get(id);
  if (allocationId) region.addresses.update(allocationId, { association: undefined, vpcId: undefined });
  region.natGateways.delete(id);
}

function takeAddress(region: Region, allocationId: string, vpcId: string, interfaceId: string): void {
  if (region.addresses.get(allocationId).association) {
    throw new ApiError('Resource.AlreadyAssociated', `Elastic IP address [${allocationId}] is already associated`);
  }
  if (region.gateways.inVpc(vpcId).length === 0) {
    throw new ApiError('Gateway.NotAttached', `Network ${vpcId} has no Internet gateway attached`);
  }
  region.addresses.update(allocationId, { association: { id: newId('eipassoc'), interfaceId }, vpcId });
}
