// Plausible values for parameters, exports and attributes, from where they are used and what they are called.
import { hash } from 'node:crypto';
import { EVERYWHERE } from '../../aws/ec2/cidr.ts';
import { partitionOf, zoneIdOf } from '../../lib/regions.ts';
import type { Place } from './places.ts';
import { ANY_IMAGE, ANY_SECRET, NAME, type Prerequisites } from './prerequisites.ts';

export const PASSWORDS = ['Madeup12345word', 'Madeup-12345-word-Madeup', 'Madeup_12345!word', 'Madeup12'];
const DOMAIN = 'assumed.example.com';
const UUID = '01234567-89ab-cdef-0123-456789abcdef';
const HEX = '0123456789abcdef';
/** The body of this key is a digest, so nobody has its private half. */
const PUBLIC_KEY = `ssh-ed25519 ${Buffer.concat([
  Buffer.from('\0\0\0\vssh-ed25519\0\0\0 '),
  hash('sha256', NAME, 'buffer'),
]).toString('base64')}`;
/** Enough for a load balancer or a database, which want two zones. */
const USUAL_ITEMS = 3;
const MOST_ITEMS = 16;

/** Something that needs a value. */
export interface Slot {
  name: string;
  /** The type of a parameter that names something in the account, such as `AWS::EC2::VPC::Id`. */
  type?: string;
  places: Place[];
  list: boolean;
}

/** `nth` counts the earlier requests for the kind, since two subnets or two blocks must differ. */
type Values = (made: Prerequisites, nth: number, slot: Slot) => string[];

interface Kind {
  pattern: RegExp;
  /** In order of preference. An id or an ARN is made once the template turns out to use it. */
  values: Values;
  /** Makes what a plain name stands for, which may be used only in a script. */
  make?: (made: Prerequisites, value: string) => void;
  /** Two lists of subnets or zones must agree, and two lists of blocks must differ. */
  lists?: 'alike' | 'apart';
}

const fixed =
  (...values: string[]): Values =>
  () =>
    values;
const id =
  (prefix: string): Values =>
  (made, nth) => [made.id(prefix, nth)];
const arn =
  (service: string, resource: string): Values =>
  (made) => [made.arn(service, resource)];
const isPrivate = ({ name }: Slot): boolean => /private|internal|isolated|database|(^|[^a-z])db/i.test(name);

