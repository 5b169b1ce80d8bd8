import { EVERYWHERE } from '../../services/ec2/cidr.ts';
import { isAssumedNat } from '../../services/ec2/plan.ts';
import { createRoute, deleteRoute, type RouteRequest, replaceRoute } from '../../services/ec2/routes.ts';
import { ec2Handler } from './lifecycle.ts';
import { ignored, lenient, NO_IPV6 } from './notices.ts';

export const route = ec2Handler<RouteRequest & { RouteTableId: string }>({
  after: ['AWS::EC2::VPCGatewayAttachment'],

  make: (region, { properties }) =>
    `${properties.RouteTableId}|${createRoute(region, properties.RouteTableId, properties).destination}`,

  configure(region, _id, resource) {
    const { properties } = resource;
    const stored = replaceRoute(region, properties.RouteTableId, properties);
    const { destination, target } = stored;
    if (isAssumedNat(stored)) {
      const message = `The subnets of this route reach the internet, whether or not ${target.id} could forward their traffic.`;
      lenient(resource, target.kind, message);
    } else if (properties.DestinationIpv6CidrBlock) {
      ignored(resource, 'DestinationIpv6CidrBlock', NO_IPV6);
    } else if (destination !== EVERYWHERE || !target.id.startsWith('igw-')) {
      ignored(resource, target.kind, 'only a default route to an internet gateway or a NAT carries traffic');
    }
    return { CidrBlock: destination };
  },

  remove: (region, _id, properties) => deleteRoute(region, properties.RouteTableId, properties),
});
