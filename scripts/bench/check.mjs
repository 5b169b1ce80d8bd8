// `check` as a user runs it, from the start of the process to its exit, on an ordinary template with a bootstrap.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const RUNS = 9;

export default async function benchCheck() {
  const times = Array.from({ length: RUNS }, () => {
    const start = performance.now();
    execFileSync(inCheckout('bin/stackyard'), ['check', inCheckout('examples/puppet/template.yaml')]);
    return performance.now() - start;
  });
  const median = times.sort((a, b) => a - b)[RUNS >> 1];
  return [{ name: 'check of the Puppet example, against 0.5 s', ours: median, baseline: 500, unit: 'ms', target: 1 }];
}
