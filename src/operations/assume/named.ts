// What a template's resolved properties name and the template does not create: a key pair, a role, an id, a secret.
import { distance } from 'fastest-levenshtein';
import { isCidr } from '../../aws/ec2/cidr.ts';
import { imageParameterIn } from '../../aws/ec2/image-choice.ts';
import { bareName } from '../../lib/dns-zones.ts';
import type { Json, JsonObject } from '../../lib/json.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import { type DynamicReference, resolveDynamicReferences } from '../../template/dynamic-references.ts';
import { UNKNOWN } from '../../template/model.ts';
import { objectOf, textOf } from '../../template/values.ts';
import type { Account, Section } from './account.ts';
import { type Guesser, PASSWORDS } from './guesses.ts';
import { ANY_IMAGE, ANY_SECRET, NAME, type Objection, type Prerequisites } from './prerequisites.ts';
import type { Reading, Resource } from './reading.ts';

/** A text in a resource. Its place is the type and the property's path, without the indexes of lists. */
interface Text {
  place: string;
  text: string;
  /** The object that holds it. */
  beside: JsonObject;
}

type Supply = (made: Prerequisites, name: string, beside: JsonObject) => void;

const USES: [place: RegExp, supply: Supply][] = [
  [/^AWS::(EC2|AutoScaling)::(?!KeyPair).*\.KeyName$/, (made, name) => made.keyPair(name)],
  [/\.IamInstanceProfile(\.Name)?$/, (made, name) => made.instanceProfile(name)],
  [/^AWS::IAM::\w+\.Roles$|^AWS::IAM::RolePolicy\.RoleName$/, (made, name) => made.role(name)],
  [/^AWS::IAM::\w+\.Users$|::(AccessKey|UserPolicy)\.UserName$/, (made, name) => made.identity('users', name)],
  [
    /^AWS::IAM::\w+\.Groups$|::(GroupPolicy|UserToGroupAddition)\.GroupName$/,
    (made, name) => made.identity('groups', name),
  ],
  [/::Lambda::(Permission|Version|Alias)\.FunctionName$/, (made, name) => made.function(name)],
  [/::AutoScaling::.*\.NotificationTargetARN$/, (made, arn) => arn.includes(':function:') && made.function(arn)],
  [/::LogStream\.LogGroupName$/, (made, name) => made.logGroup(name)],
  [/::AutoScalingGroup\.LoadBalancerNames$/, (made, name) => made.classicLoadBalancer(name)],
  [
    /::DBInstance\.DBParameterGroupName$/,
    (made, name, { Engine, EngineVersion }) =>
      made.dbParameterGroup(name, knownText(Engine).toLowerCase(), knownText(EngineVersion)),
  ],
  [
    /::BucketPolicy\.Bucket$|^AWS::(?!CloudFormation).*\.(S3|Destination)BucketName$/,
    (made, name) => made.bucket(name),
  ],
  [/^AWS::EC2::(Instance|LaunchTemplate\.LaunchTemplateData)\.SecurityGroups$/, (made, name) => made.groupCalled(name)],
  [
    /\.ImageId$/,
    (made, image) => {
      const name = imageParameterIn(image) ?? '';
      if (/^(?!\/aws\/)[\w./-]+$/.test(name)) made.add('ssmParameters', { name, value: ANY_IMAGE, type: 'String' });
    },
  ],
  [/\.KmsKeyId$|::Alias\.TargetKeyId$/, (made, name) => made.key(name)],
  [/\.((Acm)?CertificateArn|SSLCertificateId)$/, (made, name) => made.certificate(name)],
  [/::SSM::Association\.Name$/, (made, name) => made.ssmDocument(name)],
  [/\.(ManagedPolicyArns|PermissionsBoundary)$/, (made, arn) => made.policy(arn)],
  [/\.DomainValidationOptions\.HostedZoneId$/, (made, id, { DomainName }) => made.hostedZone(domainOf(DomainName), id)],
  [/::DBInstance\.DBSubnetGroupName$/, (made, name) => made.dbSubnetGroup(name)],
  [
    /^AWS::(EC2|AutoScaling)::.*\.LaunchTemplate(Specification)?\.LaunchTemplateName$/,
    (made, name) => made.launchTemplate(made.id('lt', name), name),
  ],
  [/::RecordSet(Group)?(\.RecordSets)?\.HostedZoneName$/, (made, domain) => made.hostedZone(domain)],
  [
    /::RecordSet(Group)?(\.RecordSets)?\.HostedZoneId$/,
    (made, id, { Name, RecordSets }) =>
      made.hostedZone(domainOf(Name ?? objectOf([RecordSets ?? []].flat()[0]).Name), id),
  ],
];

