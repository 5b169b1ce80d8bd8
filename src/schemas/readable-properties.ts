import { resourceSchema } from './resource-schemas.ts';

/** For these, `Fn::GetAtt` reads properties too, though no schema says so. */
const READABLE_TYPES = new Set([
  'AWS::AutoScaling::AutoScalingGroup',
  'AWS::EC2::Instance',
  'AWS::EC2::SecurityGroup',
  'AWS::EC2::Subnet',
  'AWS::EC2::VPC',
  'AWS::EFS::MountTarget',
  'AWS::ElasticLoadBalancingV2::LoadBalancer',
  'AWS::RDS::DBParameterGroup',
  'AWS::SNS::Topic',
  'AWS::SQS::Queue',
  'AWS::SSM::Parameter',
]);

export function isReadableProperty(type: string, name: string): boolean {
  return READABLE_TYPES.has(type) && Object.hasOwn(resourceSchema(type)?.properties ?? {}, name);
}
