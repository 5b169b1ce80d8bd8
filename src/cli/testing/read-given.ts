import {
  type Given,
  type GivenCustomResource,
  type GivenHostedZone,
  type GivenItem,
  type GivenLaunchTemplate,
  type GivenNetworkInterface,
  type GivenParameter,
  type GivenRole,
  type GivenSecurityGroup,
  type GivenSubnet,
  type GivenTargetGroup,
  noGivens,
} from '../../protocol/control/given.ts';
import { readBucket } from './read-bucket.ts';
import { type Field, readYamlFile } from './yaml-field.ts';

const SECTIONS = Object.keys(noGivens()) as (keyof Given)[];

type Own<T> = Omit<T, keyof GivenItem>;

/** Reads givens from a field that holds them, or the path of a file that does. */
export async function readGiven(field: Field | undefined): Promise<Given> {
  const isPath = field !== undefined && !field.isMapping && !field.isEmpty && !field.isList;
  const sections = (isPath ? await readYamlFile(field.path()) : field)?.object(SECTIONS) ?? {};
  return {
    vpcs: items(sections.vpcs, (vpc) => ({ cidr: vpc.object(['cidr']).cidr?.text() }), 'vpc'),
    subnets: items(sections.subnets, readSubnet, 'subnet'),
    securityGroups: items(sections.securityGroups, readGroup, 'sg'),
    routeTables: items(sections.routeTables, readVpcOf, 'rtb'),
    internetGateways: items(sections.internetGateways, readVpcOf, 'igw'),
    networkAcls: items(sections.networkAcls, readVpcOf, 'acl'),
    networkInterfaces: items(sections.networkInterfaces, readInterface, 'eni'),
    launchTemplates: items(sections.launchTemplates, readLaunchTemplate, 'lt'),
    targetGroups: items(sections.targetGroups, readTargetGroup),
    loadBalancers: items(sections.loadBalancers, readSubnetsOf),
    listeners: items(sections.listeners, (listener) => ({ port: readPort(listener.object(['port']).port) })),
    classicLoadBalancers: items(sections.classicLoadBalancers, readSubnetsOf),
    dbSubnetGroups: items(sections.dbSubnetGroups, readSubnetsOf),
    dbParameterGroups: items(sections.dbParameterGroups, (group) => ({ family: onlyKey(group, 'family') })),
    fileSystems: items(sections.fileSystems, readFileSystem, 'fs'),
    addresses: items(sections.addresses, (address) => address.object([]), 'eipalloc'),
    policies: items(sections.policies, readPath),
    users: items(sections.users, readPath),
    groups: items(sections.groups, readPath),
    roles: items(sections.roles, readRole),
    instanceProfiles: items(sections.instanceProfiles, (profile) => {
      const { path, role } = profile.object(['path', 'role']);
      return { path: path?.text(), role: role?.text() ?? profile.missing('role') };
    }),
    topics: items(sections.topics, (topic) => topic.object([])),
    queues: items(sections.queues, (queue) => queue.object([])),
    logGroups: items(sections.logGroups, (group) => group.object([])),
    functions: items(sections.functions, (each) => ({ role: onlyKey(each, 'role') })),
    ssmDocuments: items(sections.ssmDocuments, (document) => document.object([])),
    keys: items(sections.keys, (key) => {
      const { aliases, secrets } = key.object(['aliases', 'secrets']);
      return { aliases: texts(aliases) ?? [], secrets: texts(secrets) ?? [] };
    }),
    certificates: items(sections.certificates, (each) => ({ domains: texts(each.object(['domains']).domains) ?? [] })),
    hostedZones: items(sections.hostedZones, readZone),
    keyPairs: items(sections.keyPairs, (key) => ({ publicKey: key.object(['publicKey']).publicKey?.text() })),
    ssmParameters: items(sections.ssmParameters, readParameter),
    secrets: items(sections.secrets, (secret) => ({ value: secret.isMapping ? secret.json() : secret.text() })),
    exports: items(sections.exports, (value) => ({ value: value.joined() })),
    buckets: items(sections.buckets, readBucket),
    customResources: items(sections.customResources, readCustomResource),
  };
}

/** What a case gives takes the place of what its file gives under the same name. */
export function mergeGiven(shared: Given, own: Given): Given {
  const merged = SECTIONS.map((section) => {
    const byName = new Map([...shared[section], ...own[section]].map((item) => [item.name, item]));
    return [section, [...byName.values()]];
  });
  return Object.fromEntries(merged) as Given;
}

function items<T>(section: Field | undefined, read: (field: Field) => T, idPrefix?: string): (GivenItem & T)[] {
  return (section?.entries() ?? []).map(([name, field]) => {
    if (idPrefix) checkId(field, name, idPrefix);
    return { name, at: field.at, ...read(field) };
  });
}

function checkId(field: Field, id: string, prefix: string): string {
  if (new RegExp(`^${prefix}-[\\da-f]{1,17}$`).test(id)) return id;
  return field.fail(`${id} is not an id such as ${prefix}-0a1b2c3d.`);
}

function readId(field: Field | undefined, prefix: string): string | undefined {
  return field && checkId(field, field.text(), prefix);
}

function readIds(field: Field | undefined, prefix: string): string[] {
  return field?.oneOrMore().map((id) => checkId(id, id.text(), prefix)) ?? [];
}

