import { isIPv4 } from 'node:net';
import { type Attributes, type Resource, ResourceFailure } from '../../../engine/contract.ts';
import { addressMatcher, PUBLIC_RANGE } from '../../../lib/addresses.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Services } from '../../services.ts';
import type { HostedZone, RecordChange, RecordSet } from '../model.ts';
import { policyOf } from '../record-sets.ts';
import { malformedValue } from '../record-values.ts';
import type { Route53 } from '../route53.ts';

const GROUP_NAME_LENGTH = 128;

const NAME_ATTRIBUTE = /^(PublicDnsName|DNSName|CanonicalHostedZoneName)$/;

const ADDRESS_ATTRIBUTE = /^(PublicIp|Ref)$/;

const isPublic = addressMatcher([PUBLIC_RANGE]);

export interface InZone {
  HostedZoneId?: string;
  HostedZoneName?: string;
}

/** A record set as templates write it. */
export interface RecordProperties extends Omit<RecordSet, 'TTL' | 'ResourceRecords' | 'AliasTarget'>, InZone {
  Comment?: string;
  TTL?: string | number;
  ResourceRecords?: string[];
  AliasTarget?: { HostedZoneId: string; DNSName: string; EvaluateTargetHealth?: boolean };
}

/**
 * Builds the handler of a type that stands for some records of one zone. Each run swaps the records that the resource
 * holds for those that it declares, in one batch, so it never touches another's.
 */
function recordsHandler<Properties extends InZone>(
  recordsIn: (properties: Properties) => RecordProperties[],
  physicalIdOf: (resource: Resource<Properties>) => string,
): Handler<Properties> {
  const apply = async (resource: Resource<Properties>, { route53 }: Services): Promise<Attributes> => {
    const declared = recordsIn(resource.properties);
    const zone = zoneOf(route53, [resource.properties, ...declared]);
    const id = resource.physicalId ?? physicalIdOf(resource);
    const owner = ownerOf(resource, id);
    const records = declared.map((each) => ({ ...recordSetOf(each), owner }));
    checkPublicNames(resource, records);
    for (const record of records) noteRouting(resource, record);
    const additions = records.map((ResourceRecordSet) => ({ Action: 'CREATE', ResourceRecordSet }));
    const changes = [...removals(zone, owner), ...additions];
    if (changes.length > 0) route53.changeRecords(zone.id, changes);
    resource.identify(id);
    await route53.published();
    return { Id: id };
  };
  return {
    create: apply,
    update: apply,
    async delete(resource, { route53 }) {
      for (const zone of route53.list()) {
        const changes = removals(zone, ownerOf(resource, resource.physicalId));
        if (changes.length > 0) route53.changeRecords(zone.id, changes);
      }
      await route53.published();
    },
  };
}

/** Identifies the resource that owns a record. A replacement differs from what it replaces in its id or its zone. */
function ownerOf({ stack, logicalId, properties }: Resource<InZone>, id: string): string {
  return [stack.id, logicalId, id, properties.HostedZoneId, properties.HostedZoneName].join(' ');
}

function removals({ records }: HostedZone, owner: string): RecordChange[] {
  return records.filter((each) => each.owner === owner).map((each) => ({ Action: 'DELETE', ResourceRecordSet: each }));
}

/** A group may name its zone once, or in each of its records. */
export function zoneOf(route53: Route53, places: InZone[]): HostedZone {
  const { HostedZoneId, HostedZoneName } = places.find((each) => each.HostedZoneId || each.HostedZoneName) ?? {};
  if (Boolean(HostedZoneId) === Boolean(HostedZoneName)) {
    throw new ResourceFailure('Exactly one of HostedZoneId and HostedZoneName must be specified');
  }
  if (HostedZoneId) return route53.get(HostedZoneId);
  const path = ['Properties', 'HostedZoneName'];
  const [zone, another] = route53.list().filter(({ name }) => `${name}.` === HostedZoneName?.toLowerCase());
  if (another)
    throw new ResourceFailure(`Multiple hosted zones named ${HostedZoneName} found. Use HostedZoneId.`, { path });
  if (zone) return zone;
  const explanation = HostedZoneName?.endsWith('.')
    ? 'Declare the zone in a template, or list it under hostedZones in a --given file.'
    : 'HostedZoneName must end with a dot.';
  throw new ResourceFailure(`No hosted zones named ${HostedZoneName} found`, { explanation, path });
}

function recordSetOf(properties: RecordProperties): RecordSet {
  const {
    HostedZoneId: _id,
    HostedZoneName: _name,
    Comment: _comment,
    TTL,
    ResourceRecords,
    AliasTarget,
    ...rest
  } = properties;
  return {
    ...rest,
    TTL: TTL === undefined ? undefined : Number(TTL),
    ResourceRecords: ResourceRecords?.map((Value) => ({ Value })),
    AliasTarget: AliasTarget && { EvaluateTargetHealth: false, ...AliasTarget },
  };
}

function noteRouting(resource: Resource<unknown>, record: RecordSet): void {
  const ignore = (message: string): void =>
    resource.notice({ kind: 'ignored-property', message, path: ['Properties'] });
  const policy = policyOf(record);
  if (record.HealthCheckId || policy === 'Failover')
    ignore(`Health is ignored for ${record.Name}: every target counts as healthy.`);
  else if (policy && policy !== 'Weight' && policy !== 'MultiValueAnswer') {
    ignore(`${policy} is ignored for ${record.Name}: one of its record sets is drawn at random.`);
  }
}

export const recordSet = recordsHandler<RecordProperties>(
  (properties) => [properties],
  ({ properties }) => properties.Name,
);

export const recordSetGroup = recordsHandler<InZone & { RecordSets?: RecordProperties[] }>(
  ({ RecordSets = [] }) => RecordSets,
  (resource) => resource.generateName(GROUP_NAME_LENGTH),
);

/**
 * Finds records that confuse a public DNS name with an address. Here the two are the same text, so only the attribute
 * that a value came from tells which one AWS would give.
 */
function checkPublicNames(resource: Resource<unknown>, records: RecordSet[]): void {
  const readings = resource.readings();
  const cameOnlyFrom = (attribute: RegExp, address: string): boolean => {
    const sources = readings.filter(({ value }) => value === address);
    return sources.length > 0 && sources.every(({ name }) => attribute.test(name));
  };
  for (const { Name, Type, ResourceRecords = [] } of records) {
    for (const { Value } of ResourceRecords.filter(({ Value }) => isIPv4(Value))) {
      if (Type === 'A' && !resource.rollingBack && cameOnlyFrom(NAME_ATTRIBUTE, Value)) {
        const explanation = 'On AWS this attribute is a host name. Use a CNAME or an alias, or the attribute PublicIp.';
        throw malformedValue(Type, Value, explanation);
      }
      if (Type === 'CNAME' && (!isPublic(Value) || cameOnlyFrom(ADDRESS_ATTRIBUTE, Value))) {
        const message = `${Name} is a CNAME to an address, which resolves here and not on AWS. Make it an A record.`;
        resource.notice({ kind: 'lenient', name: 'cname-to-address', message, path: ['Properties'] });
      }
    }
  }
}
