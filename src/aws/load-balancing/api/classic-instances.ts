import type * as elb from '@aws-sdk/client-elastic-load-balancing';
import {
  DeregisterInstancesFromLoadBalancer$,
  DescribeInstanceHealth$,
  RegisterInstancesWithLoadBalancer$,
} from '@aws-sdk/client-elastic-load-balancing';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { TargetHealth } from '../health.ts';
import type { ClassicBalancer } from '../model.ts';
import type { BalancingRegion } from '../region.ts';
import type { Target } from '../registrations.ts';
import { onClassic, regionOf } from './common.ts';

/** A classic balancer's descriptions of the reason codes that target groups use. */
const OUT_OF_SERVICE: Record<string, string> = {
  'Target.NotRegistered': 'Instance is not currently registered with the LoadBalancer.',
  'Target.NotInUse':
    'Instance is in the EC2 Availability Zone for which LoadBalancer is not configured to route traffic to.',
  'Target.InvalidState': 'Instance is in stopped state.',
  'Elb.RegistrationInProgress': 'Instance registration is still in progress.',
  'Elb.InitialHealthChecking':
    'Instance has not passed the configured HealthyThreshold number of health checks consecutively.',
};
const FAILED = 'Instance has failed at least the UnhealthyThreshold number of health checks consecutively.';

/** Lists a classic balancer's instances, except those that are draining. */
export function instancesOf(region: BalancingRegion, { id }: ClassicBalancer): elb.Instance[] {
  return region
    .registrationsOf(id)
    .flatMap(({ targetId, drainingUntil }) => (drainingUntil ? [] : { InstanceId: targetId }));
}

function stateOf({ state, reason = '' }: TargetHealth): elb.InstanceState {
  if (state === 'healthy') return { State: 'InService', ReasonCode: 'N/A', Description: 'N/A' };
  if (state === 'draining') {
    return { State: 'InService', ReasonCode: 'N/A', Description: 'Instance deregistration currently in progress.' };
  }
  const ReasonCode = reason === 'Elb.RegistrationInProgress' ? 'ELB' : 'Instance';
  return { State: 'OutOfService', ReasonCode, Description: OUT_OF_SERVICE[reason] ?? FAILED };
}

function targetsOf(call: Call, instances: elb.Instance[] = []): Target[] {
  return instances.map(({ InstanceId: Id = '' }) => {
    if (regionOf(call).ec2.instances.find(Id)) return { Id };
    throw new ApiError('InvalidInstance', `Could not find EC2 instance ${Id}.`);
  });
}

function describeHealth(input: elb.DescribeEndPointStateInput, call: Call): elb.DescribeEndPointStateOutput {
  const region = regionOf(call);
  const { id, name: balancerName } = region.classic(input.LoadBalancerName ?? '');
  const asked = targetsOf(call, input.Instances);
  const targets = asked.length > 0 ? asked : region.registrationsOf(id).map(({ targetId }) => ({ Id: targetId }));
  const InstanceStates = targets.map((target) => ({
    InstanceId: target.Id,
    ...stateOf(call.services.loadBalancing.health(call.region, { balancerName }, target)),
  }));
  return { InstanceStates };
}

function changingBy(method: 'register' | 'beginDeregistering') {
  return async (input: elb.RegisterEndPointsInput, call: Call): Promise<elb.RegisterEndPointsOutput> => {
    const region = regionOf(call);
    const balancer = region.classic(input.LoadBalancerName ?? '');
    await call.services.loadBalancing[method](
      call.region,
      { balancerName: balancer.name },
      targetsOf(call, input.Instances),
    );
    return { Instances: instancesOf(region, balancer) };
  };
}

export const classicInstanceActions: Action[] = [
  action(DescribeInstanceHealth$, describeHealth),
  action(RegisterInstancesWithLoadBalancer$, changingBy('register'), onClassic),
  action(DeregisterInstancesFromLoadBalancer$, changingBy('beginDeregistering'), onClassic),
];
