import type { GuestImage } from '../../compute/images/images.ts';
import type { GuestKind } from '../../lib/guest-kinds.ts';
import type { JsonObject, JsonPath } from '../../lib/json.ts';
import type { Tag } from '../common/tags.ts';
import type { GuestNeed } from './guest-kind.ts';
import type { ImageChoice } from './image-choice.ts';
import type { LaunchData } from './launch-data.ts';

// These are EC2's stored documents.

/** What every stored EC2 document has. */
export interface Entity {
  id: string;
  tags: Tag[];
  /** The tag keys that a template set, and that its next update may therefore remove. */
  declaredTagKeys?: string[];
  /** The VPC whose network plan this can affect. */
  vpcId?: string;
}

export interface Vpc extends Entity {
  vpcId: string;
  cidr: string;
  /** Blocks added after the first. */
  extraBlocks: { id: string; cidr: string }[];
  isDefault: boolean;
  dnsSupport: boolean;
  dnsHostnames: boolean;
  tenancy: string;
  defaultGroupId: string;
  mainRouteTableId: string;
  defaultAclId: string;
}

export interface Subnet extends Entity {
  vpcId: string;
  cidr: string;
  zone: string;
  isDefault: boolean;
  mapsPublicAddress: boolean;
}

/** An internet gateway's `vpcId` is set while it is attached. */
export type InternetGateway = Entity;

/** What a route leads to, under the name that EC2's API gives that kind of target. */
export interface RouteTarget {
  kind: string;
  id: string;
}

export interface Route {
  /** An IPv4 or IPv6 block, or a prefix list's id. */
  destination: string;
  target: RouteTarget;
}

export interface RouteTable extends Entity {
  vpcId: string;
  /** The routes, except the local ones, which follow from the VPC. */
  routes: Route[];
}

export interface RouteTableAssociation extends Entity {
  vpcId: string;
  routeTableId: string;
  subnetId: string;
  /** The stack resource that made it. */
  owner?: string;
}

export type Direction = 'ingress' | 'egress';

export interface Peer {
  /** A `foreign-group` belongs to a recorded resource or to another account, and so has no members here. */
  kind: 'ipv4' | 'ipv6' | 'group' | 'foreign-group' | 'prefix-list';
  value: string;
}

export interface Rule {
  id: string;
  direction: Direction;
  /** `tcp`, `udp`, `icmp`, `icmpv6`, another protocol's number, or `-1` for all. */
  protocol: string;
  fromPort: number;
  toPort: number;
  peer: Peer;
  description?: string;
  /** `default` came with the group, and `inline` from the group's own properties in a template. */
  origin?: 'default' | 'inline';
}

export interface SecurityGroup extends Entity {
  vpcId: string;
  name: string;
  description: string;
  rules: Rule[];
  /**
   * The keys of the rules that the template wrote inline. Such a rule is still the template's to remove after it is
   * revoked and authorised again.
   */
  inlineKeys?: string[];
}

export interface KeyPair extends Entity {
  name: string;
  type: 'rsa' | 'ed25519';
  fingerprint: string;
  /** One line of `authorized_keys`. The private key is not kept. */
  publicKey: string;
  createdAt: number;
}

export interface ElasticAddress extends Entity {
  address: string;
  association?: { id: string; interfaceId: string };
}

export interface VpcEndpoint extends Entity {
  vpcId: string;
  /** The last part of the service's name: `s3`. */
  service: string;
  type: string;
  privateDns: boolean;
  routeTableIds: string[];
  securityGroupIds: string[];
  /** An interface endpoint has one interface in each of its subnets. */
  interfaces: { subnetId: string; privateAddress: string }[];
  /** An endpoint without a policy allows everything. */
  policy?: JsonObject;
  /** Store format 1 lacks this. */
  createdAt?: number;
}

/** It can be described, and carries nothing. */
export interface EndpointService extends Entity {
  acceptanceRequired: boolean;
  gatewayBalancerArns: string[];
  networkBalancerArns: string[];
}

export interface NatGateway extends Entity {
  vpcId: string;
  subnetId: string;
  privateAddress: string;
  interfaceId: string;
  /**
   * Set on a regional gateway, which is in no subnet. Its `subnetId` is its own id, and its private address is a
   * link-local one that only tells it from others.
   */
  regional?: { routeTableId: string; ownsAddress: boolean };
  /** The allocation of its elastic address. A private gateway has none. */
  allocationId?: string;
  createdAt: number;
}

/** What ModifyVolume can change, under the names of EC2's API. */
export interface VolumeSettings {
  VolumeType: string;
  Size: number;
  Iops?: number;
  Throughput?: number;
  MultiAttachEnabled: boolean;
}

export interface VolumeModification {
  at: number;
  original: VolumeSettings;
  target: VolumeSettings;
}

export interface VolumeAttachment {
  instanceId: string;
  device: string;
  attachedAt: number;
  deleteOnTermination: boolean;
  /** The instance was launched with it, so its metadata lists it. */
  mapped?: boolean;
}

/** What is known of the data in a volume or a snapshot. */
export interface Contents {
  /** A virtual machine has had it, or what it was copied from. Otherwise it is blank, and takes no room. */
  hasContents?: boolean;
  /** On AWS it would hold data that is not here: that of another account's snapshot, or of a container's image. */
  lacksData?: boolean;
  /** It holds a container's files, from which nothing can boot. */
  fromContainer?: boolean;
  /** Why its contents could not be copied into it, or are gone. */
  copyFailure?: string;
}

