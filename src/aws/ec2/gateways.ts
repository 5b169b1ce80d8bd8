import { ApiError, invalidValue } from '../../lib/api-error.ts';
import { refuseIfUsed } from './errors.ts';
import { newId } from './ids.ts';
import type { InternetGateway } from './model.ts';
import type { Region } from './region.ts';

export function createGateway(region: Region, id = newId('igw')): InternetGateway {
  return region.gateways.put({ id, tags: [] });
}

export function deleteGateway(region: Region, id: string): void {
  const { vpcId } = region.gateways.get(id);
  refuseIfUsed(`The internetGateway '${id}' has dependencies and cannot be deleted.`, vpcId ? [{ id: vpcId }] : []);
  region.gateways.delete(id);
}

export function attachGateway(region: Region, id: string, vpcId: string): void {
  const gateway = region.gateways.get(id);
  region.vpcs.get(vpcId);
  if (gateway.vpcId) {
    throw new ApiError('Resource.AlreadyAssociated', `resource ${id} is already attached to network ${gateway.vpcId}`);
  }
  if (region.gateways.inVpc(vpcId).length > 0) {
    throw invalidValue(`Network ${vpcId} already has an internet gateway attached`);
  }
  region.gateways.update(id, { vpcId });
}

export function detachGateway(region: Region, id: string, vpcId: string): void {
  if (region.gateways.get(id).vpcId !== vpcId) {
    throw new ApiError('Gateway.NotAttached', `resource ${id} is not attached to network ${vpcId}`);
  }
  refuseIfUsed(
    `Network ${vpcId} has some mapped public address(es). Please unmap those public address(es) before detaching the gateway.`,
    [
      ...region.instances.inVpc(vpcId).filter((instance) => instance.publicAddress),
      ...region.addresses.inVpc(vpcId),
      ...region.interfaces.inVpc(vpcId).filter(({ balancer }) => balancer?.publicAddress),
    ],
  );
  region.gateways.update(id, { vpcId: undefined });
}
