// The first process in the test cluster's namespaces. It starts the cluster, does what cluster.mjs asks, and ends with it.
import { execFileSync, spawn } from 'node:child_process';
import { openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { answerCalls } from './calls.mjs';
import { programs, startControlPlane } from './control-plane.mjs';
import { offerRegistry, startRegistry } from './registry.mjs';

const [folder, nodeCount] = process.argv.slice(2);
const numbers = Array.from({ length: Number(nodeCount) }, (_, index) => index + 1);
answerCalls(start());

async function start() {
  // The namespace has these addresses, and no route to any other.
  const addresses = numbers.map((number) => `address add 10.77.0.1${number}/24 dev nodes`);
  const links = ['link set lo up', 'link add nodes type bridge', 'link set nodes up', ...addresses];
  execFileSync('ip', ['-batch', '-'], { input: links.join('\n') });

  startRegistry(folder);
  const plane = await startControlPlane({ folder: join(folder, 'control-plane') });
  const nodes = new Map(numbers.map((number) => [`node-${number}`, startNode(plane, number)]));
  await Promise.all([...nodes].map(([name, node]) => untilReady(plane, name, node)));
  return {
    registry: () => offerRegistry(folder),
    api: plane.api,
    async namespace(name) {
      await plane.grantRole(name);
      return plane.kubeconfig('tester', name);
    },
    kill: (name) => nodes.get(name).kill('SIGKILL'),
  };
}

function startNode(plane, number) {
  const log = openSync(join(folder, `node-${number}.log`), 'a');
  const args = [folder, String(number), join(programs(), 'kubelet'), plane.kubeconfig('admin', `node-${number}`)];
  return spawn(join(import.meta.dirname, 'node.sh'), args, { stdio: ['ignore', log, log] });
}

async function untilReady(plane, name, node) {
  for (const deadline = Date.now() + 300_000; node.exitCode === null && Date.now() < deadline; ) {
    const { items } = await plane.api('GET', `/api/v1/nodes?fieldSelector=metadata.name=${name}`);
    const isReady = items[0]?.status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
    if (isReady && !items[0].spec.taints) return;
    await sleep(500);
  }
  throw new Error(`${name} did not start:\n${readFileSync(join(folder, `${name}.log`), 'utf8').slice(-4000)}`);
}
