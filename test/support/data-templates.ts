import { STAND_IN } from './guest-templates.ts';

export const ref = (Ref) => ({ Ref });
export const attribute = (name) => ({ 'Fn::GetAtt': name });
export const outputs = (values) => Object.fromEntries(Object.entries(values).map(([key, Value]) => [key, { Value }]));

/** A security group in the default VPC that admits the group `Clients` to these ports. */
export const admitting = (...ports) => ({
  Type: 'AWS::EC2::SecurityGroup',
  Properties: {
    GroupDescription: 'Test',
    SecurityGroupIngress: ports.map((port) => ({
      IpProtocol: 'tcp',
      FromPort: port,
      ToPort: port,
      SourceSecurityGroupId: attribute('Clients.GroupId'),
    })),
  },
});

export const subnet = (zone, CidrBlock, VpcId) => ({
  Type: 'AWS::EC2::Subnet',
  Properties: { VpcId, CidrBlock, AvailabilityZone: `us-east-1${zone}`, MapPublicIpOnLaunch: true },
});

export const instance = (script, properties = {}, more = {}) => ({
  Type: 'AWS::EC2::Instance',
  Properties: {
    ImageId: STAND_IN,
    SecurityGroupIds: [attribute('Clients.GroupId')],
    UserData: { 'Fn::Base64': { 'Fn::Sub': `#!/bin/bash -e\n${script}\n` } },
    ...properties,
  },
  ...more,
});

export const database = (properties = {}) => ({
  Type: 'AWS::RDS::DBInstance',
  Properties: {
    Engine: 'mariadb',
    DBInstanceClass: 'db.t3.micro',
    AllocatedStorage: '20',
    MasterUsername: 'master',
    MasterUserPassword: 'first-password',
    ...properties,
  },
});

export const FILE_SYSTEM = { Type: 'AWS::EFS::FileSystem' };

export const mountTarget = (fileSystem, SubnetId, group) => ({
  Type: 'AWS::EFS::MountTarget',
  Properties: { FileSystemId: ref(fileSystem), SubnetId, SecurityGroups: [attribute(`${group}.GroupId`)] },
});
