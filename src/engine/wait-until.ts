import type { Clock } from './clock.ts';

/** A deadline is by `clock` if there is one, and otherwise in epoch milliseconds. */
type Deadline = { deadline: number; clock?: undefined } | { deadline: number | (() => number); clock: Clock };

/**
 * Asks `settled` now and after each `changed`, until it says yes or the deadline passes.
 * Gives its last answer, and throws when aborted.
 */
export async function waitUntil(
  wait: { settled(): boolean; changed(signal: AbortSignal): Promise<unknown>; abort: AbortSignal } & Deadline,
): Promise<boolean> {
  const over = new AbortController();
  const end = (): void => over.abort();
  const disarm = wait.clock?.at(wait.deadline, end);
  const timer = wait.clock ? undefined : setTimeout(end, wait.deadline - Date.now());
  wait.abort.addEventListener('abort', end);
  try {
    while (!wait.settled()) {
      wait.abort.throwIfAborted();
      if (over.signal.aborted) return false;
      await wait.changed(over.signal).catch((error: unknown) => {
        if (!over.signal.aborted) throw error;
      });
    }
    return true;
  } finally {
    disarm?.();
    clearTimeout(timer);
    wait.abort.removeEventListener('abort', end);
  }
}
