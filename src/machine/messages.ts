import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';

// This file has the messages between the container and the agent, images/machine/program/agent.py. Each is a line of
// JSON, so that either side finds the next one after the other has died. `data` is in base64.

export interface Terminal {
  columns: number;
  rows: number;
  name: string;
}

/** `taken` answers each chunk of the other side's data, which sends no more than a few ahead. */
export type ToCommand =
  | { kind: 'start'; command: string[]; terminal?: Terminal }
  | { kind: 'input'; data: string }
  | { kind: 'resize'; columns: number; rows: number }
  | { kind: 'end-input' | 'taken' | 'detach' };

export type FromCommand =
  { kind: 'output'; stream: 'stdout' | 'stderr'; data: string } | { kind: 'taken' } | { kind: 'exit'; status: number };

export type ToAgent =
  | (ToCommand & { id: number })
  | { kind: 'load'; source: string }
  | { kind: 'seed'; seed: string }
  /** Sets the clock, and lets the boot go on. */
  | { kind: 'release'; now: number };

export type FromAgent = (FromCommand & { id: number }) | { kind: 'hello' } | { kind: 'ports'; ports: number[] };

/** The exit code of a command that we lost sight of, as with ssh. */
export const CONNECTION_LOST = 255;

export function sendLine(stream: Writable, message: object): void {
  stream.write(`${JSON.stringify(message)}\n`);
}

/** Passes over a line that is no message, or that the listener cannot follow: the guest is not trusted. */
export function onLines<Message>(stream: Readable, listener: (message: Message) => void): void {
  createInterface({ input: stream })
    .on('error', () => {})
    .on('line', (line) => {
      try {
        listener(JSON.parse(line) as Message);
      } catch {}
    });
}