/** Where a template gives its own resources the names that others would use. */
const OWN_NAMES: [Section, place: RegExp][] = [
  ['keyPairs', /::KeyPair\.KeyName$/],
  ['instanceProfiles', /::InstanceProfile\.InstanceProfileName$/],
  ['roles', /::Role\.RoleName$/],
  ['policies', /::ManagedPolicy\.ManagedPolicyName$/],
  ['buckets', /::Bucket\.BucketName$/],
  ['securityGroups', /::SecurityGroup\.GroupName$/],
  ['dbSubnetGroups', /::DBSubnetGroup\.DBSubnetGroupName$/],
  ['launchTemplates', /::LaunchTemplate\.LaunchTemplateName$/],
  ['hostedZones', /::HostedZone\.Name$/],
  ['keys', /::KMS::Alias\.AliasName$/],
  ['topics', /::Topic\.TopicName$/],
  ['queues', /::Queue\.QueueName$/],
  ['users', /::IAM::User\.UserName$/],
  ['groups', /::IAM::Group\.GroupName$/],
  ['functions', /::Function\.FunctionName$/],
  ['logGroups', /::LogGroup\.LogGroupName$/],
  ['classicLoadBalancers', /::LoadBalancer\.LoadBalancerName$/],
  ['dbParameterGroups', /::DBParameterGroup\.DBParameterGroupName$/],
  ['ssmParameters', /::SSM::Parameter\.Name$/],
  ['ssmDocuments', /::SSM::Document\.Name$/],
  ['secrets', /::Secret\.Name$/],
];

/** These may name what does not exist, and AWS does not mind. */
const ONLY_MENTIONED = /\.(Tags|Resource|NotResource|Condition|Description)(\.|$)/;
const MOST_SLIPS = 2;

function knownText(value: Json | undefined): string {
  return value === UNKNOWN ? '' : (textOf(value) ?? '');
}

/** The last two labels of a record's name. */
function domainOf(name: Json | undefined): string {
  return /[\w-]+\.\w+\.?$/.exec(textOf(name) ?? '')?.[0] ?? 'example.com';
}

export function textsOf({ type, properties }: Resource): Text[] {
  const below = (value: Json, place: string, beside: JsonObject): Text[] => {
    if (typeof value === 'string') return value === UNKNOWN ? [] : [{ place, text: value, beside }];
    if (Array.isArray(value)) return value.flatMap((item) => below(item, place, beside));
    const object = objectOf(value);
    return Object.entries(object).flatMap(([key, member]) => below(member, `${place}.${key}`, object));
  };
  return below(properties, type, properties);
}

/**
 * A name is no prerequisite if the template creates it, or if it looks like a slip: nearly one of the template's own
 * names, or a logical id that lacks its Ref. Making it up would let a template pass that fails on AWS.
 */
export function objectionTo(family: Reading[], account: Account): Objection {
  const texts = family.flatMap(({ resources }) => resources.flatMap(textsOf));
  const owned = new Map(
    OWN_NAMES.map(([section, place]) => [
      section,
      texts.filter((each) => place.test(each.place)).map(({ text }) => text),
    ]),
  );
  owned.set(
    'exports',
    family.flatMap(({ exports }) => exports),
  );
  const values = new Set(family.flatMap((each) => Object.values(each.values)));
  const declared = family.flatMap(({ template }) => [...template.resourceTypes.keys(), ...template.parameters.keys()]);
  const withoutDigits = (name: string): string => name.replace(/\d/g, '');

  return (section, name) => {
    const comparable = section === 'hostedZones' ? bareName : String;
    const own = (owned.get(section) ?? []).map((each) => comparable(each));
    if (own.includes(name)) return '';
    if (section === 'customResources' || name.includes(NAME)) return undefined;
    const because = (reason: string): string => `${name} was not assumed, because ${reason}.`;
    if (name.includes('${')) return because('it lacks an Fn::Sub');
    // An export or a secret is often called what a resource is, and Ref would not do in its place.
    const takesRef = !['exports', 'ssmParameters', 'secrets'].includes(section) && !values.has(name);
    if (takesRef && declared.includes(name)) return because('the template declares that name. It may lack a Ref');
    const isNear = (other: string): boolean =>
      withoutDigits(other) !== withoutDigits(name) &&
      distance(other.toLowerCase(), name.toLowerCase()) <= Math.min(MOST_SLIPS, name.length / 4);
    const near =
      own.find(isNear) ?? (takesRef ? declared.find((each) => /[A-Z]/.test(name) && isNear(each)) : undefined);
    if (near) return because(`it looks like a slip for the template's own ${near}`);
    const exporter =
      section === 'exports' &&
      account.exporters.find((each) => /^[-:]/.test(name.slice(each.length)) && name.startsWith(each));
    return exporter ? because(`the stack ${exporter} is here, and does not export it`) : undefined;
  };
}

