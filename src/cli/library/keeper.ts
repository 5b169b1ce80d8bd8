import { type ChildProcess, spawn } from 'node:child_process';
import { installedPath } from '../../lib/installed-path.ts';
import { Serial } from '../../lib/serial.ts';
import type { ServerOptions } from '../../protocol/control/control.ts';
import type { Connection } from '../connection/client.ts';
import type { StackPlace } from './stack.ts';

export type Order = { open: ServerOptions } | { deleteAtEnd: StackPlace } | { release: true };
export interface Reply {
  failure?: string;
  server?: Connection;
}

/**
 * A process that owns what a test makes, and removes it when it is released or its channel closes, which happens however
 * the test's process ends. It also keeps the server's code, and its native module, out of the test runner's sandbox.
 */
export class Keeper {
  private readonly orders = new Serial();
  private readonly process: ChildProcess;
  private readonly ended: Promise<Reply>;

  constructor() {
    // A process group of its own spares it Ctrl-C. Jest's `process.env` is a copy, which is not the default here.
    this.process = spawn(process.execPath, [installedPath('dist/host/keeper.js')], {
      detached: true,
      env: process.env,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.ended = new Promise((resolve) => {
      this.process.on('error', ({ message }) => resolve({ failure: message }));
      this.process.on('close', () => resolve({ failure: 'The process that clears up after the tests has ended.' }));
    });
    this.holdOpen(false);
  }

  async startThrowawayServer(options: ServerOptions): Promise<Connection> {
    try {
      return (await this.ask({ open: options })).server!;
    } catch (error) {
      await this.release().catch(() => {});
      throw error;
    }
  }

  async deleteAtEnd(stack: StackPlace): Promise<void> {
    await this.ask({ deleteAtEnd: stack });
  }

  async release(): Promise<void> {
    try {
      await this.ask({ release: true });
    } finally {
      this.holdOpen(true);
      await this.ended;
    }
  }

  private ask(order: Order): Promise<Reply> {
    return this.orders.run(async () => {
      this.holdOpen(true);
      const answered = new Promise<Reply>((resolve) => this.process.once('message', resolve).send(order));
      const reply = await Promise.race([answered, this.ended]);
      this.holdOpen(false);
      if (reply.failure !== undefined) throw new Error(reply.failure);
      return reply;
    });
  }

  /** A script that never calls `stop` must still be able to end. */
  private holdOpen(hold: boolean): void {
    for (const handle of [this.process, this.process.channel]) handle?.[hold ? 'ref' : 'unref']();
  }
}
