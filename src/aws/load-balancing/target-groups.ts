import { ApiError, validationError } from '../../lib/api-error.ts';
import { checkChoice, isNumberBetween } from '../common/constraints.ts';
import { type AttributeInput, isHttp, withAttributes } from './attributes.ts';
import { badConfiguration, checkName } from './checks.ts';
import { balancerUsing } from './forwarding.ts';
import type { HealthCheck, TargetGroup } from './model.ts';
import { type BalancingRegion, newSuffix } from './region.ts';
import { forgetTargets } from './registrations.ts';

export interface TargetGroupRequest extends Partial<HealthCheck> {
  TargetType?: string;
  Protocol?: string;
  ProtocolVersion?: string;
  Port?: number;
  VpcId?: string;
  TargetGroupAttributes?: AttributeInput[];
}

export const GENEVE_PORT = 6081;

type Traffic = Pick<TargetGroup, 'targetType' | 'protocol' | 'protocolVersion'>;

export function createTargetGroup(
  region: BalancingRegion,
  name: string,
  request: TargetGroupRequest,
  id = region.arn(`targetgroup/${name}/${newSuffix()}`),
): TargetGroup {
  const { TargetType: targetType = 'instance', Protocol: protocol, Port: port, VpcId: vpcId } = request;
  checkName('Target group name', name);
  if (protocol === 'GENEVE' && port !== GENEVE_PORT) {
    throw validationError(`Port must be ${GENEVE_PORT} for target groups with the GENEVE protocol`);
  }
  for (const [what, value] of Object.entries({ protocol, port, 'VPC ID': vpcId })) {
    if (targetType !== 'lambda' && !value) throw validationError(`A ${what} must be specified`);
    if (targetType === 'lambda' && value) {
      throw validationError(`A ${what} cannot be specified for target groups with target type 'lambda'`);
    }
  }
  if (vpcId && !region.ec2.vpcs.find(vpcId)) throw validationError(`The VPC ID '${vpcId}' is not found`);
  if (region.targetGroups.list().some((other) => other.name === name)) {
    throw new ApiError(
      'DuplicateTargetGroupName',
      `A target group with the same name '${name}' exists, but with different settings`,
    );
  }
  const protocolVersion = isHttp(protocol) ? (request.ProtocolVersion ?? 'HTTP1') : undefined;
  const traffic = { targetType, protocol, protocolVersion };
  return region.targetGroups.put({ id, name, port, vpcId, ...traffic, ...settingsOf(traffic, request), tags: [] });
}

/** Sets a target group's health check and attributes. What the request leaves out goes back to its default. */
export function updateTargetGroup(region: BalancingRegion, id: string, request: TargetGroupRequest): TargetGroup {
  return region.targetGroups.update(id, settingsOf(region.targetGroups.get(id), request));
}

export function deleteTargetGroup(region: BalancingRegion, id: string): void {
  if (balancerUsing(region, id)) {
    throw new ApiError('ResourceInUse', `Target group '${id}' is currently in use by a listener or a rule`);
  }
  forgetTargets(region, id);
  region.targetGroups.delete(id);
}

/** Reads `200`, `200,302` or `200-399`. */
export function parseStatuses(matcher: string): [from: number, to: number][] {
  return matcher.split(',').map((part) => {
    const [, from, to = from] = /^\s*(\d+)(?:-(\d+))?\s*$/.exec(part) ?? [];
    return [Number(from), Number(to)];
  });
}

function settingsOf(traffic: Traffic, request: TargetGroupRequest): Pick<TargetGroup, 'healthCheck' | 'attributes'> {
  return {
    healthCheck: healthCheckOf(traffic, request),
    attributes: withAttributes({ ...traffic, attributes: {} }, request.TargetGroupAttributes),
  };
}

export function healthCheckOf(
  { targetType, protocol, protocolVersion }: Traffic,
  given: Partial<HealthCheck>,
): HealthCheck {
  const isFunction = targetType === 'lambda';
  const forHttp = isFunction || isHttp(protocol);
  const checkProtocol = given.HealthCheckProtocol ?? (forHttp ? protocol : targetType === 'alb' ? 'HTTP' : 'TCP');
  const onlyConnects = checkProtocol === 'TCP';
  const matcher = protocolVersion === 'GRPC' ? { GrpcCode: '12' } : { HttpCode: forHttp ? '200' : '200-399' };
  const check: HealthCheck = {
    HealthCheckEnabled: given.HealthCheckEnabled ?? !isFunction,
    HealthCheckProtocol: checkProtocol,
    HealthCheckPort: given.HealthCheckPort ?? (isFunction ? undefined : 'traffic-port'),
    HealthCheckPath: given.HealthCheckPath ?? (onlyConnects ? undefined : '/'),
    HealthCheckIntervalSeconds: given.HealthCheckIntervalSeconds ?? (isFunction ? 35 : protocol === 'GENEVE' ? 10 : 30),
    HealthCheckTimeoutSeconds:
      given.HealthCheckTimeoutSeconds ??
      (isFunction ? 30 : forHttp || protocol === 'GENEVE' ? 5 : checkProtocol === 'HTTP' ? 6 : 10),
    HealthyThresholdCount: given.HealthyThresholdCount ?? 5,
    UnhealthyThresholdCount: given.UnhealthyThresholdCount ?? 2,
    Matcher: given.Matcher ?? (onlyConnects ? undefined : matcher),
  };
  if (!check.HealthCheckEnabled && !isFunction) {
    throw validationError(`Health check enabled must be true for target groups with target type '${targetType}'`);
  }
  checkHealthCheck(check, forHttp);
  return check;
}

function checkHealthCheck(check: HealthCheck, forHttp: boolean): void {
  const { HealthCheckIntervalSeconds: interval, HealthCheckTimeoutSeconds: timeout } = check;
  const { HealthCheckProtocol: protocol, HealthCheckPort: port, HealthCheckPath: path, Matcher } = check;
  checkChoice('healthCheckProtocol', protocol, forHttp ? ['HTTP', 'HTTPS'] : ['HTTP', 'HTTPS', 'TCP']);
  if (forHttp ? timeout >= interval : timeout > interval) {
    throw validationError(`Health check timeout '${timeout}' must be smaller than the interval '${interval}'`);
  }
  if (port && port !== 'traffic-port' && !isNumberBetween(port, 1, 65_535)) {
    throw validationError(`Health check port '${port}' must be 'traffic-port' or a number between '1-65535' inclusive`);
  }
  if (protocol === 'TCP' && (path || Matcher)) {
    throw badConfiguration(`Health check ${path ? 'paths' : 'matchers'} are not supported for TCP health checks`);
  }
  if (path !== undefined && !/^\/[!-~]{0,1023}$/.test(path)) {
    throw validationError(
      `Path '${path}' must begin with a '/' character and can only contain printable ASCII characters, without spaces`,
    );
  }
  const highest = forHttp ? 499 : 599;
  const codes = Matcher?.HttpCode;
  if (codes !== undefined && !parseStatuses(codes).every(([from, to]) => from >= 200 && from <= to && to <= highest)) {
    throw validationError(`Health check matcher HTTP code '${codes}' must be within '200-${highest}' inclusive`);
  }
}
