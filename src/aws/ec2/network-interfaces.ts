import { disassociateAddress, elasticAddressOf, instanceWith } from './elastic-addresses.ts';
import { refuseIfUsed } from './errors.ts';
import { newId } from './ids.ts';
import type { NetworkInterface } from './model.ts';
import type { Region } from './region.ts';
import { groupsInSubnet } from './security-groups.ts';
import { choosePrivateAddress } from './subnets.ts';

export function createInterface(
  region: Region,
  subnetId: string,
  address: string | undefined,
  id = newId('eni'),
): NetworkInterface {
  const subnet = region.subnets.get(subnetId);
  return region.interfaces.put({
    id,
    vpcId: subnet.vpcId,
    subnetId,
    privateAddress: choosePrivateAddress(region, subnet, address),
    securityGroupIds: groupsInSubnet(region, subnetId, []),
    sourceDestCheck: true,
    tags: [],
  });
}

export function setInterfaceGroups(region: Region, id: string, groupIds: string[]): void {
  const instance = instanceWith(region, id);
  const securityGroupIds = groupsInSubnet(region, (instance ?? region.interfaces.get(id)).subnetId, groupIds);
  if (region.interfaces.find(id)) region.interfaces.update(id, { securityGroupIds });
  if (instance) region.instances.update(instance.id, { securityGroupIds });
}

/** `id` may also be that of the interface which an instance made for itself. */
export function setSourceDestCheck(region: Region, id: string, sourceDestCheck: boolean): void {
  const instance = instanceWith(region, id);
  if (instance) region.instances.update(instance.id, { sourceDestCheck });
  if (!instance || region.interfaces.find(id)) region.interfaces.update(id, { sourceDestCheck });
}

export function deleteInterface(region: Region, id: string): void {
  const instance = instanceWith(region, id);
  refuseIfUsed(`Network interface '${id}' is currently in use.`, instance ? [instance] : []);
  const address = elasticAddressOf(region, id);
  if (address) disassociateAddress(region, address);
  region.interfaces.delete(id);
}
