import { generateKeyPairSync } from 'node:crypto';
import { buffer, text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { openImageLab } from '../support/image-lab.ts';

const USER_DATA = `Content-Type: multipart/mixed; boundary="part"
MIME-Version: 1.0

--part
Content-Type: text/cloud-config

write_files: [{path: /etc/greeting, content: hello}]
runcmd: [[cp, /etc/greeting, /etc/copied]]
--part
Content-Type: text/x-shellscript

#!/bin/sh
echo "user data says $(cat /etc/greeting)" | tee -a /var/log/runs
exit 3
--part--
`;

const key = generateKeyPairSync('ed25519').publicKey.export({ format: 'der', type: 'spki' }).subarray(-32);
const publicKey = `ssh-ed25519 ${Buffer.concat([Buffer.from('\0\0\0\vssh-ed25519\0\0\0 '), key]).toString('base64')}`;

let lab;
let guest;
beforeAll(async () => {
  lab = await openImageLab();
  guest = await lab.boot(
    { family: 'ubuntu', release: '16.04', variant: 'minimal' },
    { userData: USER_DATA, publicKey },
  );
});
afterAll(() => lab?.close());

test('Debian serves for an Ubuntu that cannot be had, says so, and has its login name', async () => {
  expect(guest.image.substitution).toMatch(/^Ubuntu 16.04 is played by Debian 12: /);
  expect(await guest.sh('cat ~ubuntu/.ssh/authorized_keys')).toContain(publicKey);
  expect(await guest.sh('sudo -u ubuntu sudo id -un; ssh-keyscan -t ed25519 localhost')).toMatch(
    /^root\n.*ssh-ed25519/,
  );
});

test('multipart user data runs, under IMDSv2, and its output and its failure are reported', async () => {
  expect(await guest.sh('cat /etc/copied')).toBe('hello');
  expect(await lab.compute.machines.readConsole(guest.instanceId, 65_536)).toMatch(
    /cloud-init\[\d+\]: user data says hello\n/,
  );
  expect(guest.events).toEqual([
    { kind: 'cloud-init', state: 'started' },
    { kind: 'cloud-init', state: 'finished', errors: [expect.stringMatching(/scripts.user/)] },
  ]);
});

test('neither systemd nor a command has SYS_ADMIN', async () => {
  const sets = await guest.sh("awk '/^CapBnd/ { print $2 }' /proc/1/status /proc/self/status");
  expect(sets.split('\n').map((set) => (BigInt(`0x${set}`) >> 21n) & 1n)).toEqual([0n, 0n]);
});

test("curl, Python and the AWS CLI trust the server's certificates, with no variable set", async () => {
  const url = 'https://ssm.us-east-1.amazonaws.com/';
  const output = await guest.sh(`unset AWS_CA_BUNDLE REQUESTS_CA_BUNDLE
    curl -sS --cacert /etc/cfn/ca-override.pem ${url}
    python3 -c 'import requests; print(requests.get("${url}").text)'
    snap install aws-cli --classic; /snap/bin/aws ssm describe-parameters --region us-east-1 --no-sign-request
    update-ca-certificates --fresh >/dev/null; curl -sS ${url}`);
  expect(output).toBe('{}{}\n{}');
});

test('a command gets the end of its input, keeps its streams apart and loses nothing of a large output', async () => {
  const command = ['sh', '-c', 'cat; echo done >&2; exit 7'];
  const { stdin, stdout, stderr, exitCode } = await lab.compute.machines.exec(guest.instanceId, { command });
  const input = Buffer.alloc(8_000_000, 'bytes\0\n');
  stdin.end(input);
  const [output, complaint] = await Promise.all([buffer(stdout), text(stderr)]);
  expect([output.equals(input), complaint, await exitCode]).toEqual([true, 'done\n', 7]);
});

test('a command can have a terminal', async () => {
  const terminal = { columns: 100, rows: 30, name: 'vt100' };
  const shell = await lab.compute.machines.exec(guest.instanceId, {
    command: ['sh', '-c', 'read _; stty size; echo $TERM'],
    terminal,
  });
  shell.stdin.write('\n');
  expect(await text(shell.stdout)).toContain('30 100\r\nvt100');
});

test('a service starts although its sandbox cannot be set up', async () => {
  const state = await guest.sh(`printf '%s\n' [Service] Type=exec PrivateTmp=yes BindReadOnlyPaths=/dev/log:/mnt/log \\
    'ExecStart=/bin/sleep 600' >/etc/systemd/system/boxed.service
    systemctl start boxed; systemctl is-active boxed`);
  expect(state).toBe('active');
});

test('systemd knows which service a process belongs to', async () => {
  const status = await guest.sh(`systemd-run --quiet --unit=parent sh -c 'sleep 601; true'
    until pgrep -xf 'sleep 601' >/tmp/child; do sleep 0.1; done
    systemctl status "$(cat /tmp/child)"; systemctl stop parent`);
  expect(status).toMatch(/^\S+ parent\.service/);
});

test('a service whose child outlives its main process stops without a time-out', async () => {
  const child = 'trap "sleep 0.5; exit" TERM; touch /tmp/forked; sleep 602 & wait';
  const result = await guest.sh(`echo '(${child}) & exec sleep 602' >/tmp/forks
    systemd-run --quiet --unit=forks --property=TimeoutStopSec=60 sh /tmp/forks
    until [ -e /tmp/forked ]; do sleep 0.1; done
    systemctl stop forks; systemctl show --property=Result forks`);
  expect(result).toBe('Result=success');
});

test('stale package lists are refreshed by the first install', async () => {
  await guest.sh('rm /var/lib/apt/lists/*Packages*; apt-get install -y tree; tree --version');
});

test("where the kernel's file is closed, as under a rootless engine, the router sets the name, for root alone", async () => {
  const closed = 'sed s,/proc/sys/kernel/hostname,/proc/sys/kernel/version, /usr/local/bin/hostname >/tmp/hostname';
  expect(await guest.sh(`${closed}; sh /tmp/hostname app-1.example.org; hostname`)).toBe('app-1.example.org');
  expect((await guest.run('sh /tmp/hostname "a b"')).status).not.toBe(0);
  const asUser = (flags) => `sudo -u ubuntu curl -s ${flags} '169.254.169.254/stackyard/hostname?name=x' || true`;
  expect(await guest.sh(asUser(''))).toBe('you must be root to change the host name');
  expect(await guest.sh(`${asUser('--local-port 700')}; hostname`)).toBe('app-1.example.org');
});

test('a reboot keeps the disk and the name and runs no user data; a power-off halts, and files stay readable', async () => {
  const halted = vi.fn();
  lab.compute.machines.onHalted(halted);
  await guest.run('hostnamectl set-hostname web; ln -s runs /var/log/link; reboot');
  await guest.booted(2);
  expect(await guest.sh('hostname; wc -l </var/log/runs')).toBe('web\n1');
  expect(guest.events.at(-1).errors).toEqual([]);
  expect(halted).not.toHaveBeenCalled();

  await guest.run('poweroff');
  await vi.waitFor(() => expect(halted).toHaveBeenCalledWith(guest.instanceId, 'powered-off'), { timeout: 60_000 });
  const read = (path) => lab.compute.machines.readFile(guest.instanceId, path, 100);
  expect(await Promise.all(['/var/log/link', '/var/log/none', '/etc/cfn'].map(read))).toEqual([
    'user data says hello\n',
    undefined,
    undefined,
  ]);
});
