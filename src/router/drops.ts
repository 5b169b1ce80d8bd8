import type { Drop } from '../protocol/reported-events.ts';
import { VPC_ENDPOINT_ADDRESS, WEB_ADDRESS } from './addresses.ts';
import { block } from './nft.ts';
import { run } from './run.ts';

const REASONS: Drop['by'][] = ['route', 'egress', 'ingress'];
/** For each reason, so that a port scan costs little. */
const MOST_KEPT = 256;

export function dropSets(): string[] {
  const shape = ['type ipv4_addr . ipv4_addr . inet_proto . inet_service', 'flags dynamic', `size ${MOST_KEPT}`];
  return REASONS.flatMap((by) => block(`set dropped_by_${by}`, shape));
}

/** A rule with no verdict, so that a full set changes nothing about what is dropped. */
export function noteDrop(by: Drop['by']): string {
  return `meta l4proto { tcp, udp } add @dropped_by_${by} { ip saddr . ip daddr . meta l4proto . th dport }`;
}

interface SetListing {
  nftables: { set?: { name: string; elem?: { concat: [string, string, number, number] }[] } }[];
}

/** The connections that the firewall has dropped. A new ruleset empties its sets, so `collect` comes before that. */
export class Drops {
  readonly #seen = new Map<string, Drop>();

  async collect(): Promise<Drop[]> {
    const { nftables } = JSON.parse(await run(['nft', '--json', '--numeric', 'list', 'sets'])) as SetListing;
    for (const by of REASONS) {
      const elements = nftables.find(({ set }) => set?.name === `dropped_by_${by}`)?.set?.elem ?? [];
      for (const { concat } of elements) {
        const [from, address, protocol, port] = concat;
        const to = [WEB_ADDRESS, VPC_ENDPOINT_ADDRESS].includes(address) ? "AWS's endpoints and the internet" : address;
        this.#seen.set(`${by} ${concat.join()}`, { by, from, to, protocol: protocol === 6 ? 'tcp' : 'udp', port });
      }
    }
    for (const key of [...this.#seen.keys()].slice(0, -MOST_KEPT * REASONS.length)) this.#seen.delete(key);
    return [...this.#seen.values()];
  }
}
