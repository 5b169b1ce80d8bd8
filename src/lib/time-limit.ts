/** The signal aborts with `stop`, or on time. `AbortSignal.any` can lose an `AbortSignal.timeout` to the garbage collector. */
export function timeLimit(seconds: number, stop: AbortSignal): AbortSignal {
  const limit = new AbortController();
  setTimeout(() => limit.abort(), seconds * 1000).unref();
  return AbortSignal.any([stop, limit.signal]);
}
