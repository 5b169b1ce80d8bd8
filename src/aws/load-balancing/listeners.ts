import type { Action, RuleCondition } from '@aws-sdk/client-elastic-load-balancing-v2';
import { ApiError, validationError } from '../../lib/api-error.ts';
import { type AttributeInput, isHttp } from './attributes.ts';
import { checkCertificate } from './checks.ts';
import { isSecure } from './classic-settings.ts';
import type { Listener, Rule } from './model.ts';
import { type BalancingRegion, newSuffix, resourceOf } from './region.ts';
import { checkActions } from './rule-actions.ts';
import { checkConditions } from './rule-conditions.ts';
import { GENEVE_PORT } from './target-groups.ts';

const [MAX_LISTENERS, MAX_RULES] = [50, 100];
const ATTRIBUTE_KEYS = new Set([
  'tcp.idle_timeout.seconds',
  'send_tcp_reset.on_idle_timeout.enabled',
  'routing.http.response.server.enabled',
  ...`mtls_clientcert mtls_clientcert_issuer mtls_clientcert_leaf mtls_clientcert_serial_number mtls_clientcert_subject
    mtls_clientcert_validity tls_cipher_suite tls_version`
    .split(/\s+/)
    .map((name) => `routing.http.request.x_amzn_${name}.header_name`),
  ...`access_control_allow_credentials access_control_allow_headers access_control_allow_methods
    access_control_allow_origin access_control_expose_headers access_control_max_age content_security_policy
    strict_transport_security x_content_type_options x_frame_options`
    .split(/\s+/)
    .map((name) => `routing.http.response.${name}.header_value`),
]);

export interface ListenerRequest {
  LoadBalancerArn: string;
  Protocol?: string;
  Port?: number;
  Certificates?: { CertificateArn?: string | undefined }[];
  SslPolicy?: string;
  DefaultActions: Action[];
  ListenerAttributes?: AttributeInput[];
}

export interface RuleRequest {
  ListenerArn: string;
  Priority: number;
  Conditions: RuleCondition[];
  Actions: Action[];
}

/** Makes a listener, or replaces the settings of the one with this id. */
export function putListener(region: BalancingRegion, request: ListenerRequest, id?: string): Listener {
  const { id: balancerId, kind, vpcId } = region.balancerV2(request.LoadBalancerArn);
  if (kind === 'gateway' && (request.Protocol || request.Port !== undefined)) {
    throw validationError(`A ${request.Protocol ? 'protocol' : 'port'} cannot be specified for gateway listeners`);
  }
  const { Protocol: protocol, Port: port } = kind === 'gateway' ? { Protocol: 'GENEVE', Port: GENEVE_PORT } : request;
  if (!protocol) throw validationError('A listener protocol must be specified');
  if (port === undefined) throw validationError('A listener port must be specified');
  const protocols = kind === 'network' ? ['TCP', 'TLS', 'UDP', 'TCP_UDP', 'QUIC', 'TCP_QUIC'] : ['HTTP', 'HTTPS'];
  if (kind !== 'gateway' && !protocols.includes(protocol)) {
    throw validationError(`Listener protocol '${protocol}' must be one of '${protocols.join(', ')}'`);
  }
  const others = region.listenersOf(balancerId).filter((other) => other.id !== id);
  if (others.some((other) => other.port === port)) {
    throw new ApiError(
      'DuplicateListener',
      `A listener already exists on this port for this load balancer '${balancerId}'`,
    );
  }
  if (others.length >= MAX_LISTENERS) {
    throw new ApiError('TooManyListeners', `A load balancer can have at most ${MAX_LISTENERS} listeners`);
  }
  const front = { balancerId, vpcId, protocol, port };
  const attributes = (request.ListenerAttributes ?? []).map(({ Key = '', Value = '' }) => [Key, Value] as const);
  const unknown = attributes.find(([key]) => !ATTRIBUTE_KEYS.has(key));
  if (unknown) throw validationError(`Listener attribute key '${unknown[0]}' is not recognized`);
  const invalid = attributes.find(([, value]) => !/^[ -~]*$/.test(value));
  if (invalid) throw validationError(`The value of '${invalid[0]}' can only contain printable ASCII characters`);
  return region.listeners.put({
    ...(id ? region.listeners.get(id) : { id: childArn(region, 'listener', balancerId), tags: [] }),
    ...front,
    ...securityOf(protocol, request),
    actions: checkActions(region, front, request.DefaultActions),
    attributes: Object.fromEntries(attributes),
  });
}

export function deleteListener(region: BalancingRegion, id: string): void {
  for (const rule of region.rulesOf(id)) region.rules.delete(rule.id);
  region.listeners.delete(id);
}

/** Makes a rule, or replaces the settings of the one with this id. */
export function putRule(region: BalancingRegion, request: RuleRequest, id?: string): Rule {
  const { Priority: priority, Conditions: conditions } = request;
  const listener = region.listeners.get(request.ListenerArn);
  if (!isHttp(listener.protocol))
    throw validationError('Rules are not supported for the listeners of network load balancers');
  checkConditions(conditions);
  if (region.rulesOf(listener.id).some((other) => other.id !== id && other.priority === priority)) {
    throw new ApiError('PriorityInUse', `Priority '${priority}' is currently in use`);
  }
  if (!id && region.listenersOf(listener.balancerId).flatMap((each) => region.rulesOf(each.id)).length >= MAX_RULES) {
    throw new ApiError('TooManyRules', `A load balancer can have at most ${MAX_RULES} rules`);
  }
  return region.rules.put({
    ...(id ? region.rules.get(id) : { id: childArn(region, 'listener-rule', listener.id), tags: [] }),
    vpcId: listener.vpcId,
    listenerId: listener.id,
    priority,
    conditions,
    actions: checkActions(region, listener, request.Actions),
  });
}

export function childArn(region: BalancingRegion, type: string, parentId: string, suffix = newSuffix()): string {
  return region.arn(`${resourceOf(parentId).replace(/^[^/]+/, type)}/${suffix}`);
}

function securityOf(protocol: string, request: ListenerRequest): Pick<Listener, 'certificateArn' | 'sslPolicy'> {
  const { Certificates = [], SslPolicy } = request;
  if (!isSecure(protocol)) {
    if (Certificates.length > 0) throw validationError(`A certificate cannot be specified for ${protocol} listeners`);
    if (SslPolicy) throw validationError(`An SSL policy cannot be specified for ${protocol} listeners`);
    return { certificateArn: undefined, sslPolicy: undefined };
  }
  const certificateArn = Certificates[0]?.CertificateArn;
  if (!certificateArn) throw validationError(`A certificate must be specified for ${protocol} listeners`);
  if (Certificates.length > 1) throw new ApiError('TooManyCertificates', "Up to '1' certificate ARNs can be specified");
  checkCertificate(certificateArn);
  if (SslPolicy && !SslPolicy.startsWith('ELBSecurityPolicy-')) {
    throw new ApiError('SSLPolicyNotFound', `SSL policy '${SslPolicy}' not found`);
  }
  return { certificateArn, sslPolicy: SslPolicy ?? 'ELBSecurityPolicy-2016-08' };
}
