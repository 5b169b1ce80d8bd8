import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { CUT } from '../lib/mask.ts';
import {
  type Ending,
  INIT_SECONDS,
  MAX_PAYLOAD_BYTES,
  PRELOAD_VARIABLE,
  type SandboxEvent,
  type SandboxReport,
  TASK_FOLDER,
} from '../protocol/sandbox.ts';

const API = { host: '127.0.0.1', port: 9001 };
/** Lambda's own `sbx_user1051`. */
const USER = { uid: 993, gid: 990 };
/** An invocation's output is passed on at once up to this length. Of the rest, as much is kept from the end. */
const OUTPUT_HALF = 64 * 1024;
const TOO_LARGE = JSON.stringify({
  errorType: 'Function.ResponseSizeTooLarge',
  errorMessage: `Response payload size exceeded maximum allowed payload size (${MAX_PAYLOAD_BYTES} bytes).`,
});

interface Current {
  event: SandboxEvent;
  timer: NodeJS.Timeout;
  isTaken: boolean;
  /** What the runtime has posted. The invocation lasts until the runtime asks for the next event. */
  posted?: Ending;
}

/** Runs a Lambda runtime, and serves it the Runtime API. Between invocations its processes are frozen, as on Lambda. */
export class Runtime {
  #child?: ChildProcess;
  #current?: Current;
  /** The runtime's request for its next event. */
  #waiting?: ServerResponse;
  #outputLength = 0;
  #outputEnd = '';

  constructor(
    private readonly environment: Record<string, string>,
    private readonly maxFileBytes: number,
    private readonly report: (message: SandboxReport) => void,
  ) {}

  async start(): Promise<void> {
    const server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (request, response) => {
      this.#answer(request, response).catch(() => response.destroy());
    });
    await once(server.listen(API), 'listening');
    if (this.environment[PRELOAD_VARIABLE]) this.#child = this.#spawn();
  }

  invoke(event: SandboxEvent): void {
    this.#current = { event, isTaken: false, timer: this.#timeOut(INIT_SECONDS + event.timeoutSeconds) };
    this.#child ??= this.#spawn();
    this.#child.stdin?.destroy();
    this.#signal('SIGCONT');
    this.#deliver();
  }

  #spawn(): ChildProcess {
    // One pipe for both streams keeps their lines in order.
    const script = `ulimit -n 1024; ulimit -f ${Math.ceil(this.maxFileBytes / 512)}; exec /var/runtime/bootstrap 2>&1`;
    const child = spawn('/bin/sh', ['-c', script], {
      ...USER,
      cwd: TASK_FOLDER,
      env: { ...this.environment, AWS_LAMBDA_RUNTIME_API: `${API.host}:${API.port}` },
      stdio: ['pipe', 'pipe', 'ignore'],
      detached: true,
    });
    child.stdout.setEncoding('utf8').on('data', (text: string) => this.#noteOutput(text));
    child.on('error', (error) => void this.#end({ kind: 'lost', reason: error.message }));
    child.on('exit', (code, signal) => {
      this.#child = this.#waiting = undefined;
      void this.#end(this.#current?.posted ?? { kind: 'exit', code, signal });
    });
    return child;
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = /^\/2018-06-01\/runtime\/(.*)/.exec(request.url ?? '')?.[1];
    const current = this.#current;
    if (path === 'invocation/next') {
      this.#waiting = response;
      return current?.posted ? this.#end(current.posted, true) : this.#deliver();
    }
    const own = `invocation/${current?.event.requestId}`;
    if (!current || ![`${own}/response`, `${own}/error`, 'init/error'].includes(path ?? '')) {
      return void response.writeHead(404).end();
    }
    const body = await readBounded(request);
    const kind = body !== undefined && path === `${own}/response` ? 'response' : 'error';
    current.posted ??= { kind, body: body ?? TOO_LARGE };
    response.writeHead(202, { 'content-type': 'application/json' }).end('{"status":"OK"}');
  }

  #deliver(): void {
    const [current, response] = [this.#current, this.#waiting];
    if (!current || current.isTaken || !response) return;
    const { requestId, functionArn, payload, timeoutSeconds } = current.event;
    clearTimeout(current.timer);
    current.timer = this.#timeOut(timeoutSeconds);
    current.isTaken = true;
    this.#waiting = undefined;
    this.report({ kind: 'began' });
    response.setHeader('Content-Type', 'application/json');
    response.setHeader('Lambda-Runtime-Aws-Request-Id', requestId);
    response.setHeader('Lambda-Runtime-Invoked-Function-Arn', functionArn);
    response.setHeader('Lambda-Runtime-Deadline-Ms', Date.now() + timeoutSeconds * 1000);
    response.end(payload);
  }

  #timeOut(seconds: number): NodeJS.Timeout {
    return setTimeout(() => void this.#end(this.#current?.posted ?? { kind: 'timeout' }), seconds * 1000);
  }

  async #end(ending: Ending, reusable = false): Promise<void> {
    if (!this.#current) return;
    clearTimeout(this.#current.timer);
    this.#current = undefined;
    this.#signal('SIGSTOP');
    // What the function has written is in the pipe already, and a whole turn of the event loop reads it.
    await nextTurn();
    await nextTurn();
    const leftOut = this.#outputLength - 2 * OUTPUT_HALF;
    const gap = leftOut > 0 ? `${CUT}\nStackyard left out ${leftOut} characters here.\n${CUT}` : '';
    if (this.#outputEnd) this.report({ kind: 'output', text: gap + this.#outputEnd.slice(-OUTPUT_HALF) });
    this.#outputLength = 0;
    this.#outputEnd = '';
    this.report({ kind: 'ended', ending, reusable, peakMemoryBytes: this.#peakMemoryBytes() });
  }

  #noteOutput(text: string): void {
    const room = Math.max(0, OUTPUT_HALF - this.#outputLength);
    this.#outputLength += text.length;
    if (room > 0) this.report({ kind: 'output', text: text.slice(0, room) });
    this.#outputEnd += text.slice(room);
    if (this.#outputEnd.length > 2 * OUTPUT_HALF) this.#outputEnd = this.#outputEnd.slice(-OUTPUT_HALF);
  }

  #signal(signal: NodeJS.Signals): void {
    try {
      if (this.#child?.pid) process.kill(-this.#child.pid, signal);
    } catch {
      // The processes have ended.
    }
  }

  #peakMemoryBytes(): number {
    try {
      const status = readFileSync(`/proc/${this.#child?.pid}/status`, 'utf8');
      return Number(/^VmHWM:\s*(\d+)/m.exec(status)?.[1] ?? 0) * 1024;
    } catch {
      return 0;
    }
  }
}

/** Gives undefined for a body that is too large. */
async function readBounded(request: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if ((length += chunk.length) <= MAX_PAYLOAD_BYTES) chunks.push(chunk);
  }
  return length > MAX_PAYLOAD_BYTES ? undefined : Buffer.concat(chunks).toString();
}
