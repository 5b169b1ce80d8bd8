import { setTimeout as sleep } from 'node:timers/promises';
import type { OutboundConnection } from '../compute/networks/guest-calls.ts';

/** A port that has not answered by then is taken to be filtered. */
const PATIENCE_MS = 2000;
/** A refusal can come before the news that the guest has hung up. */
const HANG_UP_MS = 200;

/**
 * The router accepts a guest's connection before this host makes it. Most clients then meet a reset, and fail as they
 * should. One that only probes the port, as `nc -z` does, has been told that it is open, which is a leniency if it is not.
 */
export class PortProbes {
  readonly #pending = new Map<OutboundConnection, Promise<void>>();

  /** Ends as `connecting` does. */
  async watch(connection: OutboundConnection, connecting: Promise<void>): Promise<void> {
    const judged = judge(connection, connecting);
    this.#pending.set(connection, judged);
    await judged;
    this.#pending.delete(connection);
    return connecting;
  }

  async settled(instanceId: string | undefined): Promise<void> {
    const probes = [...this.#pending].filter(([each]) => each.instanceId === instanceId && isProbe(each));
    await Promise.all(probes.map(([, judged]) => judged));
  }
}

async function judge(connection: OutboundConnection, connecting: Promise<void>): Promise<void> {
  const outcome = connecting.then(
    () => true,
    () => sleep(HANG_UP_MS, false),
  );
  const isConnected = await Promise.race([outcome, sleep(PATIENCE_MS, false, { ref: false })]);
  if (!isConnected && isProbe(connection)) connection.onFalseProbe();
}

/** The guest has hung up without a word. Nothing is taken from a stream until its connection is made. */
function isProbe({ stream }: OutboundConnection): boolean {
  return stream.readableLength === 0 && (stream.readableEnded || stream.state.remoteClose === 1);
}
