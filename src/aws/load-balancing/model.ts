import type { Action, RuleCondition } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { BalancerKind } from '../../protocol/router/balancer-plan.ts';
import type { Entity } from '../ec2/model.ts';

export type Attributes = Record<string, string>;

/** Every `id` here is an ARN, except a registration's. A balancer's subnets and groups are those of its interfaces. */
export interface Balancer extends Entity {
  vpcId: string;
  /** A gateway balancer is only a record: routers are not told of it. */
  kind: BalancerKind | 'gateway';
  name: string;
  scheme: string;
  dnsName: string;
  createdAt: number;
  /** The attributes that were set. A classic balancer keeps its own in `classic`. */
  attributes: Attributes;
  classic?: ClassicSettings;
}

export type ClassicBalancer = Balancer & { classic: ClassicSettings };

export interface ClassicSettings {
  listeners: ClassicListener[];
  policies: ClassicPolicy[];
  healthCheck: ClassicHealthCheck;
  draining: { Enabled: boolean; Timeout: number };
  idleSeconds: number;
  crossZone: boolean;
}

export interface ClassicListener {
  Protocol: string;
  LoadBalancerPort: number;
  InstanceProtocol: string;
  InstancePort: number;
  SSLCertificateId?: string;
  PolicyNames: string[];
}

export type ClassicPolicy = { name: string } & (
  | { kind: 'balancer-cookie'; seconds?: number }
  | { kind: 'app-cookie'; cookieName: string }
  | { kind: 'other'; proxyProtocol: boolean; instancePorts: number[] }
);

export interface ClassicHealthCheck {
  Target: string;
  Interval: number;
  Timeout: number;
  HealthyThreshold: number;
  UnhealthyThreshold: number;
}

/** A target group's health check, under the API's names. */
export interface HealthCheck {
  HealthCheckEnabled: boolean;
  HealthCheckProtocol?: string;
  HealthCheckPort?: string;
  HealthCheckPath?: string;
  HealthCheckIntervalSeconds: number;
  HealthCheckTimeoutSeconds: number;
  HealthyThresholdCount: number;
  UnhealthyThresholdCount: number;
  Matcher?: { HttpCode?: string; GrpcCode?: string };
}

export interface TargetGroup extends Entity {
  name: string;
  targetType: string;
  /** The protocol, the port and the VPC are unset for Lambda functions. */
  protocol?: string;
  port?: number;
  protocolVersion?: string;
  healthCheck: HealthCheck;
  attributes: Attributes;
}

export interface Listener extends Entity {
  vpcId: string;
  balancerId: string;
  protocol: string;
  port: number;
  /** Only the default certificate is kept. */
  certificateArn?: string;
  sslPolicy?: string;
  actions: Action[];
  attributes: Attributes;
}

export interface Rule extends Entity {
  vpcId: string;
  listenerId: string;
  priority: number;
  conditions: RuleCondition[];
  actions: Action[];
}

/** A target's membership of a pool: a target group or a classic balancer. */
export interface Registration extends Entity {
  poolId: string;
  /** An instance's id, an address or an ARN. */
  targetId: string;
  port?: number;
  /** When its remaining connections are cut off. It is set once the target is deregistered. */
  drainingUntil?: number;
}
