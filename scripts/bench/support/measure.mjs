export const MIB = 2 ** 20;

/** `BENCH_SCALE=0.1` cuts the benchmarks to a tenth of their duration, rounds or cycles. */
export const scaled = (amount) => Math.ceil(amount * Number(process.env.BENCH_SCALE ?? 1));

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
}

export const median = (values) => percentile(values, 0.5);

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of each measurement, after one round to warm up. They take turns, so that a busy moment hits them alike. */
export async function inTurns(rounds, measurements, { warmUp = true } = {}) {
  const samples = Object.keys(measurements).map((name) => [name, []]);
  for (let round = warmUp ? 0 : 1; round <= scaled(rounds); round++) {
    for (const [name, values] of samples) values.push(await measurements[name](round));
  }
  return Object.fromEntries(samples.map(([name, values]) => [name, median(values.slice(warmUp ? 1 : 0))]));
}

/** Runs `work` in so many lanes at once. A failure is thrown once all have ended, and `failed` tells them to end. */
export async function inLanes(count, work) {
  const failure = new AbortController();
  const lane = (_, index) => work(index, failure.signal).catch((error) => failure.abort(error));
  await Promise.all(Array.from({ length: count }, lane));
  failure.signal.throwIfAborted();
}
