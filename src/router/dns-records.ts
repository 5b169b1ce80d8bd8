import type DNS from 'dns2';

/** A record's data as dns2 writes it, from the text that Route 53 holds. Undefined for a type that is not served. */
export function recordData(type: string, value: string): Partial<DNS.Packet.Resource> | undefined {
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
