import type { JsonObject } from '../../lib/json.ts';

// What a template expects to find in the account. The command line reads it from a file, and the server makes it so.

export interface GivenItem {
  /** The given's id, name or key. */
  name: string;
  /** Where it is written, as `file:line`, for messages. */
  at: string;
}

export interface GivenVpc extends GivenItem {
  cidr?: string;
}

export interface GivenSubnet extends GivenItem {
  /** If this is unset, it is in the default VPC. */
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
  /** Only a private zone has this. */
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
  /** The key of a SecureString. */
  key?: string;
}

/** `file` is an absolute path. The server runs on the same host as the same user, and reads it itself. */
export type GivenObject = GivenItem & ({ text: string } | { file: string });

export interface GivenBucket extends GivenItem {
  public: boolean;
  objects: GivenObject[];
  /** `--assume` made it. If the template `named` it, an object that it lacks may well be in the real one. */
  assumed?: 'named' | 'invented';
}

/** Its name is a logical id, behind those of the nested stacks it is in. */
export interface GivenCustomResource extends GivenItem {
  physicalId?: string;
  attributes: JsonObject;
  /** An assumed answer is forgotten with its stack. */
  assumed?: boolean;
}

/** If `vpc` is unset, it is in the default VPC. */
export interface GivenInVpc extends GivenItem {
  vpc?: string;
}

export interface GivenInSubnets extends GivenItem {
  subnets: string[];
}

export interface GivenNetworkInterface extends GivenItem {
  subnet: string;
  securityGroups: string[];
}

export interface GivenLaunchTemplate extends GivenItem {
  templateName?: string;
  imageId: string;
  instanceType: string;
}

export interface GivenRole extends GivenItem {
  path?: string;
  /** The services that may assume it, such as `ec2`. */
  trusts: string[];
  /** The names of AWS's managed policies. */
  policies: string[];
}

export interface GivenInstanceProfile extends GivenItem {
  path?: string;
  role: string;
}

export interface GivenTargetGroup extends GivenInVpc {
  port: number;
  protocol: string;
}

export interface Given {
  vpcs: GivenVpc[];
  subnets: GivenSubnet[];
  routeTables: GivenInVpc[];
  internetGateways: GivenInVpc[];
  /** An ACL admits what no entry of a template's denies. */
  networkAcls: GivenInVpc[];
  securityGroups: GivenSecurityGroup[];
  networkInterfaces: GivenNetworkInterface[];
  launchTemplates: GivenLaunchTemplate[];
  /** These three are named by their ARNs. A listener's ARN says which balancer it is of. */
  targetGroups: GivenTargetGroup[];
  loadBalancers: GivenInSubnets[];
  listeners: (GivenItem & { port: number })[];
  classicLoadBalancers: GivenInSubnets[];
  dbSubnetGroups: GivenInSubnets[];
  dbParameterGroups: (GivenItem & { family: string })[];
  /** A file system has a mount target in each of its subnets. */
  fileSystems: (GivenInSubnets & { securityGroups: string[] })[];
  /** Elastic IP addresses, by allocation id. */
  addresses: GivenItem[];
  /** A managed policy allows everything. */
  policies: (GivenItem & { path?: string })[];
  roles: GivenRole[];
  instanceProfiles: GivenInstanceProfile[];
  users: (GivenItem & { path?: string })[];
  groups: (GivenItem & { path?: string })[];
  topics: GivenItem[];
  /** S3 and SNS may send to a queue. */
  queues: GivenItem[];
  logGroups: GivenItem[];
  /** A function has no code, so nothing runs it. */
  functions: (GivenItem & { role: string })[];
  /** Only a document's name is given, so nothing runs it. */
  ssmDocuments: GivenItem[];
  /** A key is named by its id, its ARN or an alias. `secrets` are the given ones that it protects. */
  keys: (GivenItem & { aliases: string[]; secrets: string[] })[];
  /** A certificate is named by its ARN. */
  certificates: (GivenItem & { domains: string[] })[];
  hostedZones: GivenHostedZone[];
  keyPairs: GivenKeyPair[];
  ssmParameters: GivenParameter[];
  secrets: GivenValue[];
  exports: GivenValue[];
  buckets: GivenBucket[];
  customResources: GivenCustomResource[];
}

export function noGivens(): Given {
  return {
    vpcs: [],
    subnets: [],
    routeTables: [],
    internetGateways: [],
    networkAcls: [],
    securityGroups: [],
    networkInterfaces: [],
    launchTemplates: [],
    targetGroups: [],
    loadBalancers: [],
    listeners: [],
    classicLoadBalancers: [],
    dbSubnetGroups: [],
    dbParameterGroups: [],
    fileSystems: [],
    addresses: [],
    policies: [],
    roles: [],
    instanceProfiles: [],
    users: [],
    groups: [],
    topics: [],
    queues: [],
    logGroups: [],
    functions: [],
    ssmDocuments: [],
    keys: [],
    certificates: [],
    hostedZones: [],
    keyPairs: [],
    ssmParameters: [],
    secrets: [],
    exports: [],
    buckets: [],
    customResources: [],
  };
}

export interface GivenRequest {
  region: string;
  /** The stack that the custom resources belong to. */
  stack: string;
  given: Given;
}
