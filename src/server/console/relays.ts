// What the console's two kinds of socket carry: a guest's log, and a terminal in it.

import { EventEmitter, on, once } from 'node:events';
import { promisify } from 'node:util';
import type { WebSocket } from 'ws';
import type { Instance } from '../../aws/ec2/ec2.ts';
import { LOG_FILES } from '../../aws/ec2/instance-logs.ts';
import type { GuestProcess } from '../../compute/machines/machines.ts';
import type { Sources } from '../../diagnose/collect/sources.ts';
import { LONGEST_SECRET, maskedLines, UNTIL_INPUT_ENDS } from '../../operations/guests/logs.ts';
import { readNumber, runIn } from '../../operations/guests/run-in.ts';
import { LARGEST_LOG, type LogStart } from '../../protocol/control/console.ts';
import { readTerminalInput } from './requests.ts';

/** Joins a page's socket to a command in a guest, until either ends. */
export type Relay = (connection: {
  sources: Sources;
  instance: Instance;
  query: URLSearchParams;
  socket: WebSocket;
  closed: AbortSignal;
}) => Promise<void>;

/** Resolves when the bytes have left, so that a slow page holds the guest back and nothing piles up here. */
function sendBytes(socket: WebSocket, bytes: Buffer): Promise<void> {
  return promisify<Buffer, void>(socket.send.bind(socket))(bytes);
}

const USUAL_BYTES = 1024 * 1024;

/** Prints how many bytes it leaves out, so that no more than `$2` remain, and follows the file `$1` from there. */
const FOLLOW = `size=$(stat -Lc %s "$1" 2>/dev/null || echo 0); skip=$((size > $2 ? size - $2 : 0)); echo $skip
tail -c +$((skip + 1)) -F "$1" 2>/dev/null ${UNTIL_INPUT_ENDS}`;

/** Sends the end of a running guest's log or, with `whole`, as much as a page holds, and then whatever is added. */
export const followLog: Relay = async ({ sources, instance, query, socket, closed }) => {
  const file = query.get('file') ?? '';
  if (!LOG_FILES.includes(file)) throw new Error(`The logs are ${LOG_FILES.join(', ')}.`);
  const bytes = query.has('whole') ? LARGEST_LOG : USUAL_BYTES;
  const tail = await runIn(sources, instance, { command: ['sh', '-c', FOLLOW, 'sh', file, String(bytes)] }, closed);
  tail.stderr.resume();
  const start: LogStart = { skippedBytes: await readNumber(tail.stdout) };
  socket.send(JSON.stringify(start));
  let startsMidLine = start.skippedBytes > 0;
  for await (let lines of maskedLines(sources, instance, tail.stdout)) {
    // What is left of a line that was cut could be the end of a secret.
    if (startsMidLine) lines = lines.slice(lines.indexOf('\n') + 1 || LONGEST_SECRET);
    startsMidLine = false;
    await sendBytes(socket, Buffer.from(lines));
  }
};

/** A guest can print faster than a page can draw, and Ctrl-C would then seem to do nothing. */
const MOST_BYTES_AHEAD = 256 * 1024;

type Messages = AsyncIterableIterator<[Buffer], [Buffer]>;

/** Opens a root shell. The page first sends its terminal's size, and then what is typed and each change of size. */
export const openTerminal: Relay = async ({ sources, instance, socket, closed }) => {
  const messages = on(socket, 'message', { signal: closed }) as Messages;
  const size = readTerminalInput(String((await messages.next()).value[0]));
  if (!('columns' in size)) throw new Error("A terminal's first message is its size.");
  const terminal = { ...size, name: 'xterm-256color' };
  const shell = await runIn(sources, instance, { command: ['bash', '--login'], terminal }, closed);
  await relayShell(shell, socket, messages, closed);
};

/** Resolves when the shell ends, and rejects if the page goes first. */
function relayShell(shell: GuestProcess, socket: WebSocket, messages: Messages, closed: AbortSignal): Promise<void> {
  const page = new EventEmitter();
  let bytesAhead = 0;

  async function relayInput(): Promise<void> {
    for await (const [message] of messages) {
      const input = readTerminalInput(String(message));
      if ('keys' in input) shell.stdin.write(input.keys);
      else if ('columns' in input) await shell.resize(input.columns, input.rows);
      else {
        bytesAhead -= input.shown;
        page.emit('shown');
      }
    }
  }

  async function relayOutput(): Promise<void> {
    for await (const chunk of shell.stdout as AsyncIterable<Buffer>) {
      bytesAhead += chunk.length;
      await sendBytes(socket, chunk);
      while (bytesAhead > MOST_BYTES_AHEAD) await once(page, 'shown', { signal: closed });
    }
  }

  return Promise.race([relayInput(), relayOutput()]);
}
