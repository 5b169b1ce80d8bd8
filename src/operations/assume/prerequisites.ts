import { hash } from 'node:crypto';
import { CERTIFICATE_ARN } from '../../aws/acm/acm.ts';
import { EVERYWHERE } from '../../aws/ec2/cidr.ts';
import { derivedId } from '../../aws/ec2/ids.ts';
import { KEY_NAME } from '../../aws/kms/kms.ts';
import { queueUrl } from '../../aws/sqs/queues.ts';
import { isAwsDocumentName, slipForAwsDocument } from '../../bootstrap/aws-documents.ts';
import { bareName } from '../../lib/dns-zones.ts';
import { arn, availabilityZonesOf } from '../../lib/regions.ts';
import { type Given, type GivenSubnet, noGivens } from '../../protocol/control/given.ts';
import type { Account, Section } from './account.ts';

/** Every name that is made up has this in it. */
export const NAME = 'assumed';

/** An id that no public image has, so that the bootstrap decides which system boots. */
export const ANY_IMAGE = 'ami-0123456789abcdef0';

/** The name of the secret whose ARN is made up, with the ending that an ARN has. */
export const ANY_SECRET = `${NAME}-AbCdEf`;

/** Nothing says what the real group admits or the real role allows, and a guess must not be blamed on the template. */
const OPEN = [{ protocol: 'all', fromPort: -1, toPort: -1, from: EVERYWHERE }];
const ALMIGHTY = { trusts: ['ec2', 'lambda', 'autoscaling', 'ssm', 'states'], policies: ['AdministratorAccess'] };

const QUEUE_OR_TOPIC = /^[\w-]{1,250}(\.fifo)?$/;
const IAM_NAME = /^(?:arn:[\w-]+:iam::(\d+):[\w-]+(\/(?:[!-~]+\/)?))?([\w+=,.@-]{1,64})$/;

type Item<S extends Section> = Omit<Given[S][number], 'at'>;

/** Says why a name must not be made up, if it is the template's own or looks like a slip. */
export type Objection = (section: Section, name: string) => string | undefined;

/** Collects the givens that a deployment lacks. The same template and stack name always get the same ids. */
export class Prerequisites {
  readonly zones: string[];
  /** The first two numbers of the addresses that are made up. */
  network = '10.0';
  arm = false;
  /** The VPC that the template's known values are in, which what is made up must share. */
  knownVpc: string | undefined;
  objection: Objection = () => undefined;
  /** A made-up value is the ARN of `ANY_SECRET`. */
  needsSecret = false;
  /** What was not made up, and why. */
  readonly withheld = new Set<string>();
  readonly given = noGivens();
  private readonly subnetWishes = new Map<string, Partial<GivenSubnet>>();
  private readonly names = new Set<string>();

  constructor(
    readonly account: Account,
    readonly region: string,
    private readonly stackName: string,
  ) {
    this.zones = availabilityZonesOf(region);
  }

  id(prefix: string, key: string | number): string {
    return derivedId(prefix, `assumed ${this.stackName} ${key}`);
  }

  arn(service: string, resource: string, account = this.account.id): string {
    const { region } = this;
    if (service === 's3') return arn({ service, resource, partitionFrom: region });
    return arn({ service, resource, account, ...(service === 'iam' ? { partitionFrom: region } : { region }) });
  }

  balancingArn(kind: 'targetgroup' | 'loadbalancer' | 'listener', nth: number): string {
    const digits = (key: string | number): string => hash('sha256', `${this.stackName} ${key}`).slice(0, 16);
    const balancer = `app/assumed-${digits('').slice(0, 8)}/${digits('')}`;
    const paths = {
      targetgroup: `assumed-${digits(nth).slice(0, 8)}/${digits(nth)}`,
      loadbalancer: balancer,
      listener: `${balancer}/${digits(nth)}`,
    };
    return this.arn('elasticloadbalancing', `${kind}/${paths[kind]}`);
  }

  zone(nth: number): string {
    return this.zones[nth % this.zones.length]!;
  }

  vpc(): string {
    return this.knownVpc ?? this.id('vpc', 0);
  }

  subnet(isPrivate: boolean, nth: number): string {
    const id = this.id('subnet', `${isPrivate} ${nth}`);
    this.wish(id, { wayOut: isPrivate ? 'nat' : 'gateway', zone: this.zone(nth) });
    return id;
  }

  /** Notes what a subnet must be like, if it turns out to be made. */
  wish(subnetId: string, settings: Partial<GivenSubnet>): void {
    this.subnetWishes.set(subnetId, { ...this.subnetWishes.get(subnetId), ...settings });
  }

  /** Says whether the item is new, and nothing speaks against it. `alias` is another name under which it may exist. */
  add<S extends Section>(section: S, item: Item<S>, alias = item.name): boolean {
    const key = `${section} ${alias}`;
    if (this.names.has(key) || this.account.has(section, alias)) return false;
    const objection = this.objection(section, alias);
    if (objection) this.withheld.add(objection);
    if (objection !== undefined) return false;
    this.names.add(key);
    (this.given[section] as object[]).push({ ...item, at: '--assume' });
    return true;
  }

