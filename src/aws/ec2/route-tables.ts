import { ApiError, invalidValue } from '../../lib/api-error.ts';
import { refuseIfUsed } from './errors.ts';
import { derivedId, newId } from './ids.ts';
import type { RouteTable, RouteTableAssociation } from './model.ts';
import type { Region } from './region.ts';

export function createRouteTable(region: Region, vpcId: string, id = newId('rtb')): RouteTable {
  return region.routeTables.put({ id, vpcId: region.vpcs.get(vpcId).id, routes: [], tags: [] });
}

export function deleteRouteTable(region: Region, id: string): void {
  const vpc = region.vpcs.get(region.routeTables.get(id).vpcId);
  refuseIfUsed(`The routeTable '${id}' has dependencies and cannot be deleted.`, [
    ...(vpc.mainRouteTableId === id ? [vpc] : []),
    ...region.associations.list().filter(({ routeTableId }) => routeTableId === id),
    ...region.natGateways.list().filter(({ regional }) => regional?.routeTableId === id),
  ]);
  region.routeTables.delete(id);
}

/**
 * A stack replaces an association by making the new one first. So one `owner` may hold two for a subnet: the newer
 * counts, and deleting it in a rollback brings the older back.
 */
export function associateRouteTable(
  region: Region,
  routeTableId: string,
  subnetId: string,
  owner?: string,
): RouteTableAssociation {
  const { vpcId } = region.routeTables.get(routeTableId);
  if (region.subnets.get(subnetId).vpcId !== vpcId) {
    throw invalidValue(`Route table ${routeTableId} and subnet ${subnetId} belong to different networks`);
  }
  const current = associationOf(region, subnetId);
  if (current && (owner === undefined || current.owner !== owner)) {
    throw new ApiError(
      'Resource.AlreadyAssociated',
      `the specified association for route table ${routeTableId} conflicts with an existing association`,
    );
  }
  return region.associations.put({ id: newId('rtbassoc'), vpcId, routeTableId, subnetId, owner, tags: [] });
}

/** Gives a subnet, or a VPC in place of its main table, another route table. Returns the association's id. */
export function moveAssociation(region: Region, associationId: string, routeTableId: string): string {
  const { vpcId } = region.routeTables.get(routeTableId);
  if (associationId === derivedId('rtbassoc', region.vpcs.get(vpcId).mainRouteTableId)) {
    region.vpcs.update(vpcId, { mainRouteTableId: routeTableId });
    return derivedId('rtbassoc', routeTableId);
  }
  const old = region.associations.get(associationId);
  if (old.vpcId !== vpcId) {
    throw invalidValue(`Route table ${routeTableId} and subnet ${old.subnetId} belong to different networks`);
  }
  region.associations.delete(old.id);
  return region.associations.put({ ...old, id: newId('rtbassoc'), routeTableId }).id;
}

export function associationOf(region: Region, subnetId: string): RouteTableAssociation | undefined {
  return region.associations.list().findLast((association) => association.subnetId === subnetId);
}

/** Returns the subnet's own table, or else its VPC's main one. */
export function routeTableOf(region: Region, subnetId: string): RouteTable {
  const vpc = region.vpcs.get(region.subnets.get(subnetId).vpcId);
  return region.routeTables.get(associationOf(region, subnetId)?.routeTableId ?? vpc.mainRouteTableId);
}
