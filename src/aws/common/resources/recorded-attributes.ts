// The ids and attributes of recorded types. Real types check the form of what they are given, and templates split it.
import { hash } from 'node:crypto';
import type { Attributes, Resource } from '../../../engine/contract.ts';
import { isJsonObject, type Json, type JsonObject, listOf } from '../../../lib/json.ts';
import { arn, partitionOf, urlSuffixOf } from '../../../lib/regions.ts';
import { resourceSchema } from '../../../schemas/resource-schemas.ts';
import { textOf } from '../../../template/values.ts';
import type { Services } from '../../services.ts';

type Recorded = Resource<JsonObject>;

/** Each `#` stands for a hexadecimal digit. */
const EC2_DIGITS = `0${'#'.repeat(16)}`;
const ID_FORMS = new Map([
  ...Object.entries({
    'EC2::CapacityReservation': 'cr',
    'EC2::CarrierGateway': 'cagw',
    'EC2::ClientVpnEndpoint': 'cvpn-endpoint',
    'EC2::CustomerGateway': 'cgw',
    'EC2::DHCPOptions': 'dopt',
    'EC2::EgressOnlyInternetGateway': 'eigw',
    'EC2::FlowLog': 'fl',
    'EC2::Host': 'h',
    'EC2::InstanceConnectEndpoint': 'eice',
    'EC2::IPAM': 'ipam',
    'EC2::IPAMPool': 'ipam-pool',
    'EC2::NetworkInterfaceAttachment': 'eni-attach',
    'EC2::PrefixList': 'pl',
    'EC2::SubnetCidrBlock': 'subnet-cidr-assoc',
    'EC2::TransitGateway': 'tgw',
    'EC2::TransitGatewayAttachment': 'tgw-attach',
    'EC2::TransitGatewayPeeringAttachment': 'tgw-attach',
    'EC2::TransitGatewayRouteTable': 'tgw-rtb',
    'EC2::TransitGatewayVpcAttachment': 'tgw-attach',
    'EC2::VPCEndpointService': 'vpce-svc',
    'EC2::VPCPeeringConnection': 'pcx',
    'EC2::VPNConnection': 'vpn',
    'EC2::VPNGateway': 'vgw',
    'FSx::FileSystem': 'fs',
    'FSx::StorageVirtualMachine': 'svm',
    'FSx::Volume': 'fsvol',
    'Route53Resolver::ResolverRule': 'rslvr-rr',
  }).map(([type, prefix]) => [`AWS::${type}`, `${prefix}-${EC2_DIGITS}`] as const),
  ['AWS::ApiGateway::RestApi', '##########'],
  ['AWS::ApiGatewayV2::Api', '##########'],
  ['AWS::Cognito::UserPool', 'REGION_#########'],
  ['AWS::Cognito::UserPoolClient', '#'.repeat(26)],
  ['AWS::DirectoryService::MicrosoftAD', 'd-##########'],
  ['AWS::DirectoryService::SimpleAD', 'd-##########'],
  ['AWS::ServiceDiscovery::PrivateDnsNamespace', `ns-${'#'.repeat(16)}`],
]);

/** By the attribute's name, in any type. */
const ATTRIBUTE_FORMS: [name: RegExp, form: string][] = [
  [/HostedZoneId$/i, 'Z0000000000000'],
  [/^ImageId$/, `ami-${EC2_DIGITS}`],
  [/NetworkInterfaceId$/, `eni-${EC2_DIGITS}`],
  [/TransitGatewayAttachmentId$/, `tgw-attach-${EC2_DIGITS}`],
  [/RouteTableId$/, `tgw-rtb-${EC2_DIGITS}`],
  [/^RootVolumeId$/, `fsvol-${EC2_DIGITS}`],
  [/^RootResourceId$|^LustreMountName$/, '##########'],
  [/Ipv6Cidr$/, 'fd00:ec2::/108'],
  [/Ipv6Address$/i, '2001:db8::1'],
  [/(Version|Revision|Count)$/, '1'],
];

/** The port that a service has unless the template sets one. The type or its Engine says which. */
const PORTS: [RegExp, string][] = [
  [/postgres/, '5432'],
  [/DocDB/, '27017'],
  [/Neptune/, '8182'],
  [/Redshift/, '5439'],
  [/memcached/, '11211'],
  [/ElastiCache|MemoryDB/, '6379'],
  [/RDS/, '3306'],
];

const NAME_LENGTH = 63;
/** A list has as many items as a service in several zones has at least, since templates select the second. */
const LIST_LENGTH = 2;

/** Returns the name that the template chose, or else an id of the kind that `Ref` gives on AWS. */
export function inventId(resource: Recorded, account: string): string {
  const form = ID_FORMS.get(resource.type);
  if (form) return filled(form, resource.token).replace('REGION', resource.stack.region);
  const schema = resourceSchema(resource.type);
  const identifier = (schema?.refIdentifier ?? schema?.primaryIdentifier)?.at(-1) ?? '';
  const chosen = resource.properties[identifier];
  if (typeof chosen === 'string') return chosen;
  if (resource.type === 'AWS::KMS::Key') return resource.token;
  const name = resource.generateName(NAME_LENGTH);
  return /arn$/i.test(identifier) ? inventArn(resource, account, name) : name;
}

