import { EventEmitter, on, once } from 'node:events';
import type { WebSocket } from 'ws';
import type { GuestProcess } from '../../compute/compute.ts';
import { runIn } from '../control/run-in.ts';
import { type Relay, sendBytes } from './relay.ts';
import { readTerminalInput } from './requests.ts';

/** A guest can print faster than a page can draw, and Ctrl-C would then seem to do nothing. */
const MOST_BYTES_AHEAD = 256 * 1024;

type Messages = AsyncIterableIterator<[Buffer], [Buffer]>;

/** As `stackyard shell`. The page says how large its terminal is, and later what is typed and how the size changes. */
export const openTerminal: Relay = async ({ parts, instance, socket, closed }) => {
  const messages = on(socket, 'message', { signal: closed }) as Messages;
  const size = readTerminalInput(String((await messages.next()).value[0]));
  if (!('columns' in size)) throw new Error("A terminal's first message is its size.");
  const terminal = { ...size, name: 'xterm-256color' };
  const shell = await runIn(parts, instance, { command: ['bash', '--login'], terminal }, closed);
  await relay(shell, socket, messages, closed);
};

/** Resolves when the shell ends, and rejects if the page goes first. */
function relay(shell: GuestProcess, socket: WebSocket, messages: Messages, closed: AbortSignal): Promise<void> {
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
