import type * as Sdk from '@aws-sdk/client-ec2';
import {
  AttachInternetGateway$,
  CreateInternetGateway$,
  DeleteInternetGateway$,
  DescribeInternetGateways$,
  DetachInternetGateway$,
} from '@aws-sdk/client-ec2';
import { attachGateway, createGateway, deleteGateway, detachGateway } from '../gateways.ts';
import type { InternetGateway } from '../model.ts';
import type { Region } from '../region.ts';
import { createTagged, ec2Action } from './actions.ts';
import { byIds, select } from './filters.ts';

/** EC2 reports this for an internet gateway, though the SDK's list of attachment states lacks it. */
const ATTACHED = 'available' as Sdk.AttachmentStatus;

function describeGateway(region: Region, { id, vpcId, tags }: InternetGateway): Sdk.InternetGateway {
  const Attachments = vpcId ? [{ VpcId: vpcId, State: ATTACHED }] : [];
  return { InternetGatewayId: id, OwnerId: region.account.id, Attachments, Tags: tags };
}

export const gatewayActions = [
  ec2Action<Sdk.CreateInternetGatewayRequest, Sdk.CreateInternetGatewayResult>(
    CreateInternetGateway$,
    (input, region) => {
      const gateway = createTagged(region.gateways, input, () => createGateway(region));
      return { InternetGateway: describeGateway(region, gateway) };
    },
  ),

  ec2Action<Sdk.DeleteInternetGatewayRequest>(DeleteInternetGateway$, ({ InternetGatewayId = '' }, region) =>
    deleteGateway(region, InternetGatewayId),
  ),

  ec2Action<Sdk.AttachInternetGatewayRequest>(
    AttachInternetGateway$,
    ({ InternetGatewayId = '', VpcId = '' }, region) => attachGateway(region, InternetGatewayId, VpcId),
  ),

  ec2Action<Sdk.DetachInternetGatewayRequest>(
    DetachInternetGateway$,
    ({ InternetGatewayId = '', VpcId = '' }, region) => detachGateway(region, InternetGatewayId, VpcId),
  ),

  ec2Action<Sdk.DescribeInternetGatewaysRequest, Sdk.DescribeInternetGatewaysResult>(
    DescribeInternetGateways$,
    (input, region) => {
      const { page, NextToken } = select(byIds(region.gateways, input.InternetGatewayIds), input, {
        'attachment.state': (gateway) => gateway.vpcId && ATTACHED,
        'attachment.vpc-id': (gateway) => gateway.vpcId,
        'internet-gateway-id': (gateway) => gateway.id,
        'owner-id': () => region.account.id,
      });
      return { InternetGateways: page.map((gateway) => describeGateway(region, gateway)), NextToken };
    },
  ),
];
