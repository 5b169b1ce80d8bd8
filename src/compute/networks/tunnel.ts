import { randomInt } from 'node:crypto';
import { performServerHandshake, type ServerHttp2Session, type ServerHttp2Stream } from 'node:http2';
import { type Duplex, PassThrough } from 'node:stream';
import { readLines, SESSION_OPTIONS, unpackMessage, widenWindow, writeLine } from '../../lib/tunnel-streams.ts';
import type { HealthReport } from '../../protocol/router/balancer-plan.ts';
import type { Drop } from '../../protocol/router/drops.ts';
import type { Call, Endpoint, LinkErrors, Order, Report, RouterConfig } from '../../protocol/router/tunnel.ts';

const ANSWER_TIMEOUT_MS = 120_000;

/** A call that the router makes on a guest's behalf. */
export type GuestCall = Exclude<Call, { kind: 'control' | 'connected' }>;

export interface TunnelHandlers {
  onCall(call: GuestCall, stream: ServerHttp2Stream): void;
  onListening(instanceId: string, ports: number[]): void;
  onHealth(health: HealthReport): void;
  onClosed(): void;
}

/** The tunnel ended, so the router may be dead. */
export class TunnelClosed extends Error {
  constructor() {
    super('The connection to the router ended.');
  }
}

/** The server's end of the tunnel to one router. */
export class Tunnel {
  readonly #session: ServerHttp2Session;
  readonly #pending = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  /** Holds commands until the router opens the control stream. */
  readonly #commands = new PassThrough();
  /** Ids start at random, so that an answer meant for an earlier server matches nothing. */
  #lastId = randomInt(2 ** 40);
  #closed = false;

  constructor(
    private readonly transport: Duplex,
    private readonly handlers: TunnelHandlers,
  ) {
    const session = performServerHandshake(transport, SESSION_OPTIONS);
    widenWindow(session);
    transport.on('error', () => {}).on('end', () => session.destroy());
    session.on('error', () => {});
    session.on('stream', (stream, headers) =>
      this.#accept(
        stream.on('error', () => {}),
        unpackMessage<Call>(headers),
      ),
    );
    this.#session = session;
    for (const source of [session, transport]) source.on('close', () => this.close());
  }

  get closed(): boolean {
    return this.#closed;
  }

  configure(config: RouterConfig): Promise<LinkErrors> {
    return this.#send({ kind: 'configure', config });
  }

  /** Connects to a guest as a visitor from the internet, or from `source`. Rejects if the port is closed. */
  connect(target: Endpoint, source?: string): Promise<ServerHttp2Stream> {
    return this.#send({ kind: 'connect', target, source });
  }

  drops(): Promise<Drop[]> {
    return this.#send({ kind: 'drops' });
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#session.destroy();
    this.transport.destroy();
    for (const waiting of this.#pending.values()) waiting.reject(new TunnelClosed());
    this.handlers.onClosed();
  }

  async #send<T>(order: Order): Promise<T> {
    if (this.#closed) throw new TunnelClosed();
    const id = ++this.#lastId;
    const timer = setTimeout(() => this.close(), ANSWER_TIMEOUT_MS);
    try {
      return await new Promise<T>((resolve, reject) => {
        this.#pending.set(id, { resolve, reject });
        writeLine(this.#commands, { ...order, id });
      });
    } finally {
      clearTimeout(timer);
      this.#pending.delete(id);
    }
  }

  #accept(stream: ServerHttp2Stream, call: Call): void {
    if (stream.destroyed || stream.closed) return;
    if (call.kind === 'control') {
      stream.respond();
      this.#commands.pipe(stream.on('close', () => this.close()));
      readLines<Report>(stream, (report) => this.#hear(report));
    } else if (call.kind === 'connected') {
      stream.respond();
      const waiting = this.#pending.get(call.id);
      if (waiting) waiting.resolve(stream);
      else stream.destroy(new TunnelClosed());
    } else {
      this.handlers.onCall(call, stream);
    }
  }

  #hear(report: Report): void {
    if (report.kind === 'listening') this.handlers.onListening(report.instanceId, report.ports);
    else if (report.kind === 'health') this.handlers.onHealth(report.health);
    else if (report.kind === 'configured') this.#pending.get(report.id)?.resolve(report.linkErrors);
    else if (report.kind === 'drops') this.#pending.get(report.id)?.resolve(report.drops);
    else this.#pending.get(report.id)?.reject(new Error(report.message));
  }
}
