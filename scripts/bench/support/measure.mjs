export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of each measurement, after one round to warm up. They take turns, so that a busy moment hits them alike. */
export async function inTurns(rounds, measurements) {
  const samples = Object.keys(measurements).map((name) => [name, []]);
  for (let round = 0; round <= rounds; round++) {
    for (const [name, values] of samples) values.push(await measurements[name](round));
  }
  return Object.fromEntries(samples.map(([name, values]) => [name, median(values.slice(1))]));
}
