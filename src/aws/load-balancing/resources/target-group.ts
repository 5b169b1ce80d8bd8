import type { Attributes, Resource } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { lenient } from '../../common/resources/notices.ts';
import type { Tagged } from '../../common/resources/tags.ts';
import type { Services } from '../../services.ts';
import { balancerUsing } from '../forwarding.ts';
import type { TargetGroup } from '../model.ts';
import { resourceOf } from '../region.ts';
import type { Target } from '../registrations.ts';
import { createTargetGroup, deleteTargetGroup, type TargetGroupRequest, updateTargetGroup } from '../target-groups.ts';
import { balancingHandler, declareTargets, nameFor } from './lifecycle.ts';

interface Properties extends TargetGroupRequest, Tagged {
  Name?: string;
  Targets?: Target[];
}

const settings = balancingHandler<Properties, TargetGroup>({
  nameProperty: 'Name',
  table: (region) => region.targetGroups,

  put: (region, resource, id) =>
    id
      ? updateTargetGroup(region, id, resource.properties)
      : createTargetGroup(region, nameFor(resource, resource.properties.Name), resource.properties),

  describe(region, { id, name, targetType, protocolVersion = 'HTTP1' }, resource) {
    if (targetType === 'lambda')
      lenient(resource, 'lambda-target', 'TargetType', 'No function runs here: its requests get a 503.');
    if (protocolVersion !== 'HTTP1')
      lenient(resource, 'protocol-version', 'ProtocolVersion', 'Its targets are spoken to in HTTP/1.1.');
    const balancer = balancerUsing(region, id);
    return {
      TargetGroupArn: id,
      TargetGroupName: name,
      TargetGroupFullName: resourceOf(id),
      LoadBalancerArns: balancer ? [balancer.id] : [],
    };
  },

  remove: deleteTargetGroup,
});

async function apply(resource: Resource<Properties>, services: Services, previous?: Properties): Promise<Attributes> {
  const attributes = await settings.create(resource, services);
  const targets = { wanted: resource.properties.Targets ?? [], before: previous?.Targets ?? [] };
  await declareTargets(services.loadBalancing, resource, { targetGroupArn: resource.physicalId! }, targets);
  return attributes;
}

export const targetGroup: Handler<Properties> = { ...settings, create: apply, update: apply };
