import { ignored, lenient, NO_IPV6 } from '../../common/resources/notices.ts';
import { inspectionSubnetOf } from '../endpoints.ts';
import { isRecordedTarget, routeId } from '../ids.ts';
import { createRoute, deleteRoute, instanceAt, type RouteRequest, replaceRoute } from '../routes.ts';
import { isNatImage } from '../subnet-plan.ts';
import { isLocal } from '../vpcs.ts';
import { ec2Handler } from './lifecycle.ts';

export const route = ec2Handler<RouteRequest & { RouteTableId: string }>({
  after: ['AWS::EC2::VPCGatewayAttachment'],

  make: (region, { properties }) =>
    routeId(properties.RouteTableId, createRoute(region, properties.RouteTableId, properties).destination),

  configure(region, _id, resource) {
    const { properties } = resource;
    const { destination, target } = replaceRoute(region, properties.RouteTableId, properties);
    const forwarder = instanceAt(region, target);
    if (properties.DestinationIpv6CidrBlock) {
      ignored(resource, 'DestinationIpv6CidrBlock', NO_IPV6);
    } else if (properties.DestinationPrefixListId) {
      ignored(resource, 'DestinationPrefixListId', 'Stackyard does not know what a prefix list holds');
    } else if (isLocal(region.vpcs.get(region.routeTables.get(properties.RouteTableId).vpcId), destination)) {
      lenient(
        resource,
        'local-route',
        target.kind,
        `Traffic inside the VPC goes straight to ${destination}, not through ${target.id}.`,
      );
    } else if (isRecordedTarget(target.id) && !inspectionSubnetOf(region, target.id)) {
      ignored(resource, target.kind, 'that target carries no traffic here');
    } else if (forwarder && isNatImage(forwarder)) {
      const message = `${forwarder.logicalId ?? forwarder.id} has an unknown image and no user data, so it is taken for a NAT image and masquerades. Any other image would forward nothing.`;
      lenient(resource, 'nat-image', target.kind, message);
    }
    return { CidrBlock: destination };
  },

  remove: (region, _id, properties) => deleteRoute(region, properties.RouteTableId, properties),
});
