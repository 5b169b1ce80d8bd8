import type * as Sdk from '@aws-sdk/client-ec2';
import {
  CreateVpc$,
  DeleteVpc$,
  DescribeVpcAttribute$,
  DescribeVpcClassicLink$,
  DescribeVpcClassicLinkDnsSupport$,
  DescribeVpcs$,
  DescribeVpnGateways$,
  ModifyVpcAttribute$,
} from '@aws-sdk/client-ec2';
import { ApiError } from '../../../lib/api-error.ts';
import { invalidParameter, required } from '../errors.ts';
import { derivedId } from '../ids.ts';
import type { Vpc } from '../model.ts';
import type { Region } from '../region.ts';
import { blocksOf, createVpc, deleteVpc } from '../vpcs.ts';
import { createTagged, ec2Action, tagSet } from './actions.ts';
import { byIds, select } from './filters.ts';

function describeVpc(region: Region, vpc: Vpc): Sdk.Vpc {
  const blocks = [{ id: derivedId('vpc-cidr-assoc', vpc.id), cidr: vpc.cidr }, ...vpc.extraBlocks];
  return {
    VpcId: vpc.id,
    CidrBlock: vpc.cidr,
    State: 'available',
    IsDefault: vpc.isDefault,
    InstanceTenancy: vpc.tenancy as Sdk.Tenancy,
    OwnerId: region.account.id,
    DhcpOptionsId: derivedId('dopt', region.name),
    CidrBlockAssociationSet: blocks.map(({ id, cidr }) => ({
      AssociationId: id,
      CidrBlock: cidr,
      CidrBlockState: { State: 'associated' },
    })),
    Tags: tagSet(vpc),
  };
}

export const vpcActions = [
  ec2Action<Sdk.CreateVpcRequest, Sdk.CreateVpcResult>(CreateVpc$, (input, region) => {
    const cidr = required('cidrBlock', input.CidrBlock);
    const vpc = createTagged(region.vpcs, input, () => createVpc(region, cidr, input.InstanceTenancy));
    return { Vpc: describeVpc(region, vpc) };
  }),

  ec2Action<Sdk.DeleteVpcRequest>(DeleteVpc$, ({ VpcId = '' }, region) => deleteVpc(region, VpcId)),

  ec2Action<Sdk.DescribeVpcsRequest, Sdk.DescribeVpcsResult>(DescribeVpcs$, (input, region) => {
    const { page, NextToken } = select(byIds(region.vpcs, input.VpcIds), input, {
      cidr: (vpc) => vpc.cidr,
      'cidr-block': (vpc) => vpc.cidr,
      'cidr-block-association.cidr-block': blocksOf,
      'is-default': (vpc) => vpc.isDefault,
      isDefault: (vpc) => vpc.isDefault,
      'owner-id': () => region.account.id,
      state: () => 'available',
      'vpc-id': (vpc) => vpc.id,
    });
    return { Vpcs: page.map((vpc) => describeVpc(region, vpc)), NextToken };
  }),

  ec2Action<Sdk.DescribeVpcAttributeRequest, Sdk.DescribeVpcAttributeResult>(
    DescribeVpcAttribute$,
    ({ VpcId = '', Attribute = '' }, region) => {
      const { dnsSupport, dnsHostnames } = region.vpcs.get(VpcId);
      if (Attribute === 'enableDnsSupport') return { VpcId, EnableDnsSupport: { Value: dnsSupport } };
      if (Attribute === 'enableDnsHostnames') return { VpcId, EnableDnsHostnames: { Value: dnsHostnames } };
      throw invalidParameter('attribute', Attribute, 'Stackyard knows enableDnsSupport and enableDnsHostnames.');
    },
  ),

  ec2Action<Sdk.ModifyVpcAttributeRequest>(ModifyVpcAttribute$, (input, region) => {
    const vpc = region.vpcs.get(required('VpcId', input.VpcId));
    region.vpcs.update(vpc.id, {
      dnsSupport: input.EnableDnsSupport?.Value ?? vpc.dnsSupport,
      dnsHostnames: input.EnableDnsHostnames?.Value ?? vpc.dnsHostnames,
    });
  }),

  // No VPC here has a VPN gateway, but the CDK asks whenever it looks a VPC up.
  ec2Action<Sdk.DescribeVpnGatewaysRequest, Sdk.DescribeVpnGatewaysResult>(DescribeVpnGateways$, () => ({
    VpnGateways: [],
  })),

  // Ansible asks about every VPC, and accepts only this refusal, which a region without EC2-Classic gives.
  ...[DescribeVpcClassicLink$, DescribeVpcClassicLinkDnsSupport$].map((schema) =>
    ec2Action(schema, () => {
      throw new ApiError('UnsupportedOperation', 'The functionality you requested is not available in this region.');
    }),
  ),
];
