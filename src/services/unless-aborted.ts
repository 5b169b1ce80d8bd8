import { addAbortListener } from 'node:events';

/** Stops waiting when the signal aborts. The work goes on, as a build that others share must. */
export function unlessAborted<T>(work: Promise<T>, abort: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(abort, () => reject(abort.reason));
    void work.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}
