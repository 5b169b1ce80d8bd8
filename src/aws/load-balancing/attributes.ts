import { validationError } from '../../lib/api-error.ts';
import { isNumberBetween } from '../common/constraints.ts';
import type { Attributes, Balancer, TargetGroup } from './model.ts';

// This file lists and checks the attributes of balancers and target groups.

/** An attribute's default, and the values that it takes: a list, or the ends of a range. With neither it takes any. */
interface Definition {
  initial: string;
  oneOf?: string[];
  range?: [number, number];
}
type Definitions = Record<string, Definition>;

export type AttributeInput = { Key?: string | undefined; Value?: string | undefined };

const text: Definition = { initial: '' };
const choice = (...oneOf: [string, ...string[]]): Definition => ({ initial: oneOf[0], oneOf });
const number = (initial: number, min: number, max: number): Definition => ({
  initial: `${initial}`,
  range: [min, max],
});
const [off, on] = [choice('false', 'true'), choice('true', 'false')];
const logs = (kind: string): Definitions => ({
  [`${kind}_logs.s3.enabled`]: off,
  [`${kind}_logs.s3.bucket`]: text,
  [`${kind}_logs.s3.prefix`]: text,
});

const ANY_BALANCER: Definitions = {
  ...logs('access'),
  'deletion_protection.enabled': off,
  'ipv6.deny_all_igw_traffic': off,
  'zonal_shift.config.enabled': off,
};
const APPLICATION_BALANCER: Definitions = {
  ...ANY_BALANCER,
  ...logs('connection'),
  ...logs('health_check'),
  'client_keep_alive.seconds': number(3600, 60, 604_800),
  'idle_timeout.timeout_seconds': number(60, 1, 4000),
  'load_balancing.cross_zone.enabled': choice('true'),
  'routing.http.desync_mitigation_mode': choice('defensive', 'monitor', 'strictest'),
  'routing.http.drop_invalid_header_fields.enabled': off,
  'routing.http.preserve_host_header.enabled': off,
  'routing.http.x_amzn_tls_kx.enabled': off,
  'routing.http.x_amzn_tls_version_and_cipher_suite.enabled': off,
  'routing.http.xff_client_port.enabled': off,
  'routing.http.xff_header_processing.mode': choice('append', 'preserve', 'remove'),
  'routing.http2.enabled': on,
  'waf.fail_open.enabled': off,
};
const NETWORK_BALANCER: Definitions = {
  ...ANY_BALANCER,
  'dns_record.client_routing_policy': { initial: 'any_availability_zone' },
  'load_balancing.cross_zone.enabled': off,
  'secondary_ips.auto_assigned.per_subnet': number(0, 0, 7),
};

const GATEWAY_BALANCER: Definitions = { 'deletion_protection.enabled': off, 'load_balancing.cross_zone.enabled': off };

const ANY_GROUP: Definitions = {
  'deregistration_delay.timeout_seconds': number(300, 0, 3600),
  'load_balancing.cross_zone.enabled': choice('use_load_balancer_configuration', 'true', 'false'),
  'stickiness.enabled': off,
  'target_group_health.dns_failover.minimum_healthy_targets.count': { initial: '1' },
  'target_group_health.dns_failover.minimum_healthy_targets.percentage': { initial: 'off' },
  'target_group_health.unhealthy_state_routing.minimum_healthy_targets.count': { initial: '1' },
  'target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage': { initial: 'off' },
};
const HTTP_GROUP: Definitions = {
  ...ANY_GROUP,
  'load_balancing.algorithm.anomaly_mitigation': choice('off', 'on'),
  'load_balancing.algorithm.type': choice('round_robin', 'least_outstanding_requests', 'weighted_random'),
  'routing.http2.rst_stream_error_forwarding.enabled': off,
  'slow_start.duration_seconds': number(0, 0, 900),
  'stickiness.app_cookie.cookie_name': text,
  'stickiness.app_cookie.duration_seconds': number(86_400, 1, 604_800),
  'stickiness.lb_cookie.duration_seconds': number(86_400, 1, 604_800),
  'stickiness.type': choice('lb_cookie', 'app_cookie'),
  'waf.http2.traffic_inspection_behavior': text,
};
const NETWORK_GROUP: Definitions = {
  ...ANY_GROUP,
  'deregistration_delay.connection_termination.enabled': off,
  'proxy_protocol_v2.enabled': off,
  'stickiness.type': choice('source_ip'),
  'target_health_state.unhealthy.connection_termination.enabled': on,
  'target_health_state.unhealthy.draining_interval_seconds': number(0, 0, 360_000),
};

const GATEWAY_GROUP: Definitions = {
  ...ANY_GROUP,
  'stickiness.type': choice('source_ip_dest_ip_proto', 'source_ip_dest_ip'),
  'target_failover.on_deregistration': choice('no_rebalance', 'rebalance'),
  'target_failover.on_unhealthy': choice('no_rebalance', 'rebalance'),
};

export function isHttp(protocol: string | undefined): boolean {
  return protocol === 'HTTP' || protocol === 'HTTPS';
}

type Owner = Pick<Balancer, 'kind' | 'attributes'> | Pick<TargetGroup, 'targetType' | 'protocol' | 'attributes'>;

/** Returns every attribute of a balancer or a target group, with defaults for those that are not set. */
export function attributesOf(owner: Owner): Attributes {
  const defaults = Object.entries(definitionsOf(owner)).map(([key, { initial }]) => [key, initial] as const);
  return { ...Object.fromEntries(defaults), ...owner.attributes };
}

/** Checks `given`, and returns the owner's attributes with those added or overwritten. */
export function withAttributes(owner: Owner, given: AttributeInput[] = []): Attributes {
  const definitions = definitionsOf(owner);
  const subject = 'kind' in owner ? 'Load balancer' : 'Target group';
  const attributes = { ...owner.attributes };
  for (const { Key = '', Value = '' } of given) {
    const definition = Object.hasOwn(definitions, Key) ? definitions[Key] : undefined;
    if (!definition) throw validationError(`${subject} attribute key '${Key}' is not recognized`);
    const { oneOf, range } = definition;
    if (oneOf && !oneOf.includes(Value)) {
      throw validationError(
        `The value of '${Key}' must be ${oneOf.map((each) => `'${each}'`).join(' or ')}, but was '${Value}'`,
      );
    }
    if (range && !isNumberBetween(Value, ...range)) {
      throw validationError(`The value of '${Key}' must be between '${range.join('-')}' inclusive, but was '${Value}'`);
    }
    attributes[Key] = Value;
  }
  if (attributes['stickiness.type'] === 'app_cookie' && attributes['stickiness.enabled'] === 'true') {
    if (!attributes['stickiness.app_cookie.cookie_name'])
      throw validationError('You must set an application cookie name');
  }
  return attributes;
}

function definitionsOf(owner: Owner): Definitions {
  if ('kind' in owner && owner.kind === 'gateway') return GATEWAY_BALANCER;
  if ('kind' in owner) return owner.kind === 'network' ? NETWORK_BALANCER : APPLICATION_BALANCER;
  if (owner.targetType === 'lambda') return { ...HTTP_GROUP, 'lambda.multi_value_headers.enabled': off };
  if (isHttp(owner.protocol)) return HTTP_GROUP;
  if (owner.protocol === 'GENEVE') return GATEWAY_GROUP;
  const hidesClient = owner.targetType === 'ip' && !/UDP|QUIC/.test(owner.protocol ?? '');
  return { ...NETWORK_GROUP, 'preserve_client_ip.enabled': hidesClient ? off : on };
}
