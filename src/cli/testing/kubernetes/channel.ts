import { appendFileSync, createReadStream, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Duplex } from 'node:stream';
import type { CaseResult } from '../results.ts';
import type { PackedCase } from './packed-case.ts';

// The client and a pod talk in lines of JSON: the pod's hello, the case's files, the case, progress, logs, the result.

/** A piece of a file, in Base64. The pieces of one file come in order. */
export interface FilePiece {
  type: 'file';
  path: string;
  data: string;
}

export type ToPod = FilePiece | ({ type: 'case' } & PackedCase);
export type FromPod =
  | { type: 'hello'; version: string }
  | { type: 'progress'; line: string }
  | FilePiece
  | { type: 'result'; result: CaseResult };

/** Each side sends an empty line this often, which also keeps proxies from closing an idle connection. */
const HEARTBEAT_SECONDS = 5;

export class Channel<Outgoing extends ToPod | FromPod> {
  /** Counted in heartbeats and not by the clock, so that a pause of this process is not held against the other side. */
  private silentSeconds = 0;

  constructor(
    private readonly stream: Duplex,
    /** The channel fails after this many seconds of silence. */
    public longestSilence: number,
  ) {
    const heartbeat = setInterval(() => {
      stream.write('\n');
      this.silentSeconds += HEARTBEAT_SECONDS;
      if (this.silentSeconds > this.longestSilence) this.close(new Error(`It was silent for ${this.longestSilence} s`));
    }, HEARTBEAT_SECONDS * 1000).unref();
    // Errors reach the reader through `messages`.
    stream.on('error', () => {}).once('close', () => clearInterval(heartbeat));
  }

  /** Returns once the connection has taken the message, so that a large file is never held in memory. */
  send(message: Outgoing | FilePiece): Promise<void> {
    return new Promise((resolve) => this.stream.write(`${JSON.stringify(message)}\n`, () => resolve()));
  }

  async sendFile(file: string, path: string): Promise<void> {
    // This makes a file that is empty, too.
    await this.send({ type: 'file', path, data: '' });
    for await (const piece of createReadStream(file, { highWaterMark: 256 * 1024 })) {
      if (this.stream.destroyed) return;
      await this.send({ type: 'file', path, data: (piece as Buffer).toString('base64') });
    }
  }

  /** Gives the text of each message. A line that the connection's end has cut short is dropped. */
  async *messages(longest = Infinity): AsyncGenerator<string> {
    let begun = '';
    for await (const text of this.stream.setEncoding('utf8')) {
      this.silentSeconds = 0;
      const lines = (text as string).split('\n');
      lines[0] = begun + lines[0];
      begun = lines.pop()!;
      if (begun.length > longest) throw new Error(`It sent a message of over ${longest} characters`);
      yield* lines.filter(Boolean);
    }
  }

  close(error?: Error): void {
    this.stream.destroy(error);
  }
}

export function writePiece(folder: string, { path, data }: FilePiece): void {
  const file = join(folder, path);
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, data, 'base64');
}
