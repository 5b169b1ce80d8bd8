import { isIPv4, isIPv6 } from 'node:net';
import { ApiError } from '../../protocol/api-error.ts';
import { bareName, isWithin } from '../../protocol/zones.ts';
import type { HostedZone, RecordSet } from './model.ts';

const NAME = /^(?=.{1,253}$)[!-\-/-~]{1,63}(\.[!-\-/-~]{1,63})*$/;
const LONGEST_TTL = 2 ** 31 - 1;
const isHost = (value: string): boolean => value === '.' || NAME.test(bareName(value));
const isText = (value: string): boolean => /^("([^"\\]|\\.){0,255}" *)+$/.test(value);
const isAny = (): boolean => true;

/** For each type: whether a value is well formed, and what Route 53 says when it is not. */
const VALUES = new Map<string, [(value: string) => boolean, string]>([
  ['A', [isIPv4, 'ARRDATAIllegalIPv4Address (Value is not a valid IPv4 address)']],
  ['AAAA', [isIPv6, 'AAAARRDATAIllegalIPv6Address (Value is not a valid IPv6 address)']],
  ['CAA', [(value) => /^\d{1,3} \w+ ".*"$/.test(value), "CAARRDATANotThreeFields (CAA record doesn't have 3 fields)"]],
  ['MX', [(value) => /^\d{1,5} +\S+$/.test(value), "MXRRDATANotTwoFields (MX record doesn't have 2 fields)"]],
  [
    'SOA',
    [(value) => /^\S+ +\S+( +\d+){5}$/.test(value), "SOARRDATANotSevenFields (SOA record doesn't have 7 fields)"],
  ],
  ['SRV', [(value) => /^(\d{1,5} +){3}\S+$/.test(value), "SRVRRDATANotFourFields (SRV record doesn't have 4 fields)"]],
]);
for (const type of ['CNAME', 'NS', 'PTR']) VALUES.set(type, [isHost, 'DomainLabelEmpty (Domain label is empty)']);
for (const type of ['SPF', 'TXT']) {
  VALUES.set(type, [isText, 'InvalidCharacterString (Value should be enclosed in quotation marks)']);
}
for (const type of ['DS', 'HTTPS', 'NAPTR', 'SSHFP', 'SVCB', 'TLSA']) VALUES.set(type, [isAny, '']);

const POLICIES = [
  'Weight',
  'Region',
  'Failover',
  'GeoLocation',
  'MultiValueAnswer',
  'GeoProximityLocation',
  'CidrRoutingConfig',
] as const;

export function invalidBatch(problem: string, explanation?: string): ApiError {
  return new ApiError('InvalidChangeBatch', `[${problem}]`, { explanation });
}

export function invalidInput(message: string): ApiError {
  return new ApiError('InvalidInput', message);
}

/** The name as it is stored. Route 53 lists `*` as `\052`, and takes it back either way. */
export function storedName(written: string): string {
  return bareName(written).replaceAll('\\052', '*');
}

export function isDomainName(name: string): boolean {
  return NAME.test(name);
}

/** Equal for two record sets that cannot both be in a zone. */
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
  const [isValid, complaint] = VALUES.get(Type) ?? [];
  if (!isValid)
    throw invalidInput(`Invalid XML ; '${Type}' is not one of the types ${[...VALUES.keys()].sort().join(', ')}`);
  if (!isDomainName(Name)) throw invalidBatch(`The name '${record.Name}' is not a valid domain name`);
  if (!isWithin(Name, zone.name))
    throw invalidBatch(`RRSet with DNS name ${Name}. is not permitted in zone ${zone.name}.`);
  const hasValues = TTL !== undefined && ResourceRecords.length > 0;
  if (AliasTarget ? TTL !== undefined || ResourceRecords.length > 0 : !hasValues) {
    throw invalidInput(
      `Invalid request: Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords], or TrafficPolicyInstanceId], but found ${AliasTarget ? 'more than one' : 'none'} in Change with [Name=${record.Name}, Type=${Type}]`,
    );
  }
  if (TTL !== undefined && !(Number.isInteger(TTL) && TTL >= 0 && TTL <= LONGEST_TTL)) {
    throw invalidInput(`Invalid XML ; the TTL must be a whole number from 0 to ${LONGEST_TTL}`);
  }
  if ((SetIdentifier === undefined) !== (policyOf(record) === undefined)) {
    const problem =
      SetIdentifier === undefined
        ? "Missing field 'SetIdentifier'"
        : `Expected exactly one of [${POLICIES.join(', ')}], but found none`;
    throw invalidInput(`Invalid request: ${problem} in Change with [Name=${record.Name}, Type=${Type}]`);
  }
  const values = ResourceRecords.map(({ Value }) => Value);
  const bad = values.find((value) => !isValid(value));
  if (bad !== undefined)
    throw invalidBatch(`Invalid Resource Record: 'FATAL problem: ${complaint} encountered with '${bad}''`);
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
