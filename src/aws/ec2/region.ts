import type { ZonePlan } from '../../protocol/router/zone-plan.ts';
import type { Store } from '../../store/store.ts';
import { Kms } from '../kms/kms.ts';
import type { DiskWork } from './disk-work.ts';
import type * as model from './model.ts';
import type { OwnImage } from './own-images.ts';
import { Table } from './table.ts';

/** What a region needs to know of the world outside it. */
export interface Account {
  id: string;
  findInstanceProfile(nameOrArn: string): { arn: string; id: string; roleName?: string } | undefined;
  ssmValue(region: string, name: string): string | undefined;
  /** Returns the hosted zones that a VPC's resolver answers from. */
  zonesOf(vpc: model.Vpc): ZonePlan[];
  /** Returns a public address that nothing in any region holds. */
  freePublicAddress(): string;
  /** Whether instances boot, or are only records. */
  boots: boolean;
  /** Throws unless this many more instances may run. */
  checkCapacity(more: number): void;
  disks: DiskWork;
}

/** All that EC2 holds in one region. The functions that act on it are synchronous, so each is one atomic write. */
export class Region {
  readonly vpcs: Table<model.Vpc>;
  readonly subnets: Table<model.Subnet>;
  readonly gateways: Table<model.InternetGateway>;
  readonly routeTables: Table<model.RouteTable>;
  readonly associations: Table<model.RouteTableAssociation>;
  readonly groups: Table<model.SecurityGroup>;
  readonly addresses: Table<model.ElasticAddress>;
  readonly endpoints: Table<model.VpcEndpoint>;
  readonly endpointServices: Table<model.EndpointService>;
  readonly natGateways: Table<model.NatGateway>;
  readonly acls: Table<model.NetworkAcl>;
  readonly aclAssociations: Table<model.AclAssociation>;
  readonly interfaces: Table<model.NetworkInterface>;
  readonly keyPairs: Table<model.KeyPair>;
  readonly launchTemplates: Table<model.LaunchTemplate>;
  readonly instances: Table<model.Instance>;
  readonly volumes: Table<model.Volume>;
  readonly snapshots: Table<model.Snapshot>;
  readonly images: Table<OwnImage>;
  readonly tables: Table<model.Entity>[] = [];
  readonly kms: Kms;

  constructor(
    readonly name: string,
    readonly account: Account,
    store: Store,
    /** Says that a VPC's network plan may have changed. */
    readonly onChange: (vpcId: string) => void,
  ) {
    this.kms = new Kms(store, account.id);
    const open = <T extends model.Entity>(type: string, prefix: string, code: string, noun: string): Table<T> => {
      const table = new Table({ type, prefix, code, noun }, store.collection<T>(`ec2.${type}`), name, onChange);
      this.tables.push(table);
      return table;
    };
    this.vpcs = open('vpc', 'vpc', 'InvalidVpcID', 'vpc ID');
    this.subnets = open('subnet', 'subnet', 'InvalidSubnetID', 'subnet ID');
    this.gateways = open('internet-gateway', 'igw', 'InvalidInternetGatewayID', 'internetGateway ID');
    this.routeTables = open('route-table', 'rtb', 'InvalidRouteTableID', 'routeTable ID');
    this.associations = open('route-table-association', 'rtbassoc', 'InvalidAssociationID', 'association ID');
    this.groups = open('security-group', 'sg', 'InvalidGroup', 'security group');
    this.addresses = open('elastic-ip', 'eipalloc', 'InvalidAllocationID', 'allocation ID');
    // This comes before the endpoints' table, whose prefix its ids have too.
    this.endpointServices = open(
      'vpc-endpoint-service',
      'vpce-svc',
      'InvalidVpcEndpointServiceId',
      'Vpc Endpoint Service Id',
    );
    this.endpoints = open('vpc-endpoint', 'vpce', 'InvalidVpcEndpointId', 'Vpc Endpoint Id');
    this.natGateways = open('natgateway', 'nat', 'InvalidNatGatewayID', 'natGateway ID');
    this.acls = open('network-acl', 'acl', 'InvalidNetworkAclID', 'networkAcl ID');
    this.aclAssociations = open('network-acl-association', 'aclassoc', 'InvalidAssociationID', 'association ID');
    this.interfaces = open('network-interface', 'eni', 'InvalidNetworkInterfaceID', 'networkInterface ID');
    this.keyPairs = open('key-pair', 'key', 'InvalidKeyPair', 'key pair');
    this.launchTemplates = open('launch-template', 'lt', 'InvalidLaunchTemplateId', 'launch template ID');
    this.instances = open('instance', 'i', 'InvalidInstanceID', 'instance ID');
    this.volumes = open('volume', 'vol', 'InvalidVolume', 'volume');
    this.snapshots = open('snapshot', 'snap', 'InvalidSnapshot', 'snapshot');
    this.images = open('image', 'ami', 'InvalidAMIID', 'image id');
  }

  /** Returns the table that would hold this id. */
  tableOf(id: string): Table<model.Entity> | undefined {
    return this.tables.find((table) => id.startsWith(`${table.kind.prefix}-`));
  }

  /** The instances that still hold an address, a subnet and security groups. */
  liveInstances(): model.Instance[] {
    return this.instances.list().filter((instance) => instance.state !== 'terminated');
  }
}
