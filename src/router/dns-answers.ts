import { resolve4 } from 'node:dns/promises';
import { isIPv4 } from 'node:net';
import DNS from 'dns2';
import { LONGEST_CHAIN } from '../lib/dns-zones.ts';
import type { Resolution } from './names.ts';

const { TYPE } = DNS.Packet;
const TYPE_NAMES = new Map<number, string>(Object.entries(TYPE).map(([name, number]) => [number, name]));
const TTL_SECONDS = 5;
const [NO_ERROR, SERVER_FAILURE, NO_SUCH_NAME] = [0, 2, 3];

export type Lookup = (name: string, type: string) => Promise<Resolution>;

export interface Answer {
  rcode: number;
  records: Partial<DNS.Packet.Resource>[];
}

export const FAILURE: Answer = { rcode: SERVER_FAILURE, records: [] };

/** Follows CNAMEs and aliases. `outside` leaves the whole question to the real DNS. */
export async function answerFor(asked: string, type: number, lookUp: Lookup): Promise<Answer | 'outside'> {
  const typeName = TYPE_NAMES.get(type) ?? '';
  const records: Answer['records'] = [];
  // An alias's records bear the name of the alias, where a CNAME's bear that of its target.
  let [name, owner] = [asked.toLowerCase(), asked];
  const ending = (values: string[], ttl = TTL_SECONDS): Answer => {
    const data = values.flatMap((value) => recordData(typeName, value) ?? []);
    return { rcode: NO_ERROR, records: [...records, ...data.map((each) => ({ ...each, name: owner, ttl }))] };
  };

  for (let step = 0; step < LONGEST_CHAIN; step++) {
    const found = await lookUp(name, typeName);
    if (found === 'absent') return { rcode: NO_SUCH_NAME, records };
    if (found === 'unknown') return FAILURE;
    if (found === 'outside') {
      // Guests have no IPv6 route.
      if (step === 0 && type !== TYPE.AAAA) return 'outside';
      return type === TYPE.A ? resolve4(name).then(ending, () => FAILURE) : ending([]);
    }
    if ('address' in found) return ending(type === TYPE.A ? [found.address] : []);
    if ('pointer' in found) return ending(type === TYPE.PTR ? [found.pointer] : []);
    if ('values' in found) return ending(found.values, found.ttl);
    name = found.canonical;
    if (found.isAlias || isIPv4(name)) continue;
    records.push({ name: owner, type: TYPE.CNAME, ttl: found.ttl, domain: name });
    owner = name;
  }
  return FAILURE;
}

/** Converts Route 53's text of a record to dns2's fields. Returns undefined for a type that is not served. */
function recordData(type: string, value: string): Partial<DNS.Packet.Resource> | undefined {
  const fields = value.split(/ +/).map((field) => field.replace(/\.$/, ''));
  const [first, second, third, fourth] = fields;
  switch (type) {
    case 'A':
    case 'AAAA':
      return { address: value };
    case 'CNAME':
    case 'PTR':
      return { domain: first };
    case 'NS':
      return { ns: first };
    case 'MX':
      return { priority: Number(first), exchange: second };
    case 'SRV':
      return { priority: Number(first), weight: Number(second), port: Number(third), target: fourth };
    case 'SOA': {
      const [serial, refresh, retry, expiration, minimum] = fields.slice(2).map(Number);
      return { primary: first, admin: second, serial, refresh, retry, expiration, minimum };
    }
    case 'SPF':
    case 'TXT':
      return { data: [...value.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map(([, text = '']) => text.replace(/\\(.)/g, '$1')) };
    default:
      return undefined;
  }
}
