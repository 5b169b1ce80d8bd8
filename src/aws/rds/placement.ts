import { ApiError, invalidValue } from '../../lib/api-error.ts';
import { invalidCombination } from '../ec2/errors.ts';
import type { Subnet } from '../ec2/model.ts';
import type { Region } from '../ec2/region.ts';
import { defaultSubnets, defaultVpc } from '../ec2/vpcs.ts';
import type { DatabaseRequest, SubnetGroup } from './model.ts';

// These functions choose and check a database's subnet and security groups.

/** Gives the id of the EC2 group that stands for a DB security group. */
export function groupBehind(region: Region, dbSecurityGroupName: string): string | undefined {
  return region.groups.list().find(({ name }) => name === `rds-${dbSecurityGroupName.toLowerCase()}`)?.id;
}

/** Refuses subnets that cannot be a DB subnet group, and gives the id of their VPC. */
export function checkSubnets(region: Region, subnetIds: string[]): string {
  const subnets = subnetIds.flatMap((id) => region.subnets.find(id) ?? []);
  const unknown = subnetIds.filter((id) => !region.subnets.find(id));
  if (unknown.length > 0 || !subnets[0])
    throw invalidValue(`Some input subnets in :[${unknown.join(', ')}] are invalid.`);
  const { vpcId } = subnets[0];
  if (subnets.some((subnet) => subnet.vpcId !== vpcId)) {
    throw new ApiError('InvalidSubnet', 'The subnets of a DB subnet group must be in the same VPC.');
  }
  const zones = [...new Set(subnets.map(({ zone }) => zone))];
  if (zones.length > 1) return vpcId;
  throw new ApiError(
    'DBSubnetGroupDoesNotCoverEnoughAZs',
    `The DB subnet group doesn't meet Availability Zone (AZ) coverage requirement. Current AZ coverage: ${zones.join()}. Add subnets to cover at least 2 AZs.`,
  );
}

export function defaultSubnetGroup(region: Region): SubnetGroup {
  const subnetIds = defaultSubnets(region).map(({ id }) => id);
  return { name: 'default', description: 'default', vpcId: defaultVpc(region).id, subnetIds };
}

export function chooseSubnet(region: Region, group: SubnetGroup, request: DatabaseRequest): Subnet {
  const { AvailabilityZone, PubliclyAccessible } = request;
  if (PubliclyAccessible && region.gateways.inVpc(group.vpcId).length === 0) {
    throw new ApiError(
      'InvalidVPCNetworkStateFault',
      'Cannot create a publicly accessible DBInstance. The specified VPC has no internet gateway attached. Update the VPC and then try again',
    );
  }
  const subnet = group.subnetIds
    .map((id) => region.subnets.get(id))
    .find(({ zone }) => !AvailabilityZone || zone === AvailabilityZone);
  if (subnet) return subnet;
  throw new ApiError(
    'InvalidVPCNetworkStateFault',
    `The DB subnet group ${group.name} has no subnet in the availability zone ${AvailabilityZone}.`,
  );
}

export function groupIdsFor(region: Region, vpcId: string, request: DatabaseRequest): string[] {
  const { VPCSecurityGroups = [], DBSecurityGroups = [] } = request;
  const standIns = DBSecurityGroups.map((name) => {
    const id = groupBehind(region, name);
    if (id) return id;
    throw new ApiError('DBSecurityGroupNotFound', `DBSecurityGroup not found: ${name}`, {
      explanation: 'EC2 security groups belong in VPCSecurityGroups.',
    });
  });
  const ids = [...new Set([...VPCSecurityGroups, ...standIns])];
  for (const id of ids) {
    const group = region.groups.find(id);
    if (!group) {
      throw invalidValue(
        `Invalid security group , groupId= ${id}, groupName=.`,
        'VPCSecurityGroups takes ids. Ref gives the name of a group that has no VpcId: use its GroupId.',
      );
    }
    if (group.vpcId !== vpcId) {
      throw invalidCombination(
        `The DB instance and EC2 security group are in different VPCs. The DB instance is in ${vpcId} and the EC2 security group is in ${group.vpcId}`,
        'Without a DBSubnetGroupName a database goes in the default VPC.',
      );
    }
  }
  return ids.length > 0 ? ids : [region.vpcs.get(vpcId).defaultGroupId];
}
