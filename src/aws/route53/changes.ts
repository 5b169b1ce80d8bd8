import { isDeepStrictEqual } from 'node:util';
import { bareName } from '../../lib/dns-zones.ts';
import { invalidBatch, invalidInput } from './errors.ts';
import type { HostedZone, RecordChange, RecordSet } from './model.ts';
import { checkContent, checkRecordSet, keyOf, policyOf } from './record-sets.ts';

const MAX_CHANGES = 1000;
const MAX_RECORD_SETS = 10_000;

/** Returns the zone's records after all of the changes. If one is refused, none is made. */
export function applyChanges(zone: HostedZone, changes: RecordChange[]): RecordSet[] {
  if (changes.length === 0) throw invalidInput('Invalid XML ; a change batch must have at least one change');
  if (changes.length > MAX_CHANGES) throw invalidBatch(`Number of records limit of ${MAX_CHANGES} exceeded.`);
  const records = new Map(zone.records.map((record) => [keyOf(record), record]));
  const written = new Set<string>();
  for (const { Action, ResourceRecordSet } of changes) {
    const record = checkRecordSet(zone, ResourceRecordSet);
    const key = keyOf(record);
    const present = records.get(key);
    if (Action === 'DELETE') {
      if (!present) throw invalidBatch(`Tried to delete ${titleOf(record)} but it was not found`);
      if (!isSame(present, record)) {
        throw invalidBatch(
          `Tried to delete ${titleOf(record)} but the values provided do not match the current values`,
        );
      }
      records.delete(key);
      continue;
    }
    if (Action !== 'CREATE' && Action !== 'UPSERT')
      throw invalidInput(`Invalid XML ; '${Action}' is not CREATE, DELETE or UPSERT`);
    checkContent(record);
    if (Action === 'CREATE' && present) throw invalidBatch(`Tried to create ${titleOf(record)} but it already exists`);
    // A record that a script overwrites is still its stack's to delete.
    records.set(key, { owner: present?.owner, ...record });
    written.add(key);
  }
  if (records.size > MAX_RECORD_SETS)
    throw invalidBatch(`The zone's limit of ${MAX_RECORD_SETS} record sets is exceeded.`);
  for (const Type of ['SOA', 'NS']) {
    if (!records.has(keyOf({ Name: zone.name, Type })))
      throw invalidBatch(`A HostedZone must contain an ${Type} record for the zone itself.`);
  }
  const result = [...records.values()];
  for (const [key, record] of records) if (written.has(key)) checkAgainstOthers(zone, record, result);
  return result;
}

function checkAgainstOthers(zone: HostedZone, record: RecordSet, all: RecordSet[]): void {
  const { Name, Type, AliasTarget } = record;
  const conflicting = all.find(
    (other) =>
      other.Name === Name &&
      (other.Type === Type ? policyOf(other) !== policyOf(record) : [other.Type, Type].includes('CNAME')),
  );
  if (conflicting) {
    throw invalidBatch(
      `RRSet of type ${Type} with DNS name ${Name}. is not permitted as it conflicts with other records with the same DNS name in zone ${zone.name}.`,
    );
  }
  if (AliasTarget?.HostedZoneId !== zone.id) return;
  const target = bareName(AliasTarget.DNSName);
  if (target === Name || !all.some((other) => other.Name === target && other.Type === Type)) {
    throw invalidBatch(
      `Tried to create an alias that targets ${target}., type ${Type} in zone ${zone.id}, but that target was not found`,
      "An alias to a load balancer takes the balancer's hosted zone id, not that of the record's own zone.",
    );
  }
}

function isSame(left: RecordSet, right: RecordSet): boolean {
  const compared = ({ TTL, Weight, AliasTarget, ResourceRecords = [] }: RecordSet): unknown[] => [
    TTL,
    Weight,
    AliasTarget?.DNSName,
    ResourceRecords.map(({ Value }) => Value).sort(),
  ];
  return isDeepStrictEqual(compared(left), compared(right));
}

function titleOf({ Name, Type, SetIdentifier }: RecordSet): string {
  const set = SetIdentifier === undefined ? '' : `, set-identifier='${SetIdentifier}'`;
  return `resource record set [name='${Name}.', type='${Type}'${set}]`;
}
