import { associateRouteTable } from '../../services/ec2/route-tables.ts';
import { ec2Handler } from './lifecycle.ts';

export const subnetRouteTableAssociation = ec2Handler<{ RouteTableId: string; SubnetId: string }>({
  make: (region, { properties, stack, logicalId }) =>
    associateRouteTable(region, properties.RouteTableId, properties.SubnetId, `${stack.id} ${logicalId}`).id,

  configure: (_region, id) => ({ Id: id }),

  remove: (region, id) => region.associations.delete(id),
});
