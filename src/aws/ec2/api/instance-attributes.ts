import type * as Sdk from '@aws-sdk/client-ec2';
import { DescribeInstanceAttribute$, ModifyInstanceAttribute$ } from '@aws-sdk/client-ec2';
import { ApiError } from '../../../lib/api-error.ts';
import { invalidCombination, invalidParameter, required } from '../errors.ts';
import { checkShutdownBehavior } from '../instance-settings.ts';
import { checkInstanceType } from '../instance-types.ts';
import { checkUserData } from '../launch-data.ts';
import type { Instance, InstanceSettings } from '../model.ts';
import { baseImageOf } from '../own-images.ts';
import { publicImageSystem } from '../public-images.ts';
import type { Region } from '../region.ts';
import { groupsInSubnet } from '../security-groups.ts';
import { setDeleteOnTermination } from '../volume-attachments.ts';
import { ec2Action } from './actions.ts';
import { describeInstance } from './describe-instance.ts';

function attributeOf(region: Region, instance: Instance, name: string): Sdk.InstanceAttribute {
  const { SecurityGroups, BlockDeviceMappings, RootDeviceName } = describeInstance(region, instance);
  const attributes = new Map<string, Sdk.InstanceAttribute>([
    ['userData', { UserData: { Value: instance.userData } }],
    ['instanceType', { InstanceType: { Value: instance.type } }],
    ['disableApiTermination', { DisableApiTermination: { Value: instance.protectedFromTermination } }],
    ['instanceInitiatedShutdownBehavior', { InstanceInitiatedShutdownBehavior: { Value: instance.shutdownBehavior } }],
    ['sourceDestCheck', { SourceDestCheck: { Value: instance.sourceDestCheck } }],
    ['groupSet', { Groups: SecurityGroups }],
    ['blockDeviceMapping', { BlockDeviceMappings }],
    ['rootDeviceName', { RootDeviceName: { Value: RootDeviceName } }],
  ]);
  const attribute = attributes.get(name);
  if (attribute) return { InstanceId: instance.id, ...attribute };
  throw invalidParameter('attribute', name, `Stackyard knows ${[...attributes.keys()].join(', ')}.`);
}

/**
 * Reads the change that a request asks for. A request sets one attribute, as a member of its own or as a name and a
 * value.
 */
function changeOf(
  region: Region,
  instance: Instance,
  input: Sdk.ModifyInstanceAttributeRequest,
): Partial<InstanceSettings> {
  const text = (name: Sdk.InstanceAttributeName, member?: { Value?: string | boolean }): string | undefined =>
    input.Attribute === name ? input.Value : member?.Value?.toString();
  const protection = text('disableApiTermination', input.DisableApiTermination);
  if (protection) return { protectedFromTermination: protection === 'true' };
  const check = text('sourceDestCheck', input.SourceDestCheck);
  if (check) return { sourceDestCheck: check === 'true' };
  const behavior = text('instanceInitiatedShutdownBehavior', input.InstanceInitiatedShutdownBehavior);
  if (behavior) return { shutdownBehavior: checkShutdownBehavior(behavior) };
  if (input.Groups) return { securityGroupIds: groupsInSubnet(region, instance.subnetId, input.Groups) };

  const type = text('instanceType', input.InstanceType);
  const userData = text('userData', {
    Value: input.UserData?.Value && Buffer.from(input.UserData.Value).toString('base64'),
  });
  if (type === undefined && userData === undefined)
    throw invalidCombination('No attributes specified that Stackyard can change.');
  if (instance.state !== 'stopped') {
    throw new ApiError('IncorrectInstanceState', `The instance '${instance.id}' is not in the 'stopped' state.`);
  }
  if (type === undefined) return { userData: checkUserData(userData, 'InvalidParameterValue') };
  checkInstanceType(type, publicImageSystem(baseImageOf(instance))?.architecture);
  return { type };
}

export const instanceAttributeActions = [
  ec2Action<Sdk.DescribeInstanceAttributeRequest, Sdk.InstanceAttribute>(DescribeInstanceAttribute$, (input, region) =>
    attributeOf(
      region,
      region.instances.get(required('InstanceId', input.InstanceId)),
      required('Attribute', input.Attribute),
    ),
  ),

  ec2Action<Sdk.ModifyInstanceAttributeRequest>(ModifyInstanceAttribute$, (input, region) => {
    const instance = region.instances.get(required('InstanceId', input.InstanceId));
    for (const { DeviceName, Ebs } of input.BlockDeviceMappings ?? [])
      setDeleteOnTermination(region, instance.id, required('device', DeviceName), Ebs?.DeleteOnTermination ?? false);
    if (input.BlockDeviceMappings?.length) return;
    region.instances.update(instance.id, changeOf(region, instance, input));
    const { interfaceId, securityGroupIds, sourceDestCheck } = region.instances.get(instance.id);
    if (region.interfaces.find(interfaceId))
      region.interfaces.update(interfaceId, { securityGroupIds, sourceDestCheck });
  }),
];