/**
 * Makes up every attribute in the type's schema. Host names are under `.invalid`, so that nobody takes them for real.
 */
export function inventAttributes(resource: Recorded, services: Services): Attributes {
  const { physicalId: id = '', type, properties } = resource;
  const account = services.context.accountId;
  const schema = resourceSchema(type);
  const invent = (name: string, index = 0): string => {
    if (/arn$/i.test(name)) return id.startsWith('arn:') ? id : inventArn(resource, account, id);
    if (name === 'Id' || (name.endsWith('Name') && !/(dns|domain|host|mount)name$/i.test(name))) return id;
    if (schema?.primaryIdentifier.includes(name) && !schema.refIdentifier) return id;
    if (schema?.refIdentifier?.includes(name)) return id;
    const form = ATTRIBUTE_FORMS.find(([pattern]) => pattern.test(name))?.[1];
    if (form) return filled(form, `${id} ${name} ${index}`);
    if (name === 'OwnerId') return account;
    if (/Ports?$/.test(name)) return textOf(properties.Port) ?? portOf(resource);
    if (/ip(v4)?(address)?$/i.test(name)) return `192.0.2.${index + 1}`;
    const host = `${resource.logicalId.toLowerCase().slice(0, 50)}-${digest(index === 0 ? id : `${id} ${index}`, 8)}.recorded.invalid`;
    if (/ur[il]$|^ApiEndpoint$/i.test(name)) return `https://${host}`;
    return /(name|address(es)?|endpoint)$/i.test(name) ? host : `recorded-${digest(`${id} ${name}`, 12)}`;
  };
  const invented = Object.entries(schema?.attributes ?? {}).map(([name, { list }]) => {
    const given = propertyAt(properties, name) ?? propertyAt(properties, name.replace(/^Endpoint\./, ''));
    const item = name.replace(/List$/, '').replace(/(?<=ss)es$|s$/, '');
    return [
      name,
      given ?? (list ? Array.from({ length: LIST_LENGTH }, (_, index) => invent(item, index)) : invent(name)),
    ] as const;
  });
  const attributes = Object.fromEntries(invented);
  return { ...attributes, ...PARTICULAR.get(type)?.(resource, services, attributes) };
}

/** Attributes that templates take apart. */
const PARTICULAR = new Map<string, (resource: Recorded, services: Services, usual: Attributes) => Attributes>([
  [
    'AWS::EKS::Cluster',
    ({ physicalId = '', stack: { region } }, _, { Endpoint }) => ({
      Endpoint: `https://${textOf(Endpoint)}`,
      OpenIdConnectIssuerUrl: `https://oidc.eks.${region}.${urlSuffixOf(region)}/id/${digest(physicalId, 32).toUpperCase()}`,
    }),
  ],
  [
    'AWS::ECR::Repository',
    ({ physicalId = '', stack: { region } }, { context }) => ({
      RepositoryUri: `${context.accountId}.dkr.ecr.${region}.${urlSuffixOf(region)}/${physicalId.toLowerCase()}`,
    }),
  ],
  [
    'AWS::AmazonMQ::Broker',
    (_, __, { AmqpEndpoints }) => ({
      AmqpEndpoints: listOf(AmqpEndpoints).map((host) => `amqps://${textOf(host)}:5671`),
    }),
  ],
  ['AWS::DynamoDB::Table', (_, __, { Arn }) => ({ StreamArn: `${textOf(Arn)}/stream/2025-01-01T00:00:00.000` })],
]);

function portOf({ type, properties }: Recorded): string {
  return PORTS.find(([pattern]) => pattern.test(`${type} ${textOf(properties.Engine)}`))?.[1] ?? '443';
}

function propertyAt(properties: JsonObject, dottedName: string): Json | undefined {
  let value: Json | undefined = properties;
  for (const key of dottedName.split('.')) value = isJsonObject(value) ? value[key] : undefined;
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
}

function inventArn({ type, stack: { region } }: Recorded, account: string, name: string): string {
  const known = new Map([
    ['Partition', partitionOf(region)],
    ['Region', region],
    ['Account', account],
  ]);
  const [, service = '', kind = ''] = type.toLowerCase().split('::');
  return (
    resourceSchema(type)?.arnTemplate?.replace(/\$\{(\w+)\}/g, (_, part: string) => known.get(part) ?? name) ??
    arn({ service, region, account, resource: `${kind}/${name}` })
  );
}

function filled(form: string, seed: string): string {
  return form.replace(/#+/, ({ length }) => digest(seed, length));
}

function digest(text: string, length: number): string {
  return hash('sha256', text).slice(0, length);
}
