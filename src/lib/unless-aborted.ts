import { addAbortListener } from 'node:events';

/** Stops waiting when the signal aborts. The work itself goes on, because others may share it. */
export function unlessAborted<T>(work: Promise<T>, abort: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(abort, () => reject(abort.reason));
    void work.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}
