// A real Kubernetes control plane for tests. It uses fixed ports, so start it in a network namespace of its own.
import { execFileSync, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseAllDocuments } from 'yaml';

const ROLE_FILE = join(import.meta.dirname, '../../examples/ci/kubernetes-role.yaml');
/** `tester` is in the group that the shipped RoleBinding names, and has no other rights. */
const GROUPS = { admin: 'system:masters', tester: 'stackyard-testers' };
const START_MS = 300_000;

/** The folder of Kubernetes' programs. The first call downloads them, so make it before leaving the network. */
export function programs() {
  const options = { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] };
  return execFileSync(join(import.meta.dirname, 'programs.sh'), options).trim();
}

/** Starts etcd, the API server, the controller manager and the scheduler. Their logs go to `folder`. */
export async function startControlPlane({
  folder,
  address = '127.0.0.1',
  apiServerFlags = [],
  controllerFlags = [],
  schedulerFlags = [],
}) {
  const bin = programs();
  mkdirSync(folder, { recursive: true });
  const write = (name, content) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const children = [];
  function start(name, flags) {
    const log = openSync(join(folder, `${name}.log`), 'a');
    children.push(spawn(join(bin, name), flags, { stdio: ['ignore', log, log] }));
  }

  const server = `https://${address}:6443`;
  const [caFile, keyFile] = ['apiserver.crt', 'apiserver.key'].map((name) => join(folder, name));
  const tokens = Object.fromEntries(Object.keys(GROUPS).map((user) => [user, randomUUID()]));
  const users = Object.entries(GROUPS).map(([user, group]) => `${tokens[user]},${user},${user},${group}\n`);
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const accountKey = write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }));
  const agent = new Agent({ keepAlive: true, maxSockets: 16 });

  /** Sends a request as the administrator, and gives the response as a stream. */
  async function open(method, path, body, options = { agent }) {
    const type = method === 'PATCH' ? 'application/strategic-merge-patch+json' : 'application/json';
    const bytes = Buffer.from(body ? JSON.stringify(body) : '');
    const headers = { authorization: `Bearer ${tokens.admin}`, 'content-type': type, 'content-length': bytes.length };
    const sent = request(server + path, { method, headers, ca: readFileSync(caFile), ...options });
    const [response] = await once(sent.end(bytes), 'response');
    return response;
  }

  /** The same for a whole answer. A refusal is thrown, with its `status`. */
  async function api(method, path, body) {
    const response = await open(method, path, body);
    const { statusCode: status, headers } = response;
    const answer = await text(response);
    if (status >= 300) throw Object.assign(new Error(`${method} ${path}: ${answer}`), { status });
    return headers['content-type'] === 'application/json' ? JSON.parse(answer) : answer;
  }

  async function untilFound(path) {
    for (const deadline = Date.now() + START_MS; ; await sleep(200)) {
      try {
        return await api('GET', path);
      } catch (error) {
        const ended = children.find(({ exitCode }) => exitCode !== null);
        if (ended) throw new Error(`${ended.spawnfile} has ended. Its log is in ${folder}.`);
        if (Date.now() > deadline) throw error;
      }
    }
  }

  /** Writes a kubeconfig for `admin` or `tester`, and gives its path. */
  function kubeconfig(user, namespace = 'default') {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'test',
      contexts: [{ name: 'test', context: { cluster: 'test', user, namespace } }],
      clusters: [{ name: 'test', cluster: { server, 'certificate-authority': caFile } }],
      users: [{ name: user, user: { token: tokens[user] } }],
    };
    return write(`${user}-${namespace}.kubeconfig`, JSON.stringify(config));
  }

  /** Makes a namespace with the shipped Role and its binding. `level` is the namespace's Pod Security. */
  async function grantRole(namespace, level = 'privileged') {
    for (const object of parseAllDocuments(readFileSync(ROLE_FILE, 'utf8')).map((each) => each.toJS())) {
      if (object.kind === 'Namespace') {
        const metadata = { name: namespace, labels: { 'pod-security.kubernetes.io/enforce': level } };
        await api('POST', '/api/v1/namespaces', { metadata });
      } else {
        const path = `/apis/${object.apiVersion}/namespaces/${namespace}/${object.kind.toLowerCase()}s`;
        await api('POST', path, { ...object, metadata: { ...object.metadata, namespace } });
      }
    }
    await untilFound(`/api/v1/namespaces/${namespace}/serviceaccounts/default`);
  }

  async function stop() {
    const running = children.filter(({ exitCode, signalCode }) => exitCode === null && signalCode === null);
    await Promise.all(running.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
    agent.destroy();
  }

  start('etcd', [`--data-dir=${join(folder, 'etcd')}`, '--unsafe-no-fsync', '--log-level=warn']);
  start('kube-apiserver', [
    '--etcd-servers=http://127.0.0.1:2379',
    `--bind-address=${address}`,
    // The server refuses to advertise a loopback address. This one is reserved for documentation.
    `--advertise-address=${address === '127.0.0.1' ? '192.0.2.1' : address}`,
    `--cert-dir=${folder}`,
    `--token-auth-file=${write('tokens.csv', users.join(''))}`,
    '--authorization-mode=RBAC',
    '--allow-privileged',
    '--service-cluster-ip-range=10.96.0.0/24',
    '--kubelet-preferred-address-types=InternalIP',
    `--service-account-issuer=${server}`,
    `--service-account-key-file=${accountKey}`,
    `--service-account-signing-key-file=${accountKey}`,
    ...apiServerFlags,
  ]);
  try {
    await untilFound('/readyz');
    const common = [`--kubeconfig=${kubeconfig('admin')}`, '--leader-elect=false', '--secure-port=0'];
    start('kube-controller-manager', [...common, `--root-ca-file=${caFile}`, ...controllerFlags]);
    start('kube-scheduler', [...common, ...schedulerFlags]);
    await untilFound('/api/v1/namespaces/default/serviceaccounts/default');
  } catch (error) {
    await stop();
    throw error;
  }
  return { server, caFile, keyFile, open, api, kubeconfig, grantRole, stop };
}
