import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';
import { nameFor } from './lifecycle.ts';

type Properties = Record<string, unknown>;

const SERVICE = 'elasticloadbalancing';

/** The action that sets each property. */
type Setters = Record<string, string>;

interface Kind {
  /** The name in its actions: `Rule` for CreateRule and DeleteRule. */
  noun: string;
  /** Returns the ARN that its create action is authorised on. */
  createdOn: (needs: Needs<Properties>) => string;
  /** Returns its own ARN before it exists, if that is another. */
  futureArn?: (createdOn: string) => string;
  /** Returns its ARN, if that is not its physical id. */
  arnOf?: (needs: Needs<Properties>) => string;
  /** The properties that the create action does not take. */
  setLater?: Setters;
  /** The properties that need a call only when they change. */
  changedBy: Setters;
  /** The action that changes any other property. */
  modify?: string;
  /** The action by which CloudFormation waits for a new one. */
  poll?: string;
}

function declare({
  noun,
  createdOn,
  futureArn,
  arnOf,
  setLater = {},
  changedBy,
  modify,
  poll,
}: Kind): Permissions<Properties> {
  const selfOf = (needs: Needs<Properties>): Target => needs.own(arnOf?.(needs) ?? needs.id);
  const set = (needs: Needs<Properties>, self: Target, setters: Setters): void => {
    for (const [property, action] of Object.entries(setters)) {
      const value = needs.properties[property];
      // Taking a setting away may take another call, or none.
      const isSet = Array.isArray(value) ? (needs.added(property) as unknown[]).length > 0 : value !== undefined;
      if (isSet) needs.addIfChanged(self, { [property]: `${SERVICE}:${action}` });
    }
  };
  return {
    create(needs) {
      const arn = createdOn(needs);
      const self = { arn: futureArn?.(arn) ?? arn };
      needs.addTagged(`${SERVICE}:Create${noun}`, { arn });
      needs.addTagging(self, `${SERVICE}:AddTags`, `${SERVICE}:RemoveTags`, {
        [`${SERVICE}:CreateAction`]: `Create${noun}`,
      });
      if (poll) needs.poll(`${SERVICE}:${poll}`);
      set(needs, self, setLater);
    },
    update(needs) {
      const self = selfOf(needs);
      const setters = { ...setLater, ...changedBy };
      set(needs, self, setters);
      if (modify) needs.addIfOthersChanged(`${SERVICE}:${modify}`, self, ...Object.keys(setters));
      needs.addTagging(self, `${SERVICE}:AddTags`, `${SERVICE}:RemoveTags`, { [`${SERVICE}:CreateAction`]: undefined });
    },
    delete: (needs) => needs.add(`${SERVICE}:Delete${noun}`, selfOf(needs)),
  };
}

function nameOf(needs: Needs<Properties>, property: string): string {
  return nameFor(needs.resource, needs.properties[property] as string | undefined);
}

const BALANCER_KINDS: Record<string, string> = { application: 'app', network: 'net', gateway: 'gwy' };
const ATTRIBUTES = 'ModifyLoadBalancerAttributes';

export const permissions: PermissionsByType = {
  'AWS::ElasticLoadBalancing::LoadBalancer': declare({
    noun: 'LoadBalancer',
    createdOn: (needs) => needs.arn(SERVICE, `loadbalancer/${nameOf(needs, 'LoadBalancerName')}`),
    arnOf: (needs) => needs.arn(SERVICE, `loadbalancer/${needs.id}`),
    setLater: {
      HealthCheck: 'ConfigureHealthCheck',
      Instances: 'RegisterInstancesWithLoadBalancer',
      AccessLoggingPolicy: ATTRIBUTES,
      ConnectionDrainingPolicy: ATTRIBUTES,
      ConnectionSettings: ATTRIBUTES,
      AppCookieStickinessPolicy: 'CreateAppCookieStickinessPolicy',
      LBCookieStickinessPolicy: 'CreateLBCookieStickinessPolicy',
      Policies: 'CreateLoadBalancerPolicy',
    },
    changedBy: {
      CrossZone: ATTRIBUTES,
      Listeners: 'CreateLoadBalancerListeners',
      SecurityGroups: 'ApplySecurityGroupsToLoadBalancer',
      Subnets: 'AttachLoadBalancerToSubnets',
      AvailabilityZones: 'EnableAvailabilityZonesForLoadBalancer',
    },
  }),
  'AWS::ElasticLoadBalancingV2::Listener': declare({
    noun: 'Listener',
    createdOn: ({ properties }) => String(properties.LoadBalancerArn),
    futureArn: (balancer) => `${balancer.replace(':loadbalancer/', ':listener/')}/*`,
    setLater: { ListenerAttributes: 'ModifyListenerAttributes' },
    changedBy: {},
    modify: 'ModifyListener',
  }),
  'AWS::ElasticLoadBalancingV2::ListenerRule': declare({
    noun: 'Rule',
    createdOn: ({ properties }) => String(properties.ListenerArn),
    futureArn: (listener) => `${listener.replace(':listener/', ':listener-rule/')}/*`,
    changedBy: { Priority: 'SetRulePriorities' },
    modify: 'ModifyRule',
  }),
  'AWS::ElasticLoadBalancingV2::LoadBalancer': declare({
    noun: 'LoadBalancer',
    createdOn: (needs) =>
      needs.arn(
        SERVICE,
        `loadbalancer/${BALANCER_KINDS[needs.properties.Type as string] ?? 'app'}/${nameOf(needs, 'Name')}/*`,
      ),
    poll: 'DescribeLoadBalancers',
    setLater: { LoadBalancerAttributes: ATTRIBUTES },
    changedBy: {
      SecurityGroups: 'SetSecurityGroups',
      Subnets: 'SetSubnets',
      SubnetMappings: 'SetSubnets',
      IpAddressType: 'SetIpAddressType',
    },
  }),
  'AWS::ElasticLoadBalancingV2::TargetGroup': declare({
    noun: 'TargetGroup',
    createdOn: (needs) => needs.arn(SERVICE, `targetgroup/${nameOf(needs, 'Name')}/*`),
    setLater: { TargetGroupAttributes: 'ModifyTargetGroupAttributes', Targets: 'RegisterTargets' },
    changedBy: {},
    modify: 'ModifyTargetGroup',
  }),
};
