import { STAND_IN } from './guest-templates.ts';

export const ref = (Ref) => ({ Ref });
export const ec2 = (type, Properties = {}, more = {}) => ({ Type: `AWS::EC2::${type}`, Properties, ...more });
export const tcpFrom = (CidrIp, FromPort, ToPort = FromPort) => ({ IpProtocol: 'tcp', FromPort, ToPort, CidrIp });

const VpcId = ref('Vpc');
const SIGNAL = '#!/bin/bash\ncfn-signal --stack ${AWS::StackName} --resource Inner --region ${AWS::Region}\n';

export function group(...SecurityGroupIngress) {
  return ec2('SecurityGroup', { VpcId, GroupDescription: 'Test', SecurityGroupIngress });
}

export function defaultRoute(table, target) {
  return ec2('Route', { RouteTableId: ref(table), DestinationCidrBlock: '0.0.0.0/0', ...target });
}

/** `Profile`, for an instance that may take these actions. */
export function allowing(...Action) {
  const trust = {
    Statement: [{ Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' }],
  };
  const Policies = [{ PolicyName: 'own', PolicyDocument: { Statement: [{ Effect: 'Allow', Action, Resource: '*' }] } }];
  return {
    Role: { Type: 'AWS::IAM::Role', Properties: { AssumeRolePolicyDocument: trust, Policies } },
    Profile: { Type: 'AWS::IAM::InstanceProfile', Properties: { Roles: [ref('Role')] } },
  };
}

/** With no `properties`, it is what the old NAT images were: an unknown image with no user data. */
export function natInstance(properties = {}) {
  const place = { SubnetId: ref('Public'), PrivateIpAddress: '10.0.0.10', SecurityGroupIds: [ref('NatGroup')] };
  return {
    NatGroup: group(tcpFrom('10.0.0.0/16', 0, 65535)),
    Nat: ec2('Instance', { ImageId: 'ami-12345678', SourceDestCheck: false, ...place, ...properties }),
    WayOut: defaultRoute('PrivateRoutes', { InstanceId: ref('Nat') }),
  };
}

/** A public subnet, and a private one with no way out whose instance, `Inner`, must signal. */
export function twoSubnets(resources = {}, inner = {}) {
  const place = { SubnetId: ref('Private'), PrivateIpAddress: '10.0.1.10', SecurityGroupIds: [ref('InnerGroup')] };
  const UserData = { 'Fn::Base64': { 'Fn::Sub': SIGNAL } };
  const CreationPolicy = { ResourceSignal: { Timeout: 'PT1H' } };
  return {
    Resources: {
      Vpc: ec2('VPC', { CidrBlock: '10.0.0.0/16', EnableDnsHostnames: true }),
      Gateway: ec2('InternetGateway'),
      Attachment: ec2('VPCGatewayAttachment', { VpcId, InternetGatewayId: ref('Gateway') }),
      Public: ec2('Subnet', { VpcId, CidrBlock: '10.0.0.0/24', MapPublicIpOnLaunch: true }),
      PublicRoutes: ec2('RouteTable', { VpcId }),
      PublicAssociation: ec2('SubnetRouteTableAssociation', {
        SubnetId: ref('Public'),
        RouteTableId: ref('PublicRoutes'),
      }),
      ToGateway: { ...defaultRoute('PublicRoutes', { GatewayId: ref('Gateway') }), DependsOn: 'Attachment' },
      Private: ec2('Subnet', { VpcId, CidrBlock: '10.0.1.0/24' }),
      PrivateRoutes: ec2('RouteTable', { VpcId }),
      PrivateAssociation: ec2('SubnetRouteTableAssociation', {
        SubnetId: ref('Private'),
        RouteTableId: ref('PrivateRoutes'),
      }),
      InnerGroup: group(),
      Inner: ec2('Instance', { ImageId: STAND_IN, ...place, UserData, ...inner }, { CreationPolicy }),
      ...resources,
    },
  };
}
