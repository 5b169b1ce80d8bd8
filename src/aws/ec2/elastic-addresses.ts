import { ApiError } from '../../lib/api-error.ts';
import { required } from './errors.ts';
import { newId } from './ids.ts';
import type { ElasticAddress, Instance } from './model.ts';
import type { Region } from './region.ts';

export function allocateAddress(region: Region, id = newId('eipalloc')): ElasticAddress {
  return region.addresses.put({ id, address: region.account.freePublicAddress(), tags: [] });
}

export function releaseAddress(region: Region, address: ElasticAddress): void {
  if (address.association) throw new ApiError('InvalidIPAddress.InUse', `Address ${address.address} is in use.`);
  region.addresses.delete(address.id);
}

export function resolveAddress(region: Region, by: { AllocationId?: string; PublicIp?: string }): ElasticAddress {
  if (by.AllocationId) return region.addresses.get(by.AllocationId);
  const wanted = required('PublicIp or AllocationId', by.PublicIp);
  const found = region.addresses.list().find(({ address }) => address === wanted);
  if (found) return found;
  throw new ApiError('InvalidAddress.NotFound', `Address '${wanted}' not found.`);
}

/** Moves the address from wherever it is, and displaces the target's own. Returns the association's id. */
export function associateAddress(
  region: Region,
  address: ElasticAddress,
  target: { InstanceId?: string; NetworkInterfaceId?: string },
): string {
  const { interfaceId, vpcId } = interfaceOf(region, target);
  if (region.gateways.inVpc(vpcId).length === 0) {
    throw new ApiError('Gateway.NotAttached', `Network ${vpcId} is not attached to any internet gateway`);
  }
  if (address.association?.interfaceId === interfaceId) return address.association.id;
  checkNotOfGateway(region, address);
  const displaced = elasticAddressOf(region, interfaceId);
  if (displaced) disassociateAddress(region, displaced);
  disassociateAddress(region, address);
  const association = { id: newId('eipassoc'), interfaceId };
  region.addresses.update(address.id, { association, vpcId });
  const instance = instanceWith(region, interfaceId);
  if (instance) region.instances.update(instance.id, { publicAddress: address.address });
  return association.id;
}

export function disassociateAddress(region: Region, address: ElasticAddress): void {
  if (!address.association) return;
  checkNotOfGateway(region, address);
  region.addresses.update(address.id, { association: undefined, vpcId: undefined });
  const instance = instanceWith(region, address.association.interfaceId);
  if (instance) region.instances.put(withPublicAddress(region, { ...instance, publicAddress: undefined }));
}

/** A NAT gateway keeps its address until it is deleted. */
function checkNotOfGateway(region: Region, { association }: ElasticAddress): void {
  const gateway = region.natGateways.list().find(({ interfaceId }) => interfaceId === association?.interfaceId);
  if (!gateway) return;
  throw new ApiError('AuthFailure', 'You do not have permission to access the specified resource.', {
    explanation: `The address belongs to ${gateway.id}.`,
  });
}

export function findAssociated(region: Region, associationId: string): ElasticAddress | undefined {
  return region.addresses.list().find(({ association }) => association?.id === associationId);
}

export function elasticAddressOf(region: Region, interfaceId: string): ElasticAddress | undefined {
  return region.addresses.list().find(({ association }) => association?.interfaceId === interfaceId);
}

export function instanceWith(region: Region, interfaceId: string): Instance | undefined {
  return region.liveInstances().find((instance) => instance.interfaceId === interfaceId);
}

/**
 * Returns the instance with the public address that its state calls for. An elastic address outlasts a stop, and an
 * automatic one does not.
 */
export function withPublicAddress(region: Region, instance: Instance): Instance {
  if (instance.state === 'terminated') return { ...instance, publicAddress: undefined };
  const elastic = elasticAddressOf(region, instance.interfaceId);
  if (elastic) return { ...instance, publicAddress: elastic.address };
  if (instance.state === 'stopped' || !instance.wantsPublicAddress) return { ...instance, publicAddress: undefined };
  return { ...instance, publicAddress: instance.publicAddress ?? region.account.freePublicAddress() };
}

function interfaceOf(
  region: Region,
  { InstanceId, NetworkInterfaceId }: { InstanceId?: string; NetworkInterfaceId?: string },
): { interfaceId: string; vpcId: string } {
  if (NetworkInterfaceId) {
    const { vpcId } = instanceWith(region, NetworkInterfaceId) ?? region.interfaces.get(NetworkInterfaceId);
    return { interfaceId: NetworkInterfaceId, vpcId };
  }
  const instance = region.instances.get(required('InstanceId or NetworkInterfaceId', InstanceId));
  if (instance.state === 'terminated' || instance.state === 'shutting-down') {
    throw new ApiError(
      'InvalidInstanceID',
      `The instance '${instance.id}' is not in a valid state for this operation.`,
    );
  }
  return instance;
}