/** The first pattern that matches a hint decides. */
const KINDS: Kind[] = [
  { pattern: /Stack(Name)?$/i, values: (_, nth) => [`${NAME}-${nth + 1}`] },
  { pattern: /Pub(lic)?-?Key(Material)?$/i, values: fixed(PUBLIC_KEY) },
  {
    pattern: /Key-?Pair|(?<!S3|Kms|Tag|Api|Object)KeyName|SshKey$/i,
    values: fixed(NAME),
    make: (made, name) => made.keyPair(name),
  },
  { pattern: /(Cidr|Prefix).*v6|v6.*Cidr/i, values: fixed('::/0') },
  { pattern: /Ipv6(Addr(ess)?)?$/i, values: fixed('2001:db8::10') },
  { pattern: /Destination\w*Cidr|Peer\w*Cidr/i, values: (_, nth) => [`10.${200 + (nth % 50)}.0.0/16`] },
  {
    pattern: /CidrIp$|NetworkAclEntry\.Cidr|(Access|Allow|Ssh|Remote|Ingress|Source|Client)\w*(Cidr|Location|Range)/i,
    values: (made) => [EVERYWHERE, `${made.network}.0.0/16`, '203.0.113.10/32'],
  },
  {
    pattern: /Vpc(?!.*Subnet).*(Cidr|Range)/i,
    values: (made, nth) => [nth === 0 ? `${made.network}.0.0/16` : `10.${100 + nth}.0.0/16`],
  },
  { pattern: /Cidr/i, values: (made, nth) => [`${made.network}.${100 + nth}.0/24`], lists: 'apart' },
  {
    pattern: /(Private|Dns|Target)\w*Ip(v4)?(Addr(ess(es)?)?|s)?\d*$/i,
    values: (made, nth) => [`${made.network}.200.${10 + nth}`],
    lists: 'apart',
  },
  {
    pattern: /HostAddress|I[pP](v4)?(Addr(ess(es)?)?|s)?$/,
    values: (_, nth) => [`203.0.113.${10 + nth}`, `203.0.113.${10 + nth}/32`],
    lists: 'apart',
  },
  { pattern: /TransitGatewayRouteTable|TgwRouteTable/i, values: id('tgw-rtb') },
  { pattern: /Route-?Table/i, values: id('rtb'), lists: 'apart' },
  { pattern: /NetworkAcl(Id)?$|Nacl(Id)?$/i, values: id('acl') },
  { pattern: /DBSubnetGroup/i, values: fixed(NAME) },
  {
    pattern: /Subnet(?!.*(Name|Group|Zone|AZ\b))|VPCZoneIdentifier/i,
    values: (made, nth, slot) => [made.subnet(isPrivate(slot), nth)],
    lists: 'alike',
  },
  {
    pattern: /(Availability-?Zone|AZ)-?Ids?\d?$/i,
    values: (made, nth) => [zoneIdOf(made.region, made.zone(nth))],
    lists: 'alike',
  },
  { pattern: /Availability-?Zone|AZs?\d?$|^az\d?$/, values: (made, nth) => [made.zone(nth)], lists: 'alike' },
  {
    pattern: /Security-?Group(::Group)?Name$|Instance\.SecurityGroups$|LaunchTemplateData\.SecurityGroups$/i,
    values: (_, nth) => [`${NAME}-${nth + 1}`],
    make: (made, name) => made.groupCalled(name),
  },
  { pattern: /Security-?Group|^Group(s|Set|Id)$|(^|[-_])sg([-_]?ids?)?$/i, values: id('sg') },
  { pattern: /SG(I[dD]s?)?$/, values: id('sg') },
  { pattern: /NetworkInterface|(^|[-_])eni/i, values: id('eni') },
  { pattern: /LaunchTemplate.*Version/i, values: fixed('1') },
  { pattern: /LaunchTemplate.*Name/i, values: fixed(NAME) },
  { pattern: /LaunchTemplate/i, values: id('lt') },
  { pattern: /TargetGroup(?!.*Name)/i, values: (made, nth) => [made.balancingArn('targetgroup', nth)] },
  { pattern: /Listener(Arn)?$/i, values: (made, nth) => [made.balancingArn('listener', nth)] },
  { pattern: /LoadBalancerArn$/i, values: (made) => [made.balancingArn('loadbalancer', 0)] },
  { pattern: /InternetGateway|^GatewayId$|(^|[-_])igw/i, values: (made) => [made.id('igw', 0)] },
  { pattern: /(FileSystem|Efs)(Id)?$/i, values: id('fs') },
  { pattern: /Nat-?G(ateway|w)\d*(Id)?$/i, values: (made) => [made.natGateway()] },
  { pattern: /Allocation-?Id/i, values: id('eipalloc'), lists: 'apart' },
  { pattern: /PeeringConnection/i, values: id('pcx') },
  { pattern: /(TransitGateway|Tgw)(Id)?$/i, values: id('tgw') },
  { pattern: /PrefixList/i, values: id('pl') },
  { pattern: /Volume(::)?Id$/i, values: id('vol') },
  { pattern: /^SnapshotId$/, values: id('snap') },
  { pattern: /VolumeType$/i, values: fixed('gp3') },
  { pattern: /Vpc\w*Endpoint(Id)?$/i, values: id('vpce') },
  {
    pattern: /^ServiceName$|EndpointService(Name)?$/,
    values: (made) => [`com.amazonaws.vpce.${made.region}.${made.id('vpce-svc', 0)}`],
  },
  { pattern: /(Peer|Remote|Accepter)\w*Vpc(Id)?$/i, values: (made, nth) => [made.id('vpc', nth + 1)] },
  { pattern: /Vpc(::|[-_])?(Ids?)?$/i, values: (made) => [made.vpc()] },
  {
    pattern: /Hosted-?Zone(::|-)?Id$|ZoneId$/i,
    values: fixed('Z0ASSUMED'),
    make: (made, zone) => made.hostedZone(DOMAIN, zone),
  },
  { pattern: /\.HostedZoneName$/, values: fixed(`${DOMAIN}.`, DOMAIN) },
  { pattern: /Hosted-?Zone(Name)?$|Domain(Name)?$/i, values: fixed(DOMAIN, `${DOMAIN}.`) },
  { pattern: /RecordSets?\.Name$|Fqdn$|(Dns|Host)-?Name$/i, values: fixed(`www.${DOMAIN}`) },
  { pattern: /(Instance)?Profile\.?Arn$/i, values: arn('iam', `instance-profile/${NAME}`) },
  { pattern: /Instance-?Profile(\.?Name)?$/i, values: fixed(NAME) },
  { pattern: /Role-?Arn$|^Role$/i, values: arn('iam', `role/${NAME}`) },
  { pattern: /^(Roles|IAM\.\w+)$/, values: fixed(NAME) },
  {
    pattern: /PolicyArns?$|PermissionsBoundary/i,
    values: (made) => [made.arn('iam', 'policy/AdministratorAccess', 'aws')],
  },
  { pattern: /ServiceToken$|(Function|Lambda)\w*Arn$/i, values: arn('lambda', `function:${NAME}`) },
  // Only another account's layer needs no code.
  { pattern: /^Layers$|Layer\w*Arn$/i, values: (made) => [made.arn('lambda', `layer:${NAME}:1`, '111122223333')] },
  { pattern: /^Queues$|Queue-?Url$/i, values: (made) => [made.queueUrl(NAME)] },
  { pattern: /^Queue$|(Queue|Sqs|Dlq|DeadLetter\w*)-?Arn$/i, values: arn('sqs', NAME) },
  { pattern: /Secret\w*Arn$|^SecretId$/i, values: arn('secretsmanager', `secret:${ANY_SECRET}`) },
  { pattern: /Bucket\w*Arn$/i, values: (made) => [made.arn('s3', `${NAME}-bucket`)] },
  {
    pattern: /^Bucket\.Name$|^BucketName$/,
    values: (_, nth) => [`${NAME}-bucket-${nth + 1}`],
    make: (made, name) => made.bucket(name),
  },
  { pattern: /Bucket(Name)?$/i, values: fixed(`${NAME}-bucket`), make: (made, name) => made.bucket(name) },
  { pattern: /Image(::)?Id|Ami([-_]?Id)?$/i, values: fixed(ANY_IMAGE) },
  { pattern: /(DB|Database)Instance(Class|Type)/i, values: fixed('db.t3.micro') },
  { pattern: /Cache(Node|Instance)Type/i, values: fixed('cache.t3.micro') },
  {
    pattern: /Instance(Type|Class)/i,
    values: ({ arm }) =>
      arm ? ['t4g.micro', 't4g.medium', 'm6g.large', 'm7g.large'] : ['t3.micro', 't3.medium', 'm5.large'],
  },
  { pattern: /(Account|Owner)(Ids?|Number)?$/i, values: (made) => [made.account.id] },
  { pattern: /Region(Name)?$/i, values: (made) => [made.region] },
  {
    pattern: /Prefix$/i,
    values: (_, __, { name }) => (/S3|Key/i.test(name) ? [`${NAME}/`, NAME] : [NAME, `${NAME}/`]),
  },
  { pattern: /Mail/i, values: fixed('operator@example.com') },
  { pattern: /Phone(Number)?$/i, values: fixed('+12025550100') },
  { pattern: /^PlainUrl$/, values: fixed('http://example.com/') },
  { pattern: /Ur[il]$/i, values: fixed('https://example.com/') },
  // CloudFront takes its certificates from one region.
  {
    pattern: /^AcmCertificateArn$|CloudFront.*Cert/i,
    values: (made) => [made.arn('acm', `certificate/${UUID}`).replace(made.region, 'us-east-1')],
  },
  { pattern: /Cert/i, values: arn('acm', `certificate/${UUID}`) },
  { pattern: /Kms|Cmk/i, values: (made) => [made.arn('kms', `key/${UUID}`), UUID] },
  { pattern: /Topic(?!Name)|(Alarm|OK)Actions$|NotificationTarget/i, values: arn('sns', NAME) },
  { pattern: /Passw/i, values: fixed(...PASSWORDS) },
  { pattern: /(Secret|Token)$/i, values: (_, nth) => PASSWORDS.map((each) => `${each}${nth}`) },
  { pattern: /User(name)?$/i, values: fixed(`${NAME}user`) },
  { pattern: /^AWS$|Principal(Arn)?s?$/, values: arn('iam', 'root') },
  { pattern: /Arns?$|^Resource$/i, values: arn('service', `resource/${NAME}`) },
  { pattern: /Port$/i, values: (_, nth, { name }) => [/ssh/i.test(name) ? '22' : nth === 0 ? '80' : `${8079 + nth}`] },
  { pattern: /Max\w*(Size|Capacity|Count|Instances|Nodes)$|(Size|Capacity)Max$/i, values: fixed('10') },
  { pattern: /(Volume|Disk|Ebs)\.?Size$|Storage(Size)?$/i, values: fixed('100') },
  { pattern: /^Device(Name)?$/, values: (_, nth) => [`/dev/sd${'fghijklmnop'[nth % 11]}`] },
  { pattern: /Iops$/i, values: fixed('3000') },
  { pattern: /Throughput$/i, values: fixed('125') },
  { pattern: /(Timeout|Period|Seconds|Ttl)$/i, values: fixed('300') },
  { pattern: /MemorySize$/i, values: fixed('512') },
  { pattern: /(^|Check|Iam|Role)Path$/i, values: fixed('/') },
  { pattern: /^ScheduleExpression$/, values: fixed('rate(1 day)') },
  { pattern: /^Recurrence$/, values: fixed('0 3 * * *') },
  { pattern: /Time-?Zone$/i, values: fixed('UTC') },
  { pattern: /(Spot|Max)Price$/i, values: fixed('1') },
  { pattern: /Days$/i, values: fixed('7') },
  // The CDK refuses the first five versions of its bootstrap stack.
  { pattern: /^BootstrapVersion$/, values: fixed('21') },
  { pattern: /^Partition$/, values: (made) => [partitionOf(made.region)] },
  { pattern: /(Kubernetes|K8s|Eks)\w*Version$/i, values: fixed('1.33') },
  { pattern: /Version$/i, values: fixed('1.0.0', '1.0', '1') },
];

