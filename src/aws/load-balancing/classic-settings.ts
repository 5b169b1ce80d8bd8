import { ApiError, validationError } from '../../lib/api-error.ts';
import { checkRange } from '../common/constraints.ts';
import { isHttp } from './attributes.ts';
import { badConfiguration, checkCertificate } from './checks.ts';
import type { ClassicHealthCheck, ClassicListener, ClassicSettings } from './model.ts';

const PROTOCOLS = ['HTTP', 'HTTPS', 'TCP', 'SSL'];
const CHECK_TARGET = /^(?:(TCP|SSL):(\d+)|(HTTPS?):(\d+)(\/\S*))$/i;

export function isSecure(protocol: string | undefined): boolean {
  return protocol === 'HTTPS' || protocol === 'SSL' || protocol === 'TLS';
}

/** Normalises a listener as AWS does: in capitals, and with the instances' protocol filled in. */
export function classicListener(
  given: Omit<ClassicListener, 'InstanceProtocol' | 'PolicyNames'> & Partial<ClassicListener>,
): ClassicListener {
  const Protocol = given.Protocol.toUpperCase();
  const InstanceProtocol = given.InstanceProtocol?.toUpperCase() || (isHttp(Protocol) ? 'HTTP' : 'TCP');
  return { ...given, Protocol, InstanceProtocol, PolicyNames: given.PolicyNames ?? [] };
}

export function defaultSettings(listeners: ClassicListener[]): ClassicSettings {
  const Target = `TCP:${listeners[0]?.InstancePort}`;
  return {
    listeners,
    policies: [],
    healthCheck: { Target, Interval: 30, Timeout: 5, HealthyThreshold: 10, UnhealthyThreshold: 2 },
    draining: { Enabled: false, Timeout: 300 },
    idleSeconds: 60,
    crossZone: false,
  };
}

/** Reads `TCP:80` or `HTTP:80/health`. */
export function parseCheckTarget(target: string): { protocol: string; port: number; path?: string } {
  const [, plain, plainPort, web, webPort, path] = CHECK_TARGET.exec(target) ?? [];
  const protocol = (plain ?? web)?.toUpperCase();
  const port = Number(plainPort ?? webPort);
  if (protocol && port >= 1 && port <= 65_535) return { protocol, port, path };
  throw validationError(
    /^HTTPS?:/i.test(target)
      ? 'HTTP HealthCheck Target must specify a port followed by a path that begins with a slash. e.g. HTTP:80/ping/this/path'
      : 'HealthCheck Target must begin with one of HTTP, TCP, HTTPS, SSL, followed by a port. e.g. TCP:8000',
  );
}

export function checkSettings(settings: ClassicSettings): ClassicSettings {
  if (settings.listeners.length === 0) throw validationError('Listeners cannot be empty');
  for (const listener of settings.listeners) checkListener(listener, settings);
  checkHealthCheck(settings.healthCheck);
  checkRange('loadBalancerAttributes.connectionDraining.timeout', settings.draining.Timeout, 1, 3600);
  checkRange('loadBalancerAttributes.connectionSettings.idleTimeout', settings.idleSeconds, 1, 4000);
  return settings;
}

function checkListener(listener: ClassicListener, { listeners, policies }: ClassicSettings): void {
  const { Protocol, InstanceProtocol, LoadBalancerPort, InstancePort, SSLCertificateId } = listener;
  const unknown = [Protocol, InstanceProtocol].find((protocol) => !PROTOCOLS.includes(protocol));
  if (unknown !== undefined) throw new ApiError('UnsupportedProtocol', `Invalid protocol '${unknown}'`);
  checkRange('listeners.member.loadBalancerPort', LoadBalancerPort, 1, 65_535);
  checkRange('listeners.member.instancePort', InstancePort, 1, 65_535);
  if (isHttp(Protocol) !== isHttp(InstanceProtocol)) {
    throw validationError(
      `Listener protocol ${Protocol} and instance protocol ${InstanceProtocol} must be at the same layer`,
    );
  }
  if (listeners.some((other) => other !== listener && other.LoadBalancerPort === LoadBalancerPort)) {
    throw new ApiError('DuplicateListener', `A listener already exists for LoadBalancerPort ${LoadBalancerPort}`);
  }
  if (isSecure(Protocol)) {
    if (!SSLCertificateId) throw validationError('Secure Listeners need to specify a SSLCertificateId');
    checkCertificate(SSLCertificateId);
  }
  const sticky = listener.PolicyNames.filter((name) => {
    const policy = policies.find((each) => each.name === name);
    if (policy || name.startsWith('ELBSecurityPolicy-')) return policy && policy.kind !== 'other';
    throw new ApiError('PolicyNotFound', `There is no policy with name ${name} for this load balancer`);
  });
  if (sticky.length > 1) throw badConfiguration('A listener can have only one stickiness policy');
  if (sticky.length > 0 && !isHttp(Protocol)) {
    throw badConfiguration(
      `${sticky[0]} can be associated only with a listener with one of HTTP, HTTPS as frontend protocol`,
    );
  }
}

function checkHealthCheck(check: ClassicHealthCheck): void {
  checkRange('healthCheck.interval', check.Interval, 5, 300);
  checkRange('healthCheck.timeout', check.Timeout, 2, 60);
  checkRange('healthCheck.healthyThreshold', check.HealthyThreshold, 2, 10);
  checkRange('healthCheck.unhealthyThreshold', check.UnhealthyThreshold, 2, 10);
  parseCheckTarget(check.Target);
  if (check.Timeout >= check.Interval) throw validationError('HealthCheck timeout must be less than interval.');
}
