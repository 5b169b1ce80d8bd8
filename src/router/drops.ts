import type { Barrier, Drop } from '../protocol/drops.ts';
import { block } from './nft.ts';
import { run } from './run.ts';

/** So that a port scan costs little. */
const MOST_KEPT = 1024;
const CONNECTION = 'ipv4_addr . ipv4_addr . inet_proto . inet_service';
const OF_REQUEST = 'ip saddr . ip daddr . meta l4proto . th dport';
const OF_REPLY = 'ip daddr . ip saddr . meta l4proto . th sport';
const HAS_PORTS = 'meta l4proto { tcp, udp }';

/** Notes that a connection has come through, so that an earlier drop of it is not blamed. */
export const NOTE_ANSWER = `ct direction reply ${HAS_PORTS} add @answered { ${OF_REPLY} }`;

/** The places where one ruleset drops packets. A packet's mark says which it was. */
export class Barriers {
  readonly byMark = new Map<number, Barrier>();

  /** Statements that note the packet and drop it. */
  drop(barrier: Barrier): string {
    const mark = this.byMark.size + 1;
    this.byMark.set(mark, barrier);
    return `meta mark set ${mark} goto dropping`;
  }

  /** A statement that notes a packet with this mark and lets it go on. It counts as dropped until it is answered. */
  suspect(mark: number, barrier: Barrier): string {
    this.byMark.set(mark, barrier);
    return 'jump noting';
  }
}

/** The notes have no verdict, so that a full set changes nothing about what is dropped. */
export function dropNotes(): string[] {
  const set = (name: string, type: string): string[] =>
    block(`set ${name}`, [`type ${type}`, 'flags dynamic', `size ${MOST_KEPT}`]);
  return [
    ...set('requests', `${CONNECTION} . mark`),
    ...set('replies', `${CONNECTION} . mark`),
    ...set('answered', CONNECTION),
    ...block('chain noting', [
      `ct direction original ${HAS_PORTS} add @requests { ${OF_REQUEST} . meta mark }`,
      `ct direction reply ${HAS_PORTS} add @replies { ${OF_REPLY} . meta mark }`,
    ]),
    ...block('chain dropping', ['jump noting', 'drop']),
  ];
}

type Element = [from: string, to: string, protocol: number, port: number, mark: number];

interface SetListing {
  nftables: { set?: { name: string; elem?: { concat: Element }[] } }[];
}

/** The connections that the firewall has dropped. A new ruleset empties its sets, so `collect` comes before that. */
export class Drops {
  readonly #seen = new Map<string, { connection: string; drop: Drop }>();
  #barriers = new Barriers();
  #since = 0;

  /** A ruleset with these barriers is now in force. */
  follow(barriers: Barriers): void {
    this.#barriers = barriers;
    this.#since = Date.now();
  }

  /** The most telling last. */
  async collect(): Promise<Drop[]> {
    const { nftables } = JSON.parse(await run(['nft', '--json', '--numeric', 'list', 'sets'])) as SetListing;
    const elementsOf = (name: string): Element[] =>
      nftables.find(({ set }) => set?.name === name)?.set?.elem?.map(({ concat }) => concat) ?? [];
    const answered = new Set(elementsOf('answered').map((element) => element.join()));
    for (const { connection, drop } of this.#seen.values()) if (answered.has(connection)) drop.until ??= this.#since;

    for (const reply of [false, true]) {
      for (const [from, to, protocol, port, mark] of elementsOf(reply ? 'replies' : 'requests')) {
        const barrier = this.#barriers.byMark.get(mark);
        const connection = [from, to, protocol, port].join();
        if (!barrier || (barrier.by === 'forwarder' && answered.has(connection))) continue;
        const key = `${connection} ${reply} ${JSON.stringify(barrier)}`;
        const since = this.#seen.get(key)?.drop.since ?? this.#since;
        const drop = { ...barrier, from, to, protocol: protocol === 6 ? 'tcp' : 'udp', port, reply, since };
        this.#seen.delete(key);
        this.#seen.set(key, { connection, drop });
      }
    }
    for (const key of [...this.#seen.keys()].slice(0, -MOST_KEPT)) this.#seen.delete(key);
    return [...this.#seen.values()].map(({ drop }) => drop);
  }
}
