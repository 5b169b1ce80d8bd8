import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import { installedPath } from '../../src/lib/installed-path.ts';
import { run, startStackyard } from '../support/stackyard.ts';

// The README's example, from `up` to `down`. The tests follow on from one another.

const EXAMPLE = installedPath('examples/web-server.yaml');
const SERVER = 'web-server/Server';
const PATIENTLY = { timeout: 120_000, interval: 250 };

let yard;
let deployed;
const page = async () => (await fetch(deployed.urls.WebsiteURL)).text();

beforeAll(async () => {
  yard = await startStackyard();
  deployed = await yard.up(EXAMPLE);
});
afterAll(() => yard.dispose());

test('it boots, shows its steps, says what stands in for what, and its URL opens', async () => {
  expect(deployed, deployed.stderr).toMatchObject({ code: 0, status: 'CREATE_COMPLETE', diagnosis: [] });
  expect(deployed.stderr).toMatch(/Server {2}- running user data\n.*Server {2}- yum install httpd\n/s);
  expect(deployed.warnings).toEqual([
    expect.stringContaining('KeyName was not set'),
    expect.stringContaining('stand-in'),
  ]);
  expect(await page()).toContain('<h1>Hello from Stackyard</h1>');
  expect((await yard.cli(['ls'])).stdout).toContain(deployed.urls.WebsiteURL);
});

test('ssh works with the key pair, and the default user has sudo', async () => {
  const options = ['StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null', 'BatchMode=yes'].flatMap((each) => [
    '-o',
    each,
  ]);
  const key = join(yard.home, 'keys/us-east-1.pem');
  const result = await run('ssh', [
    ...options,
    '-F',
    '/dev/null',
    '-i',
    key,
    `ec2-user@${deployed.outputs.Address}`,
    'id -un; sudo -n id -un',
  ]);
  expect(result.stdout, result.stderr).toBe('ec2-user\nroot\n');
});

test('a port that the security group leaves closed is closed, although a server listens on it', async () => {
  await yard.sh(SERVER, 'systemd-run python3 -m http.server 8080; until curl -s localhost:8080; do sleep 0.1; done');
  await expect(once(connect(8080, deployed.outputs.Address), 'connect')).rejects.toThrow('ECONNREFUSED');
});

test('exec carries input, both outputs and the exit status', async () => {
  const input = 'é'.repeat(500_000);
  const result = await yard.cli(['exec', SERVER, '--', 'sh', '-c', 'cat; echo "$0" >&2; exit 3', "it's $HOME (é)*"], {
    input,
  });
  expect(result).toEqual({ code: 3, stdout: input, stderr: "it's $HOME (é)*\n" });
});

test('shell gives a terminal', async () => {
  const command = `stty cols 91 rows 27; "${installedPath('bin/stackyard')}" shell ${SERVER}`;
  const result = await run('script', ['-qec', command, '/dev/null'], {
    env: yard.env,
    input: 'echo "size $(stty size)"; exit 4\n',
  });
  expect(result).toMatchObject({ code: 4, stdout: expect.stringContaining('size 27 91') });
});

test('the AWS CLI sees the instance and its console', async () => {
  const described = await yard.aws('ec2', 'describe-instances', '--query', 'Reservations[0].Instances[0]');
  const { InstanceId, ...instance } = JSON.parse(described.stdout);
  expect(instance).toMatchObject({ State: { Name: 'running' }, PublicIpAddress: deployed.outputs.Address });
  const consoleOutput = await yard.aws('ec2', 'get-console-output', '--instance-id', InstanceId, '--output', 'text');
  expect(consoleOutput.stdout).toMatch(/Cloud-init v\. .* finished/);
});

test('cfn-hup applies an update at once, in place', async () => {
  const updated = await yard.up(EXAMPLE, '-p', 'Greeting=Grüß <dich>');
  expect(updated).toMatchObject({ status: 'UPDATE_COMPLETE', outputs: deployed.outputs });
  await vi.waitFor(async () => expect(await page()).toContain('<h1>Grüß &lt;dich&gt;</h1>'), {
    ...PATIENTLY,
    timeout: 40_000,
  });
});

test('the guest survives a reboot, and its user data does not run again', async () => {
  await yard.sh(SERVER, 'touch /run/before-reboot; reboot');
  await vi.waitFor(
    async () =>
      expect((await yard.sh(SERVER, 'test ! -e /run/before-reboot && cloud-init status --wait')).code).toBe(0),
    PATIENTLY,
  );
  await vi.waitFor(async () => expect(await page()).toContain('Grüß'), PATIENTLY);
  expect((await yard.sh(SERVER, 'grep -c "Signaling resource" /var/log/cfn-init.log')).stdout).toBe('1\n');
});

test('down leaves no container and no port, and the logs remain', async () => {
  const { id } = JSON.parse((await yard.cli(['ls', '--json'])).stdout)[0].instances[0];
  const vpcId = (await yard.aws('ec2', 'describe-vpcs', '--query', 'Vpcs[0].VpcId', '--output', 'text')).stdout.trim();
  const engine = await connectRuntime({ runFolder: join(yard.folder, 'run'), log: () => {} });
  const ours = async () =>
    (await engine.docker.listContainers({ all: true })).filter(
      ({ Names }) => Names[0].endsWith(id) || Names[0].endsWith(vpcId),
    );
  try {
    expect(await ours()).toHaveLength(2);
    expect(await yard.cli(['down', 'web-server'])).toMatchObject({ code: 0 });
    expect(await ours()).toEqual([]);
  } finally {
    await engine.close();
  }
  await expect(page()).rejects.toThrow();
  expect((await yard.cli(['logs', SERVER])).stdout).toContain("Yum installed ['httpd']");
});
