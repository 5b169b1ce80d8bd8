import type Dockerode from 'dockerode';
import { messageOf } from '../../lib/host-error.ts';

const MOST_TRIES = 8;
const PAUSE_MS = 50;
const REPEATABLE = new Set(['GET', 'DELETE']);

/**
 * Repeats reads and removals that the runtime answers with 500. Podman does so, in many wordings, if a container ends
 * under the request, or if the request comes upon a container or image that is being removed, as by another server.
 */
export function repeatFailedRequests({ modem }: Dockerode, log: (message: string) => void): void {
  const dial = modem.dial.bind(modem);
  modem.dial = (call, callback) => {
    if (!REPEATABLE.has(call.method ?? '')) return dial(call, callback);
    const attempt = (tries: number): void =>
      // The modem changes what it is given.
      dial({ ...call }, (error, result) => {
        const status = (error as { statusCode?: number } | null)?.statusCode;
        if (status !== 500 || tries === MOST_TRIES) return callback?.(error, result);
        if (tries === 1) log(`Repeating ${call.method} ${call.path}: ${messageOf(error)}`);
        setTimeout(attempt, tries * PAUSE_MS, tries + 1);
      });
    attempt(1);
  };
}
