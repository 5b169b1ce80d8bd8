// A case in a Job, on a real node that has the runner image, against the same case on this machine.
import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from '../cluster/cluster.mjs';
import { inTurns, scaled, timed } from './support/measure.mjs';
import { inCheckout } from './support/server.mjs';

const ALLOWANCE_SECONDS = 15;

export default async function benchRunner() {
  const cluster = await startCluster(1);
  try {
    const kubeconfig = await cluster.namespace('bench');
    await cluster.pushRunnerImage('amazon-linux-2');
    // The copy has no checks file, and so is one case.
    const template = join(cluster.folder, 'site.yaml');
    copyFileSync(inCheckout('scripts/cluster/site.yaml'), template);
    const passing = (test) => async () =>
      (await timed(() => test().then(({ code, progress }) => assert.equal(code, 0, progress)))) / 1000;
    // The round that warms up also pulls the image.
    const { job, local } = await inTurns(scaled(3), {
      job: passing(() => cluster.testInCluster(kubeconfig, [template])),
      local: passing(() => cluster.testLocally([template])),
    });
    return [
      { name: 'A case in a Job, on a node that has the image, against locally', ours: job, baseline: local, unit: 's' },
      {
        name: `What the Job adds, against the ${ALLOWANCE_SECONDS} s allowed`,
        ours: job - local,
        baseline: ALLOWANCE_SECONDS,
        unit: 's',
        target: 1,
      },
    ];
  } finally {
    await cluster.stop();
  }
}
