import { type Attributes, type Resource, ResourceFailure } from '../../../engine/contract.ts';
import type { HookRequest } from '../../../schemas/requests/groups.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Services } from '../../services.ts';

interface Properties extends Omit<HookRequest, 'LifecycleHookName'> {
  AutoScalingGroupName: string;
  LifecycleHookName?: string;
}

export const lifecycleHook: Handler<Properties> = {
  create: put,
  update: put,

  delete({ stack, physicalId, properties }, { autoScaling }) {
    const group = autoScaling.groups.find(stack.region, properties.AutoScalingGroupName);
    if (group) autoScaling.hooks.delete(group, physicalId);
  },
};

function put(resource: Resource<Properties>, { autoScaling }: Services): Attributes {
  const { stack, logicalId, physicalId } = resource;
  const { AutoScalingGroupName, ...request } = resource.properties;
  const group = autoScaling.groups.get(stack.region, AutoScalingGroupName);
  const name = physicalId ?? (request.LifecycleHookName || resource.generateName(255));
  if (physicalId === undefined && group.hook(name))
    throw new ResourceFailure(`${name} already exists in the Auto Scaling group ${AutoScalingGroupName}`);
  const declared = { stackId: stack.id, path: ['Resources', logicalId] };
  autoScaling.hooks.put(group, { ...request, LifecycleHookName: name }, declared);
  resource.identify(name);
  return {};
}
