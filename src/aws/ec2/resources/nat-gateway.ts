import type { Attributes } from '../../../engine/contract.ts';
import type { Tagged } from '../../common/resources/tags.ts';
import { tagsOf } from '../../common/resources/tags.ts';
import { createNatGateway, deleteNatGateway, type NatGatewayRequest, setZoneAddresses } from '../nat-gateways.ts';
import { declareTags } from '../tags.ts';
import { ec2Handler } from './lifecycle.ts';

export const natGateway = ec2Handler<NatGatewayRequest & Tagged>({
  after: ['AWS::EC2::VPCGatewayAttachment'],

  make: (region, { properties }) => createNatGateway(region, properties).id,

  configure(region, id, resource, previous): Attributes {
    const { interfaceId, regional } = declareTags(region.natGateways, id, tagsOf(resource, resource.properties.Tags));
    if (!regional) return { NatGatewayId: id, EniId: interfaceId };
    if (previous) setZoneAddresses(region, region.natGateways.get(id), resource.properties);
    const scaling = regional.ownsAddress ? 'enabled' : 'disabled';
    return {
      NatGatewayId: id,
      RouteTableId: regional.routeTableId,
      AutoProvisionZones: scaling,
      AutoScalingIps: scaling,
    };
  },

  remove: deleteNatGateway,
});
