import { STAND_IN } from '../guest-templates.ts';
import { HANDLE, parameter } from '../stacks.ts';

const ec2 = (type, Properties, more = {}) => ({ Type: `AWS::EC2::${type}`, Properties, ...more });
const VpcId = { Ref: 'Vpc' };

/** It notes each of its runs in `/runs`, and signals. */
const script = (logicalId) =>
  `#!/bin/bash\necho ran >> /runs\n/opt/aws/bin/cfn-signal -e 0 --stack \${AWS::StackName} --resource ${logicalId} --region \${AWS::Region}\n`;

const box = (logicalId, PrivateIpAddress) =>
  ec2(
    'Instance',
    {
      ImageId: STAND_IN,
      SubnetId: { Ref: 'Subnet' },
      PrivateIpAddress,
      UserData: { 'Fn::Base64': { 'Fn::Sub': script(logicalId) } },
    },
    { CreationPolicy: { ResourceSignal: { Timeout: 'PT10M' } }, DependsOn: ['Route', 'Association'] },
  );

const NETWORK = {
  Vpc: ec2('VPC', { CidrBlock: '10.0.0.0/16' }),
  Subnet: ec2('Subnet', { VpcId, CidrBlock: '10.0.0.0/24', MapPublicIpOnLaunch: true }),
  Gateway: ec2('InternetGateway', {}),
  Attachment: ec2('VPCGatewayAttachment', { VpcId, InternetGatewayId: { Ref: 'Gateway' } }),
  Table: ec2('RouteTable', { VpcId }),
  Route: ec2('Route', {
    RouteTableId: { Ref: 'Table' },
    DestinationCidrBlock: '0.0.0.0/0',
    GatewayId: { Ref: 'Gateway' },
  }),
  Association: ec2('SubnetRouteTableAssociation', { RouteTableId: { Ref: 'Table' }, SubnetId: { Ref: 'Subnet' } }),
};

export const childDesign = (version) => ({
  Resources: {
    Changed: parameter(`version ${version}`),
    [`Topic${version}`]: { Type: 'AWS::SNS::Topic' },
    [`Secret${version}`]: { Type: 'AWS::SecretsManager::Secret', Properties: { GenerateSecretString: {} } },
    [`Bucket${version}`]: { Type: 'AWS::S3::Bucket' },
  },
});

/**
 * Each version changes some resources in place, replaces some, adds some and drops some. `Steady` stays as it is.
 * The deployment ends with the wait condition `Wait<version>`, which wants two signals to `Handle<version>`.
 */
export function design(version, Child) {
  const trust = {
    Statement: [{ Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' }],
  };
  const resources = {
    ...NETWORK,
    Steady: box('Steady', '10.0.0.9'),
    Replaced: box('Replaced', `10.0.0.1${version}`),
    Address: ec2('EIP', { InstanceId: { Ref: 'Replaced' } }),
    Firewall: ec2('SecurityGroup', { VpcId, GroupDescription: `Version ${version}` }),
    Role: { Type: 'AWS::IAM::Role', Properties: { AssumeRolePolicyDocument: trust, Path: `/v${version}/` } },
    [`Queue${version}`]: { Type: 'AWS::SQS::Queue' },
    Child,
    [`Handle${version}`]: HANDLE,
  };
  const Properties = { Handle: { Ref: `Handle${version}` }, Timeout: 3600, Count: 2 };
  const wait = { Type: 'AWS::CloudFormation::WaitCondition', Properties, DependsOn: Object.keys(resources) };
  return { Resources: { ...resources, [`Wait${version}`]: wait } };
}

/** A group of two, which each version rolls. The instances of a `mute` one never signal. */
export function groupDesign(version, { mute = false } = {}) {
  const UserData = { 'Fn::Base64': { 'Fn::Sub': `${mute ? '#!/bin/bash\n' : script('Group')}# ${version}` } };
  const Group = {
    Type: 'AWS::AutoScaling::AutoScalingGroup',
    DependsOn: ['Route', 'Association'],
    CreationPolicy: { ResourceSignal: { Count: 2, Timeout: 'PT10M' } },
    UpdatePolicy: {
      AutoScalingRollingUpdate: {
        MinInstancesInService: 2,
        WaitOnResourceSignals: true,
        PauseTime: mute ? 'PT1S' : 'PT10M',
      },
    },
    Properties: {
      LaunchConfigurationName: { Ref: 'Launch' },
      VPCZoneIdentifier: [{ Ref: 'Subnet' }],
      MinSize: 1,
      DesiredCapacity: 2,
      MaxSize: 3,
    },
  };
  const Launch = {
    Type: 'AWS::AutoScaling::LaunchConfiguration',
    Properties: { ImageId: STAND_IN, InstanceType: 't3.micro', UserData },
  };
  return { Resources: { ...NETWORK, Launch, Group } };
}
