import type * as elb from '@aws-sdk/client-elastic-load-balancing';
import {
  ConfigureHealthCheck$,
  DescribeLoadBalancerAttributes$,
  DescribeLoadBalancers$,
} from '@aws-sdk/client-elastic-load-balancing';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { HOSTED_ZONE_ID } from '../balancers.ts';
import { configureClassic, sourceGroupOf } from '../classic.ts';
import type { ClassicBalancer, ClassicHealthCheck, ClassicPolicy } from '../model.ts';
import { type BalancingRegion, isClassic } from '../region.ts';
import { instancesOf } from './classic-instances.ts';
import { change, onClassic, pageOf, regionOf } from './common.ts';

function policiesView(policies: ClassicPolicy[]): elb.Policies {
  return {
    AppCookieStickinessPolicies: policies.flatMap((policy) =>
      policy.kind === 'app-cookie' ? { PolicyName: policy.name, CookieName: policy.cookieName } : [],
    ),
    LBCookieStickinessPolicies: policies.flatMap((policy) =>
      policy.kind === 'balancer-cookie' ? { PolicyName: policy.name, CookieExpirationPeriod: policy.seconds } : [],
    ),
    OtherPolicies: policies.filter(({ kind }) => kind === 'other').map(({ name }) => name),
  };
}

function view(region: BalancingRegion, balancer: ClassicBalancer): elb.LoadBalancerDescription {
  const { id, classic } = balancer;
  const nodes = region.nodesOf(id);
  return {
    LoadBalancerName: balancer.name,
    DNSName: balancer.dnsName,
    CanonicalHostedZoneName: balancer.scheme === 'internal' ? undefined : balancer.dnsName,
    CanonicalHostedZoneNameID: HOSTED_ZONE_ID,
    ListenerDescriptions: classic.listeners.map(({ PolicyNames, ...Listener }) => ({ Listener, PolicyNames })),
    Policies: policiesView(classic.policies),
    BackendServerDescriptions: classic.policies.flatMap((policy) =>
      policy.kind === 'other'
        ? policy.instancePorts.map((InstancePort) => ({ InstancePort, PolicyNames: [policy.name] }))
        : [],
    ),
    AvailabilityZones: nodes.map((node) => region.zoneOf(node)),
    Subnets: nodes.map(({ subnetId }) => subnetId),
    VPCId: balancer.vpcId,
    Instances: instancesOf(region, balancer),
    HealthCheck: classic.healthCheck,
    SourceSecurityGroup: sourceGroupOf(region, id),
    SecurityGroups: region.groupIdsOf(id),
    CreatedTime: new Date(balancer.createdAt),
    Scheme: balancer.scheme,
  };
}

function describe(input: elb.DescribeAccessPointsInput, call: Call): elb.DescribeAccessPointsOutput {
  const region = regionOf(call);
  const named = (input.LoadBalancerNames ?? []).map((name) => region.classic(name));
  const { page, NextMarker } = pageOf(named.length > 0 ? named : region.balancers.list().filter(isClassic), input);
  return { LoadBalancerDescriptions: page.map((balancer) => view(region, balancer)), NextMarker };
}

function describeAttributes(
  input: elb.DescribeLoadBalancerAttributesInput,
  call: Call,
): elb.DescribeLoadBalancerAttributesOutput {
  const { crossZone, draining, idleSeconds } = regionOf(call).classic(input.LoadBalancerName ?? '').classic;
  return {
    LoadBalancerAttributes: {
      CrossZoneLoadBalancing: { Enabled: crossZone },
      AccessLog: { Enabled: false },
      ConnectionDraining: draining,
      ConnectionSettings: { IdleTimeout: idleSeconds },
    },
  };
}

async function configureHealthCheck(
  input: elb.ConfigureHealthCheckInput,
  call: Call,
): Promise<elb.ConfigureHealthCheckOutput> {
  const healthCheck = input.HealthCheck as ClassicHealthCheck;
  await change(call, (region) => configureClassic(region, input.LoadBalancerName ?? '', { healthCheck }));
  return { HealthCheck: healthCheck };
}

export const classicActions: Action[] = [
  action(DescribeLoadBalancers$, describe),
  action(DescribeLoadBalancerAttributes$, describeAttributes),
  action(ConfigureHealthCheck$, configureHealthCheck, onClassic),
];
