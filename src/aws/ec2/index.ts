import type { Service } from '../service.ts';
import { Ec2 } from './ec2.ts';
import { GuestReports } from './guest-reports.ts';
import { eip, eipAssociation } from './resources/eip.ts';
import { instance } from './resources/instance.ts';
import { internetGateway, vpcGatewayAttachment } from './resources/internet-gateway.ts';
import { keyPair } from './resources/key-pair.ts';
import { launchTemplate } from './resources/launch-template.ts';
import { natGateway } from './resources/nat-gateway.ts';
import { networkAcl, networkAclEntry, subnetNetworkAclAssociation } from './resources/network-acl.ts';
import { networkInterface } from './resources/network-interface.ts';
import { route } from './resources/route.ts';
import { routeTable, subnetRouteTableAssociation } from './resources/route-table.ts';
import { securityGroup } from './resources/security-group.ts';
import { securityGroupRule } from './resources/security-group-rule.ts';
import { subnet } from './resources/subnet.ts';
import { volume, volumeAttachment } from './resources/volume.ts';
import { vpc, vpcCidrBlock } from './resources/vpc.ts';
import { vpcEndpoint } from './resources/vpc-endpoint.ts';

export const ec2Service: Service<{ ec2: Ec2; guestReports: GuestReports }> = {
  name: 'ec2',
  create: (context, services, machines) => ({
    ec2: new Ec2(context, {
      ...machines,
      findInstanceProfile: (nameOrArn) => services.iam.findInstanceProfile(nameOrArn),
      ssmValue: (region, name) => services.ssm.find(region, name)?.value,
      zonesOf: (vpc) => services.route53.visibleFrom(vpc),
    }),
    guestReports: new GuestReports(context),
  }),
  start: ({ ec2 }) => void ec2.start(),
  close: ({ ec2 }) => ec2.close(),
  api: async () => (await import('./api/api.ts')).ec2Api,
  givens: async (request, services) => (await import('./given/given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::EC2::EIP': eip,
    'AWS::EC2::EIPAssociation': eipAssociation,
    'AWS::EC2::Instance': instance,
    'AWS::EC2::InternetGateway': internetGateway,
    'AWS::EC2::KeyPair': keyPair,
    'AWS::EC2::LaunchTemplate': launchTemplate,
    'AWS::EC2::NatGateway': natGateway,
    'AWS::EC2::NetworkAcl': networkAcl,
    'AWS::EC2::NetworkAclEntry': networkAclEntry,
    'AWS::EC2::NetworkInterface': networkInterface,
    'AWS::EC2::Route': route,
    'AWS::EC2::RouteTable': routeTable,
    'AWS::EC2::SecurityGroup': securityGroup,
    'AWS::EC2::SecurityGroupEgress': securityGroupRule('egress'),
    'AWS::EC2::SecurityGroupIngress': securityGroupRule('ingress'),
    'AWS::EC2::Subnet': subnet,
    'AWS::EC2::SubnetNetworkAclAssociation': subnetNetworkAclAssociation,
    'AWS::EC2::SubnetRouteTableAssociation': subnetRouteTableAssociation,
    'AWS::EC2::Volume': volume,
    'AWS::EC2::VolumeAttachment': volumeAttachment,
    'AWS::EC2::VPC': vpc,
    'AWS::EC2::VPCCidrBlock': vpcCidrBlock,
    'AWS::EC2::VPCEndpoint': vpcEndpoint,
    'AWS::EC2::VPCGatewayAttachment': vpcGatewayAttachment,
  },
};
