import { type Duplex, Readable } from 'node:stream';
import { messageOf } from '../../lib/host-error.ts';
import { jsonLine, readJsonLines } from '../../lib/json-lines.ts';
import { INIT_SECONDS, type SandboxCommand, type SandboxEvent, type SandboxReport } from '../../protocol/sandbox.ts';
import { readFrames } from '../docker/frames.ts';
import type { SandboxListener, SandboxResult } from './sandboxes.ts';

/** The agent keeps the time-out itself. This allows for its unpacking, and is for an agent that has stopped answering. */
const GRACE_SECONDS = 120;
const LONGEST_COMPLAINT = 2000;

/** The server's end of the conversation with the agent in a sandbox. */
export class AgentConnection {
  #listener?: (report: SandboxReport) => void;
  #complaint = '';
  #lostBecause?: string;

  constructor(private readonly socket: Duplex) {
    socket.on('error', () => {});
    socket.write('\n');
    void this.#read().then(
      () => this.close(this.#complaint.trim() || 'its container ended'),
      (error: unknown) => this.close(this.#complaint.trim() || messageOf(error)),
    );
  }

  get hasEnded(): boolean {
    return this.#lostBecause !== undefined;
  }

  /** Resolves once the command has left. A failure shows in the next invocation. */
  send(command: SandboxCommand): Promise<void> {
    return new Promise((resolve) => this.socket.write(jsonLine(command), () => resolve()));
  }

  invoke(event: SandboxEvent, listener: SandboxListener): Promise<SandboxResult> {
    return new Promise((resolve) => {
      const timeoutMs = (INIT_SECONDS + 2 * event.timeoutSeconds + GRACE_SECONDS) * 1000;
      const timer = setTimeout(() => this.close('its container does not answer'), timeoutMs);
      this.#listener = (report) => {
        if (report.kind !== 'ended') return listener(report);
        clearTimeout(timer);
        this.#listener = undefined;
        resolve(report);
      };
      if (this.#lostBecause === undefined) void this.send({ kind: 'invoke', event });
      else this.close(this.#lostBecause);
    });
  }

  close(reason: string): void {
    this.#lostBecause ??= reason;
    this.socket.destroy();
    const ending = { kind: 'lost', reason: this.#lostBecause } as const;
    this.#listener?.({ kind: 'ended', ending, reusable: false, peakMemoryBytes: 0 });
  }

  async #read(): Promise<void> {
    for await (const report of readJsonLines<SandboxReport>(Readable.from(this.#output()))) this.#listener?.(report);
  }

  async *#output(): AsyncGenerator<Buffer> {
    for await (const { stream, data } of readFrames(this.socket)) {
      if (stream === 'stdout') yield data;
      else this.#complaint = (this.#complaint + data.toString()).slice(0, LONGEST_COMPLAINT);
    }
  }
}
