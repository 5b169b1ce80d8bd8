import { type ParameterDeclaration, type ParameterValue, UNKNOWN } from './model.ts';

const EC2_AND_DNS_TYPES = [
  'AWS::EC2::AvailabilityZone::Name',
  'AWS::EC2::Image::Id',
  'AWS::EC2::Instance::Id',
  'AWS::EC2::KeyPair::KeyName',
  'AWS::EC2::SecurityGroup::GroupName',
  'AWS::EC2::SecurityGroup::Id',
  'AWS::EC2::Subnet::Id',
  'AWS::EC2::Volume::Id',
  'AWS::EC2::VPC::Id',
  'AWS::Route53::HostedZone::Id',
];

const DIRECT_TYPES = [
  'CommaDelimitedList',
  ...['String', 'Number', ...EC2_AND_DNS_TYPES].flatMap((type) => [type, `List<${type}>`]),
];

export const PARAMETER_TYPES = [
  ...DIRECT_TYPES,
  'AWS::SSM::Parameter::Name',
  ...DIRECT_TYPES.map((type) => `AWS::SSM::Parameter::Value<${type}>`),
];

export interface ParameterKind {
  /** The given value is the name of an SSM parameter that holds the real one. */
  fromSsm: boolean;
  list: boolean;
  /** The type of the value, or of each of its members. */
  item: string;
}

export function parameterKind(type: string): ParameterKind {
  const stored = /^AWS::SSM::Parameter::Value<(.*)>$/.exec(type)?.[1];
  const direct = stored ?? type;
  const member = direct === 'CommaDelimitedList' ? 'String' : /^List<(.*)>$/.exec(direct)?.[1];
  return { fromSsm: stored !== undefined, list: member !== undefined, item: member ?? direct };
}

export function splitList(value: string): string[] {
  return value.split(',').map((member) => member.trim());
}

/**
 * Returns what `Ref` gives for a parameter. A parameter with no value is unknown, which lets a template be checked
 * without one.
 */
export function valueOfParameter(declaration: ParameterDeclaration, given?: ParameterValue): string | string[] {
  const value = given?.resolvedValue ?? given?.value ?? UNKNOWN;
  return value !== UNKNOWN && parameterKind(declaration.type).list ? splitList(value) : value;
}
