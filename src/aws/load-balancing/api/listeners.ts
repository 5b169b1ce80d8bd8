import type * as elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { DescribeListeners$, DescribeRules$ } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { validationError } from '../../../lib/api-error.ts';
import { weightedGroupsOf } from '../forwarding.ts';
import { childArn } from '../listeners.ts';
import type { Listener, Rule } from '../model.ts';
import type { BalancingRegion } from '../region.ts';
import { pageOf, regionOf } from './common.ts';

/** A listener's default rule is not stored. Its ARN ends in this. */
const DEFAULT_RULE_SUFFIX = '0000000000000000';

/** AWS gives a forward action in both of its forms, whichever it was written in. */
function actionView(given: elb.Action): elb.Action {
  const groups = weightedGroupsOf(given);
  if (groups.length === 0) return given;
  return {
    ...given,
    TargetGroupArn: groups.length === 1 ? groups[0]?.id : undefined,
    ForwardConfig: {
      TargetGroups: groups.map(({ id, weight }) => ({ TargetGroupArn: id, Weight: weight })),
      TargetGroupStickinessConfig: given.ForwardConfig?.TargetGroupStickinessConfig ?? { Enabled: false },
    },
  };
}

/** AWS gives a host or path condition in both of its forms, whichever it was written in. */
function conditionView(given: elb.RuleCondition): elb.RuleCondition {
  const config = ({ 'host-header': 'HostHeaderConfig', 'path-pattern': 'PathPatternConfig' } as const)[
    given.Field ?? ''
  ];
  if (!config) return given;
  const { Values, RegexValues } = given[config] ?? given;
  return { ...given, Values, [config]: { Values, RegexValues } };
}

function listenerView(listener: Listener): elb.Listener {
  return {
    ListenerArn: listener.id,
    LoadBalancerArn: listener.balancerId,
    Port: listener.port,
    Protocol: listener.protocol as elb.ProtocolEnum,
    Certificates: listener.certificateArn ? [{ CertificateArn: listener.certificateArn }] : undefined,
    SslPolicy: listener.sslPolicy,
    DefaultActions: listener.actions.map(actionView),
  };
}

function ruleView({ id, priority, conditions, actions }: Rule): elb.Rule {
  const [Conditions, Actions] = [conditions.map(conditionView), actions.map(actionView)];
  return { RuleArn: id, Priority: `${priority}`, Conditions, Actions, IsDefault: false };
}

function defaultRuleView(region: BalancingRegion, { id, actions }: Listener): elb.Rule {
  const RuleArn = childArn(region, 'listener-rule', id, DEFAULT_RULE_SUFFIX);
  return { RuleArn, Priority: 'default', Conditions: [], Actions: actions.map(actionView), IsDefault: true };
}

function describeListeners(input: elb.DescribeListenersInput, call: Call): elb.DescribeListenersOutput {
  const region = regionOf(call);
  const { LoadBalancerArn, ListenerArns = [] } = input;
  if (!LoadBalancerArn === (ListenerArns.length === 0)) {
    throw validationError('You must specify either listener ARNs or a load balancer ARN');
  }
  const listeners = LoadBalancerArn
    ? region.listenersOf(region.balancerV2(LoadBalancerArn).id)
    : ListenerArns.map((id) => region.listeners.get(id));
  const { page, NextMarker } = pageOf(listeners, input);
  return { Listeners: page.map(listenerView), NextMarker };
}

function describeRules(input: elb.DescribeRulesInput, call: Call): elb.DescribeRulesOutput {
  const region = regionOf(call);
  const { ListenerArn, RuleArns = [] } = input;
  if (!ListenerArn === (RuleArns.length === 0))
    throw validationError('You must specify either listener rule ARNs or a listener ARN');
  const defaults = region.listeners.list().map((listener) => defaultRuleView(region, listener));
  const rules = ListenerArn
    ? [...region.rulesOf(ListenerArn).map(ruleView), defaultRuleView(region, region.listeners.get(ListenerArn))]
    : RuleArns.map((id) => defaults.find(({ RuleArn }) => RuleArn === id) ?? ruleView(region.rules.get(id)));
  const { page, NextMarker } = pageOf(rules, input);
  return { Rules: page, NextMarker };
}

export const listenerActions: Action[] = [
  action(DescribeListeners$, describeListeners),
  action(DescribeRules$, describeRules),
];
