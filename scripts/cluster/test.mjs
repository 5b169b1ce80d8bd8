// `npm run test:cluster`: runs a matrix on a real cluster of two nodes, under the shipped Role, and compares with a local run.
import assert from 'node:assert/strict';
import { copyFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startCluster } from './cluster.mjs';

const TEMPLATE = join(import.meta.dirname, 'site.yaml');
const MATRIX = [TEMPLATE, '--jobs', '4'];

const verdictsOf = ({ code, cases }) => ({
  code,
  cases: cases.map(({ name, passed, checks, diagnosis }) => ({
    name,
    passed,
    checks: checks.map(({ name, status }) => `${name}: ${status}`),
    causes: diagnosis.map(({ resource, cause, line }) => `${resource}: ${cause} at line ${line}`),
  })),
});
const nodesOf = ({ progress }) => progress.match(/(?<=on node )node-\d/g) ?? [];

async function step(title, work) {
  const start = performance.now();
  const result = await work();
  console.log(`ok  ${title} (${Math.round((performance.now() - start) / 1000)} s)`);
  return result;
}

/** Runs the matrix in the cluster. What the client printed is shown if the run is not as `check` expects. */
async function inCluster(args, variables, check, namespace = kubeconfig) {
  const run = await cluster.testInCluster(namespace, args, variables);
  try {
    await check(run);
  } catch (error) {
    console.error(run.progress);
    throw error;
  }
}

/** Kills a node as soon as a guest runs on it. */
async function killMidway(node, signal) {
  while (!signal.aborted && !cluster.hasGuest(node)) await sleep(100);
  assert.ok(!signal.aborted, `No guest ran on ${node}.`);
  await cluster.kill(node);
}

const cluster = await step('A cluster of two nodes starts', () => startCluster(2));
const kubeconfig = await cluster.namespace('tests');
try {
  await step('The runner image is built and pushed', () => cluster.pushRunnerImage('amazon-linux-2'));

  const expected = await step('Locally, two cases pass and two fail', async () => {
    const local = verdictsOf(await cluster.testLocally(MATRIX));
    assert.deepEqual(
      local.cases.map(({ passed, causes }) => [passed, causes.length]),
      [
        [true, 0],
        [true, 0],
        [false, 0],
        [false, 1],
      ],
    );
    return local;
  });

  // `open` is the default, and gives each router a network of Podman's. It leads nowhere here.
  await step('Cases land on both nodes, with the same verdicts and with their logs', () =>
    inCluster(MATRIX, { STACKYARD_EGRESS: 'open' }, (run) => {
      assert.deepEqual(verdictsOf(run), expected);
      assert.deepEqual(new Set(nodesOf(run)), new Set(['node-1', 'node-2']));
      for (const { logs } of run.cases)
        assert.match(readdirSync(logs, { recursive: true }).join(), /cloud-init-output\.log/);
    }),
  );

  await step("A guest gets three quarters of its pod's memory limit", async () => {
    const limited = await cluster.namespace('limited');
    const spec = { limits: [{ type: 'Container', default: { memory: '4Gi' } }] };
    await cluster.api('POST', '/api/v1/namespaces/limited/limitranges', { metadata: { name: 'memory' }, spec });
    const template = join(cluster.folder, 'large.yaml');
    copyFileSync(TEMPLATE, template);
    const commands = [{ instance: 'Server', run: 'grep MemTotal /proc/meminfo', contains: ` ${3 * 2 ** 20} kB` }];
    writeFileSync(
      join(cluster.folder, 'large.test.yaml'),
      JSON.stringify({ parameters: { Type: 't3.large' }, commands }),
    );
    await inCluster([template], {}, (run) => assert.equal(run.code, 0, JSON.stringify(run.cases)), limited);
  });

  await step('A node is killed midway, and the verdicts are still the same', async () => {
    const ended = new AbortController();
    const matrix = inCluster(MATRIX, {}, (run) => {
      assert.deepEqual(verdictsOf(run), expected);
      assert.ok(nodesOf(run).length > run.cases.length, 'No case was run again.');
    });
    await Promise.all([matrix.finally(() => ended.abort()), killMidway('node-2', ended.signal)]);
  });

  await step('No Job is left', async () =>
    assert.deepEqual((await cluster.api('GET', '/apis/batch/v1/jobs')).items, []),
  );
} finally {
  await step("The cluster is gone, and the kernel's settings are as they were", () => cluster.stop());
}
