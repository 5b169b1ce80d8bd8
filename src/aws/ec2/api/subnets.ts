import type * as Sdk from '@aws-sdk/client-ec2';
import { CreateSubnet$, DeleteSubnet$, DescribeSubnets$, ModifySubnetAttribute$ } from '@aws-sdk/client-ec2';
import { zoneIdOf } from '../../../lib/regions.ts';
import { required } from '../errors.ts';
import type { Subnet } from '../model.ts';
import type { Region } from '../region.ts';
import { createSubnet, deleteSubnet, freeAddressCount } from '../subnets.ts';
import { arnOf, createTagged, ec2Action, tagSet } from './actions.ts';
import { byIds, select } from './filters.ts';

function describeSubnet(region: Region, subnet: Subnet): Sdk.Subnet {
  return {
    SubnetId: subnet.id,
    SubnetArn: arnOf(region, subnet.id),
    VpcId: subnet.vpcId,
    CidrBlock: subnet.cidr,
    State: 'available',
    AvailabilityZone: subnet.zone,
    AvailabilityZoneId: zoneIdOf(region.name, subnet.zone),
    AvailableIpAddressCount: freeAddressCount(region, subnet),
    DefaultForAz: subnet.isDefault,
    MapPublicIpOnLaunch: subnet.mapsPublicAddress,
    AssignIpv6AddressOnCreation: false,
    Ipv6CidrBlockAssociationSet: [],
    OwnerId: region.account.id,
    Tags: tagSet(subnet),
  };
}

export const subnetActions = [
  ec2Action<Sdk.CreateSubnetRequest, Sdk.CreateSubnetResult>(CreateSubnet$, (input, region) => {
    const { VpcId: vpcId = '', AvailabilityZone: zone, AvailabilityZoneId: zoneId } = input;
    const request = { vpcId, zone, zoneId, cidr: required('cidrBlock', input.CidrBlock) };
    const subnet = createTagged(region.subnets, input, () => createSubnet(region, request));
    return { Subnet: describeSubnet(region, subnet) };
  }),

  ec2Action<Sdk.DeleteSubnetRequest>(DeleteSubnet$, ({ SubnetId = '' }, region) => deleteSubnet(region, SubnetId)),

  ec2Action<Sdk.ModifySubnetAttributeRequest>(ModifySubnetAttribute$, (input, region) => {
    const mapsPublicAddress = required('MapPublicIpOnLaunch', input.MapPublicIpOnLaunch?.Value);
    region.subnets.update(required('SubnetId', input.SubnetId), { mapsPublicAddress });
  }),

  ec2Action<Sdk.DescribeSubnetsRequest, Sdk.DescribeSubnetsResult>(DescribeSubnets$, (input, region) => {
    const { page, NextToken } = select(byIds(region.subnets, input.SubnetIds), input, {
      'availability-zone': (subnet) => subnet.zone,
      availabilityZone: (subnet) => subnet.zone,
      'availability-zone-id': (subnet) => zoneIdOf(region.name, subnet.zone),
      cidr: (subnet) => subnet.cidr,
      'cidr-block': (subnet) => subnet.cidr,
      cidrBlock: (subnet) => subnet.cidr,
      'default-for-az': (subnet) => subnet.isDefault,
      defaultForAz: (subnet) => subnet.isDefault,
      'map-public-ip-on-launch': (subnet) => subnet.mapsPublicAddress,
      'owner-id': () => region.account.id,
      state: () => 'available',
      'subnet-arn': (subnet) => arnOf(region, subnet.id),
      'subnet-id': (subnet) => subnet.id,
      'vpc-id': (subnet) => subnet.vpcId,
    });
    return { Subnets: page.map((subnet) => describeSubnet(region, subnet)), NextToken };
  }),
];
