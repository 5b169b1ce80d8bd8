import type { Socket } from 'node:net';
import { onLines, sendLine } from './messages.ts';

interface Reply {
  id?: number;
  return?: unknown;
  error?: { desc: string };
  event?: string;
  data?: Record<string, unknown>;
}

/** QEMU's monitor, in its machine protocol (QMP). */
export class Monitor {
  readonly #awaited = new Map<number, (reply: Reply) => void>();
  readonly #listeners: ((reply: Reply) => void)[] = [];
  #lastId = 0;

  constructor(private readonly socket: Socket) {
    onLines<Reply>(socket, (reply) => {
      if (reply.id !== undefined) this.#awaited.get(reply.id)?.(reply);
      else for (const listener of this.#listeners) listener(reply);
    });
    sendLine(socket, { execute: 'qmp_capabilities' });
  }

  execute<Result = unknown>(name: string, args: object = {}): Promise<Result> {
    const id = ++this.#lastId;
    sendLine(this.socket, { execute: name, arguments: args, id });
    return new Promise((resolve, reject) =>
      this.#awaited.set(id, (reply) => {
        this.#awaited.delete(id);
        if (reply.error) reject(new Error(`${name}: ${reply.error.desc}`));
        else resolve(reply.return as Result);
      }),
    );
  }

  on(event: string, listener: (data: Record<string, unknown>) => void): void {
    this.#listeners.push((reply) => {
      if (reply.event === event) listener(reply.data ?? {});
    });
  }
}
