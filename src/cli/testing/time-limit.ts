/** The signal aborts with `stop`, or on time. `AbortSignal.any` can lose a time-out to the garbage collector. */
export function timeLimit(seconds: number, stop: AbortSignal): AbortSignal {
  const limit = new AbortController();
  setTimeout(() => limit.abort(), seconds * 1000).unref();
  stop.addEventListener('abort', () => limit.abort(), { signal: limit.signal });
  if (stop.aborted) limit.abort();
  return limit.signal;
}
