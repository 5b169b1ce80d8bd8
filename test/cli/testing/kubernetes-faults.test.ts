import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { Duplex, PassThrough, pipeline, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocketServer } from 'ws';
import { Channel } from '../../../src/cli/testing/kubernetes/channel.ts';
import { Cluster } from '../../../src/cli/testing/kubernetes/cluster.ts';
import { jobFor } from '../../../src/cli/testing/kubernetes/job.ts';
import { stateOfPod } from '../../../src/cli/testing/kubernetes/job-state.ts';
import { runRemotely } from '../../../src/cli/testing/kubernetes/remote-case.ts';
import { runCase } from '../../../src/cli/testing/run-case.ts';
import { VERSION } from '../../../src/cli/version.ts';
import { PROXY_VARIABLES } from '../../../src/lib/proxy/settings.ts';
import { scratchStackyard } from '../../support/stackyard.ts';

// The faults of managed clusters that the control plane of test/long/kubernetes.test.ts cannot be made to show.

const PLANNED = { title: 'app', template: 'app.json', steps: [], notProved: [] };
const never = () => new AbortController().signal;
let yard;
beforeEach(() => {
  yard = scratchStackyard();
  onTestFinished(() => yard.dispose());
  for (const name of PROXY_VARIABLES) vi.stubEnv(name, '');
});
afterEach(() => vi.unstubAllEnvs());

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** An API server that answers with the statuses put into `faults`, and then agrees to everything. */
async function apiServer(host?) {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(yard.folder, name));
  const request =
    'req -x509 -newkey ed25519 -nodes -subj /CN=api -addext subjectAltName=DNS:cluster.invalid,IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'pipe' });
  const faults = [];
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, response) => {
    response.writeHead(faults.shift() ?? 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ status: { allowed: true } }));
  });
  const verifyClient = (_, done) => done(faults.length === 0, faults.shift());
  new WebSocketServer({ server, verifyClient }).on('connection', (socket) => {
    socket.send(Buffer.from('\x01hello'));
    socket.close();
  });
  const port = await listening(server);
  const config = {
    clusters: [
      { name: 'a', cluster: { server: `https://${host ?? `127.0.0.1:${port}`}`, 'certificate-authority': cert } },
    ],
    users: [{ name: 'a', user: { token: 'token' } }],
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    'current-context': 'a',
  };
  vi.stubEnv('KUBECONFIG', yard.write('kubeconfig', config));
  return { faults, port };
}

test('throttling, a faltering authenticator and a node that is not reachable yet are sat out', async () => {
  const { faults } = await apiServer();
  const cluster = new Cluster('ci');
  faults.push(429);
  await cluster.checkAccess();
  faults.push(401);
  expect(await cluster.createJob({}, never())).toBeUndefined();
  faults.push(503);
  expect(await cluster.deleteJob('job')).toBe(true);
  faults.push(500);
  expect(await text(await cluster.exec('pod', ['true'], never()))).toBe('hello');
  faults.push(403);
  await expect(cluster.exec('pod', ['true'], never())).rejects.toThrow(/No connection to it could be made.*403/);
});

test('the API server is reached through HTTPS_PROXY, as kubectl reaches it', async () => {
  const { port } = await apiServer('cluster.invalid');
  const proxy = createHttpServer().on('connect', ({ url, headers }, socket) => {
    const isRight = url === 'cluster.invalid:443' && headers['proxy-authorization'] === `Basic ${btoa('me:p@ss')}`;
    if (!isRight) return socket.end('HTTP/1.1 407 No\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
  });
  const address = `127.0.0.1:${await listening(proxy)}`;
  vi.stubEnv('HTTPS_PROXY', `http://me:p%40ss@${address}`);
  const cluster = new Cluster('ci');
  await cluster.checkAccess();
  expect(await text(await cluster.exec('pod', ['true'], never()))).toBe('hello');

  vi.stubEnv('HTTPS_PROXY', `http://me:wrong@${address}`);
  await expect(new Cluster('ci').checkAccess()).rejects.toThrow(
    `cannot be reached at cluster.invalid, through the proxy http://${address} in HTTPS_PROXY: Bad response: 407.`,
  );
});

test("a server that cannot start in its pod is not the template's failure", async () => {
  const logFolder = join(yard.folder, 'logs');
  const result = await runCase(PLANNED, {}, logFolder, { stop: AbortSignal.abort(new Error('Podman has ended.')) });
  const lines = [
    { type: 'hello', version: VERSION },
    { type: 'result', result },
  ].map((message) => `${JSON.stringify(message)}\n`);
  const channel = new Channel(
    Duplex.from({ readable: Readable.from(lines), writable: new PassThrough().resume() }),
    600,
  );
  await expect(runRemotely(channel, { packed: { planned: PLANNED }, files: [], logFolder }, () => {})).rejects.toThrow(
    'It could not start a server: Podman has ended',
  );
});

test('a pod that never ends its line is given up', async () => {
  const readable = Readable.from(Array(100).fill('x'.repeat(1_000_000)));
  const channel = new Channel(Duplex.from({ readable, writable: new PassThrough().resume() }), 600);
  await expect(runRemotely(channel, {}, () => {})).rejects.toThrow('It sent a message of over 16000000 characters');
});

test.each([
  [137, 'OOMKilled'],
  [255, 'Unknown'],
])('a pod that ends with %i (%s) is lost, and its image is not blamed', (exitCode, reason) => {
  const status = { containerStatuses: [{ name: 'case', state: { terminated: { exitCode, reason } } }] };
  expect(stateOfPod({ status })).toEqual({ kind: 'lost', why: `It ended with status ${exitCode} (${reason})` });
});

test('a pod asks for no sidecar, and for its node to be kept', () => {
  const { metadata } = jobFor(PLANNED, { name: 'a', runId: 'a', image: 'a', boot: true, avoid: [] }).spec.template;
  expect(metadata).toMatchObject({
    labels: { 'sidecar.istio.io/inject': 'false' },
    annotations: { 'linkerd.io/inject': 'disabled', 'karpenter.sh/do-not-disrupt': 'true' },
  });
});
