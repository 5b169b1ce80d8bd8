import type { Readable } from 'node:stream';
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

/** The number that a command prints on its first line. What follows is left in the stream. */
export async function readNumber(output: Readable): Promise<number> {
  let read = Buffer.alloc(0);
  for await (const chunk of output.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    read = Buffer.concat([read, chunk]);
    if (read.includes('\n')) break;
  }
  const line = /^\d+\r?\n/.exec(read.toString())?.[0];
  if (!line) throw new Error(`The guest did not start the command. ${read.toString()}`.trim());
  output.unshift(read.subarray(line.length));
  return Number(line);
}
