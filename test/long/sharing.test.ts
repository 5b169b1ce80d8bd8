import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { launchBrowser } from '../console/browser.ts';
import { oneInstance, serving } from '../support/guest-templates.ts';
import { AWS_CLI, run, scratchStackyard } from '../support/stackyard.ts';
import { twoMachines } from '../support/two-machines.ts';

const STACKYARD = installedPath('bin/stackyard');
const yard = scratchStackyard();
const template = yard.write('site.json', oneInstance(serving('shared', 80), { ports: [80] }));

// First on this machine's network, where images can be built.
beforeAll(async () => {
  await yard.serve('--host', '127.0.0.2', '--tls-port', '0');
  expect(await yard.up(template)).toMatchObject({ code: 0 });
});
afterAll(async () => {
  // The server that clears up is on this machine's network, and must admit nothing there.
  rmSync(join(yard.home, 'options.json'), { force: true });
  await yard.dispose();
});

test("the console's page and its terminal work over TLS", async () => {
  const remote = JSON.parse((await yard.cli(['env', '--remote', '--json'])).stdout);
  const link = (await yard.cli(['console', '--print'], { env: { ...yard.env, ...remote } })).stdout.trim();
  expect(link).toContain(`${remote.STACKYARD_URL}/`);
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  page.setDefaultTimeout(120_000);
  await page.goto(link);
  await page.getByTitle('Open it with `stackyard forward`').waitFor();
  await page.getByRole('link', { name: /^.*Box/ }).click();
  await page.getByRole('link', { name: 'Terminal' }).click();
  await page.getByText(/root@/).waitFor();
  await page.keyboard.type('echo $((6 * 7))th\n');
  await page.getByText('42th').waitFor();
});

describe('from another machine', () => {
  let machines, env;
  const job = scratchStackyard();
  const there = (program, args, options = {}) => run(...machines.client.command(program, ...args), { env, ...options });
  const cli = (...args) => there(STACKYARD, args);

  beforeAll(async () => {
    machines = await twoMachines();
    await yard.cli(['stop']);
    const onServer = (...args) => run(...machines.server.command(STACKYARD, ...args), { env: yard.env });
    const served = await onServer('serve', '--detach', '--host', '0.0.0.0', '--tls-name', machines.server.address);
    expect(served.stderr).toContain('for other machines at https://192.0.2.1:4743');
    const remote = JSON.parse((await onServer('env', '--remote', '--json')).stdout);
    const ours = Object.entries(remote).filter(([name]) => name.startsWith('STACKYARD_'));
    const bare = { STACKYARD_CACHE: join(job.folder, 'cache'), DOCKER_HOST: 'unix:///nonexistent/engine.sock' };
    env = { ...job.env, ...bare, ...Object.fromEntries(ours) };
    Object.assign(env, JSON.parse((await cli('env', '--json')).stdout));
    return async () => {
      await onServer('stop');
      for (const machine of Object.values(machines)) machine.close();
      job.env.STACKYARD_NO_BOOT = '1';
      await job.dispose();
    };
  });

  test('commands work, and say that URLs do not open here', async () => {
    const [up, ls, why, logs, exec] = await Promise.all([
      cli('up', template, '--json'),
      cli('ls', '--json'),
      cli('why', 'site'),
      cli('logs', 'site'),
      there(STACKYARD, ['exec', 'site', '--', 'sh', '-c', 'cat; exit 3'], { input: 'é'.repeat(200_000) }),
    ]);
    expect(JSON.parse(up.stdout)).toMatchObject({
      warnings: expect.arrayContaining([expect.stringContaining('`stackyard forward site`')]),
    });
    expect([JSON.parse(up.stdout).urls, JSON.parse(ls.stdout)[0].urls]).toEqual([{}, {}]);
    expect(why.stdout).toContain('Nothing has failed');
    expect(logs.stdout).toContain('shared');
    expect(exec).toMatchObject({ code: 3, stdout: 'é'.repeat(200_000) });
    const shell = await there('script', ['-qec', `"${STACKYARD}" shell site`, '/dev/null'], { input: 'tty; exit 4\n' });
    expect(shell).toMatchObject({ code: 4, stdout: expect.stringContaining('/dev/pts/') });
    expect(existsSync(job.home)).toBe(false);
  });

  test('forward brings a page here', async () => {
    const forward = spawn(...machines.client.command(STACKYARD, 'forward', 'site', '--json'), { env });
    onTestFinished(() => void forward.kill());
    const { URL: url } = JSON.parse(await once(forward.stdout, 'data'));
    await cli('exec', 'site', '--', 'sh', '-c', 'seq 500000 > /srv/long');
    expect((await there('curl', ['-sS', url])).stdout).toBe('shared\n');
    expect((await there('sh', ['-c', `curl -sS ${url}long | wc -l`])).stdout).toBe('500000\n');
  });

  test('the AWS CLI works, and plain HTTP does not', async () => {
    const query = ['cloudformation', 'describe-stacks', '--query', 'Stacks[].StackName', '--output', 'text'];
    const flags = ['--endpoint-url', env.AWS_ENDPOINT_URL, '--region', env.AWS_REGION];
    expect(await there(AWS_CLI, [...flags, ...query])).toMatchObject({ stdout: 'site\n' });
    const plain = (port) => there('curl', ['-s', `http://${machines.server.address}:${port}/`]);
    const [REFUSED, NO_ANSWER] = [7, 52];
    expect(await plain(yard.env.STACKYARD_PORT)).toMatchObject({ code: REFUSED });
    expect(await plain(4743)).toMatchObject({ code: NO_ANSWER });
  });

  test('the library and the SDK work, and only what they made is removed', async () => {
    const script = `
      import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
      import { startServer } from 'stackyard';
      const server = await startServer();
      const stack = await server.deploy(process.argv[1]);
      await server.deploy(process.argv[1], { name: 'site' });
      const { Stacks } = await new CloudFormationClient().send(new DescribeStacksCommand({}));
      console.log(Stacks.length, await (await fetch(stack.urls.URL)).text(), (await stack.exec('Box', 'id -u')).stdout);
      await server.stop();`;
    const result = await there('node', ['--input-type=module', '-e', script, template], { cwd: installedPath('') });
    expect(result, result.stderr).toMatchObject({ code: 0, stdout: '2 shared\n 0\n\n' });
    expect(JSON.parse((await cli('ls', '--json')).stdout)).toMatchObject([{ name: 'site' }]);
    expect(await cli('down', 'site')).toMatchObject({ code: 0 });
  });
});