export interface Volume extends Entity, Contents {
  zone: string;
  settings: VolumeSettings;
  encrypted: boolean;
  kmsKeyId?: string;
  snapshotId?: string;
  /** The client token of the call that made it. */
  token?: string;
  createdAt: number;
  attachments: VolumeAttachment[];
  /** The instance whose root it was, until it is attached again. */
  formerRootOf?: string;
  /** The latest modification, and the others of the day before it, oldest first. */
  modifications: VolumeModification[];
}

export interface Snapshot extends Entity, Contents {
  volumeId: string;
  gib: number;
  encrypted: boolean;
  kmsKeyId?: string;
  description: string;
  createdAt: number;
  /** The resource whose `Snapshot` policy left it. */
  owner?: { stackName: string; logicalId: string };
}

export interface AclEntry {
  direction: Direction;
  number: number;
  allow: boolean;
  /** An IP protocol's number, or -1 for all. */
  protocol: number;
  /** The port range for TCP and UDP; type and code for ICMP; -1 for any. */
  from: number;
  to: number;
  /** An IPv4 or IPv6 block. */
  cidr: string;
}

export interface NetworkAcl extends Entity {
  vpcId: string;
  /** The entries, except the implicit last one, which denies everything else. */
  entries: AclEntry[];
}

/** A subnet without an association has its VPC's default ACL. */
export interface AclAssociation extends Entity {
  vpcId: string;
  aclId: string;
  subnetId: string;
}

/** An interface made on its own. One that an instance makes for itself is part of the instance's document. */
export interface NetworkInterface extends Entity {
  vpcId: string;
  subnetId: string;
  privateAddress: string;
  securityGroupIds: string[];
  sourceDestCheck: boolean;
  /** This is set on the interface of a load balancer's node. */
  balancer?: { id: string; publicAddress?: string };
  /**
   * This is set while a guest that is not an instance, such as a database's server, may run behind the interface.
   * `name` is that of its resource.
   */
  appliance?: { guestId: string; name: string; dnsName: string };
}

/** The stack resource that declares a launch template or a launch configuration. */
export interface Declaration {
  stackId: string;
  logicalId: string;
  userDataPath: JsonPath;
  metadata?: JsonObject;
}

export interface LaunchTemplateVersion {
  number: number;
  description?: string;
  createdAt: number;
  data: LaunchData;
}

export interface LaunchTemplate extends Entity {
  name: string;
  /** Version 1, which is the default, comes first. */
  versions: LaunchTemplateVersion[];
  declaration?: Declaration;
}

/** `pending`, `stopping` and `shutting-down` are intents, which a restarted server carries out. */
export type InstanceState = 'pending' | 'running' | 'stopping' | 'stopped' | 'shutting-down' | 'terminated';

export interface MetadataOptions {
  enabled: boolean;
  tokensRequired: boolean;
  servesTags: boolean;
  hopLimit: number;
}

/** What can change in an instance's life. */
export interface InstanceSettings {
  type: string;
  /** The user data, in base64. */
  userData?: string;
  instanceProfileArn?: string;
  securityGroupIds: string[];
  metadataOptions: MetadataOptions;
  protectedFromTermination: boolean;
  shutdownBehavior: 'stop' | 'terminate';
  sourceDestCheck: boolean;
}

export interface Instance extends Entity, InstanceSettings {
  region: string;
  token: string;
  stackId?: string;
  logicalId?: string;
  /** Set if RunInstances launched it. */
  reservation?: { id: string; index: number };
  /** The resource of its stack that holds its user data, when that is not its own. */
  launchedFrom?: Pick<Declaration, 'logicalId' | 'userDataPath'>;
  state: InstanceState;
  stateReason?: { code: string; message: string };
  launchedAt: number;
  terminatedAt?: number;
  /** Whether it is launched and still waits for its launcher to call `boot`. */
  held: boolean;

  imageId: string;
  /** For an image of the account's own, the one that it was first made from. */
  baseImageId?: string;
  imageChoice: ImageChoice;
  /** Store format 1 lacks this, and has only containers. */
  kind?: GuestKind;
  /** What it needs a virtual machine for, even if `--guests` gave it a container. */
  kernelNeed?: GuestNeed;
  /** The image is set once a guest may exist. Without one the instance is only a record. */
  image?: GuestImage;
  imageDescription?: string;
  /** Set once its guest has run. From then on a start must find that guest, and never makes another. */
  disk?: 'made' | 'lost';
  /** The user data that its guest ran at its first boot, which later changes to `userData` do not reach. */
  bootedUserData?: string;
  /** Whether `stackyard dev` has replaced its first guest. Nothing waits for the new guest's signals. */
  renewed?: boolean;
  /** Whether its group launched it as a Spot instance. None is ever interrupted. */
  spot?: boolean;
  /** Whether a termination hook holds it. */
  leavingGroup?: boolean;
  key?: { name: string; publicKey: string };
  /** The sum of its volumes' sizes, since all that is meant for any of them goes to a container's one disk. */
  diskGiB?: number;
  rootDevice?: string;
  /** The size of its root volume, and the other volumes that it has ever had. A diagnosis needs them once they are gone. */
  rootGiB?: number;
  dataDevices?: { device: string; lacksData?: boolean }[];
  /** Whether it has ever had a volume besides its root. A container has no device for one. */
  hadDataVolume?: boolean;

  vpcId: string;
  subnetId: string;
  zone: string;
  interfaceId: string;
  mac: string;
  privateAddress: string;
  /** Whether it gets a public address of its own while it runs without an elastic one. */
  wantsPublicAddress: boolean;
  publicAddress?: string;
}
