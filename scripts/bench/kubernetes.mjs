// The client of `test --kubernetes` with 500 cases and with 50, against a real control plane. The nodes are simulated,
// and each pod answers at once with the result and the log of a real case.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startSimulatedCluster } from '../cluster/simulated-cluster.mjs';
import { scaled } from './support/measure.mjs';
import { scratchHome } from './support/server.mjs';

const MANY = scaled(500);
const FEW = Math.ceil(MANY / 10);
const JOBS = 100;
const LOG_BYTES = 100_000;
const ROOT = join(import.meta.dirname, '../..');
/** Makes Node.js print its peak memory, in KiB, as it ends. */
const PEAK = '--import=data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

export default async function benchKubernetes() {
  const home = scratchHome();
  const cluster = await startSimulatedCluster();
  const file = join(home.folder, 'web.yaml');
  const common = ['test', file, '--json', '--output', join(home.folder, 'results')];

  async function follow(count) {
    const matrix = { parameters: { Greeting: Array.from({ length: count }, (_, index) => `Hello ${index}`) } };
    writeFileSync(join(home.folder, 'web.test.yaml'), JSON.stringify({ matrix }));
    const flags = ['--kubernetes', '--runner-image=runner', `--jobs=${JOBS}`];
    const command = cluster.inside(process.execPath, PEAK, join(ROOT, 'bin/stackyard'), ...common, ...flags);
    const env = {
      PATH: process.env.PATH,
      STACKYARD_HOME: join(home.folder, 'home'),
      KUBECONFIG: await cluster.kubeconfig('tester', 'bench'),
    };
    const before = cluster.requests().length;
    const { stdout, stderr } = await promisify(execFile)(...command, { env, maxBuffer: Infinity });
    assert.equal(JSON.parse(stdout).cases.filter(({ passed }) => passed).length, count);
    return { mib: Number(stderr.trim().split('\n').at(-1)) / 1024, requests: cluster.requests().length - before };
  }

  try {
    writeFileSync(file, readFileSync(join(ROOT, 'examples/web-server.yaml')));
    const [result] = JSON.parse(await home.cli(...common, '--no-boot')).cases;
    const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    const answer = [
      { type: 'hello', version },
      ...Array.from({ length: 20 }, (_, index) => ({ type: 'progress', line: `Resource${index} CREATE_COMPLETE` })),
      { type: 'file', path: 'Server/cfn-init.log', data: Buffer.alloc(LOG_BYTES, 'a line\n').toString('base64') },
      { type: 'result', result },
    ];
    await cluster.addImage('runner', { answer });
    await cluster.grantRole('bench');
    for (let index = 0; index < 10; index++) await cluster.addNode(`node-${index}`, {}, { cpu: '16', memory: '64Gi' });

    const few = await follow(FEW);
    const many = await follow(MANY);
    return [
      {
        name: `The client's peak memory with ${MANY} cases, ${JOBS} at once, on simulated nodes, against 200 MiB`,
        ours: many.mib,
        baseline: 200,
        unit: 'MiB',
        target: 1,
      },
      {
        name: `Requests to the API server for each of ${MANY} cases, against each of ${FEW}`,
        ours: many.requests / MANY,
        baseline: few.requests / FEW,
        unit: 'requests',
        target: 1,
      },
    ];
  } finally {
    await cluster.stop();
    await home.dispose();
  }
}
