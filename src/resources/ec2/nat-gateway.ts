import { createNatGateway, deleteNatGateway, type NatGatewayRequest } from '../../services/ec2/nat-gateways.ts';
import { declareTags } from '../../services/ec2/tags.ts';
import { ec2Handler, type Tagged, tagsOf } from './lifecycle.ts';

export const natGateway = ec2Handler<NatGatewayRequest & Tagged>({
  after: ['AWS::EC2::VPCGatewayAttachment'],

  make: (region, { properties }) => createNatGateway(region, properties).id,

  configure(region, id, resource) {
    const { interfaceId } = declareTags(region.natGateways, id, tagsOf(resource, resource.properties.Tags));
    return { NatGatewayId: id, EniId: interfaceId };
  },

  remove: deleteNatGateway,
});