  keyPair(name: string): void {
    if (/^[ -~]{1,255}$/.test(name)) this.add('keyPairs', { name });
  }

  key(name: string): void {
    if (KEY_NAME.test(name) && !name.includes('alias/aws/')) this.add('keys', { name, aliases: [], secrets: [] });
  }

  ssmDocument(name: string): void {
    if (/^[\w.-]{3,128}$/.test(name) && !isAwsDocumentName(name) && !slipForAwsDocument(name))
      this.add('ssmDocuments', { name });
  }

  certificate(name: string): void {
    if (CERTIFICATE_ARN.test(name)) this.add('certificates', { name, domains: [] });
  }

  groupCalled(groupName: string): void {
    if (!/^(?!sg-|default$)[\w .:/()#,@+=-]{1,255}$/.test(groupName)) return;
    this.add('securityGroups', { name: this.id('sg', groupName), groupName, ingress: OPEN }, groupName);
  }

  bucket(name: string): void {
    if (/^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/.test(name))
      this.add('buckets', { name, public: false, objects: [], assumed: name.includes(NAME) ? 'invented' : 'named' });
  }

  upload(bucket: string, key: string, file: string): void {
    this.bucket(bucket);
    const objects = this.given.buckets.find(({ name }) => name === bucket)?.objects;
    if (objects && !objects.some(({ name }) => name === key)) objects.push({ name: key, at: file, file });
  }

  hostedZone(domain: string, id?: string): void {
    const zones = this.given.hostedZones;
    const earlier = zones.find(({ name }) => name === id);
    // The records in a zone say better what it is called than a guess did.
    if (earlier && !bareName(domain).endsWith(earlier.domain)) earlier.domain = bareName(domain);
    if (id === undefined && zones.some((zone) => zone.domain === bareName(domain))) return;
    if (!/^([\w-]+\.)*[\w-]+\.?$/.test(domain) || !/^Z[\dA-Z]{1,31}$/.test(id ?? 'Z0')) return;
    const name = id ?? `Z${hash('sha256', bareName(domain)).slice(0, 13).toUpperCase()}`;
    this.add('hostedZones', { name, domain: bareName(domain) }, id ?? bareName(domain));
  }

  role(nameOrArn: string): void {
    const entity = this.iamEntity(nameOrArn);
    if (entity) this.add('roles', { ...entity, ...ALMIGHTY });
  }

  instanceProfile(nameOrArn: string): void {
    const entity = this.iamEntity(nameOrArn);
    if (entity && this.add('instanceProfiles', { ...entity, role: NAME })) this.role(NAME);
  }

  identity(section: 'users' | 'groups', nameOrArn: string): void {
    const entity = this.iamEntity(nameOrArn);
    if (entity) this.add(section, entity);
  }

  function(nameOrArn: string): void {
    const name = nameOrArn.replace(this.arn('lambda', 'function:'), '');
    if (/^[\w-]{1,64}$/.test(name) && this.add('functions', { name, role: NAME })) this.role(NAME);
  }

  queueUrl(name: string): string {
    return queueUrl(this.region, this.account.id, name);
  }

  /** A function's log group is not there until the function first runs, so to expect it is a fault. */
  logGroup(name: string): void {
    if (/^(?!\/aws\/lambda\/)[\w./#-]{1,512}$/.test(name)) this.add('logGroups', { name });
  }

  classicLoadBalancer(name: string): void {
    if (/^[a-z\d]([a-z\d-]{0,30}[a-z\d])?$/i.test(name)) this.addInSubnets('classicLoadBalancers', name);
  }

  dbParameterGroup(name: string, engine: string, version: string): void {
    const series = version.split('.', engine === 'postgres' ? 1 : 2).join('.');
    const family = `${engine}${engine.includes('-') && series ? '-' : ''}${series}`;
    if (engine && /^[a-z][a-z\d-]{0,254}$/i.test(name)) this.add('dbParameterGroups', { name, family });
  }

  policy(policyArn: string): void {
    const [, account, path, name] = IAM_NAME.exec(policyArn) ?? [];
    if (name && account === this.account.id) this.add('policies', { name, path });
  }

  /** The id that a VPC's given NAT gateway has. A private subnet brings it. */
  natGateway(): string {
    return derivedId('nat', this.vpc());
  }

  dbSubnetGroup(name: string): void {
    if (/^[\w .-]{1,255}$/.test(name)) this.addInSubnets('dbSubnetGroups', name);
  }

  launchTemplate(name: string, templateName?: string): void {
    const instanceType = this.arm ? 't4g.micro' : 't3.micro';
    this.add('launchTemplates', { name, templateName, imageId: ANY_IMAGE, instanceType }, templateName);
  }

  /** Makes what a text names, if it is an id or an ARN of a kind that can be given. */
  identified(name: string): void {
    if (name.startsWith('arn:')) return this.withArn(name);
    if (name.startsWith(this.queueUrl(''))) return this.withArn(this.arn('sqs', name.replace(this.queueUrl(''), '')));
    const prefix = /^([a-z]+)-([\da-f]{8}|[\da-f]{17})$/.exec(name)?.[1];
    if (prefix && ['subnet', 'sg', 'rtb', 'acl'].includes(prefix)) this.knownVpc ??= this.account.vpcOf(name);
    if (prefix === 'vpc' && name !== this.id('vpc', 1)) this.knownVpc ??= name;
    if (prefix === 'vpc') this.add('vpcs', { name });
    if (prefix === 'subnet') this.add('subnets', { name, wayOut: 'gateway' });
    if (prefix === 'rtb') this.add('routeTables', { name });
    if (prefix === 'acl') this.add('networkAcls', { name });
    if (prefix === 'igw') this.add('internetGateways', { name });
    if (prefix === 'sg') this.add('securityGroups', { name, ingress: OPEN });
    if (prefix === 'eipalloc') this.add('addresses', { name });
    if (name === this.natGateway()) this.someSubnets(true);
    if (prefix === 'lt') this.launchTemplate(name);
    if (
      (prefix === 'eni' || prefix === 'fs') &&
      !this.account.has(prefix === 'fs' ? 'fileSystems' : 'networkInterfaces', name)
    ) {
      const securityGroups = [this.id('sg', 'shared')];
      const subnets = this.someSubnets(false);
      this.identified(securityGroups[0]!);
      if (prefix === 'eni') this.add('networkInterfaces', { name, subnet: subnets[0]!, securityGroups });
      else this.add('fileSystems', { name, subnets, securityGroups });
    }
  }

  /** Puts all that was made up in one VPC. `cidr` is the block that the template's own addresses need it to have. */
  finish(inDefaultVpc: boolean, cidr: string | undefined): Given {
    const { given } = this;
    const members = [given.subnets, given.routeTables, given.internetGateways, given.networkAcls, given.targetGroups]
      .flat()
      .concat(given.securityGroups.filter(({ groupName }) => !groupName));
    if (members.length > 0 && (this.knownVpc || !inDefaultVpc)) this.identified(this.vpc());
    for (const member of members) member.vpc = this.knownVpc;
    for (const subnet of given.subnets) Object.assign(subnet, this.subnetWishes.get(subnet.name));
    for (const [index, vpc] of given.vpcs.entries()) {
      vpc.cidr = vpc.name === this.knownVpc ? (cidr ?? `${this.network}.0.0/16`) : `10.${101 + index}.0.0/16`;
    }
    return given;
  }

  private iamEntity(nameOrArn: string): { name: string; path?: string } | undefined {
    const [, account = this.account.id, path, name] = IAM_NAME.exec(nameOrArn) ?? [];
    return name && account === this.account.id ? { name, path } : undefined;
  }

  private withArn(name: string): void {
    const [, , service, region, account, ...rest] = name.split(':');
    const resource = rest.join(':');
    if (account !== this.account.id || (service !== 'iam' && region !== this.region) || /[*?]/.test(resource)) return;
    if (service === 'iam' && /^role\/(?!aws-service-role\/)/.test(resource)) this.role(name);
    if (service === 'iam' && resource.startsWith('instance-profile/')) this.instanceProfile(name);
    if (service === 'iam' && resource.startsWith('user/')) this.identity('users', name);
    if (service === 'sns' && QUEUE_OR_TOPIC.test(resource)) this.add('topics', { name: resource });
    if (service === 'sqs' && QUEUE_OR_TOPIC.test(resource) && resource.length <= 80)
      this.add('queues', { name: resource });
    if (service === 'secretsmanager' && resource === `secret:${ANY_SECRET}`) this.needsSecret = true;
    if (service !== 'elasticloadbalancing') return;
    if (/^targetgroup\/[^/]+\/\w+$/.test(resource)) this.add('targetGroups', { name, port: 80, protocol: 'HTTP' });
    if (/^loadbalancer\/(app|net)\/[^/]+\/\w+$/.test(resource)) this.addInSubnets('loadBalancers', name);
    if (/^listener\/app\/[^/]+\/\w+\/\w+$/.test(resource)) {
      this.withArn(name.replace(':listener/', ':loadbalancer/').replace(/\/\w+$/, ''));
      // The template may add a listener of its own on port 80.
      this.add('listeners', { name, port: 8000 + this.given.listeners.length });
    }
  }

  /** The subnets are made only if the item is. A database's are private. */
  private addInSubnets(section: 'loadBalancers' | 'classicLoadBalancers' | 'dbSubnetGroups', name: string): void {
    const subnets: string[] = [];
    if (this.add(section, { name, subnets })) subnets.push(...this.someSubnets(section === 'dbSubnetGroups'));
  }

  private someSubnets(isPrivate: boolean): string[] {
    const ids = this.zones.slice(0, 3).map((_, nth) => this.subnetOf(isPrivate, nth));
    for (const id of ids) this.identified(id);
    return ids;
  }

  /** Like `subnet`, but keeps what the template has asked of it. */
  private subnetOf(isPrivate: boolean, nth: number): string {
    const id = this.id('subnet', `${isPrivate} ${nth}`);
    return this.subnetWishes.has(id) ? id : this.subnet(isPrivate, nth);
  }
}
