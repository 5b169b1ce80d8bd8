// Runs every group of benchmarks in scripts/bench/, or only those named: `npm run bench -- boot`. A row with a baseline
// is a ratio of two things measured in this run, and the exit status is 1 if any misses its target or a group fails.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';

const LONGEST_GROUP_MS = 20 * 60_000;
/** The status of a group that ran to its end and missed a target. Node.js itself never exits with it. */
const MISSED = 2;

const folder = join(import.meta.dirname, 'bench');
const all = readdirSync(folder).flatMap((file) => /^(.*)\.mjs$/.exec(file)?.[1] ?? []);
const named = process.argv.slice(2);
const unknown = named.find((name) => !all.includes(name));
if (unknown) {
  console.error(`There is no group "${unknown}". The groups are ${all.join(', ')}.`);
  process.exit(2);
}

console.log(`Node.js ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model}\n`);
console.log('| Benchmark | Stackyard | Baseline | Ratio | Target | |\n|---|---|---|---|---|---|');
for (const name of named.length > 0 ? named : all) {
  const start = performance.now();
  // Each group has a process of its own, so that one which crashes or hangs spoils no other.
  const { status, signal } = spawnSync(process.execPath, [join(folder, 'support/run-group.mjs'), name], {
    stdio: 'inherit',
    timeout: LONGEST_GROUP_MS,
  });
  const seconds = Math.round((performance.now() - start) / 1000);
  const verdict = status === 0 || status === MISSED ? '' : `FAILED (${signal ?? `status ${status}`})`;
  console.log(`| *The group \`${name}\` took ${seconds} s* | | | | | ${verdict} |`);
  if (status !== 0) process.exitCode = 1;
}