export function supplyNamed(made: Prerequisites, guesser: Guesser, resources: Resource[]): void {
  for (const { place, text, beside } of resources.flatMap(textsOf)) {
    if (ONLY_MENTIONED.test(place) || text.includes('{{resolve:')) continue;
    made.identified(text);
    for (const [pattern, supply] of USES) if (pattern.test(place)) supply(made, text, beside);
    if (place.endsWith('.SubnetId')) wishFor(made, text, beside);
  }
  leaveRoom(made, resources);
  supplyReferences(made, guesser, resources);
  // A script may be all that reads it, and most take it for a login.
  const login = JSON.stringify({ username: `${NAME}user`, password: PASSWORDS[0] });
  if (made.needsSecret) made.add('secrets', { name: ANY_SECRET, value: login });
}

/** What is made up must lack what the template itself adds to it. */
function leaveRoom(made: Prerequisites, resources: Resource[]): void {
  for (const { type, properties } of resources) {
    if (type === 'AWS::EC2::SubnetRouteTableAssociation')
      made.wish(textOf(properties.SubnetId) ?? '', { wayOut: 'none' });
    const system = made.given.fileSystems.find(({ name }) => name === properties.FileSystemId);
    if (system && type === 'AWS::EFS::MountTarget') system.subnets = [];
  }
}

/** A subnet must be in its instance's zone, and hold its fixed address. */
function wishFor(made: Prerequisites, subnetId: string, { AvailabilityZone, PrivateIpAddress }: JsonObject): void {
  const [zone = '', address = ''] = [textOf(AvailabilityZone), textOf(PrivateIpAddress)];
  if (made.zones.includes(zone)) made.wish(subnetId, { zone });
  if (isCidr(`${address}/24`)) made.wish(subnetId, { cidr: address.replace(/\d+$/, '0/24') });
}

/** The /16 that a VPC must have, to hold the subnets and the addresses that the template puts in it. */
export function blockFor(resources: Resource[]): string | undefined {
  const isFixed = (value: Json | undefined): boolean => /^(vpc|subnet)-/.test(textOf(value) ?? '');
  const [address] = resources.flatMap(textsOf).flatMap(({ place, text, beside }) => {
    const isInside =
      place === 'AWS::EC2::Subnet.CidrBlock'
        ? isFixed(beside.VpcId)
        : place.endsWith('.PrivateIpAddress') && isFixed(beside.SubnetId);
    return (isInside && /^\d+\.\d+(?=\.)/.exec(text)?.[0]) || [];
  });
  return address && isCidr(`${address}.0.0/16`) ? `${address}.0.0/16` : undefined;
}

function supplyReferences(made: Prerequisites, guesser: Guesser, resources: Resource[]): void {
  const found: [DynamicReference, property: string][] = [];
  for (const { type, properties } of resources) {
    try {
      resolveDynamicReferences(properties, (...use) => String(found.push(use)), type);
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
    }
  }
  const secrets = new Map<string, Record<string, string>>();
  for (const [reference, hint] of found) {
    const written = reference.service === 'secretsmanager' ? reference.secretId : reference.name;
    const name = written.replace(made.arn('secretsmanager', 'secret:'), '');
    const section = reference.service === 'secretsmanager' ? 'secrets' : 'ssmParameters';
    if (/^(\/aws\/|arn:)/.test(name) || !/^[\w/+=.@-]+$/.test(name) || made.account.has(section, name)) continue;
    const jsonKey = reference.service === 'secretsmanager' ? reference.jsonKey : undefined;
    const [guess] = guesser.guess({ name: jsonKey ?? name, places: [{ hint, whole: true, choices: [] }], list: false });
    const value = guess?.value ?? (reference.service === 'ssm' ? NAME : PASSWORDS[0]!);
    if (jsonKey !== undefined) {
      secrets.set(name, { [jsonKey]: value, ...secrets.get(name) });
      continue;
    }
    const type = reference.service === 'ssm' ? 'String' : 'SecureString';
    if (!(section === 'secrets' ? made.add(section, { name, value }) : made.add(section, { name, value, type })))
      continue;
    guess?.make?.();
    made.identified(value);
  }
  for (const [name, keys] of secrets) made.add('secrets', { name, value: JSON.stringify(keys) });
}
