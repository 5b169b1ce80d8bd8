import type { Attributes, Resource } from '../../../engine/contract.ts';
import { ApiError, invalidValue } from '../../../lib/api-error.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Services } from '../../services.ts';
import { checkSubnets } from '../placement.ts';

interface Properties {
  DBSubnetGroupName?: string;
  DBSubnetGroupDescription: string;
  SubnetIds: string[];
}

export const dbSubnetGroup: Handler<Properties> = {
  nameProperty: 'DBSubnetGroupName',
  create: save,
  update: save,
  delete: ({ stack, physicalId }, { rds }) => rds.groups.deleteSubnetGroup(stack.region, physicalId),
};

function save(resource: Resource<Properties>, { ec2, rds }: Services): Attributes {
  const region = ec2.region(resource.stack.region);
  const { DBSubnetGroupName, DBSubnetGroupDescription: description, SubnetIds: subnetIds } = resource.properties;
  const name = resource.physicalId ?? (DBSubnetGroupName || resource.generateName(255)).toLowerCase();
  if (!/^[\w .-]{1,255}$/.test(name) || name === 'default') throw invalidValue(`Invalid subnet group name: ${name}`);
  if (!resource.physicalId && rds.groups.subnetGroups.get(region.name, name)) {
    throw new ApiError('DBSubnetGroupAlreadyExists', `The DB subnet group '${name}' already exists.`);
  }
  const vpcId = checkSubnets(region, subnetIds);
  const inUse = rds.groups
    .usersOf(region.name, 'DBSubnetGroupName', name)
    .map(({ interfaceId }) => region.interfaces.get(interfaceId).subnetId)
    .find((id) => !subnetIds.includes(id));
  if (inUse) throw invalidValue(`Some of the subnets to be deleted are currently in use: ${inUse}`);
  rds.groups.subnetGroups.put(region.name, resource.identify(name), { name, description, vpcId, subnetIds });
  return { DBSubnetGroupArn: rds.arn(region.name, 'subgrp', name) };
}
