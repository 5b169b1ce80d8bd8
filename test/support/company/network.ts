import { execFileSync, spawn } from 'node:child_process';
import { getServers } from 'node:dns';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { createLeaf, createRoot } from '../../../src/compute/networks/certificates.ts';
import { run, until } from '../stackyard.ts';
import { twoMachines } from '../two-machines.ts';

export const PASSWORD = 'p@ss/w0rd-of-the-proxy';
export const PROXY = '10.99.0.1:3128';
export const PROXY_URL = `http://me:${encodeURIComponent(PASSWORD)}@${PROXY}`;

const PUBLIC_HOSTS = ['www.example.org', 'spliced.example.org', 'denied.example.org'];

/** Squid's usual rules on ports, with one more for tunnels. It re-signs all but two. */
const squidSettings = (folder) => `
http_port ${PROXY} ssl-bump tls-cert=${folder}/company.pem tls-key=${folder}/company.key generate-host-certificates=on
sslcrtd_program /usr/lib/squid/security_file_certgen
sslcrtd_children 1 startup=1
tls_outgoing_options cafile=${folder}/internet.pem
auth_param basic program /usr/lib/squid/basic_ncsa_auth ${folder}/passwords
acl signed_in proxy_auth REQUIRED
acl tunnels port 443 2525
acl plain port 2525
acl denied dstdomain -n denied.example.org .aws
acl spliced dstdomain -n spliced.example.org
http_access deny !signed_in
http_access deny CONNECT !tunnels
http_access deny denied
http_access allow all
ssl_bump none spliced
ssl_bump none plain
ssl_bump bump all
hosts_file ${folder}/hosts
dns_nameservers 127.0.0.1
dns_timeout 1 second
dns_retransmit_interval 1 second
cache deny all
pinger_enable off
visible_hostname proxy
pid_filename none
access_log stdio:${folder}/access.log
cache_log ${folder}/cache.log
`;

/**
 * A machine with no route out, on a company's network: private hosts, a link-local one, DNS for private names alone,
 * and Squid in front of a mock internet, which also has `moreHosts`.
 */
export async function companyNetwork(moreHosts = []) {
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-test-'));
  // Squid gives up root.
  chmodSync(folder, 0o777);
  const { server: machine, client: gateway } = await twoMachines();
  const write = (name, content) => writeFileSync(join(folder, name), content, { mode: 0o644 });
  const hosts = [...PUBLIC_HOSTS, ...moreHosts];
  const [company, internet] = await Promise.all([createRoot('of the company'), createRoot('of the internet')]);
  write('company.pem', company.cert);
  write('company.key', company.key);
  write('internet.pem', internet.cert);
  write('site.json', JSON.stringify(await createLeaf(internet, ...hosts)));
  write('hosts', hosts.map((host) => `198.51.100.10 ${host}\n`).join(''));
  write('passwords', `me:${execFileSync('openssl', ['passwd', '-apr1', PASSWORD], { encoding: 'utf8' })}`);
  write('squid.conf', squidSettings(folder));
  write('requests.log', '');

  const [resolver] = getServers();
  const addresses = (on, device, ...list) =>
    execFileSync(...on.command('ip', '-batch', '-'), {
      input: list.map((each) => `address replace ${each} dev ${device}\n`).join(''),
    });
  addresses(gateway, 'eth0', '10.99.0.1/24', '10.99.0.7/24', '10.99.0.8/24', '10.98.0.7/24', '169.254.7.7/24');
  addresses(gateway, 'lo', '198.51.100.10');
  addresses(machine, 'eth0', '10.99.0.2/24', '10.98.0.2/24', '169.254.7.2/24');
  // The machine's own resolv.conf then leads to the company's DNS.
  addresses(machine, 'lo', resolver);

  /** Each has a process namespace, which ends with its input, and so with this process. */
  const start = (on, ...words) => {
    const script = 'mount -t tmpfs none /dev/shm; "$@" & read -r _';
    const command = on.command('unshare', '--mount', '--pid', '--fork', 'sh', '-c', script, 'sh', ...words);
    return spawn(...command, { stdio: ['pipe', 'pipe', 'inherit'] });
  };
  const mock = [process.execPath, join(import.meta.dirname, 'hosts.mjs')];
  const mocks = [start(gateway, ...mock, 'web', folder), start(machine, ...mock, 'dns', resolver)];
  const squid = start(gateway, '/usr/sbin/squid', '-N', '-f', join(folder, 'squid.conf'));
  await Promise.all(mocks.map(({ stdout }) => once(stdout, 'data')));
  const knock = () => run(...machine.command('bash', '-c', `</dev/tcp/${PROXY.replace(':', '/')}`));
  await until(async () => expect(await knock()).toMatchObject({ code: 0 }), 60_000);

  return {
    folder,
    /** The arguments of `spawn` that run a program on the machine. */
    command: machine.command,
    /** What a user there has in the shell. */
    variables: { HTTPS_PROXY: PROXY_URL, NODE_EXTRA_CA_CERTS: join(folder, 'company.pem') },
    /** A line for each request that a mock host got, which starts with the host's address. */
    requests: () => readFileSync(join(folder, 'requests.log'), 'utf8'),
    close() {
      for (const { stdin } of [...mocks, squid]) stdin.end();
      for (const each of [machine, gateway]) each.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
