import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import {
  CONNECTION_LOST,
  type FromAgent,
  type FromCommand,
  onLines,
  sendLine,
  type ToAgent,
  type ToCommand,
} from './messages.ts';

const SOURCE_FILE = '/opt/machine/agent.py';

/** The agent in the guest, over its serial port. */
export class Agent extends EventEmitter<{ loaded: []; ports: [number[]] }> {
  /** Resolves when the agent has first been loaded, early in the guest's boot. */
  readonly loaded = once(this, 'loaded');
  readonly #commands = new Map<number, (message: FromCommand) => void>();
  #lastId = 0;
  #released = false;

  constructor(private readonly port: Socket) {
    super();
    onLines<FromAgent>(port, (message) => {
      if (message.kind === 'hello') return this.#load();
      if (message.kind === 'ports') return void this.emit('ports', message.ports);
      this.#commands.get(message.id)?.(message);
      if (message.kind === 'exit') this.#commands.delete(message.id);
    });
  }

  /** Lets the guest's boot go on to cloud-init. */
  release(): void {
    this.#released = true;
    // The agent is idle now, so the time is still right when it is read.
    this.#send({ kind: 'release', now: Date.now() });
  }

  /** Gives the means to start one command and to talk to it. The agent must be loaded. */
  open(listener: (message: FromCommand) => void): (message: ToCommand) => void {
    const id = ++this.#lastId;
    this.#commands.set(id, listener);
    return (message) => {
      if (this.#commands.has(id)) this.#send({ ...message, id });
    };
  }

  /** Runs a bash script as root. If it fails, the error has what it printed. */
  async run(script: string, variables: Record<string, string> = {}): Promise<void> {
    await this.loaded;
    const settings = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
    let said = '';
    return new Promise((resolve, reject) => {
      const send = this.open((message) => {
        if (message.kind === 'exit') return message.status === 0 ? resolve() : reject(new Error(said.trim()));
        if (message.kind === 'output') said += Buffer.from(message.data, 'base64').toString();
        send({ kind: 'taken' });
      });
      send({ kind: 'start', command: ['env', ...settings, 'bash', '-c', script] });
      send({ kind: 'end-input' });
    });
  }

  /** An agent that died says hello again, and knows nothing of its commands. */
  #load(): void {
    for (const listener of this.#commands.values()) listener({ kind: 'exit', status: CONNECTION_LOST });
    this.#commands.clear();
    this.#send({ kind: 'load', source: readFileSync(SOURCE_FILE, 'utf8') });
    this.#send({ kind: 'seed', seed: randomBytes(64).toString('base64') });
    if (this.#released) this.release();
    this.emit('loaded');
  }

  #send(message: ToAgent): void {
    sendLine(this.port, message);
  }
}
