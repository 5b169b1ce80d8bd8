import { EventEmitter, once } from 'node:events';
import { type ClientHttp2Session, type ClientHttp2Stream, connect } from 'node:http2';
import type { Socket } from 'node:net';
import type { HttpRequest, HttpResponse } from '../lib/http.ts';
import { textResponse } from '../lib/node-http.ts';
import {
  bodyOf,
  packMessage,
  readLines,
  resetSocket,
  SESSION_OPTIONS,
  splice,
  unpackMessage,
  widenWindow,
  writeLine,
} from '../lib/tunnel-streams.ts';
import type { Call, Command, Report, ResponseHead } from '../protocol/router/tunnel.ts';

/** Carries out a command. `report` answers the server that sent it, never its successor. */
export type CommandHandler = (command: Command, report: (report: Report) => void) => void;

/** The router's end of the tunnel. The server comes and goes; the latest to attach is the one that counts. */
export class ServerLink {
  readonly #attachments = new EventEmitter().setMaxListeners(0);
  #session?: ClientHttp2Session;
  #control?: ClientHttp2Stream;

  attach(socket: Socket, onCommand: CommandHandler): void {
    if (this.#session) this.#drop(this.#session);
    const session = connect('http://server', { ...SESSION_OPTIONS, createConnection: () => socket });
    session.on('connect', () => widenWindow(session));
    session.on('error', () => {}).on('goaway', () => this.#drop(session));
    socket.on('end', () => this.#drop(session));
    this.#session = session;

    const control = this.#open({ kind: 'control' });
    control.on('close', () => this.#drop(session));
    readLines<Command>(control, (command) => onCommand(command, (report) => writeLine(control, report)));
    this.#control = control;
    this.#attachments.emit('attached');
  }

  report(report: Report): void {
    if (this.#control) writeLine(this.#control, report);
  }

  /** Passes on a guest's request. With no server the answer is 503, which AWS's clients retry. */
  async forward({ body, closed, ...head }: HttpRequest): Promise<HttpResponse> {
    try {
      const stream = this.#open({ kind: 'request', head }, closed);
      body.pipe(stream);
      return { ...(await replyOf<ResponseHead>(stream)), body: bodyOf(stream) };
    } catch {
      body.resume();
      return textResponse(503, 'The Stackyard server is not running.');
    }
  }

  /** Rejects if there is no server, it fails, or the signal aborts. */
  async ask<T>(call: Call, signal?: AbortSignal): Promise<T> {
    return replyOf<T>(this.#open(call, signal).end().resume());
  }

  /** Like `ask`, but if the server is away, asks the next one that attaches before the signal aborts. */
  async askWhenPresent<T>(call: Call, signal: AbortSignal): Promise<T> {
    for (;;) {
      if (!this.#session || this.#session.destroyed) await once(this.#attachments, 'attached', { signal });
      const asked = this.#session;
      try {
        return await this.ask<T>(call, signal);
      } catch (error) {
        if (signal.aborted || (asked === this.#session && !asked?.destroyed)) throw error;
      }
    }
  }

  carry(socket: Socket, call: Call): void {
    try {
      splice(socket, this.#open(call));
    } catch {
      resetSocket(socket);
    }
  }

  /**
   * Node.js emits a stream's `close` from inside nghttp2. Destroying another stream at that moment makes it send empty
   * frames until memory runs out, so the session is destroyed on a later turn.
   */
  #drop(session: ClientHttp2Session): void {
    if (this.#session === session) this.#session = this.#control = undefined;
    setImmediate(() => session.destroy());
  }

  #open(call: Call, signal?: AbortSignal): ClientHttp2Stream {
    if (!this.#session) throw new Error('No server is attached.');
    return this.#session.request({ ':method': 'POST', ...packMessage(call) }, { signal }).on('error', () => {});
  }
}

function replyOf<T>(stream: ClientHttp2Stream): Promise<T> {
  return new Promise((resolve, reject) => {
    stream.once('response', (headers) => resolve(unpackMessage<T>(headers)));
    stream.once('close', () => reject(new Error('The server did not answer.')));
  });
}
