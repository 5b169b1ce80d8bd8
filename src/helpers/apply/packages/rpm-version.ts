/** Orders `version[-release]` strings as RPM does, less epochs. */
export function compareVersions(a: string, b: string): number {
  const [versionA = '', releaseA] = a.split(/-(.*)/);
  const [versionB = '', releaseB] = b.split(/-(.*)/);
  return compareRuns(versionA, versionB) || compareRuns(releaseA ?? '', releaseB ?? '');
}

function compareRuns(a: string, b: string): number {
  const [runsA, runsB] = [runsOf(a), runsOf(b)];
  for (const [index, runA] of runsA.entries()) {
    const runB = runsB[index];
    if (runB === undefined) return 1;
    if (typeof runA !== typeof runB) return typeof runA === 'bigint' ? 1 : -1;
    if (runA !== runB) return runA > runB ? 1 : -1;
  }
  return runsA.length < runsB.length ? -1 : 0;
}

function runsOf(text: string): (bigint | string)[] {
  return (text.match(/\d+|[a-z]+/gi) ?? []).map((run) => (/\d/.test(run) ? BigInt(run) : run));
}
