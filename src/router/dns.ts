import { createSocket } from 'node:dgram';
import { Resolver as SystemResolver } from 'node:dns';
import { once } from 'node:events';
import { connect, createServer, isIPv4, type Socket } from 'node:net';
import DNS from 'dns2';
import { DNS_ADDRESS } from '../lib/addresses.ts';
import {} from './addresses.ts';
import { type Answer, answerFor, FAILURE, type Lookup } from './dns-answers.ts';
import type { Resolution } from './names.ts';

const { Packet } = DNS;
const DNS_PORT = 53;
/** A longer answer is cut short, and the client asks again over TCP. */
const LARGEST_DATAGRAM = 512;
const UPSTREAM_TIMEOUT_MS = 3000;

type Resolver = (name: string, type: string, clientAddress: string) => Promise<Resolution>;
type Exchange = (query: Buffer, server: string, signal: AbortSignal) => Promise<Buffer>;

/** Serves DNS over UDP and TCP. Every question gets an answer, since silence stalls a boot. */
export async function serveDns(resolve: Resolver): Promise<void> {
  const udp = createSocket('udp4').on('message', (query, { address, port }) => {
    answer(query, (name, type) => resolve(name, type, address), exchangeByUdp)
      .then((reply) => udp.send(reply, port, address, () => {}))
      .catch(() => {});
  });
  const tcp = createServer({ allowHalfOpen: true }, (socket) => {
    const answerAll = async (): Promise<void> => {
      for await (const query of messagesOf(socket)) {
        socket.write(
          framed(await answer(query, (name, type) => resolve(name, type, socket.remoteAddress ?? ''), exchangeByTcp)),
        );
      }
    };
    socket.on('error', () => {});
    answerAll().catch(() => socket.destroy());
  });
  await Promise.all([
    once(udp.bind(DNS_PORT, DNS_ADDRESS), 'listening'),
    once(tcp.listen(DNS_PORT, DNS_ADDRESS), 'listening'),
  ]);
}

async function answer(query: Buffer, resolve: Lookup, exchange: Exchange): Promise<Buffer> {
  // Read no further than the question: nothing after it changes our answer.
  const reader = new Packet.Reader(query);
  const { id, rd } = Packet.Header.parse(reader);
  const question = Packet.Question.parse(reader);
  const reply = ({ rcode, records }: Answer, tc: 0 | 1 = 0): Buffer => {
    const packet = new Packet(new Packet.Header({ id, rd, rcode, tc, qr: 1, ra: 1 }));
    packet.questions.push(question);
    packet.answers.push(...records.map((record) => Packet.createResourceFromQuestion(question, record)));
    return packet.toBuffer();
  };

  const found = await answerFor(question.name, question.type, resolve);
  if (found === 'outside') return askUpstream(query, exchange).catch(() => reply(FAILURE));
  const whole = reply(found);
  return exchange === exchangeByUdp && whole.length > LARGEST_DATAGRAM ? reply({ ...found, records: [] }, 1) : whole;
}

/** Asks the resolvers that the container runtime gave the router, in order. */
async function askUpstream(query: Buffer, exchange: Exchange): Promise<Buffer> {
  const servers = new SystemResolver().getServers().filter((server) => isIPv4(server));
  for (const server of servers) {
    const signal = AbortSignal.timeout(Math.floor(UPSTREAM_TIMEOUT_MS / servers.length));
    const reply = await exchange(query, server, signal).catch(() => undefined);
    if (reply) return reply;
  }
  throw new Error('No resolver answered.');
}

async function exchangeByUdp(query: Buffer, server: string, signal: AbortSignal): Promise<Buffer> {
  const socket = createSocket('udp4').on('connect', () => socket.send(query, () => {}));
  try {
    socket.connect(DNS_PORT, server);
    const [reply] = await once(socket, 'message', { signal });
    return reply as Buffer;
  } finally {
    socket.close();
  }
}

async function exchangeByTcp(query: Buffer, server: string, signal: AbortSignal): Promise<Buffer> {
  const socket = connect({ host: server, port: DNS_PORT, signal }).on('error', () => {});
  socket.write(framed(query));
  for await (const reply of messagesOf(socket)) return reply;
  throw new Error('The resolver hung up.');
}

/** Over TCP, each message follows its length. */
function framed(message: Buffer): Buffer {
  return Buffer.concat([Buffer.of(message.length >> 8, message.length), message]);
}

async function* messagesOf(socket: Socket): AsyncGenerator<Buffer> {
  let pending = Buffer.alloc(0);
  for await (const chunk of socket) {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 2 && pending.length >= 2 + pending.readUInt16BE()) {
      const end = 2 + pending.readUInt16BE();
      yield pending.subarray(2, end);
      pending = pending.subarray(end);
    }
  }
}
