// Stands in for the kubelets of a real control plane: it reports on pods, and serves their `exec` streams.
import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { WebSocketServer } from 'ws';

const PORT = 10250;
const GRACE_MS = 10_000;

/**
 * An image is one of:
 * - `{ bin, hide }`: the pod's commands really run, with the folder `bin` on the PATH and the folder `hide` empty.
 * - `{ answer }`: nothing runs. The first message is sent at once, and the others when a case has come.
 * With `holds`, so many of its pods send only heartbeats once they have begun their case, and with `silent` not even those.
 */
export async function simulateNodes({ api, open, caFile, keyFile }, folder) {
  const images = new Map();
  const dead = new Set();
  const pods = new Map();
  const pathOf = ({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
  const unlessGone = (error) => error.status === 404 || Promise.reject(error);

  function report(pod, phase, state) {
    const [{ name, image }] = pod.object.spec.containers;
    const status = { phase, containerStatuses: [{ name, image, state }] };
    pod.reported = pod.reported.then(() => api('PATCH', `${pathOf(pod.object)}/status`, { status }).catch(unlessGone));
  }

  function start(pod) {
    const [{ image: name, args }] = pod.object.spec.containers;
    pod.image = images.get(name);
    if (!pod.image) {
      const message = `failed to pull and unpack image "${name}": failed to resolve reference: ${name}: not found`;
      return report(pod, 'Pending', { waiting: { reason: 'ErrImagePull', message } });
    }
    report(pod, 'Running', { running: {} });
    if (!pod.image.bin) return;
    const home = mkdtempSync(join(folder, 'pod-'));
    pod.env = { PATH: `${pod.image.bin}:${dirname(process.execPath)}:/usr/bin:/bin`, HOME: home, TMPDIR: home };
    const script = ['sh', '-c', 'mount -t tmpfs none "$0" && exec "$@"', pod.image.hide, ...args];
    const options = { env: pod.env, cwd: '/', detached: true };
    pod.process = spawn('unshare', ['--mount', '--pid', '--kill-child', '--mount-proc', ...script], options);
    for (const stream of [pod.process.stdout, pod.process.stderr]) stream.on('data', (text) => (pod.log += text));
    pod.process.on('close', (code) => {
      pod.process = undefined;
      const [phase, reason] = code === 0 ? ['Succeeded', 'Completed'] : ['Failed', 'Error'];
      report(pod, phase, { terminated: { exitCode: code ?? 137, reason, message: code ? pod.log : undefined } });
      if (pod.isEnding) remove(pod);
    });
  }

  function remove(pod) {
    pod.socket?.close();
    void pod.reported.then(() => api('DELETE', pathOf(pod.object), { gracePeriodSeconds: 0 }).catch(unlessGone));
  }

  function onPod(object) {
    const { nodeName } = object.spec;
    if (!nodeName || dead.has(nodeName)) return;
    const path = pathOf(object);
    if (!pods.has(path)) {
      pods.set(path, { object, log: '', reported: Promise.resolve() });
      if (!object.metadata.deletionTimestamp) start(pods.get(path));
    }
    const pod = pods.get(path);
    if (!object.metadata.deletionTimestamp || pod.isEnding) return;
    pod.isEnding = true;
    if (!pod.process) return remove(pod);
    const signal = (name) =>
      pod.process?.exitCode === null && !pod.process.signalCode && process.kill(-pod.process.pid, name);
    signal('SIGTERM');
    setTimeout(signal, GRACE_MS, 'SIGKILL');
  }

  function answering([hello, ...rest]) {
    const [stdin, stdout] = [new PassThrough(), new PassThrough()];
    const send = (message) => stdout.write(`${JSON.stringify(message)}\n`);
    send(hello);
    createInterface({ input: stdin }).on('line', (line) => {
      if (line === '') stdout.write('\n');
      else if (JSON.parse(line).type === 'case') rest.forEach(send);
    });
    return { stdin, stdout };
  }

  function exec(socket, request) {
    const { pathname, searchParams } = new URL(request.url, 'https://node');
    const [, , namespace, name] = pathname.split('/');
    const pod = pods.get(pathOf({ metadata: { namespace, name } }));
    const { image } = pod;
    const [command, ...args] = searchParams.getAll('command');
    const { stdin, stdout } = image.bin ? spawn(command, args, { env: pod.env }) : answering(image.answer);
    pod.socket = socket.on('message', (data) => stdin.write(data.subarray(1))).on('close', () => stdin.end());
    stdin.on('error', () => {});
    let hasBegun = false;
    createInterface({ input: stdout })
      .on('line', (line) => {
        if (pod.isHeld && (line !== '' || image.silent)) return;
        socket.send(Buffer.from(`\x01${line}\n`));
        if (hasBegun || !line.startsWith('{"type":"progress"')) return;
        hasBegun = true;
        pod.isHeld = image.holds-- > 0;
      })
      .on('close', () => socket.close());
  }

  const server = createServer({ cert: readFileSync(caFile), key: readFileSync(keyFile) }).listen(PORT, '127.0.0.1');
  new WebSocketServer({ server, handleProtocols: () => 'v4.channel.k8s.io' }).on('connection', exec);
  const watch = await open('GET', '/api/v1/pods?watch=true&resourceVersion=0&timeoutSeconds=86400', undefined, {});
  createInterface({ input: watch }).on('line', (line) => onPod(JSON.parse(line).object));

  const ready = (status) => ({ type: 'Ready', status, lastHeartbeatTime: new Date().toISOString() });
  return {
    addImage: (name, image) => void images.set(name, image),

    async addNode(name, labels, capacity) {
      const status = {
        capacity: { pods: '110', ...capacity },
        conditions: [ready('True')],
        addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
        daemonEndpoints: { kubeletEndpoint: { Port: PORT } },
      };
      await api('POST', '/api/v1/nodes', {
        metadata: { name, labels: { 'kubernetes.io/os': 'linux', ...labels } },
        status,
      });
      await api('PATCH', `/api/v1/nodes/${name}`, { spec: { taints: null } });
    },

    /** The node does nothing more. It is marked as the control plane would mark it, once its lease had run out. */
    async killNode(name) {
      dead.add(name);
      await api('PATCH', `/api/v1/nodes/${name}/status`, { status: { conditions: [ready('Unknown')] } });
    },

    /** Every pod that a node has seen in a namespace, with what it has printed. */
    podsIn: (namespace) =>
      [...pods.values()]
        .filter(({ object }) => object.metadata.namespace === namespace)
        .map(({ object, log, isHeld }) => ({ ...object, log, isHeld })),
  };
}
