import type { Action } from '@aws-sdk/client-elastic-load-balancing-v2';
import { ApiError, validationError } from '../../lib/api-error.ts';
import type { RedirectPlan } from '../../protocol/router/balancer-plan.ts';
import { checkChoice, checkLimits, checkRange, isNumberBetween } from '../common/constraints.ts';
import { isHttp } from './attributes.ts';
import { badConfiguration } from './checks.ts';
import { balancerUsing, weightedGroupsOf } from './forwarding.ts';
import type { Listener } from './model.ts';
import type { BalancingRegion } from './region.ts';

// This file checks the actions of listeners and rules: forward, redirect and fixed-response.

const ROUTING_TYPES = ['forward', 'redirect', 'fixed-response'];
const AUTHENTICATING_TYPES = ['authenticate-oidc', 'authenticate-cognito', 'jwt-validation'];
const CONTENT_TYPES = ['text/plain', 'text/css', 'text/html', 'application/javascript', 'application/json'];
const MAX_GROUPS = 5;

/** The protocols of the target groups that a network or gateway listener can forward to. */
const COMPATIBLE: Record<string, string[]> = {
  GENEVE: ['GENEVE'],
  QUIC: ['QUIC', 'TCP_QUIC'],
  TCP: ['TCP', 'TCP_UDP', 'TCP_QUIC'],
  TLS: ['TCP', 'TLS'],
  UDP: ['UDP', 'TCP_UDP'],
  TCP_QUIC: ['TCP_QUIC'],
  TCP_UDP: ['TCP_UDP'],
};

type ListenerSummary = Pick<Listener, 'balancerId' | 'vpcId' | 'protocol' | 'port'>;

export function isRouting({ Type }: Action): boolean {
  return ROUTING_TYPES.includes(Type ?? '');
}

export function redirectOf({ RedirectConfig: config }: Action): RedirectPlan {
  return {
    kind: 'redirect',
    status: config?.StatusCode === 'HTTP_301' ? 301 : 302,
    protocol: config?.Protocol ?? '#{protocol}',
    host: config?.Host ?? '#{host}',
    port: config?.Port ?? '#{port}',
    path: config?.Path ?? '/#{path}',
    query: config?.Query ?? '#{query}',
  };
}

/** Checks a listener's or rule's actions, and gives them without their secrets. */
export function checkActions(region: BalancingRegion, listener: ListenerSummary, actions: Action[]): Action[] {
  for (const { Type = '' } of actions) {
    if (Type !== 'forward' && !isHttp(listener.protocol)) {
      throw badAction(`The action type '${Type}' is not valid with network load balancers`);
    }
    if (AUTHENTICATING_TYPES.includes(Type) && listener.protocol !== 'HTTPS') {
      throw badAction(`Actions of type '${Type}' are supported only on HTTPS listeners`);
    }
  }
  const [action, ...others] = actions.filter(isRouting);
  if (!action || others.length > 0) {
    throw badAction("Exactly one action of type 'forward', 'redirect' or 'fixed-response' must be specified");
  }
  if (action.Type === 'forward') checkForward(region, listener, action);
  else if (action.Type === 'redirect') checkRedirect(listener, action);
  else checkFixedResponse(action);
  return actions.map(({ AuthenticateOidcConfig: oidc, ...rest }) => ({
    ...rest,
    AuthenticateOidcConfig: oidc && { ...oidc, ClientSecret: undefined },
  }));
}

function checkForward(region: BalancingRegion, listener: ListenerSummary, action: Action): void {
  const groups = weightedGroupsOf(action);
  if (groups.length === 0) throw validationError('A target group ARN must be specified');
  if (groups.length > MAX_GROUPS) throw validationError(`You cannot forward to more than ${MAX_GROUPS} target groups`);
  if (action.TargetGroupArn && groups.some(({ id }) => id !== action.TargetGroupArn)) {
    throw validationError('You cannot specify a TargetGroupArn and a ForwardConfig that names other target groups');
  }
  const stickiness = action.ForwardConfig?.TargetGroupStickinessConfig;
  if (stickiness?.Enabled && isHttp(listener.protocol)) {
    if (stickiness.DurationSeconds === undefined)
      throw validationError('Target group stickiness duration must be specified');
    checkRange('targetGroupStickinessConfig.durationSeconds', stickiness.DurationSeconds, 1, 604_800);
  }
  for (const { id, weight } of groups) {
    checkRange('forwardConfig.targetGroups.member.weight', weight, 0, 999);
    const { vpcId = listener.vpcId, protocol = 'HTTP' } = region.targetGroups.get(id);
    if (vpcId !== listener.vpcId) {
      throw badConfiguration(
        `The following target groups are in a different VPC than load balancer '${listener.balancerId}': ${id}`,
      );
    }
    if (!(COMPATIBLE[listener.protocol] ?? ['HTTP', 'HTTPS']).includes(protocol)) {
      throw new ApiError(
        'IncompatibleProtocols',
        `The listener and the following target groups have incompatible protocols: ${id}`,
        { explanation: `A ${listener.protocol} listener cannot forward to a ${protocol} target group.` },
      );
    }
    if ((balancerUsing(region, id)?.id ?? listener.balancerId) !== listener.balancerId) {
      throw new ApiError(
        'TargetGroupAssociationLimit',
        `The following target groups cannot be associated with more than one load balancer: ${id}`,
      );
    }
  }
}

function checkRedirect(listener: ListenerSummary, action: Action): void {
  if (!action.RedirectConfig)
    throw validationError("A redirect configuration must be specified for actions of type 'redirect'");
  const { protocol, host, port, path } = redirectOf(action);
  checkChoice('redirectConfig.protocol', protocol, ['HTTP', 'HTTPS', '#{protocol}']);
  if (port !== '#{port}' && !isNumberBetween(port, 1, 65_535)) {
    throw badAction("The Port parameter must be a value from 1 to 65535, or '#{port}'");
  }
  if (!path.startsWith('/')) throw badAction("The Path parameter must be a valid path, and must start with a '/'");
  if (listener.protocol === 'HTTPS' && protocol === 'HTTP') throw badAction('You cannot redirect HTTPS to HTTP');
  const keepsProtocolAndPort =
    ['#{protocol}', listener.protocol].includes(protocol) && ['#{port}', `${listener.port}`].includes(port);
  if (keepsProtocolAndPort && host === '#{host}' && path === '/#{path}') {
    throw badAction('The redirect configuration is not valid because it creates a loop.');
  }
}

function checkFixedResponse({ FixedResponseConfig: config }: Action): void {
  if (!config)
    throw validationError("A fixed response configuration must be specified for actions of type 'fixed-response'");
  checkLimits('ValidationError', 'fixedResponseConfig.statusCode', config.StatusCode, { pattern: '^(2|4|5)\\d\\d$' });
  checkChoice('fixedResponseConfig.contentType', config.ContentType, CONTENT_TYPES);
}

function badAction(message: string): ApiError {
  return new ApiError('InvalidLoadBalancerAction', message);
}
