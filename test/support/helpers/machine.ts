import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { installedPath } from '../../../src/lib/installed-path.ts';
import { Cloud } from './cloud.ts';

const ENV = {
  PATH: '/opt/aws/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
  HOME: '/root',
  LANG: 'C.UTF-8',
};

/** A throw-away overlay of this machine, in namespaces of its own, where every address leads to `cloud`. */
export class Machine {
  readonly cloud = new Cloud();
  readonly #https = createSecureServer(this.cloud.handle);
  #pid = '';

  /** The machine lasts until the test ends. */
  static async start() {
    const machine = new Machine();
    await machine.#boot();
    return machine;
  }

  async #boot() {
    const scratch = mkdtempSync(join(tmpdir(), 'helpers-machine-'));
    const script = [
      join(import.meta.dirname, 'enter-machine.sh'),
      scratch,
      process.execPath,
      installedPath('dist/guest/helpers'),
      join(import.meta.dirname, 'listen.cjs'),
    ];
    const holder = spawn('unshare', ['--net', '--mount', '--pid', '--uts', '--kill-child', ...script], {
      env: ENV,
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    });
    const ended = once(holder, 'exit');
    onTestFinished(async () => {
      holder.kill('SIGKILL');
      await ended;
      rmdirSync(scratch);
    });
    const http = createServer(this.cloud.handle);
    http.on('connect', (request, socket) => {
      this.cloud.tunnels.push(request.url);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      this.#https.emit('connection', socket);
    });
    holder.on('message', (port, socket) => socket && (port === 443 ? this.#https : http).emit('connection', socket));
    await Promise.race([
      once(holder, 'message'),
      ended.then(() => Promise.reject(new Error('The machine did not start'))),
    ]);
    this.#pid = readFileSync(`/proc/${holder.pid}/task/${holder.pid}/children`, 'utf8').trim();
  }

  /** Runs a shell script in the machine. */
  run(script: string, input: string | Uint8Array = '') {
    const args = ['--target', this.#pid, '--net', '--mount', '--pid', '--uts', 'sh', '-c', script];
    return new Promise<{ status: number; stdout: string; stderr: string }>((resolve) => {
      const child = execFile('nsenter', args, { env: ENV, maxBuffer: 2 ** 26 }, (_error, stdout, stderr) =>
        resolve({ status: child.exitCode, stdout, stderr }),
      );
      child.stdin.on('error', () => {}).end(input);
    });
  }

  /** The output of a script that must succeed. */
  async sh(script: string, input?: string | Uint8Array) {
    const { status, stdout, stderr } = await this.run(`set -e\n${script}`, input);
    if (status !== 0) throw new Error(`Exit ${status} from ${script}\n${stdout}${stderr}`);
    return stdout;
  }

  read(path: string) {
    return this.sh(`cat '${path}'`);
  }

  async write(path: string, content: string | Uint8Array, mode = '644') {
    await this.sh(`rm -f '${path}'; install -D -m ${mode} /dev/null '${path}'; cat >'${path}'`, content);
  }

  /** A log's lines, less their times. */
  async log(name = 'cfn-init') {
    const text = await this.read(`/var/log/${name}.log`);
    return text
      .replace(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} (P\d+ )?/gm, '')
      .trimEnd()
      .split('\n');
  }

  /** Runs cfn-init on one config, with other top-level metadata if given. */
  init(config: object, metadata: object = {}) {
    return this.run('cfn-init -', JSON.stringify({ 'AWS::CloudFormation::Init': { config }, ...metadata }));
  }

  /** Makes the machine one of Stackyard's guests, which report their steps and warnings. */
  async markAsGuest() {
    await this.write('/etc/stackyard/guest', '');
  }

  /** Points host names at the cloud, under a certificate that is in /srv/ca.pem and in the override file. */
  async serveNames(...names: string[]) {
    await this.sh(`
      echo '127.0.0.1 ${names.join(' ')}' >>/etc/hosts
      openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=cloud -keyout /srv/key.pem -out /srv/ca.pem \\
        -addext subjectAltName=${names.map((name) => `DNS:${name}`).join(',')}
      install -D /srv/ca.pem /etc/cfn/ca-override.pem`);
    this.#https.setSecureContext({ key: await this.read('/srv/key.pem'), cert: await this.read('/srv/ca.pem') });
  }
}
