import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** An abstract socket: it belongs to the router's network namespace, out of guests' reach. */
export const TUNNEL_SOCKET = '\0stackyard-tunnel';
const START_TIMEOUT_MS = 60_000;

/** Joins this process's standard input and output to the router, until either side goes away. */
export async function relay(): Promise<void> {
  const socket = await connectOnceListening();
  const exit = (): never => process.exit();
  process.stdin.on('end', exit).on('error', exit).pipe(socket);
  socket.on('close', exit).on('error', exit).pipe(process.stdout).on('error', exit);
}

async function connectOnceListening(): Promise<Socket> {
  const deadline = Date.now() + START_TIMEOUT_MS;
  for (;;) {
    const socket = connect(TUNNEL_SOCKET);
    try {
      await once(socket, 'connect');
      return socket;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(10);
    }
  }
}
