import type * as Sdk from '@aws-sdk/client-ec2';
import { CreateNatGateway$, DeleteNatGateway$, DescribeNatGateways$ } from '@aws-sdk/client-ec2';
import type { NatGateway } from '../model.ts';
import { createNatGateway, deleteNatGateway } from '../nat-gateways.ts';
import type { Region } from '../region.ts';
import { createTagged, ec2Action } from './actions.ts';
import { byIds, select } from './filters.ts';

function describeGateway(region: Region, gateway: NatGateway): Sdk.NatGateway {
  const { allocationId: AllocationId, interfaceId: NetworkInterfaceId, privateAddress: PrivateIp } = gateway;
  const { regional } = gateway;
  const PublicIp = region.addresses.find(AllocationId ?? '')?.address;
  return {
    NatGatewayId: gateway.id,
    VpcId: gateway.vpcId,
    SubnetId: regional ? undefined : gateway.subnetId,
    AvailabilityMode: regional ? 'regional' : 'zonal',
    RouteTableId: regional?.routeTableId,
    State: 'available',
    ConnectivityType: AllocationId ? 'public' : 'private',
    CreateTime: new Date(gateway.createdAt),
    NatGatewayAddresses: [
      {
        AllocationId,
        PublicIp,
        Status: 'succeeded',
        ...(!regional && { NetworkInterfaceId, PrivateIp, IsPrimary: true }),
      },
    ],
    Tags: gateway.tags,
  };
}

export const natGatewayActions = [
  ec2Action<Sdk.CreateNatGatewayRequest, Sdk.CreateNatGatewayResult>(CreateNatGateway$, (input, region) => {
    const gateway = createTagged(region.natGateways, input, () => createNatGateway(region, input));
    return { NatGateway: describeGateway(region, gateway) };
  }),

  ec2Action<Sdk.DeleteNatGatewayRequest, Sdk.DeleteNatGatewayResult>(
    DeleteNatGateway$,
    ({ NatGatewayId = '' }, region) => {
      deleteNatGateway(region, NatGatewayId);
      return { NatGatewayId };
    },
  ),

  ec2Action<Sdk.DescribeNatGatewaysRequest, Sdk.DescribeNatGatewaysResult>(DescribeNatGateways$, (input, region) => {
    const { page, NextToken } = select(
      byIds(region.natGateways, input.NatGatewayIds),
      { ...input, Filters: input.Filter },
      {
        'nat-gateway-id': (gateway) => gateway.id,
        state: () => 'available',
        'subnet-id': (gateway) => gateway.subnetId,
        'vpc-id': (gateway) => gateway.vpcId,
      },
    );
    return { NatGateways: page.map((gateway) => describeGateway(region, gateway)), NextToken };
  }),
];
