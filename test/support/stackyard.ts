import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';

/** Debian's, wherever other copies are on the PATH. */
export const AWS_CLI = '/usr/bin/aws';

/** Runs a program to its end. */
export async function run(program, args, { input = '', ...options } = {}) {
  const child = spawn(program, args, options);
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}

/**
 * Repeats `check` until it no longer throws, and gives its result. The pauses grow with the wait, because eager polling
 * takes the processor from what is waited for.
 */
export async function until(check, timeoutMs = 300_000) {
  for (const started = performance.now(); ; ) {
    try {
      return await check();
    } catch (error) {
      const waitedMs = performance.now() - started;
      if (waitedMs > timeoutMs) throw error;
      await sleep(Math.min(10 + waitedMs / 10, 500));
    }
  }
}

/**
 * Waits until nothing listens at a URL. `fetch` will not do: on Node.js 20, a process's first one never settles if the
 * connection closes while its parser loads.
 */
export function untilClosed(url) {
  const { hostname, port } = new URL(url);
  return until(() => {
    const socket = connect(Number(port), hostname);
    const connected = once(socket, 'connect').finally(() => socket.destroy());
    return expect(connected).rejects.toMatchObject({ code: 'ECONNREFUSED' });
  });
}

/** The built product with a home and a working folder of its own, and no server yet. Call `dispose` when done. */
export function scratchStackyard(variables = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-test-'));
  const home = variables.STACKYARD_HOME ?? join(folder, 'home');
  const inherited = Object.entries(process.env).filter(([name]) => !/^(AWS_|STACKYARD_(?!CACHE))/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    STACKYARD_HOME: home,
    STACKYARD_PORT: '0',
    STACKYARD_EGRESS: 'packages',
    STACKYARD_KVM: 'off',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
    AWS_PAGER: '',
    ...variables,
  };

  const yard = {
    folder,
    home,
    /** For other programs. After `serve` it points AWS's clients at the server. */
    env,
    cli: (args, options = {}) => run(installedPath('bin/stackyard'), args, { env, cwd: folder, ...options }),

    /** Starts the server, on the port it had if it ran before. */
    async serve(...flags) {
      const served = await yard.cli(['serve', '--detach', ...flags]);
      expect(served, served.stderr).toMatchObject({ code: 0 });
      Object.assign(env, JSON.parse((await yard.cli(['env', '--json'])).stdout));
      env.AWS_DEFAULT_REGION = env.AWS_REGION;
      env.STACKYARD_PORT = new URL(env.AWS_ENDPOINT_URL).port;
      return yard;
    },

    pid: () => Number(readFileSync(join(home, 'server.pid'), 'utf8')),

    /** Ends the server with SIGKILL. */
    async kill() {
      process.kill(yard.pid(), 'SIGKILL');
      await untilClosed(env.AWS_ENDPOINT_URL);
    },

    async killAndServe(...flags) {
      await yard.kill();
      await yard.serve(...flags);
    },

    /** Writes a file in the working folder, as JSON unless it is text or bytes, and gives its path. */
    write(name, content) {
      const path = join(folder, name);
      mkdirSync(dirname(path), { recursive: true });
      const isRaw = typeof content === 'string' || content instanceof Uint8Array;
      writeFileSync(path, isRaw ? content : JSON.stringify(content, null, 2));
      return path;
    },

    /** `up --json`: its JSON, with the exit `code` and `stderr` beside it. */
    async up(template, ...flags) {
      const { code, stdout, stderr } = await yard.cli(['up', template, '--json', ...flags]);
      expect(stdout, stderr).not.toBe('');
      return { ...JSON.parse(stdout), code, stderr };
    },

    /** Runs a shell command in a guest. */
    sh: (target, script) => yard.cli(['exec', target, '--', 'sh', '-c', script]),

    aws: (...args) => run(AWS_CLI, ['--endpoint-url', env.AWS_ENDPOINT_URL, ...args], { env, cwd: folder }),

    /** For any SDK client. */
    settings: (overrides = {}) => ({
      endpoint: env.AWS_ENDPOINT_URL,
      region: env.AWS_REGION,
      credentials: { accessKeyId: env.AWS_ACCESS_KEY_ID, secretAccessKey: env.AWS_SECRET_ACCESS_KEY },
      maxAttempts: 1,
      ...overrides,
    }),

    /** Polls until the stack has no operation under way, and describes it. */
    async settled(StackName, overrides = {}) {
      const { CloudFormationClient, DescribeStacksCommand } = await import('@aws-sdk/client-cloudformation');
      const client = new CloudFormationClient(yard.settings(overrides));
      const describe = async () => {
        const [stack] = (await client.send(new DescribeStacksCommand({ StackName }))).Stacks;
        expect(stack.StackStatus).not.toMatch(/_IN_PROGRESS$/);
        return stack;
      };
      return until(describe).finally(() => client.destroy());
    },

    /** Deletes the stacks that have guests, so that no container is left, then the server and the folder. */
    async dispose() {
      // Listing may start a server, and a home that has no certificate authority has never had a guest.
      const listed = existsSync(join(home, 'authority')) && (await yard.cli(['ls', '--json']));
      for (const { name, region, instances } of listed.code === 0 ? JSON.parse(listed.stdout) : []) {
        if (instances.some(({ image }) => image)) await yard.cli(['down', name, '--region', region]);
      }
      if (listed.code === 0) await deleteSnapshots(yard);
      await yard.cli(['stop']);
      rmSync(folder, { recursive: true, force: true });
    },
  };
  return yard;
}

/** The same with its server running: `await startStackyard('--no-boot')`. */
export function startStackyard(...flags) {
  return scratchStackyard().serve(...flags);
}

/** A deleted database leaves a snapshot by default, and that is a volume of the shared container runtime. */
async function deleteSnapshots(yard) {
  const retained = JSON.parse((await yard.cli(['ls', '--retained', '--json'])).stdout || '[]');
  for (const { id, region } of retained.filter(({ type }) => type === 'AWS::RDS::DBSnapshot')) {
    await yard.aws('rds', 'delete-db-snapshot', '--db-snapshot-identifier', id, '--region', region);
  }
  for (const { id, region } of retained.filter(({ type }) => type === 'AWS::EC2::Snapshot')) {
    await yard.aws('ec2', 'delete-snapshot', '--snapshot-id', id, '--region', region);
  }
}
