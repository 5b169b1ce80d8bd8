import type { Action } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { CookiePlan, Destination, ListenerPlan, RulePlan } from '../../protocol/router/balancer-plan.ts';
import { attributesOf, isHttp } from './attributes.ts';
import { isSecure } from './classic-settings.ts';
import { weightedGroupsOf } from './forwarding.ts';
import type { Attributes, ClassicBalancer, ClassicListener, ClassicPolicy, Listener, TargetGroup } from './model.ts';
import type { BalancingRegion } from './region.ts';
import { isRouting, redirectOf } from './rule-actions.ts';
import { conditionPlan } from './rule-conditions.ts';

// This file converts listeners and their rules for the router.

/** Converts a listener for the router, with one plan for each transport that it listens on. */
export function listenerPlans(
  region: BalancingRegion,
  { id, protocol, port, actions, attributes }: Listener,
): ListenerPlan[] {
  const rules = [
    ...region.rulesOf(id).map((rule) => ({
      conditions: rule.conditions.map(conditionPlan),
      action: actionPlan(region, rule.actions),
    })),
    { conditions: [], action: actionPlan(region, actions) },
  ];
  const plan = { port, secure: isSecure(protocol), rules, responseHeaders: responseHeadersOf(attributes) };
  if (protocol === 'TCP_UDP' || protocol === 'TCP_QUIC')
    return (['tcp', 'udp'] as const).map((transport) => ({ ...plan, protocol: transport }));
  return [{ ...plan, protocol: isHttp(protocol) ? 'http' : protocol === 'UDP' || protocol === 'QUIC' ? 'udp' : 'tcp' }];
}

export function classicListenerPlan(
  { id, classic: { policies } }: ClassicBalancer,
  listener: ClassicListener,
): ListenerPlan {
  const { Protocol, LoadBalancerPort, InstanceProtocol, InstancePort, PolicyNames } = listener;
  const announcesClient = policies.some(
    (policy) => policy.kind === 'other' && policy.proxyProtocol && policy.instancePorts.includes(InstancePort),
  );
  const destination: Destination = {
    poolId: id,
    weight: 1,
    port: InstancePort,
    secure: isSecure(InstanceProtocol),
    proxyProtocol: announcesClient ? 1 : undefined,
    stickiness: policies.filter(({ name }) => PolicyNames.includes(name)).flatMap(classicCookie)[0],
  };
  return {
    port: LoadBalancerPort,
    protocol: isHttp(Protocol) ? 'http' : 'tcp',
    secure: isSecure(Protocol),
    rules: [{ conditions: [], action: { kind: 'forward', destinations: [destination] } }],
  };
}

export function proxyProtocolOf(group: TargetGroup): 2 | undefined {
  return group.attributes['proxy_protocol_v2.enabled'] === 'true' ? 2 : undefined;
}

function classicCookie(policy: ClassicPolicy): CookiePlan[] {
  if (policy.kind === 'other') return [];
  return [
    {
      name: 'AWSELB',
      ...(policy.kind === 'app-cookie' ? { follows: policy.cookieName } : { seconds: policy.seconds }),
    },
  ];
}

function actionPlan(region: BalancingRegion, actions: Action[]): RulePlan['action'] {
  const action = actions.find(isRouting)!;
  if (action.Type === 'redirect') return redirectOf(action);
  if (action.Type === 'fixed-response') {
    const { StatusCode, ContentType = 'text/plain', MessageBody = '' } = action.FixedResponseConfig ?? {};
    return {
      kind: 'fixed',
      status: Number(StatusCode),
      contentType: `${ContentType}; charset=utf-8`,
      body: MessageBody,
    };
  }
  const { Enabled, DurationSeconds: seconds } = action.ForwardConfig?.TargetGroupStickinessConfig ?? {};
  return {
    kind: 'forward',
    stickiness: Enabled ? { name: 'AWSALBTG', seconds } : undefined,
    destinations: weightedGroupsOf(action).map(({ id, weight }) => {
      const group = region.targetGroups.get(id);
      const [secure, proxyProtocol] = [isSecure(group.protocol), proxyProtocolOf(group)];
      return { poolId: id, weight, secure, proxyProtocol, stickiness: stickinessOf(attributesOf(group)) };
    }),
  };
}

function stickinessOf(attributes: Attributes): Destination['stickiness'] {
  const type = attributes['stickiness.type'];
  if (attributes['stickiness.enabled'] !== 'true') return undefined;
  if (type === 'source_ip') return 'source';
  const seconds = Number(attributes[`stickiness.${type}.duration_seconds`]);
  if (type === 'lb_cookie') return { name: 'AWSALB', seconds };
  return { name: 'AWSALBAPP-0', seconds, follows: attributes['stickiness.app_cookie.cookie_name'] };
}

function responseHeadersOf(attributes: Attributes): Record<string, string> {
  const headers = Object.entries(attributes).flatMap(([key, value]) => {
    const name = /^routing\.http\.response\.(\w+)\.header_value$/.exec(key)?.[1];
    return name && value ? [[name.replaceAll('_', '-'), value] as const] : [];
  });
  return Object.fromEntries(headers);
}
