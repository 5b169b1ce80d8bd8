/**
 * Asks `settled` now and after each `changed`, until it says yes or the deadline (epoch milliseconds) passes.
 * Gives its last answer, and throws when aborted.
 */
export async function waitUntil(wait: {
  settled(): boolean;
  changed(signal: AbortSignal): Promise<unknown>;
  deadline: number;
  abort: AbortSignal;
}): Promise<boolean> {
  const over = new AbortController();
  const end = (): void => over.abort();
  const timer = setTimeout(end, wait.deadline - Date.now());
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
    clearTimeout(timer);
    wait.abort.removeEventListener('abort', end);
  }
}
