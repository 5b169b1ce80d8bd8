import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { HostError, messageOf } from '../lib/host-error.ts';
import type { Sharing } from '../protocol/control/control.ts';

const DEFAULT_PORT = 4720;
const LOOPBACK = '127.0.0.1';

/** An exec's request lasts as long as its shell, and carries its command in the query. */
export const HTTP_OPTIONS = {
  requestTimeout: 0,
  headersTimeout: 60_000,
  maxHeaderSize: 256 * 1024,
  // A call sent on a connection as we close it is reset. With Node's five seconds, busy clients meet that often.
  keepAliveTimeout: 10 * 60_000,
};

/** Listens on loopback, on the port that was asked for or else on the first free one of the usual. Gives the port. */
export function listen(server: Server, asked: number | undefined, last: number | undefined): Promise<number> {
  const on = (port: number): Promise<number> => listenAt(server, LOOPBACK, port, '--port');
  return asked === undefined ? on(last ?? DEFAULT_PORT).catch(() => on(0)) : on(asked);
}

/** No other port stands in for a busy one, as clients have it written down. */
export function listenForOthers(server: Server, { host, port }: Sharing): Promise<number> {
  return listenAt(server, host, port, '--tls-port');
}

async function listenAt(server: Server, host: string, port: number, flag: string): Promise<number> {
  try {
    await once(server.listen(port, host), 'listening');
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const cure = `Choose another with ${flag}, or ${flag} 0 for any free one.`;
    if (code === 'EADDRINUSE') throw new HostError(`Port ${port} is already in use.`, cure);
    if (code === 'EACCES') throw new HostError(`You have no permission to listen on port ${port}.`, cure);
    throw new HostError(`Cannot listen on ${host}: ${messageOf(error)}.`, 'It must be an address of this machine.');
  }
}

export function endpointAt(port: number): string {
  return `http://${LOOPBACK}:${port}`;
}
