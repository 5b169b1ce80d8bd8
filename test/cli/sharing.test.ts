import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { CloudFormationClient, CreateStackCommand } from '@aws-sdk/client-cloudformation';
import {
  CreateBucketCommand,
  DeletePublicAccessBlockCommand,
  PutBucketPolicyCommand,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { startServer } from 'stackyard';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { readSharing } from '../../src/cli/connection/sharing-options.ts';
import { Home } from '../../src/lib/home.ts';
import { certificateFor } from '../../src/server/sharing-certificate.ts';
import { AWS_CLI, run, scratchStackyard } from '../support/stackyard.ts';

const SHARE = ['--no-boot', '--host', '127.0.0.2', '--tls-port', '0'];
const TOPIC = { Resources: { Topic: { Type: 'AWS::SNS::Topic' } } };
const remoteOf = async (yard) => JSON.parse((await yard.cli(['env', '--remote', '--json'])).stdout);

function scratch() {
  const yard = scratchStackyard({ STACKYARD_NO_BOOT: '1' });
  onTestFinished(() => yard.dispose());
  return yard;
}

describe('a shared server', () => {
  const yard = scratchStackyard();
  let remote, url, ca, config;
  const fromAfar = (args, variables = {}) => yard.cli(args, { env: { ...yard.env, ...remote, ...variables } });
  const statusOf = async (address, ...flags) =>
    Number(
      (await run('curl', ['-s', '--cacert', ca, '-o', '/dev/null', '-w', '%{http_code}', ...flags, address])).stdout,
    );

  beforeAll(async () => {
    remote = await remoteOf(await yard.serve(...SHARE));
    url = remote.STACKYARD_URL;
    ca = yard.write('ca.pem', atob(remote.STACKYARD_CA));
    for (const name of Object.keys(remote)) if (name.startsWith('STACKYARD_')) vi.stubEnv(name, remote[name]);
    const server = await startServer();
    config = server.clientConfig;
    await server.stop();
    const s3 = new S3Client(config);
    const Statement = { Effect: 'Allow', Principal: '*', Action: 's3:GetObject', Resource: 'arn:aws:s3:::open/*' };
    await s3.send(new CreateBucketCommand({ Bucket: 'open' }));
    await s3.send(new DeletePublicAccessBlockCommand({ Bucket: 'open' }));
    await s3.send(new PutBucketPolicyCommand({ Bucket: 'open', Policy: JSON.stringify({ Statement }) }));
    await s3.send(new PutObjectCommand({ Bucket: 'open', Key: 'topic.json', Body: JSON.stringify(TOPIC) }));
  });
  afterAll(async () => {
    vi.unstubAllEnvs();
    await yard.dispose();
  });

  test('does nothing without a key, even in a public bucket', async () => {
    expect((await fetch(`${yard.env.AWS_ENDPOINT_URL}/open/topic.json`)).status).toBe(200);
    for (const path of ['/open/topic.json', '/', '/_stackyard/api/stacks', '/_stackyard/api/console-links'])
      expect(await statusOf(url + path), path).toBe(403);
    expect(await statusOf(`${url}/_stackyard/api/visit?name=a&output=b`, '-X', 'POST')).toBe(403);
  });

  test('answers only to its own name', async () => {
    expect(await statusOf(`${url}/_stackyard/`)).toBe(200);
    expect(await statusOf(`${url}/open/topic.json`, '-H', 'Connection: Upgrade', '-H', 'Upgrade: h2c')).toBe(403);
    expect(await statusOf(`${url}/topic.json`, '-H', 'Host: open.localhost')).toBe(421);
  });

  test("gives the console's routes to its own origin alone", async () => {
    const token = (await fromAfar(['console', '--print'])).stdout.trim().split('#token=')[1];
    const from = (origin) =>
      statusOf(`${url}/_stackyard/api/stacks`, '-H', `Authorization: Bearer ${token}`, '-H', `Origin: ${origin}`);
    expect([await from(url), await from(url.replace('https', 'http'))]).toEqual([200, 403]);
  });

  test('honours a presigned URL, and a TemplateURL that names it', async () => {
    const presign = ['--endpoint-url', url, 's3', 'presign', 's3://open/topic.json'];
    expect(await statusOf((await run(AWS_CLI, presign, { env: yard.env })).stdout.trim())).toBe(200);
    const TemplateURL = `${url}/open/topic.json`;
    await new CloudFormationClient(config).send(new CreateStackCommand({ StackName: 'uploaded', TemplateURL }));
    expect(await yard.settled('uploaded')).toMatchObject({ StackStatus: 'CREATE_COMPLETE' });
  });

  test("takes a signal at a wait handle's path", async () => {
    const Resources = { Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' } };
    const { outputs } = await yard.up(
      yard.write('handle.json', { Resources, Outputs: { Url: { Value: { Ref: 'Handle' } } } }),
    );
    const { pathname, search } = new URL(outputs.Url);
    const put = (address) => statusOf(address, '-X', 'PUT', '-d', '{"Status":"SUCCESS","UniqueId":"1"}');
    expect([await put(url + pathname + search), await put(url + pathname)]).toEqual([200, 403]);
  });

  test('tells a client which of its variables is wrong', async () => {
    const wrong = [
      [{ STACKYARD_CA: '' }, 'Compare STACKYARD_CA'],
      [{ STACKYARD_CA: remote.STACKYARD_CA.slice(0, 200) }, 'STACKYARD_CA must be'],
      [{ STACKYARD_URL: yard.env.AWS_ENDPOINT_URL }, 'must be written https://HOST:PORT'],
      [{ STACKYARD_SECRET_ACCESS_KEY: '' }, 'needs STACKYARD_SECRET_ACCESS_KEY'],
      [{ STACKYARD_CA: ca, STACKYARD_SECRET_ACCESS_KEY: 'guess' }, 'Compare STACKYARD_ACCESS_KEY_ID'],
    ];
    for (const [variables, message] of wrong) expect((await fromAfar(['ls'], variables)).stderr).toContain(message);
  });

  test('is not used by a test that needs other options', async () => {
    await expect(startServer({ boot: true })).rejects.toThrow('boot is false');
  });
});

test('sharing is off by default, and refuses a short key', async () => {
  const yard = scratch();
  const weak = await yard.cli(['serve', '--detach', ...SHARE], {
    env: { ...yard.env, STACKYARD_SECRET_ACCESS_KEY: 'test' },
  });
  expect(weak).toMatchObject({ code: 1, stderr: expect.stringContaining('too short') });
  expect(await yard.cli(['env', '--remote'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('loopback only'),
  });
});

test('our certificate lasts until a name is added, and its authority has no key left', async () => {
  const home = new Home(scratch().folder);
  const first = await certificateFor(home, { names: ['yard.example', '[::1]'] });
  expect(await certificateFor(home, { names: ['[::1]'] })).toEqual(first);
  expect(statSync(home.path('sharing-certificate.json')).mode & 0o077).toBe(0);
  expect(readFileSync(home.path('sharing-certificate.json'), 'utf8').match(/BEGIN PRIVATE KEY/g)).toHaveLength(1);
  expect(new X509Certificate(first.cert).ca).toBe(false);
  expect((await certificateFor(home, { names: ['other.example'] })).authority).not.toBe(first.authority);
});

test("a user's own certificate is served, unless it cannot work", async () => {
  const yard = scratch();
  const make = (name) => {
    const [cert, key] = [join(yard.folder, `${name}.crt`), join(yard.folder, `${name}.key`)];
    const kind = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', '/CN=own'];
    execFileSync(
      'openssl',
      ['req', '-x509', ...kind, '-addext', 'subjectAltName=IP:127.0.0.2', '-out', cert, '-keyout', key],
      { stdio: 'ignore' },
    );
    return { cert, key };
  };
  const [own, other] = [make('own'), make('other')];
  yard.write('own.crt', `\uFEFF${readFileSync(own.cert, 'utf8').replaceAll('\n', '\r\n')}`);
  const refusal = (files, name = '127.0.0.2') =>
    expect(certificateFor(new Home(yard.home), { names: [name], files })).rejects;
  await refusal({ ...own, key: other.key }).toThrow('is not the key of');
  await refusal({ ...own, cert: own.key }).toThrow('as the TLS certificate');
  await refusal(own, 'yard.example').toThrow('and not for yard.example');

  const remote = await remoteOf(await yard.serve(...SHARE, '--tls-cert', 'own.crt', '--tls-key', 'own.key'));
  expect(remote).not.toHaveProperty('STACKYARD_CA');
  const elsewhere = { ...yard.env, ...remote, STACKYARD_CA: own.cert, STACKYARD_HOME: join(yard.folder, 'none') };
  expect(await yard.cli(['ls', '--json'], { env: elsewhere })).toMatchObject({ code: 0, stdout: '[]\n' });
  expect(existsSync(elsewhere.STACKYARD_HOME)).toBe(false);
});

test.each([
  [{ host: '0.0.0.0' }, 'Give --tls-name'],
  [{ host: '::' }, 'Give --tls-name'],
  [{ host: 'https://yard.example:4743' }, 'no scheme or port'],
  [{ host: '::1', cert: 'a.crt' }, 'go together'],
  [{ port: 1 }, 'need --host'],
])('%j is refused', (settings, message) => {
  expect(() => readSharing(settings)).toThrow(message);
});

test('names are written as URLs write them', () => {
  expect(readSharing({ host: '::', names: [' Yard.Example. ', '0:0::1'] })).toMatchObject({
    host: '::',
    names: ['yard.example', '[::1]'],
  });
});
