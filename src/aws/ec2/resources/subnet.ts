import { ResourceFailure } from '../../../engine/contract.ts';
import { zoneIdOf } from '../../../lib/regions.ts';
import { ignored, NO_IPV6 } from '../../common/resources/notices.ts';
import { type Tagged, tagsOf } from '../../common/resources/tags.ts';
import { derivedId } from '../ids.ts';
import { createSubnet, deleteSubnet } from '../subnets.ts';
import { declareTags } from '../tags.ts';
import { ec2Handler } from './lifecycle.ts';
import { type CidrProperties, cidrBlockOf } from './vpc.ts';

interface Properties extends CidrProperties, Tagged {
  VpcId: string;
  AvailabilityZone?: string;
  AvailabilityZoneId?: string;
  MapPublicIpOnLaunch?: boolean;
  AssignIpv6AddressOnCreation?: boolean;
  Ipv6CidrBlock?: string;
  Ipv6Native?: boolean;
}

export const subnet = ec2Handler<Properties>({
  after: ['AWS::EC2::VPCCidrBlock'],

  make(region, { properties }) {
    const { VpcId: vpcId, AvailabilityZone: zone, AvailabilityZoneId: zoneId } = properties;
    if (properties.Ipv6Native) {
      throw new ResourceFailure('Stackyard has no IPv6, and so no subnet without IPv4.', {
        path: ['Properties', 'Ipv6Native'],
      });
    }
    return createSubnet(region, { vpcId, zone, zoneId, cidr: cidrBlockOf(properties) }).id;
  },

  configure(region, id, resource) {
    const { MapPublicIpOnLaunch = false, AssignIpv6AddressOnCreation, Ipv6CidrBlock, Tags } = resource.properties;
    if (AssignIpv6AddressOnCreation) ignored(resource, 'AssignIpv6AddressOnCreation', NO_IPV6);
    region.subnets.update(id, { mapsPublicAddress: MapPublicIpOnLaunch });
    const { vpcId, cidr, zone } = declareTags(region.subnets, id, tagsOf(resource, Tags));
    return {
      SubnetId: id,
      VpcId: vpcId,
      CidrBlock: cidr,
      AvailabilityZone: zone,
      AvailabilityZoneId: zoneIdOf(region.name, zone),
      NetworkAclAssociationId: derivedId('aclassoc', id),
      Ipv6CidrBlocks: Ipv6CidrBlock ? [Ipv6CidrBlock] : [],
    };
  },

  remove: deleteSubnet,
});
