import { validationError } from '../../../lib/api-error.ts';
import type { Tagged } from '../../common/resources/tags.ts';
import type { ClassicPlacement } from '../classic.ts';
import { classicListener, defaultSettings } from '../classic-settings.ts';
import type { ClassicHealthCheck, ClassicPolicy, ClassicSettings } from '../model.ts';

/** This type's schema has strings where the API has numbers. */
export interface ClassicProperties extends ClassicPlacement, Tagged {
  LoadBalancerName?: string;
  Instances?: string[];
  Listeners: {
    Protocol: string;
    LoadBalancerPort: string;
    InstanceProtocol?: string;
    InstancePort: string;
    SSLCertificateId?: string;
    PolicyNames?: string[];
  }[];
  HealthCheck?: Record<keyof ClassicHealthCheck, string>;
  LBCookieStickinessPolicy?: { PolicyName?: string; CookieExpirationPeriod?: string }[];
  AppCookieStickinessPolicy?: { PolicyName: string; CookieName: string }[];
  Policies?: {
    PolicyName: string;
    PolicyType: string;
    Attributes: { Name?: string; Value?: string }[];
    InstancePorts?: string[];
  }[];
  ConnectionDrainingPolicy?: { Enabled: boolean; Timeout?: number };
  ConnectionSettings?: { IdleTimeout: number };
  CrossZone?: boolean;
  AccessLoggingPolicy?: { Enabled: boolean };
}

export function settingsFrom(properties: ClassicProperties): ClassicSettings {
  const { HealthCheck: check, ConnectionDrainingPolicy: draining } = properties;
  const defaults = defaultSettings(
    properties.Listeners.map((listener) =>
      classicListener({
        ...listener,
        LoadBalancerPort: integer('LoadBalancerPort', listener.LoadBalancerPort),
        InstancePort: integer('InstancePort', listener.InstancePort),
      }),
    ),
  );
  return {
    listeners: defaults.listeners,
    policies: policiesFrom(properties),
    healthCheck: check ? healthCheckFrom(check) : defaults.healthCheck,
    draining: { ...defaults.draining, ...draining },
    idleSeconds: properties.ConnectionSettings?.IdleTimeout ?? defaults.idleSeconds,
    crossZone: properties.CrossZone ?? defaults.crossZone,
  };
}

function healthCheckFrom(check: Record<keyof ClassicHealthCheck, string>): ClassicHealthCheck {
  return {
    Target: check.Target,
    Interval: integer('Interval', check.Interval),
    Timeout: integer('Timeout', check.Timeout),
    HealthyThreshold: integer('HealthyThreshold', check.HealthyThreshold),
    UnhealthyThreshold: integer('UnhealthyThreshold', check.UnhealthyThreshold),
  };
}

function policiesFrom(properties: ClassicProperties): ClassicPolicy[] {
  const { LBCookieStickinessPolicy = [], AppCookieStickinessPolicy = [], Policies = [] } = properties;
  return [
    ...LBCookieStickinessPolicy.map(({ PolicyName = '', CookieExpirationPeriod }) =>
      balancerCookie(PolicyName, CookieExpirationPeriod),
    ),
    ...AppCookieStickinessPolicy.map(({ PolicyName, CookieName }) => appCookie(PolicyName, CookieName)),
    ...Policies.map(({ PolicyName: name, PolicyType, Attributes, InstancePorts = [] }): ClassicPolicy => {
      const attribute = (wanted: string): string | undefined => Attributes.find(({ Name }) => Name === wanted)?.Value;
      if (PolicyType === 'LBCookieStickinessPolicyType')
        return balancerCookie(name, attribute('CookieExpirationPeriod'));
      if (PolicyType === 'AppCookieStickinessPolicyType') return appCookie(name, attribute('CookieName') ?? '');
      const instancePorts = InstancePorts.map((port) => integer('InstancePorts', port));
      return { name, kind: 'other', proxyProtocol: attribute('ProxyProtocol') === 'true', instancePorts };
    }),
  ];
}

function balancerCookie(name: string, period: string | undefined): ClassicPolicy {
  return { name, kind: 'balancer-cookie', seconds: period ? integer('CookieExpirationPeriod', period) : undefined };
}

function appCookie(name: string, cookieName: string): ClassicPolicy {
  return { name, kind: 'app-cookie', cookieName };
}

function integer(property: string, text: string): number {
  if (/^\d{1,10}$/.test(text)) return Number(text);
  throw validationError(`Encountered non numeric value for property ${property}`);
}
