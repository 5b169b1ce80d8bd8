import { promisify } from 'node:util';
import type { WebSocket } from 'ws';
import type { Instance } from '../../services/ec2/ec2.ts';
import type { Parts } from '../parts.ts';

/** Joins a page's socket to a command in a guest, until either ends. */
export type Relay = (connection: {
  parts: Parts;
  instance: Instance;
  query: URLSearchParams;
  socket: WebSocket;
  closed: AbortSignal;
}) => Promise<void>;

/** Resolves when the bytes have left, so that a slow page holds the guest back and nothing piles up here. */
export function sendBytes(socket: WebSocket, bytes: Buffer): Promise<void> {
  return promisify<Buffer, void>(socket.send.bind(socket))(bytes);
}
