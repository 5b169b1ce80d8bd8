import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { HostError } from '../protocol/host-error.ts';

const DEFAULT_PORT = 4720;
const LOOPBACK = '127.0.0.1';

/** Listens on loopback, on the port that was asked for or else on the first free one of the usual. Gives the port. */
export async function listen(server: Server, asked: number | undefined, last: number | undefined): Promise<number> {
  const candidates = asked === undefined ? [last ?? DEFAULT_PORT, 0] : [asked];
  let code: string | undefined;
  for (const port of candidates) {
    try {
      await once(server.listen(port, LOOPBACK), 'listening');
      return (server.address() as AddressInfo).port;
    } catch (error) {
      code = (error as NodeJS.ErrnoException).code;
      if (code !== 'EADDRINUSE' && code !== 'EACCES') throw error;
    }
  }
  throw new HostError(
    code === 'EACCES' ? `You have no permission to listen on port ${asked}.` : `Port ${asked} is already in use.`,
    'Choose another with --port, or --port 0 for any free one.',
  );
}

export function endpointAt(port: number): string {
  return `http://${LOOPBACK}:${port}`;
}
