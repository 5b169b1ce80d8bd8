import { bareName, isWithin } from '../../lib/dns-zones.ts';
import { checkLimits } from '../common/constraints.ts';
import { invalidBatch, invalidInput } from './errors.ts';
import type { HostedZone, RecordSet } from './model.ts';
import { checkValue, isDomainName, RECORD_TYPES } from './record-values.ts';

const MAX_TTL = 2 ** 31 - 1;
const MAX_WEIGHT = 255;
const POLICIES = [
  'Weight',
  'Region',
  'Failover',
  'GeoLocation',
  'MultiValueAnswer',
  'GeoProximityLocation',
  'CidrRoutingConfig',
] as const;

/** Returns a name as it is stored. Route 53 lists `*` as `\052`, and takes it back either way. */
export function storedName(written: string): string {
  return bareName(written).replaceAll('\\052', '*');
}

/** Returns a key that is equal for two record sets that cannot both be in a zone. */
export function keyOf({ Name, Type, SetIdentifier = '' }: Pick<RecordSet, 'Name' | 'Type' | 'SetIdentifier'>): string {
  return `${storedName(Name)} ${Type} ${SetIdentifier}`;
}

export function policyOf(record: RecordSet): (typeof POLICIES)[number] | undefined {
  return POLICIES.find((name) => record[name] !== undefined && record[name] !== false);
}

/** Checks a record set by itself, and gives it as it is stored. */
export function checkRecordSet(zone: HostedZone, record: RecordSet): RecordSet {
  const { Type, TTL, AliasTarget, SetIdentifier, ResourceRecords = [] } = record;
  const Name = storedName(record.Name);
  if (!RECORD_TYPES.includes(Type))
    throw invalidInput(`Invalid XML ; '${Type}' is not one of the types ${RECORD_TYPES.join(', ')}`);
  if (!isDomainName(Name)) throw invalidBatch(`The name '${record.Name}' is not a valid domain name`);
  if (!isWithin(Name, zone.name))
    throw invalidBatch(`RRSet with DNS name ${Name}. is not permitted in zone ${zone.name}.`);
  const hasValues = TTL !== undefined && ResourceRecords.length > 0;
  if (AliasTarget ? TTL !== undefined || ResourceRecords.length > 0 : !hasValues) {
    throw invalidInput(
      `Invalid request: Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords], or TrafficPolicyInstanceId], but found ${AliasTarget ? 'more than one' : 'none'} in Change with [Name=${record.Name}, Type=${Type}]`,
    );
  }
  if (TTL !== undefined && !(Number.isInteger(TTL) && TTL >= 0 && TTL <= MAX_TTL)) {
    throw invalidInput(`Invalid XML ; the TTL must be a whole number from 0 to ${MAX_TTL}`);
  }
  if ((SetIdentifier === undefined) !== (policyOf(record) === undefined)) {
    const problem =
      SetIdentifier === undefined
        ? "Missing field 'SetIdentifier'"
        : `Expected exactly one of [${POLICIES.join(', ')}], but found none`;
    throw invalidInput(`Invalid request: ${problem} in Change with [Name=${record.Name}, Type=${Type}]`);
  }
  const values = ResourceRecords.map(({ Value }) => Value);
  if (new Set(values).size < values.length) throw invalidBatch(`Duplicate Resource Record in ${Name}.`);
  if (Type === 'CNAME' && Name === zone.name) {
    throw invalidBatch(
      `RRSet of type CNAME with DNS name ${Name}. is not permitted at apex in zone ${zone.name}.`,
      'Use an alias there.',
    );
  }
  if (Type === 'CNAME' && values.length > 1) {
    throw invalidBatch(`RRSet of type CNAME with DNS name ${Name}. does not contain exactly one resource record.`);
  }
  const alias = AliasTarget && { ...AliasTarget, DNSName: `${bareName(AliasTarget.DNSName)}.` };
  return { ...record, Name, AliasTarget: alias, ResourceRecords: alias ? undefined : ResourceRecords };
}

/**
 * Checks the values of a record set that is being written. A deletion skips this, because an earlier release may have
 * accepted the values.
 */
export function checkContent({ Type, Weight = 0, ResourceRecords = [] }: RecordSet): void {
  for (const { Value } of ResourceRecords) checkValue(Type, Value);
  checkLimits('InvalidInput', 'weight', Weight, { min: 0, max: MAX_WEIGHT });
}