function texts(list: Field | undefined): string[] | undefined {
  return list?.oneOrMore().map((item) => item.text());
}

function onlyKey(field: Field, key: string): string {
  return field.object([key])[key]?.text() ?? field.missing(key);
}

function readPath(field: Field): { path?: string } {
  return { path: field.object(['path']).path?.text() };
}

function readPort(field: Field | undefined): number {
  return field?.integer(1, 65_535) ?? 80;
}

function readVpcOf(field: Field): { vpc?: string } {
  return { vpc: readId(field.object(['vpc']).vpc, 'vpc') };
}

function readSubnetsOf(field: Field): { subnets: string[] } {
  return { subnets: readIds(field.object(['subnets']).subnets ?? field.missing('subnets'), 'subnet') };
}

function readInterface(field: Field): Own<GivenNetworkInterface> {
  const { subnet, securityGroups } = field.object(['subnet', 'securityGroups']);
  return { subnet: readId(subnet, 'subnet') ?? field.missing('subnet'), securityGroups: readIds(securityGroups, 'sg') };
}

function readLaunchTemplate(field: Field): Own<GivenLaunchTemplate> {
  const { name, imageId, instanceType } = field.object(['name', 'imageId', 'instanceType']);
  return {
    templateName: name?.text(),
    imageId: imageId?.text() ?? field.missing('imageId'),
    instanceType: instanceType?.text() ?? field.missing('instanceType'),
  };
}

function readTargetGroup(field: Field): Own<GivenTargetGroup> {
  const { vpc, port, protocol } = field.object(['vpc', 'port', 'protocol']);
  return {
    vpc: readId(vpc, 'vpc'),
    port: readPort(port),
    protocol: protocol?.choice(['HTTP', 'HTTPS', 'TCP', 'UDP']) ?? 'HTTP',
  };
}

function readFileSystem(field: Field): Own<Given['fileSystems'][number]> {
  const { subnets, securityGroups } = field.object(['subnets', 'securityGroups']);
  return { subnets: readIds(subnets, 'subnet'), securityGroups: readIds(securityGroups, 'sg') };
}

function readRole(field: Field): Own<GivenRole> {
  const { path, trusts, policies } = field.object(['path', 'trusts', 'policies']);
  return { path: path?.text(), trusts: texts(trusts) ?? ['ec2'], policies: texts(policies) ?? [] };
}

function readSubnet(field: Field): Own<GivenSubnet> {
  const keys = field.object(['vpc', 'cidr', 'zone', 'public', 'nat', 'routeTable']);
  const [isPublic, nat] = [keys.public?.boolean(), keys.nat?.boolean()];
  if (isPublic && nat) field.fail('A subnet is either public or behind a NAT gateway.');
  return {
    vpc: readId(keys.vpc, 'vpc'),
    cidr: keys.cidr?.text(),
    zone: keys.zone?.text(),
    wayOut: isPublic ? 'gateway' : nat ? 'nat' : 'none',
    routeTable: readId(keys.routeTable, 'rtb'),
  };
}

function readZone(field: Field): Own<GivenHostedZone> {
  const { name, vpc } = field.object(['name', 'vpc']);
  return { domain: name?.text() ?? field.missing('name'), vpc: readId(vpc, 'vpc') };
}

function readGroup(field: Field): Own<GivenSecurityGroup> {
  const { vpc, name, ingress } = field.object(['vpc', 'name', 'ingress']);
  return { vpc: readId(vpc, 'vpc'), groupName: name?.text(), ingress: ingress?.list().map(readRule) ?? [] };
}

function readRule(field: Field): GivenSecurityGroup['ingress'][number] {
  const keys = field.object(['port', 'protocol', 'from']);
  const protocol = keys.protocol?.choice(['tcp', 'udp', 'icmp', 'all']) ?? 'tcp';
  const from = keys.from?.text() ?? field.missing('from, a block or a group id');
  if (protocol === 'icmp' || protocol === 'all') {
    keys.port?.fail(`A rule for ${protocol} has no port.`);
    return { protocol, fromPort: -1, toPort: -1, from };
  }
  const port = keys.port ?? field.missing('port');
  const [, first, last = first] =
    /^(\d+)(?: *- *(\d+))?$/.exec(port.text()) ?? port.fail('port must be a number, or a range such as 8000-8080.');
  return { protocol, fromPort: Number(first), toPort: Number(last), from };
}

function readParameter(field: Field): Own<GivenParameter> {
  const { value, type, key } = field.isMapping
    ? field.object(['value', 'type', 'key'])
    : { value: field, type: undefined, key: undefined };
  return {
    value: value?.joined() ?? field.missing('value'),
    type:
      type?.choice(['String', 'StringList', 'SecureString']) ??
      (key ? 'SecureString' : value?.isList ? 'StringList' : 'String'),
    key: key?.text(),
  };
}

function readCustomResource(field: Field): Own<GivenCustomResource> {
  const { physicalId, attributes } = field.object(['physicalId', 'attributes']);
  const values = (attributes?.entries() ?? []).map(([name, value]) => [
    name,
    value.isList ? value.list().map((item) => item.text()) : value.text(),
  ]);
  return {
    physicalId: physicalId?.text(),
    attributes: Object.fromEntries(values) as GivenCustomResource['attributes'],
  };
}
