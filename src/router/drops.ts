import { run } from '../lib/run.ts';
import type { Barrier, Drop } from '../protocol/router/drops.ts';
import { block } from './nft.ts';

// This file has nftables note the connections that it drops, and reads those notes back for a diagnosis.

/** The number of drops that are kept is limited, so that a port scan costs little. */
const MAX_KEPT = 1024;
/** Each attempt at a connection has its own source port. The time until its set element expires tells when it began. */
const ATTEMPTS = { max: 8192, perConnection: 40, hours: 13 };
const ATTEMPT = /([\d.]+) \. ([\d.]+) \. (\d+) \. (\d+) \. (\d+) (?:timeout \w+ )?expires (\w+)/g;
const UNIT_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const CONNECTION = 'ipv4_addr . ipv4_addr . inet_proto . inet_service';
const OF_REQUEST = 'ip saddr . ip daddr . meta l4proto . th dport';
const OF_REPLY = 'ip daddr . ip saddr . meta l4proto . th sport';
const HAS_PORTS = 'meta l4proto { tcp, udp }';

/** This rule notes that a connection has come through, so that an earlier drop of it is not blamed. */
export const NOTE_ANSWER = `ct direction reply ${HAS_PORTS} add @answered { ${OF_REPLY} }`;

/** The places where one ruleset drops packets. A packet's mark says which it was. */
export class Barriers {
  readonly byMark = new Map<number, Barrier>();

  /** Returns statements that note the packet and drop it. */
  drop(barrier: Barrier): string {
    const mark = this.byMark.size + 1;
    this.byMark.set(mark, barrier);
    return `meta mark set ${mark} goto dropping`;
  }

  /** Returns statements that note the packet and let it go on to the next rule. */
  note(barrier: Barrier): string {
    return this.drop(barrier).replace('goto dropping', 'jump noting');
  }

  /** Returns a statement that lets a packet with this mark go on, but counts it as dropped until it is answered. */
  dropUnlessAnswered(mark: number, barrier: Barrier): string {
    this.byMark.set(mark, barrier);
    return 'jump noting';
  }
}

/** The notes have no verdict, so that a full set changes nothing about what is dropped. */
export function dropNotes(): string[] {
  const set = (name: string, type: string): string[] =>
    block(`set ${name}`, [`type ${type}`, 'flags dynamic', `size ${MAX_KEPT}`]);
  return [
    ...set('requests', `${CONNECTION} . mark`),
    ...set('replies', `${CONNECTION} . mark`),
    ...set('answered', CONNECTION),
    ...block('set attempts', [
      `type ${CONNECTION} . inet_service`,
      'flags dynamic,timeout',
      `timeout ${ATTEMPTS.hours}h`,
      `size ${ATTEMPTS.max}`,
    ]),
    ...block('chain noting', [
      `ct direction original ${HAS_PORTS} add @attempts { ${OF_REQUEST} . th sport }`,
      `ct direction reply ${HAS_PORTS} add @attempts { ${OF_REPLY} . th dport }`,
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
  /** The time of each first drop, by connection and then by source port. */
  readonly #attempts = new Map<string, Map<string, number>>();
  #barriers = new Barriers();
  #since = 0;

  /** Notes that a ruleset with these barriers is now in force. */
  follow(barriers: Barriers): void {
    this.#barriers = barriers;
    this.#since = Date.now();
  }

  /** Returns the drops so far, with the most telling last. */
  async collect(): Promise<Drop[]> {
    const { nftables } = JSON.parse(await run(['nft', '--json', '--numeric', 'list', 'sets'])) as SetListing;
    const elementsOf = (name: string): Element[] =>
      nftables.find(({ set }) => set?.name === name)?.set?.elem?.map(({ concat }) => concat) ?? [];
    const answered = new Set(elementsOf('answered').map((element) => element.join()));
    // A connection that now gets as far as a NAT instance has passed what stopped it before, such as a missing route.
    const forwarded = elementsOf('requests')
      .filter(([, , , , mark]) => this.#barriers.byMark.get(mark)?.by === 'forwarder')
      .map((element) => element.slice(0, 4).join());
    const passed = new Set([...answered, ...forwarded]);
    for (const { connection, drop } of this.#seen.values()) if (passed.has(connection)) drop.until ??= this.#since;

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
    for (const key of [...this.#seen.keys()].slice(0, -MAX_KEPT)) this.#seen.delete(key);
    if (elementsOf('attempts').length > 0) await this.#collectAttempts();
    return [...this.#seen.values()].map(({ connection, drop }) => {
      const times = [...(this.#attempts.get(connection)?.values() ?? [])].sort((a, b) => a - b);
      times.splice(ATTEMPTS.perConnection / 2, times.length - ATTEMPTS.perConnection);
      return { ...drop, attempts: times.length > 0 ? times : undefined };
    });
  }

  /** Reads nft's text, because its JSON rounds times to the second. */
  async #collectAttempts(): Promise<void> {
    const listing = await run(['nft', '--numeric-protocol', 'list', 'sets']);
    const now = Date.now();
    const known = new Set([...this.#seen.values()].map(({ connection }) => connection));
    for (const [, from, to, protocol, port, sourcePort = '', left = ''] of listing.matchAll(ATTEMPT)) {
      const connection = [from, to, protocol, port].join();
      const times = this.#attempts.get(connection) ?? new Map<string, number>();
      this.#attempts.set(connection, times);
      const age = ATTEMPTS.hours * UNIT_MS.h! - millisecondsIn(left);
      // On a busy machine the listing is read late, so the earliest reckoning is the best.
      times.set(sourcePort, Math.min(now - age, times.get(sourcePort) ?? Infinity));
    }
    for (const connection of this.#attempts.keys()) if (!known.has(connection)) this.#attempts.delete(connection);
  }
}

/** Reads a duration such as `12h59m58s396ms`. */
function millisecondsIn(duration: string): number {
  const parts = Array.from(duration.matchAll(/(\d+)(ms|[hms])/g), ([, count, unit]) => Number(count) * UNIT_MS[unit!]!);
  return parts.reduce((sum, part) => sum + part, 0);
}
