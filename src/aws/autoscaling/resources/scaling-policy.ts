import type { Attributes, Resource } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Services } from '../../services.ts';
import { namesInPolicyArn, type PolicySettings } from '../policies.ts';

interface Properties extends Omit<Partial<PolicySettings>, 'Cooldown'> {
  AutoScalingGroupName: string;
  Cooldown?: string;
}

export const scalingPolicy: Handler<Properties> = {
  create: put,
  update: put,

  delete({ stack, physicalId, properties }, { autoScaling }) {
    const group = autoScaling.groups.find(stack.region, properties.AutoScalingGroupName);
    if (group) autoScaling.policies.delete(group, namesInPolicyArn(physicalId).policyName ?? '');
  },
};

function put(resource: Resource<Properties>, { autoScaling }: Services): Attributes {
  const { AutoScalingGroupName, PolicyType = 'SimpleScaling', Cooldown, ...rest } = resource.properties;
  const group = autoScaling.groups.get(resource.stack.region, AutoScalingGroupName);
  const name = namesInPolicyArn(resource.physicalId ?? '').policyName ?? resource.generateName(255);
  const settings = { ...rest, PolicyType, Cooldown: Cooldown === undefined ? undefined : Number(Cooldown) };
  const { arn } = autoScaling.policies.put(group, name, settings);
  if (PolicyType === 'TargetTrackingScaling' || PolicyType === 'PredictiveScaling') {
    const message = `A ${PolicyType} policy never acts: instances have no metrics.`;
    resource.notice({ kind: 'ignored-property', message, path: ['Properties', 'PolicyType'] });
  }
  return { Arn: resource.identify(arn), PolicyName: name };
}
