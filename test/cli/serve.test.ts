import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { CloudFormationClient, ListStacksCommand } from '@aws-sdk/client-cloudformation';
import { CreateAccessKeyCommand, CreateUserCommand, IAMClient } from '@aws-sdk/client-iam';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import aws4 from 'aws4';
import { expect, onTestFinished, test } from 'vitest';
import { Home } from '../../src/lib/home.ts';
import { installedPath } from '../../src/lib/installed-path.ts';
import { scratchStackyard } from '../support/stackyard.ts';

function scratch(variables = {}) {
  const yard = scratchStackyard(variables);
  onTestFinished(() => yard.dispose());
  return yard;
}

test('a server starts, refuses a second on its home, and stops', async () => {
  const yard = await scratch().serve('--no-boot');
  expect(yard.env.AWS_ENDPOINT_URL).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const second = await yard.cli(['serve', '--no-boot', '--port', '0']);
  expect(second.code).toBe(1);
  expect(second.stderr).toContain(`is already running for ${yard.home} (process ${yard.pid()}`);
  expect(second.stderr).toContain('Run `stackyard stop` first');

  expect(await yard.cli(['stop'])).toMatchObject({ code: 0 });
  expect(existsSync(join(yard.home, 'server.pid'))).toBe(false);
  await expect(fetch(yard.env.AWS_ENDPOINT_URL)).rejects.toThrow();
  expect(await yard.cli(['stop'])).toMatchObject({ code: 0, stderr: 'No server is running.\n' });
});

test("an idle connection outlasts the minute for which clients' pools keep one", async () => {
  const yard = await scratch().serve('--no-boot');
  const { headers } = await fetch(yard.env.AWS_ENDPOINT_URL);
  expect(Number(headers.get('keep-alive').replace('timeout=', ''))).toBeGreaterThan(60);
});

test('commands that start a server at the same moment share one', async () => {
  const yard = scratch({ STACKYARD_NO_BOOT: '1' });
  const results = await Promise.all([1, 2, 3].map(() => yard.cli(['env'])));
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(new Set(results.map(({ stdout }) => stdout)).size).toBe(1);
  expect(results[0].stdout).toMatch(/^export AWS_ENDPOINT_URL=http:.*\nexport AWS_REGION=us-east-1\n/);
});

test('a killed server comes back with its options, keys and port', async () => {
  const yard = await scratch({ STACKYARD_SECRET_ACCESS_KEY: 'in place of one that leaked' }).serve('--no-boot');
  delete yard.env.STACKYARD_SECRET_ACCESS_KEY;
  const before = await yard.cli(['env', '--json']);
  await yard.kill();

  const after = await yard.cli(['env', '--json']);
  expect(after.stderr).toContain('(no boot)');
  expect(after.stdout).toBe(before.stdout);
});

test('a busy port, a missing engine and a missing mirror each give one line with the cure', async () => {
  const other = createServer().listen(0, '127.0.0.1');
  await once(other, 'listening');
  onTestFinished(() => other.close());
  const { port } = other.address();
  const yard = scratch({ DOCKER_HOST: 'unix:///nonexistent/engine.sock' });

  expect(await yard.cli(['serve', '--detach', '--no-boot', '--port', port])).toMatchObject({
    code: 1,
    stderr: `stackyard: Port ${port} is already in use. Choose another with --port, or --port 0 for any free one.\n`,
  });
  const noEngine = await yard.cli(['ls']);
  expect(noEngine.code).toBe(1);
  expect(noEngine.stderr).toMatch(/^stackyard: The container runtime at .* does not answer.* point DOCKER_HOST .*\n$/);
  const noFile = await yard.cli(['serve', '--detach', '--no-boot', '--mirror', 'https://example.com/a=missing.tgz']);
  expect(noFile.stderr).toMatch(/^stackyard: Cannot mirror .*missing.tgz does not exist/);
});

test.each([
  [['serve', '--egress', 'all']],
  [['serve', '--port', '70000']],
  [['serve', '--mirror', 'no-path']],
  [['up']],
  [['up', 'missing.yaml']],
  [['frobnicate']],
])('%j is a usage error', async (args) => {
  const yard = scratch({ STACKYARD_NO_BOOT: '1' });
  expect(await yard.cli(args)).toMatchObject({ code: 2, stdout: '' });
  expect(existsSync(yard.home)).toBe(false);
});

test('keys and the account can be chosen, and only their owner can read them', async () => {
  const yard = await scratch({
    STACKYARD_ACCESS_KEY_ID: 'test',
    STACKYARD_SECRET_ACCESS_KEY: "it's secret",
    STACKYARD_ACCOUNT: '000000000000',
  }).serve('--no-boot');
  expect(await new STSClient(yard.settings()).send(new GetCallerIdentityCommand({}))).toMatchObject({
    Account: '000000000000',
  });
  expect((await yard.cli(['env'])).stdout).toContain(`export AWS_SECRET_ACCESS_KEY='it'\\''s secret'\n`);

  const kept = readdirSync(yard.home).filter((name) => name !== 'server.pid');
  expect(kept).toEqual(expect.arrayContaining(['store.db', 'server.json']));
  for (const name of ['.', ...kept]) expect(statSync(join(yard.home, name)).mode & 0o077, name).toBe(0);
});

