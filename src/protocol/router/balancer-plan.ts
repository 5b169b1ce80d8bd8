export type BalancerKind = 'application' | 'network' | 'classic';

/** All that a load balancer's program must know. */
export interface BalancerPlan {
  id: string;
  kind: BalancerKind;
  /** The balancer has a node in each of its subnets. The network plan lists each among its guests, under this id. */
  nodeIds: string[];
  /** What its certificate names. */
  hosts: string[];
  idleSeconds: number;
  http: HttpSettings;
  listeners: ListenerPlan[];
  pools: PoolPlan[];
}

export interface HttpSettings {
  forwardedFor: string;
  forwardsClientPort: boolean;
  http2: boolean;
}

export interface ListenerPlan {
  port: number;
  protocol: 'http' | 'tcp' | 'udp';
  secure: boolean;
  /** The rules, in the order in which they are tried. The last has no condition. */
  rules: RulePlan[];
  /** Headers to set on every response. */
  responseHeaders?: Record<string, string>;
}

export interface RulePlan {
  conditions: ConditionPlan[];
  action: ForwardPlan | RedirectPlan | FixedResponsePlan;
}

/** Any one of a condition's values must match. Patterns are regular expressions. */
export type ConditionPlan =
  | { field: 'host' | 'path' | 'method'; patterns: string[] }
  | { field: 'header'; name: string; patterns: string[] }
  | { field: 'query'; pairs: { key: string; value: string }[] }
  | { field: 'source'; cidrs: string[] };

export interface ForwardPlan {
  kind: 'forward';
  destinations: Destination[];
  /** Keeps a client with one destination. */
  stickiness?: CookiePlan;
}

/** How a target is connected to. */
export interface Dialing {
  /** Unset for the target's own. */
  port?: number;
  secure: boolean;
  proxyProtocol?: 1 | 2;
}

export interface Destination extends Dialing {
  poolId: string;
  weight: number;
  /** Keeps a client with one target. */
  stickiness?: CookiePlan | 'source';
}

export interface CookiePlan {
  name: string;
  /** Unset for a cookie that ends with the browser's session. */
  seconds?: number;
  /** The application's cookie that it accompanies, where it is set only with one. */
  follows?: string;
}

/** Each part may hold `#{protocol}`, `#{host}`, `#{port}`, `#{path}` and `#{query}`. */
export interface RedirectPlan {
  kind: 'redirect';
  status: number;
  protocol: string;
  host: string;
  port: string;
  path: string;
  query: string;
}

export interface FixedResponsePlan {
  kind: 'fixed';
  status: number;
  contentType: string;
  body: string;
}

/** A target group, or a classic balancer's instances. */
export interface PoolPlan {
  id: string;
  leastBusy: boolean;
  check: HealthCheckPlan;
  targets: TargetPlan[];
}

export interface HealthCheckPlan extends Dialing {
  /** Unset for a check that only connects. */
  http?: { path: string; statuses: [from: number, to: number][] };
  intervalMs: number;
  timeoutMs: number;
  healthyThreshold: number;
  unhealthyThreshold: number;
}

export interface TargetPlan {
  /** The id of the registration, so a target that is registered again starts afresh. */
  id: string;
  address: string;
  port: number;
  /** The address of the node that connects to it. */
  source: string;
  draining: boolean;
  /** Where AWS would show it the client's address: the ranges that its security groups admit. */
  admittedClients?: string[];
}

/** Why a health check failed: no answer, no listener, a broken exchange, or a status that does not match. */
export type CheckFailure = 'timeout' | 'refused' | 'broken' | number;

export interface TargetReport {
  state: 'initial' | 'healthy' | 'unhealthy';
  /** How the latest check went. Unset until one has ended. */
  lastCheck?: 'passed' | CheckFailure;
  /** It is draining, and has no request or connection left. */
  drained?: boolean;
}

/** The health of each target, by its id. */
export type HealthReport = Record<string, TargetReport>;
