// A real Kubernetes cluster on this machine, in namespaces of its own with no route out. It needs root and Debian.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { callerOf } from './calls.mjs';
import { programs } from './control-plane.mjs';
import { offerRegistry } from './registry.mjs';

const PACKAGES = 'containerd containernetworking-plugins docker-registry busybox-static iproute2 procps'.split(' ');
const STACKYARD = join(import.meta.dirname, '../../bin/stackyard');

/** Installs what the cluster needs, and starts it. It is removed at `stop`, or when this process ends in any way. */
export async function startCluster(nodeCount) {
  execFileSync(join(import.meta.dirname, '../setup.sh'), PACKAGES, { stdio: ['ignore', 2, 2] });
  programs();
  // The nodes' images are too large for a /tmp that is in memory.
  const folder = mkdtempSync('/var/tmp/stackyard-cluster-');
  const keeper = spawn(join(import.meta.dirname, 'namespaces.sh'), [process.execPath, folder, String(nodeCount)], {
    detached: true,
    stdio: ['ignore', 2, 2, 'ipc'],
  });
  const ended = once(keeper, 'exit');
  const call = callerOf(
    keeper,
    ended.then(() => ({ error: 'The cluster has ended.' })),
  );
  const registry = await call('registry');
  const unshare = readFileSync(`/proc/${keeper.pid}/task/${keeper.pid}/children`, 'utf8').trim();

  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^STACKYARD_(?!CACHE)/.test(name))),
    STACKYARD_HOME: join(folder, 'home'),
    STACKYARD_EGRESS: 'packages',
    STACKYARD_KVM: 'off',
  };
  const clients = new Set();
  /** Runs `test --json`, and gives its report with the exit `code` and the `progress`. */
  async function test(prefix, args, variables) {
    const output = mkdtempSync(join(folder, 'results-'));
    const [program, ...rest] = [...prefix, STACKYARD, 'test', '--json', '--output', output, ...args];
    const client = spawn('setpriv', ['--pdeathsig', 'TERM', program, ...rest], { env: { ...env, ...variables } });
    clients.add(client);
    const [report, progress, [code]] = await Promise.all([
      text(client.stdout),
      text(client.stderr),
      once(client, 'exit'),
    ]);
    return { ...JSON.parse(report), code, progress };
  }

  return {
    folder,
    /** Sends a request to the API server, as its administrator. */
    api: (...args) => call('api', ...args),
    /** Makes a namespace with the shipped Role, and gives the kubeconfig of a user who has no other rights. */
    namespace: (name) => call('namespace', name),
    /** Whether a guest's systemd runs on a node. */
    hasGuest: (name) =>
      spawnSync('pgrep', ['--exact', 'systemd'], { encoding: 'utf8' })
        .stdout.split('\n')
        .some(
          (pid) =>
            pid && spawnSync('grep', ['-q', `/${basename(folder)}/${name}/`, `/proc/${pid}/cgroup`]).status === 0,
        ),
    /** Ends every process of a node at once. */
    kill: (name) => call('kill', name),

    /** Builds the runner image with these guest images, and pushes it to the cluster's registry. */
    async pushRunnerImage(guestImages) {
      const settings = join(folder, 'registries.conf');
      writeFileSync(settings, '[[registry]]\nlocation = "127.0.0.1"\ninsecure = true\n');
      const image = `${await offerRegistry(folder)}/runner:test`;
      const build = spawn(STACKYARD, ['runner-image', image, '--with', guestImages], {
        env: { ...env, CONTAINERS_REGISTRIES_CONF: settings },
        stdio: ['ignore', 2, 2],
      });
      if ((await once(build, 'exit'))[0] !== 0) throw new Error('The runner image was not pushed.');
    },
    testLocally: (args) => test([], args, {}),
    testInCluster: (kubeconfig, args, variables = {}) =>
      test(
        ['nsenter', '--net', '--target', unshare],
        ['--kubernetes', '--runner-image', `${registry}/runner:test`, ...args],
        {
          KUBECONFIG: kubeconfig,
          ...variables,
        },
      ),

    async stop() {
      for (const client of clients) client.kill('SIGKILL');
      if (keeper.connected) keeper.disconnect();
      if ((await ended)[0] !== 0) throw new Error('The cluster did not leave this machine as it found it.');
    },
  };
}
