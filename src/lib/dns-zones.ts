import type { RecordPlan, ZonePlan } from '../protocol/router/zone-plan.ts';

export type ZoneAnswer =
  /** Empty when the name has no record of the type. */
  | { values: string[]; ttl: number }
  /** The answer is that of another name. A CNAME says so, and an alias does not. */
  | { canonical: string; ttl: number; isAlias: boolean };

/** The most CNAMEs and aliases that one look-up follows. */
export const LONGEST_CHAIN = 8;

export function isWithin(name: string, zone: string): boolean {
  return name === zone || name.endsWith(`.${zone}`);
}

/**
 * A private zone answers for all its names, and hides a public one. Nothing says that the real DNS delegates to a public
 * zone, so a name that it lacks is left to others: the result is then undefined.
 */
export function lookUpZones(zones: ZonePlan[], name: string, type: string): ZoneAnswer | 'absent' | undefined {
  const [zone] = zones
    .filter((each) => isWithin(name, each.name))
    .sort((a, b) => Number(b.isPrivate) - Number(a.isPrivate) || b.name.length - a.name.length);
  if (!zone) return undefined;
  const records = recordsOf(zone, name);
  const answer = records && answerFrom(records, type);
  if (zone.isPrivate) return answer ?? 'absent';
  return answer && ('canonical' in answer || answer.values.length > 0 || type === 'AAAA') ? answer : undefined;
}

/** The records of a name, or else of the wildcard below its nearest ancestor that exists. Undefined if neither does. */
function recordsOf({ records, name: apex }: ZonePlan, name: string): RecordPlan[] | undefined {
  const exists = (wanted: string): boolean => records.some((record) => isWithin(record.name, wanted));
  if (exists(name)) return records.filter((record) => record.name === name);
  let ancestor = name;
  while (ancestor !== apex && !exists(ancestor)) ancestor = ancestor.slice(ancestor.indexOf('.') + 1);
  const wild = records.filter((record) => record.name === `*.${ancestor}`);
  return wild.length > 0 ? wild : undefined;
}

function answerFrom(records: RecordPlan[], type: string): ZoneAnswer {
  const chosen = draw(records.filter((record) => record.type === type || record.type === 'CNAME'));
  const [first] = chosen;
  if (!first) return { values: [], ttl: 0 };
  const { ttl, alias } = first;
  if (alias !== undefined) return { canonical: alias, ttl, isAlias: true };
  if (first.type !== type) return { canonical: bareName(first.values[0] ?? ''), ttl, isAlias: false };
  return { values: chosen.flatMap(({ values }) => values), ttl };
}

function draw(records: RecordPlan[]): RecordPlan[] {
  if (records.every(({ weight }) => weight === undefined)) return records;
  const total = records.reduce((sum, { weight = 0 }) => sum + weight, 0);
  let left = Math.random() * (total || records.length);
  const drawn = records.find(({ weight = 0 }) => (left -= total ? weight : 1) < 0);
  return drawn ? [drawn] : [];
}

export function bareName(name: string): string {
  return name.toLowerCase().replace(/\.$/, '');
}
