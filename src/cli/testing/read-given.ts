import type {
  Given,
  GivenCustomResource,
  GivenHostedZone,
  GivenItem,
  GivenSecurityGroup,
  GivenSubnet,
} from '../../protocol/given.ts';
import { type Field, readYamlFile } from './field.ts';
import { readBucket } from './read-bucket.ts';

const SECTIONS = [
  'vpcs',
  'subnets',
  'securityGroups',
  'hostedZones',
  'keyPairs',
  'ssmParameters',
  'secrets',
  'exports',
  'buckets',
  'customResources',
] as const;

type Own<T> = Omit<T, keyof GivenItem>;

/** `field` holds the givens, or the path of a file that does. */
export async function readGiven(field: Field | undefined): Promise<Given> {
  const isPath = field !== undefined && !field.isMapping && !field.isEmpty && !field.isList;
  const sections = (isPath ? await readYamlFile(field.path()) : field)?.object(SECTIONS) ?? {};
  return {
    vpcs: items(sections.vpcs, (vpc) => ({ cidr: vpc.object(['cidr']).cidr?.text() }), 'vpc'),
    subnets: items(sections.subnets, readSubnet, 'subnet'),
    securityGroups: items(sections.securityGroups, readGroup, 'sg'),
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

function readParameter(field: Field): { value: string; type: string } {
  const { value, type } = field.isMapping ? field.object(['value', 'type']) : { value: field, type: undefined };
  return {
    value: value?.joined() ?? field.missing('value'),
    type: type?.choice(['String', 'StringList', 'SecureString']) ?? (value?.isList ? 'StringList' : 'String'),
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
