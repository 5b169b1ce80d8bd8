import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { timeLimit } from '../../lib/time-limit.ts';
import { unlessAborted } from '../../lib/unless-aborted.ts';
import { Channel, type FromPod, type ToPod, writePiece } from '../testing/kubernetes/channel.ts';
import { type PackedCase, unpackCase } from '../testing/kubernetes/packed-case.ts';
import { runCase } from '../testing/run-case.ts';
import { stopOnSignals } from '../testing/throwaway-server.ts';
import { VERSION } from '../version.ts';

// These two commands run in a pod of `test --kubernetes`. Nothing of a case is printed, since the cluster keeps that.

const SOCKET = join(tmpdir(), 'stackyard-pod.sock');
/** A pod ends if it has heard nothing of its client for this long, so that a killed client leaves nothing running. */
const PATIENCE_SECONDS = 120;

/** The pod's main process. It takes one case from the client, and ends when the client has gone. */
export async function runInPod(): Promise<void> {
  const signalled = stopOnSignals();
  const server = createServer().listen(SOCKET);
  let socket: Socket;
  try {
    [socket] = (await unlessAborted(once(server, 'connection'), timeLimit(PATIENCE_SECONDS, signalled))) as [Socket];
  } catch (error) {
    if (!server.listening) throw error;
    console.error('No client came.');
    return;
  } finally {
    server.close();
  }

  const channel = new Channel<FromPod>(socket, PATIENCE_SECONDS);
  // What a case finds while its pod is being ended is no verdict, so it must not reach the client.
  signalled.addEventListener('abort', () => channel.close());
  const gone = new AbortController();
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-pod-'));
  let running: Promise<void> | undefined;
  await channel.send({ type: 'hello', version: VERSION });
  try {
    for await (const text of channel.messages()) {
      const message = JSON.parse(text) as ToPod;
      if (message.type === 'file') writePiece(join(folder, 'files'), message);
      else {
        running = runAndReport(message, channel, folder, gone.signal);
        running.catch(() => channel.close());
      }
    }
  } catch (error) {
    // A broken connection is no failure of the pod, which the client would blame on the image.
    if (!isCut(error)) throw error;
  } finally {
    gone.abort(new Error('The client has gone.'));
    await running;
  }
}

function isCut(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === 'ECONNRESET' || code === 'EPIPE' || code === 'ERR_STREAM_PREMATURE_CLOSE';
}

async function runAndReport(
  packed: PackedCase,
  channel: Channel<FromPod>,
  folder: string,
  stop: AbortSignal,
): Promise<void> {
  unpackCase(packed, join(folder, 'files'));
  const print = (line: string): void => void channel.send({ type: 'progress', line });
  const result = await runCase(packed.planned, packed.options, join(folder, 'logs'), { stop, print });
  const { logs } = result;
  for (const entry of logs ? readdirSync(logs, { recursive: true, withFileTypes: true }) : []) {
    const file = join(entry.parentPath, entry.name);
    if (entry.isFile()) await channel.sendFile(file, relative(logs!, file));
  }
  await channel.send({ type: 'result', result });
}

/** Joins the client's `exec` stream to the main process, which an image's entry point may not have started yet. */
export async function connectInPod(): Promise<void> {
  while (!existsSync(SOCKET)) await setTimeout(100);
  const socket = connect(SOCKET);
  process.stdin.pipe(socket).pipe(process.stdout);
  await once(socket, 'close').finally(() => process.stdin.destroy());
}
