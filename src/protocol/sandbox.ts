// The server and the agent in a function's container exchange these as lines of JSON, over the container's standard
// input and output. The agent skips its first line, which some container runtimes fill with the request that attached.

export const TASK_FOLDER = '/var/task';
export const LAYER_FOLDER = '/opt';
/** Lambda's limit on the event and on the result of a synchronous invocation. */
export const MAX_PAYLOAD_BYTES = 6_291_556;
/** Lambda gives a function's own start-up this long, before that counts towards its time-out. */
export const INIT_SECONDS = 10;

/**
 * A runtime that is given this variable is started while the network is still being set up. It imports these modules,
 * and runs none of the function's code until its standard input has ended.
 */
export const PRELOAD_VARIABLE = 'STACKYARD_PRELOAD';

export interface SandboxEvent {
  requestId: string;
  functionArn: string;
  payload: string;
  timeoutSeconds: number;
}

export type SandboxCommand =
  /** The next bytes of a zip file, in base64. */
  | { kind: 'bytes'; data: string }
  /** The zip file is complete. */
  | { kind: 'unzip'; folder: string }
  | { kind: 'file'; path: string; text: string }
  /** The code is complete. */
  | { kind: 'configure'; environment: Record<string, string>; caCertificate: string; maxFileBytes: number }
  | { kind: 'invoke'; event: SandboxEvent };

export type Ending =
  | { kind: 'response' | 'error'; body: string }
  | { kind: 'exit'; code: number | null; signal: string | null }
  | { kind: 'timeout' }
  /** The sandbox failed, and the function is not to blame. */
  | { kind: 'lost'; reason: string };

export type SandboxReport =
  | { kind: 'output'; text: string }
  /** The runtime has started, and has taken the event. */
  | { kind: 'began' }
  /** All of the invocation's output comes before this. */
  | { kind: 'ended'; ending: Ending; reusable: boolean; peakMemoryBytes: number };
