import { execFileSync, spawn } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, rmdirSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeIfPresent } from '../common/files.ts';

const NONBLOCKING_READ = constants.O_RDONLY | constants.O_NONBLOCK;

/** One unlinked FIFO serves command after command, since making it costs a process. */
let fifo: number | undefined;

/**
 * A real pipe for a child's output. Node's own "pipes" are sockets, on which `echo > /dev/stderr` fails, and cannot be
 * shared by stdout and stderr. One may be open at a time.
 */
export class OutputPipe {
  readonly reader: Socket;
  /** The child's end of the pipe. Close it once the child has started. */
  readonly writer: number;
  readonly #fifo = (fifo ??= makeFifo());

  constructor() {
    this.reader = new Socket({ fd: this.#open(NONBLOCKING_READ), writable: false });
    this.writer = this.#open(constants.O_WRONLY);
  }

  /** Leaves the pipe to a background process, with a reader that outlives us so that its writes do not kill it. */
  abandon(): void {
    const options = { detached: true, cwd: '/', env: {} };
    spawn('cat', { ...options, stdio: [this.#fifo, 'ignore', 'ignore'] })
      .on('error', () => {})
      .unref();
    this.reader.destroy();
    closeSync(this.#fifo);
    fifo = undefined;
  }

  #open(flags: number): number {
    return openSync(`/proc/self/fd/${this.#fifo}`, flags);
  }
}

function makeFifo(): number {
  const directory = mkdtempSync(join(tmpdir(), 'cfn-'));
  const path = join(directory, 'output');
  try {
    execFileSync('mkfifo', ['-m', '600', path], { env: {}, stdio: 'ignore' });
    return openSync(path, NONBLOCKING_READ);
  } finally {
    removeIfPresent(path);
    rmdirSync(directory);
  }
}
