import { hash } from 'node:crypto';
import type { Socket } from 'node:net';
import { addressMatcher } from '../lib/addresses.ts';
import { BoundedMap } from '../lib/bounded-map.ts';
import { run } from '../lib/run.ts';

// The server makes some connections for guests. This file tells where each of those was meant to go.

/** Each name that the server carries resolves to an address of its own here, in the range set aside for benchmarks. */
export const OUTBOUND_RANGE = '198.18.0.0/16';
/** The firewall redirects those connections to this port of `WEB_ADDRESS`. */
export const OUTBOUND_PORT = 8001;

const SLOTS = 2 ** 16;
const isOutbound = addressMatcher([OUTBOUND_RANGE]);

export class OutboundNames {
  readonly #names = new BoundedMap<string, string>(SLOTS / 2);

  /** The address follows from the name, so that one which a guest remembers means no other host to the next router. */
  addressOf(name: string): string {
    for (let slot = hash('sha256', name, 'buffer').readUInt16BE(); ; slot = (slot + 1) % SLOTS) {
      const address = `198.18.${slot >> 8}.${slot & 0xff}`;
      if ((this.#names.get(address) ?? name) !== name) continue;
      this.#names.set(address, name);
      return address;
    }
  }

  /** The name that an address stands for, or a real address itself. */
  hostAt(address: string): string {
    const host = isOutbound(address) ? this.#names.get(address) : address;
    if (host === undefined) throw new Error(`No name has the address ${address}.`);
    return host;
  }
}

export type Ends = Pick<Socket, 'remoteAddress' | 'remotePort' | 'localAddress' | 'localPort'>;

/** A redirected connection's ends as its sender saw them. Node.js has no way to ask the socket for these. */
export async function originalEnds({
  remoteAddress,
  remotePort,
  localAddress,
  localPort,
}: Socket): Promise<Required<Ends>> {
  const reply = {
    'reply-src': localAddress,
    'reply-dst': remoteAddress,
    'reply-port-src': localPort,
    'reply-port-dst': remotePort,
  };
  const filter = Object.entries(reply).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const entry = await run(['conntrack', '-L', '-p', 'tcp', ...filter]);
  const [, from = '', to = '', sourcePort, port] = /src=(\S+) dst=(\S+) sport=(\d+) dport=(\d+)/.exec(entry) ?? [];
  return { remoteAddress: from, remotePort: Number(sourcePort), localAddress: to, localPort: Number(port) };
}
