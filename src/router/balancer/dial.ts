import { connect, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { Dialing, TargetPlan } from '../../protocol/router/balancer-plan.ts';

/** How long AWS waits for a target to accept a connection. */
export const CONNECT_TIMEOUT_MS = 10_000;

const V2_SIGNATURE = Buffer.from('\r\n\r\n\0\r\nQUIT\n');

/** Connects to a target for a client or, with none, for a health check. As on AWS, its certificate is not verified. */
export function dial(target: TargetPlan, { port, secure, proxyProtocol }: Dialing, client?: Socket): Socket {
  const socket = connect({
    host: target.address,
    port: port ?? target.port,
    localAddress: target.source,
    allowHalfOpen: true,
    noDelay: true,
  });
  if (proxyProtocol) socket.write(proxyProtocol === 1 ? textHeader(client) : binaryHeader(client));
  return secure ? connectTls({ socket, rejectUnauthorized: false }) : socket;
}

function textHeader(client: Socket | undefined): string {
  const ends = client && [client.remoteAddress, client.localAddress, client.remotePort, client.localPort];
  return `PROXY ${ends ? `TCP4 ${ends.join(' ')}` : 'UNKNOWN'}\r\n`;
}

function binaryHeader(client: Socket | undefined): Buffer {
  if (!client) return Buffer.concat([V2_SIGNATURE, Buffer.of(0x20, 0, 0, 0)]);
  const { remoteAddress = '', localAddress = '', remotePort = 0, localPort = 0 } = client;
  const addresses = `${remoteAddress}.${localAddress}`.split('.').map(Number);
  const ports = [remotePort, localPort].flatMap((port) => [port >> 8, port & 0xff]);
  return Buffer.concat([V2_SIGNATURE, Buffer.of(0x21, 0x11, 0, 12, ...addresses, ...ports)]);
}
