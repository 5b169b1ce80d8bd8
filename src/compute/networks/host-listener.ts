import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import type { Endpoint } from '../../protocol/router/tunnel.ts';

/** Forwarded ports lie below those that Linux and macOS hand to clients. */
const FORWARDED_PORTS = { first: 20_000, count: 10_000 };
const ATTEMPTS = 50;
/** These are the errors for a privileged port, for macOS's single loopback address, and for a port that is taken. */
const NOT_OURS = ['EACCES', 'EADDRNOTAVAIL', 'EADDRINUSE'];

export interface HostListener {
  host: string;
  port: number;
  /** Stops accepting. Connections carry on, as they do on AWS when a rule is revoked. */
  close(): void;
}

/**
 * Listens on a public address and port or, if that is not ours to bind, on a port of 127.0.0.1. That port is derived
 * from the two, so it is the same after a restart.
 */
export async function listenOnHost(wanted: Endpoint, accept: (socket: Socket) => void): Promise<HostListener> {
  const seed = createHash('sha256').update(`${wanted.address}:${wanted.port}`).digest().readUInt32BE();
  const forwarded = Array.from({ length: ATTEMPTS }, (_, attempt) => ({
    address: '127.0.0.1',
    port: FORWARDED_PORTS.first + ((seed + attempt) % FORWARDED_PORTS.count),
  }));
  for (const { address, port } of [wanted, ...forwarded]) {
    const server = createServer({ allowHalfOpen: true, noDelay: true, pauseOnConnect: true }, accept);
    try {
      await once(server.listen(port, address), 'listening');
      // Failing to accept one connection is no reason to stop.
      server.on('error', () => {});
      return { host: address, port, close: () => void server.close() };
    } catch (error) {
      if (!NOT_OURS.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
  }
  throw new Error(`No port is free to forward ${wanted.address}:${wanted.port}.`);
}