/** A value, and what makes the thing that it names. */
export interface Guess {
  value: string;
  make?: () => void;
}

/** Hands out the values of one deployment. */
export class Guesser {
  private readonly taken = new Map<string, number>();

  constructor(private readonly made: Prerequisites) {}

  /** Values in order of preference, for the first of the slot's hints that suggests anything. */
  guess(slot: Slot): Guess[] {
    const choices = slot.places.flatMap((place) => place.choices).map((value) => ({ value }));
    const isKey = slot.places.some((place) => !place.whole && place.choices.length > 0);
    // The name of the exporting stack comes first in an export's name, and says less.
    const hints = [slot.type, ...slot.places.map(({ hint }) => hint), slot.name.replace(/^.*[-:/]/, ''), slot.name];
    const kind = hints.map((hint) => hint && KINDS.find(({ pattern }) => pattern.test(hint))).find(Boolean);
    const guesses = kind ? this.ofKind(kind, slot) : [];
    // A mapping has no other keys, and a property with a list of values takes no others.
    if (!isKey && choices.length < 2) return [...guesses, ...choices];
    return [...guesses.filter(({ value }) => choices.some((choice) => choice.value === value)), ...choices];
  }

  /** A value of every kind, for a parameter that only its pattern describes. */
  ofEveryKind(slot: Slot): Guess[] {
    const values = KINDS.flatMap((kind) => (kind.make ? [] : kind.values(this.made, 0, slot)));
    return [...values, UUID, HEX.repeat(2), HEX.repeat(4)].map((value) => ({ value }));
  }

  private ofKind({ pattern, values, make, lists }: Kind, slot: Slot): Guess[] {
    const { made } = this;
    const needed = Math.max(
      ...slot.places.map(({ items = 1 }) => items),
      lists ? Math.min(USUAL_ITEMS, made.zones.length) : 1,
    );
    const count = slot.list ? Math.min(needed, MOST_ITEMS) : 1;
    const key = `${pattern.source} ${lists === 'alike' && isPrivate(slot)}`;
    const first = slot.list && lists === 'alike' ? 0 : (this.taken.get(key) ?? 0);
    if (!slot.list || lists !== 'alike') this.taken.set(key, first + count);
    const items = Array.from({ length: count }, (_, index) => values(made, first + index, slot));
    return (items[0] ?? []).map((_, preference) => {
      const chosen = items.map((each) => each[preference] ?? '');
      return { value: chosen.join(), make: make && (() => chosen.forEach((value) => make(made, value))) };
    });
  }
}
