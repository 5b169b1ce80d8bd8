import type { DistributionConfig, ProtocolSettings } from '../../schemas/requests/distributions.ts';

// CloudFront's records keep the shapes that templates give them.

export interface Distribution {
  id: string;
  /** Its public address, which is also its domain name. */
  address: string;
  stackId: string;
  logicalId: string;
  config: DistributionConfig;
}

/** Which headers, cookies or query strings pass: these names or, with `except`, all others. */
export interface Selection {
  names: string[];
  except?: boolean;
}

/** What a cache policy or an origin request policy passes to the origin. */
export interface Forwarding {
  headers?: Selection;
  cookies?: Selection;
  queries?: Selection;
  /** The headers that CloudFront adds, besides those that `headers` names. */
  added?: string[];
  /** The encodings that it asks for, if the viewer does. */
  encodings?: string[];
}

export type PolicyKind = 'cache' | 'origin-request';

export interface Policy extends Forwarding {
  id: string;
  kind: PolicyKind;
  name: string;
}

export interface VpcOrigin extends ProtocolSettings {
  id: string;
  /** The ARN of an instance or a load balancer. */
  Arn: string;
  region: string;
  vpcId: string;
}
