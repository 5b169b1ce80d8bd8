import type * as elb from '@aws-sdk/client-elastic-load-balancing-v2';
import {
  DeregisterTargets$,
  DescribeTargetGroupAttributes$,
  DescribeTargetGroups$,
  DescribeTargetHealth$,
  ModifyTargetGroup$,
  ModifyTargetGroupAttributes$,
  RegisterTargets$,
} from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Call } from '../../../api/call.ts';
import { type Action, type ActionOptions, action } from '../../../api/service-api.ts';
import { ApiError, validationError } from '../../../lib/api-error.ts';
import { attributesOf, withAttributes } from '../attributes.ts';
import { balancerUsing, groupsBehind } from '../forwarding.ts';
import type { TargetGroup } from '../model.ts';
import type { BalancingRegion } from '../region.ts';
import { portOf, type Target } from '../registrations.ts';
import { healthCheckOf } from '../target-groups.ts';
import { attributeList, change, pageOf, regionOf } from './common.ts';

const onGroup: ActionOptions<{ TargetGroupArn?: string | undefined }> = {
  resources: ({ TargetGroupArn = '' }) => [TargetGroupArn],
};

function view(region: BalancingRegion, group: TargetGroup): elb.TargetGroup {
  const balancer = balancerUsing(region, group.id);
  return {
    TargetGroupArn: group.id,
    TargetGroupName: group.name,
    Protocol: group.protocol,
    ProtocolVersion: group.protocolVersion,
    Port: group.port,
    VpcId: group.vpcId,
    TargetType: group.targetType,
    IpAddressType: 'ipv4',
    LoadBalancerArns: balancer ? [balancer.id] : [],
    ...group.healthCheck,
  } as elb.TargetGroup;
}

function targetsOf(given: elb.TargetDescription[] = []): Target[] {
  return given.map(({ Id = '', Port }) => ({ Id, Port }));
}

function describe(input: elb.DescribeTargetGroupsInput, call: Call): elb.DescribeTargetGroupsOutput {
  const region = regionOf(call);
  const { LoadBalancerArn, TargetGroupArns = [], Names = [] } = input;
  const filters = [LoadBalancerArn, ...TargetGroupArns.slice(0, 1), ...Names.slice(0, 1)].filter(Boolean);
  if (filters.length > 1)
    throw validationError('You can specify only one of a load balancer ARN, target group ARNs and names');
  const all = region.targetGroups.list();
  const named = Names.map((name) => {
    const group = all.find((each) => each.name === name);
    if (!group) throw new ApiError('TargetGroupNotFound', 'One or more target groups not found');
    return group;
  });
  const ids = LoadBalancerArn ? groupsBehind(region, region.balancerV2(LoadBalancerArn).id) : TargetGroupArns;
  const chosen = filters.length > 0 ? [...named, ...ids.map((id) => region.targetGroups.get(id))] : all;
  const { page, NextMarker } = pageOf(chosen, input);
  return { TargetGroups: page.map((group) => view(region, group)), NextMarker };
}

function describeHealth(input: elb.DescribeTargetHealthInput, call: Call): elb.DescribeTargetHealthOutput {
  const region = regionOf(call);
  const group = region.targetGroups.get(input.TargetGroupArn ?? '');
  const registered = region.registrationsOf(group.id).map(({ targetId, port }) => ({ Id: targetId, Port: port }));
  const targets = input.Targets?.length ? targetsOf(input.Targets) : registered;
  const TargetHealthDescriptions = targets.map((target) => {
    const { state, reason, description } = call.services.loadBalancing.health(
      call.region,
      { targetGroupArn: group.id },
      target,
    );
    const Port = portOf(group, target);
    const { HealthCheckPort } = group.healthCheck;
    return {
      Target: { Id: target.Id, Port },
      HealthCheckPort: HealthCheckPort === 'traffic-port' ? `${Port}` : HealthCheckPort,
      TargetHealth: { State: state, Reason: reason as elb.TargetHealthReasonEnum, Description: description },
    };
  });
  return { TargetHealthDescriptions };
}

function modify(
  { TargetGroupArn: id = '', ...changes }: elb.ModifyTargetGroupInput,
  call: Call,
): Promise<elb.ModifyTargetGroupOutput> {
  return change(call, (region) => {
    const group = region.targetGroups.get(id);
    const dropped = changes.HealthCheckProtocol === 'TCP' && { HealthCheckPath: undefined, Matcher: undefined };
    const healthCheck = healthCheckOf(group, { ...group.healthCheck, ...dropped, ...changes });
    return { TargetGroups: [view(region, region.targetGroups.update(id, { healthCheck }))] };
  });
}

export const targetGroupActions: Action[] = [
  action(DescribeTargetGroups$, describe),
  action(DescribeTargetHealth$, describeHealth),
  action(DescribeTargetGroupAttributes$, ({ TargetGroupArn = '' }: elb.DescribeTargetGroupAttributesInput, call) =>
    attributeList(attributesOf(regionOf(call).targetGroups.get(TargetGroupArn))),
  ),
  action(ModifyTargetGroup$, modify, onGroup),
  action(
    ModifyTargetGroupAttributes$,
    ({ TargetGroupArn: id = '', Attributes }: elb.ModifyTargetGroupAttributesInput, call) =>
      change(call, ({ targetGroups }) => {
        const attributes = withAttributes(targetGroups.get(id), Attributes);
        return attributeList(attributesOf(targetGroups.update(id, { attributes })));
      }),
    onGroup,
  ),
  action(
    RegisterTargets$,
    ({ TargetGroupArn: targetGroupArn = '', Targets }: elb.RegisterTargetsInput, { services, region }) =>
      services.loadBalancing.register(region, { targetGroupArn }, targetsOf(Targets)),
    onGroup,
  ),
  action(
    DeregisterTargets$,
    ({ TargetGroupArn: targetGroupArn = '', Targets }: elb.DeregisterTargetsInput, { services, region }) =>
      services.loadBalancing.beginDeregistering(region, { targetGroupArn }, targetsOf(Targets)),
    onGroup,
  ),
];
