// A real control plane with simulated nodes, in network and process namespaces of its own that have no route out.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { answerCalls, callerOf } from './calls.mjs';
import { programs, startControlPlane } from './control-plane.mjs';
import { simulateNodes } from './simulated-nodes.mjs';

const CALLS = ['api', 'kubeconfig', 'grantRole', 'addImage', 'addNode', 'killNode', 'podsIn'];

/** Gives the calls of the control plane and of the nodes, which are carried into the namespaces. */
export async function startSimulatedCluster(apiServerFlags = []) {
  programs();
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-cluster-'));
  const main = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh', process.execPath, import.meta.filename, folder];
  const child = spawn('unshare', ['--net', '--pid', '--kill-child', '--mount-proc', ...main, ...apiServerFlags], {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  const ended = once(child, 'exit');
  const call = callerOf(
    child,
    ended.then(() => ({ error: `The cluster has ended. Its logs are in ${folder}.` })),
  );
  await call('api', 'GET', '/readyz');

  return {
    ...Object.fromEntries(CALLS.map((name) => [name, (...args) => call(name, ...args)])),
    /** The program and arguments that run a command in the cluster's network. */
    inside: (...command) => ['nsenter', [`--net=/proc/${child.pid}/ns/net`, ...command]],
    /** Each request that `tester` has made, as the audit log has it. */
    requests() {
      const lines = readFileSync(join(folder, 'audit.log'), 'utf8').split('\n').slice(0, -1);
      return lines.map((line) => JSON.parse(line)).filter(({ stage }) => stage === 'RequestReceived');
    },
    async stop() {
      if (child.connected) child.disconnect();
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

async function serve(folder, apiServerFlags) {
  const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level: 'Metadata', users: ['tester'] }] };
  writeFileSync(join(folder, 'audit.json'), JSON.stringify(policy));
  const unthrottled = ['--kube-api-qps=500', '--kube-api-burst=500'];
  const plane = await startControlPlane({
    folder,
    apiServerFlags: [
      // The server then passes a WebSocket on to the node as it is, and not as SPDY.
      '--feature-gates=TranslateStreamCloseWebsocketRequests=false',
      '--enable-admission-plugins=PodNodeSelector',
      `--audit-policy-file=${join(folder, 'audit.json')}`,
      `--audit-log-path=${join(folder, 'audit.log')}`,
      ...apiServerFlags,
    ],
    controllerFlags: [
      '--controllers=job,ttl-after-finished,garbagecollector,resourcequota,serviceaccount,nodelifecycle,taint-eviction-controller',
      // The nodes renew no lease.
      '--node-monitor-grace-period=24h',
      '--node-monitor-period=1s',
      '--node-eviction-rate=10',
      ...unthrottled,
    ],
    schedulerFlags: unthrottled,
  });
  return { ...plane, ...(await simulateNodes(plane, folder)) };
}

if (process.argv[1] === import.meta.filename) answerCalls(serve(process.argv[2], process.argv.slice(3)));
