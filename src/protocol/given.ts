import type { JsonObject } from './json.ts';

// What a template expects to find in the account. The command line reads it from a file, and the server makes it so.

export interface GivenItem {
  /** Its id, name or key. */
  name: string;
  /** `file:line`, for messages. */
  at: string;
}

export interface GivenVpc extends GivenItem {
  cidr?: string;
}

export interface GivenSubnet extends GivenItem {
  /** The default VPC if unset. */
  vpc?: string;
  cidr?: string;
  zone?: string;
  /** Where its default route leads. */
  wayOut: 'gateway' | 'nat' | 'none';
  routeTable?: string;
}

export interface GivenSecurityGroup extends GivenItem {
  vpc?: string;
  groupName?: string;
  /** `from` is an IPv4 block or a group's id. */
  ingress: { protocol: string; fromPort?: number; toPort?: number; from: string }[];
}

export interface GivenHostedZone extends GivenItem {
  domain: string;
  /** Set for a private zone. */
  vpc?: string;
}

export interface GivenKeyPair extends GivenItem {
  publicKey?: string;
}

export interface GivenValue extends GivenItem {
  value: string;
}

export interface GivenParameter extends GivenValue {
  type: string;
}

/** `file` is an absolute path. The server runs on the same host as the same user, and reads it itself. */
export type GivenObject = GivenItem & ({ text: string } | { file: string });

export interface GivenBucket extends GivenItem {
  public: boolean;
  objects: GivenObject[];
}

/** Its name is a logical id, behind those of the nested stacks it is in. */
export interface GivenCustomResource extends GivenItem {
  physicalId?: string;
  attributes: JsonObject;
}

export interface Given {
  vpcs: GivenVpc[];
  subnets: GivenSubnet[];
  securityGroups: GivenSecurityGroup[];
  hostedZones: GivenHostedZone[];
  keyPairs: GivenKeyPair[];
  ssmParameters: GivenParameter[];
  secrets: GivenValue[];
  exports: GivenValue[];
  buckets: GivenBucket[];
  customResources: GivenCustomResource[];
}

export interface GivenRequest {
  region: string;
  /** The stack that the custom resources belong to. */
  stack: string;
  given: Given;
}
