import { type Tagged, tagsOf } from '../../common/resources/tags.ts';
import { associateRouteTable, createRouteTable, deleteRouteTable } from '../route-tables.ts';
import { declareTags } from '../tags.ts';
import { ec2Handler } from './lifecycle.ts';

export const routeTable = ec2Handler<Tagged & { VpcId: string }>({
  make: (region, { properties }) => createRouteTable(region, properties.VpcId).id,

  configure(region, id, resource) {
    declareTags(region.routeTables, id, tagsOf(resource, resource.properties.Tags));
    return { RouteTableId: id };
  },

  remove: deleteRouteTable,
});

export const subnetRouteTableAssociation = ec2Handler<{ RouteTableId: string; SubnetId: string }>({
  make: (region, { properties, stack, logicalId }) =>
    associateRouteTable(region, properties.RouteTableId, properties.SubnetId, `${stack.id} ${logicalId}`).id,

  configure: (_region, id) => ({ Id: id }),

  remove: (region, id) => region.associations.delete(id),
});
