import { bareName, type RecordPlan, type ZonePlan } from '../../protocol/zones.ts';
import type { HostedZone, RecordSet } from './model.ts';
import { policyOf } from './record-sets.ts';

/** What Route 53 answers an alias to a load balancer with. */
const ALIAS_TTL = 60;

export function zonePlan({ name, vpcs, records }: HostedZone): ZonePlan {
  return { name, isPrivate: vpcs.length > 0, records: records.map(recordPlan) };
}

function recordPlan(record: RecordSet): RecordPlan {
  const { Name: name, Type: type, TTL: ttl = ALIAS_TTL, ResourceRecords = [], AliasTarget } = record;
  const alias = AliasTarget && bareName(AliasTarget.DNSName).replace(/^dualstack\./, '');
  return { name, type, ttl, values: ResourceRecords.map(({ Value }) => Value), alias, weight: weightOf(record) };
}

/** Every target counts as healthy and as near as any other. */
function weightOf(record: RecordSet): number | undefined {
  const policy = policyOf(record);
  if (policy === undefined || policy === 'MultiValueAnswer') return undefined;
  return record.Weight ?? (record.Failover === 'SECONDARY' ? 0 : 1);
}
