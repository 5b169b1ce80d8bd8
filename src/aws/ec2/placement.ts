import { ApiError, invalidValue } from '../../lib/api-error.ts';
import { availabilityZonesOf } from '../../lib/regions.ts';
import { instanceWith } from './elastic-addresses.ts';
import { invalidCombination, invalidParameter } from './errors.ts';
import { newId } from './ids.ts';
import { type LaunchData, primaryAddress, primaryInterface } from './launch-data.ts';
import type { Instance, Subnet } from './model.ts';
import type { Region } from './region.ts';
import { groupsInSubnet } from './security-groups.ts';
import { choosePrivateAddress } from './subnets.ts';
import { defaultSubnets, defaultVpc } from './vpcs.ts';

type Placement = Pick<
  Instance,
  'vpcId' | 'subnetId' | 'zone' | 'interfaceId' | 'privateAddress' | 'wantsPublicAddress'
>;

/** Chooses where in the network a new instance goes. */
export function place(region: Region, data: LaunchData): Placement {
  const primary = primaryInterface(data);
  if (data.NetworkInterfaces && !primary) {
    throw invalidValue('When specifying network interfaces, you must include a device at index 0.');
  }
  const { length: interfaceCount } = data.NetworkInterfaces ?? [];
  const existing = primary?.NetworkInterfaceId ? region.interfaces.get(primary.NetworkInterfaceId) : undefined;
  if (existing && instanceWith(region, existing.id)) {
    throw new ApiError('InvalidNetworkInterface.InUse', `Interface: [${existing.id}] in use.`);
  }
  const subnetId = existing?.subnetId ?? (data.SubnetId || primary?.SubnetId);
  const subnet = chooseSubnet(region, subnetId, data.Placement?.AvailabilityZone);
  const wantedAddress = data.PrivateIpAddress ?? primaryAddress(primary ?? {});
  return {
    vpcId: subnet.vpcId,
    subnetId: subnet.id,
    zone: subnet.zone,
    interfaceId: existing?.id ?? newId('eni'),
    privateAddress: existing?.privateAddress ?? choosePrivateAddress(region, subnet, wantedAddress),
    wantsPublicAddress:
      !existing && interfaceCount <= 1 && (primary?.AssociatePublicIpAddress ?? subnet.mapsPublicAddress),
  };
}

export function securityGroupsFor(region: Region, subnetId: string, data: LaunchData): string[] {
  const primary = primaryInterface(data);
  const { SecurityGroups: names = [], SecurityGroupIds: ids = [] } = data;
  if (primary && names.length + ids.length > 0) throw conflictsWithInterfaces('security groups');
  if (primary?.NetworkInterfaceId) return region.interfaces.get(primary.NetworkInterfaceId).securityGroupIds;
  if (data.SubnetId && (names.length > 0 || ids.some((id) => !id.startsWith('sg-')))) {
    throw invalidCombination(
      'The parameter groupName cannot be used with the parameter subnet',
      'With a SubnetId, list group ids in SecurityGroupIds. Ref gives the name of a group that has no VpcId.',
    );
  }
  return groupsInSubnet(region, subnetId, primary?.Groups ?? [...ids, ...names]);
}

export function conflictsWithInterfaces(setting: string): ApiError {
  return invalidCombination(
    `Network interfaces and an instance-level ${setting} may not be specified on the same request`,
    'Move it into the entry of NetworkInterfaces.',
  );
}

function chooseSubnet(region: Region, subnetId: string | undefined, zone: string | undefined): Subnet {
  if (zone && !availabilityZonesOf(region.name).includes(zone)) {
    throw invalidValue(`Invalid availability zone: [${zone}]`);
  }
  if (subnetId) {
    const subnet = region.subnets.get(subnetId);
    if (!zone || zone === subnet.zone) return subnet;
    throw invalidParameter('availabilityZone', zone, `Subnet '${subnetId}' is in the availability zone ${subnet.zone}`);
  }
  const vpc = defaultVpc(region);
  const subnet = defaultSubnets(region).find((each) => !zone || each.zone === zone);
  if (subnet) return subnet;
  throw new ApiError('MissingInput', `No subnets found for the default VPC '${vpc.id}'. Please specify a subnet.`);
}