test('keys that were given outlast a stop, until a server starts with others', async () => {
  const yard = scratch({ STACKYARD_NO_BOOT: '1' });
  const serveWith = async (secret, ...flags) => {
    await yard.cli(['stop']);
    await yard.cli(['serve', '--detach', ...flags], { env: { ...yard.env, STACKYARD_SECRET_ACCESS_KEY: secret } });
    return JSON.parse((await yard.cli(['env', '--json'])).stdout).AWS_SECRET_ACCESS_KEY;
  };
  const [first, second] = ['a'.repeat(20), 'b'.repeat(20)];
  await serveWith(first);
  expect(await serveWith('too short to share', '--host=127.0.0.2', '--tls-port=0')).toBe(first);
  await serveWith(second);
  expect(await serveWith('')).toBe(second);
});

test("nothing answers without the account's keys", async () => {
  const yard = await scratch().serve('--no-boot');
  const wrong = { credentials: { accessKeyId: yard.env.AWS_ACCESS_KEY_ID, secretAccessKey: 'guess' } };
  await expect(new CloudFormationClient(yard.settings(wrong)).send(new ListStacksCommand({}))).rejects.toMatchObject({
    name: 'SignatureDoesNotMatch',
  });

  const url = new URL('/_stackyard/api/stacks', yard.env.AWS_ENDPOINT_URL);
  const statusWith = async (key) => {
    const request = { host: url.host, path: url.pathname, service: 'stackyard', region: 'us-east-1' };
    return (await fetch(url, { headers: key && aws4.sign(request, key).headers })).status;
  };
  const iam = new IAMClient(yard.settings());
  await iam.send(new CreateUserCommand({ UserName: 'someone' }));
  const { AccessKey } = await iam.send(new CreateAccessKeyCommand({ UserName: 'someone' }));
  expect(await statusWith(undefined)).toBe(403);
  expect(await statusWith({ accessKeyId: AccessKey.AccessKeyId, secretAccessKey: AccessKey.SecretAccessKey })).toBe(
    403,
  );
  expect(await statusWith(yard.settings().credentials)).toBe(200);
});

test("a home remembers serve's flags until it is given others, and never its variables", async () => {
  const yard = scratch({ STACKYARD_NO_BOOT: '1', STACKYARD_TIME_SCALE: '7' });
  const optionsAfter = async (...command) => {
    await yard.cli(['stop']);
    await yard.cli(command);
    return new Home(yard.home).readServerRecord()?.options;
  };
  await optionsAfter('serve', '--detach', '--egress', 'none', '--max-guests', '3');
  delete yard.env.STACKYARD_TIME_SCALE;
  const remembered = { port: 0, egress: 'none', maxGuests: 3, mirrors: [], images: [], boot: false };
  expect(await optionsAfter('ls')).toEqual(remembered);

  expect(await optionsAfter('serve', '--detach', '--mirror', 'https://example.com/a=missing.tgz')).toBeUndefined();
  expect(await optionsAfter('serve', '--detach')).toEqual(remembered);

  await optionsAfter('serve', '--detach', '--egress', 'packages');
  yard.env.STACKYARD_EGRESS = 'none';
  expect(await optionsAfter('ls')).toEqual({ ...remembered, maxGuests: undefined });
});

test('test boots, though the home serves with --no-boot', async () => {
  const yard = await scratch({ DOCKER_HOST: 'unix:///nonexistent/engine.sock' }).serve('--no-boot');
  const file = yard.write('topic.json', { Resources: { Topic: { Type: 'AWS::SNS::Topic' } } });
  yard.write('topic.test.yaml', '{}');
  expect(await yard.cli(['test', file])).toMatchObject({ code: 1, stdout: expect.stringContaining('does not answer') });
  expect(await yard.cli(['test', file, '--no-boot'])).toMatchObject({ code: 0 });
});

test('up --json prints one value when there is no engine, on Ctrl-C, and when the server is lost', async () => {
  const yard = scratch({ DOCKER_HOST: 'unix:///nonexistent/engine.sock' });
  const Wait = { Type: 'AWS::CloudFormation::WaitCondition', CreationPolicy: { ResourceSignal: { Timeout: 'PT1H' } } };
  const file = yard.write('waits.json', { Resources: { Wait } });
  const ending = (cause, words) => ({
    stack: 'waits',
    diagnosis: [{ cause, message: expect.stringContaining(words) }],
  });
  expect(await yard.up(file)).toMatchObject({ code: 1, ...ending('no-verdict', 'does not answer') });

  await yard.serve('--no-boot');
  const endedBy = async (end) => {
    const child = spawn(installedPath('bin/stackyard'), ['up', file, '--json'], { env: yard.env });
    child.stderr.once('data', () => end(child));
    const [stdout, [code, signal]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    return { ...JSON.parse(stdout), code, signal };
  };
  expect(await endedBy((child) => child.kill('SIGINT'))).toMatchObject({
    signal: 'SIGINT',
    ...ending('cancelled', 'SIGINT'),
  });
  expect(await endedBy(() => process.kill(yard.pid(), 'SIGKILL'))).toMatchObject({
    code: 1,
    ...ending('no-verdict', 'went away'),
  });
});

test('an unsigned call is refused in its own protocol, though it names no service', async () => {
  const { env } = await scratch().serve('--no-boot');
  const answerTo = async (path, options) => (await fetch(env.AWS_ENDPOINT_URL + path, options)).text();
  const body = new URLSearchParams({ Action: 'DescribeStacks' });
  expect(await answerTo(`/?${body}`)).toContain('<Code>MissingAuthenticationToken</Code>');
  expect(await answerTo('/', { method: 'POST', body })).toContain('<Code>MissingAuthenticationToken</Code>');
  const headers = { 'x-amz-target': 'AmazonSSM.GetParameter' };
  expect(await answerTo('/', { method: 'POST', headers, body: '{}' })).toContain('MissingAuthenticationTokenException');
  expect(await answerTo('/')).toContain('<Code>AccessDenied</Code>');
});
