import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { findCases } from '../../../src/cli/testing/find-cases.ts';
import { jobFor } from '../../../src/cli/testing/kubernetes/job.ts';
import { packCase, packSettings, unpackCase } from '../../../src/cli/testing/kubernetes/packed-case.ts';
import { requestsOf } from '../../../src/cli/testing/kubernetes/requests.ts';
import { scratchStackyard } from '../../support/stackyard.ts';

const OPTIONS = { egress: 'packages', mirrors: [], images: [], boot: true };
let yard;
beforeEach(() => {
  yard = scratchStackyard();
  onTestFinished(() => yard.dispose());
  for (const name of Object.keys(process.env)) if (/_proxy$|^SSL_CERT_FILE$/i.test(name)) vi.stubEnv(name, '');
});
afterEach(() => vi.unstubAllEnvs());

const plan = (Resources, more = {}) => findCases([yard.write('app.json', { Resources, ...more })], {});
const instance = (InstanceType) => ({
  Type: 'AWS::EC2::Instance',
  Properties: { ImageId: 'ami-12345678', InstanceType },
});

test("requests follow instance types and groups' sizes, through parameters and nested stacks, up to a limit", async () => {
  yard.write('child.json', { Resources: { Box: instance('t3.nano') } });
  yard.write('app.test.yaml', { matrix: { parameters: { Size: [0, 3, 100] } } });
  const cases = await plan(
    {
      Large: instance('m5.24xlarge'),
      Child: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: 'child.json' } },
      Launch: { Type: 'AWS::EC2::LaunchTemplate', Properties: { LaunchTemplateData: { InstanceType: 't3.nano' } } },
      Group: {
        Type: 'AWS::AutoScaling::AutoScalingGroup',
        Properties: {
          MinSize: { Ref: 'Size' },
          MaxSize: 100,
          LaunchTemplate: {
            LaunchTemplateId: { Ref: 'Launch' },
            Version: { 'Fn::GetAtt': ['Launch', 'LatestVersionNumber'] },
          },
        },
      },
    },
    { Parameters: { Size: { Type: 'Number' } } },
  );
  expect(cases.map((each) => requestsOf(each, true))).toEqual([
    { cpu: '1000m', memory: '3072Mi' },
    { cpu: '1750m', memory: '4608Mi' },
    { cpu: '2000m', memory: '8192Mi' },
  ]);
  expect(requestsOf(cases[2], false)).toEqual({ cpu: '250m', memory: '384Mi' });
});

test("a pod gets mirrors' files, disk images, the proxy and its authority, and its Job has none of them", async () => {
  yard.write('site/deep/a.txt', 'a');
  symlinkSync('deep', join(yard.folder, 'site/link'));
  symlinkSync('..', join(yard.folder, 'site/deep/loop'));
  symlinkSync(yard.write('private.txt', 'outside'), join(yard.folder, 'site/out'));
  mkdirSync(join(yard.folder, 'empty'));
  vi.stubEnv('HTTPS_PROXY', 'http://me:hunter2@proxy.example:3128');
  const request = 'req -x509 -newkey ed25519 -nodes -keyout /dev/null -subj /CN=Company'.split(' ');
  const authority = execFileSync('openssl', request, { encoding: 'utf8', stdio: 'pipe' });
  vi.stubEnv('NODE_EXTRA_CA_CERTS', yard.write('company.pem', authority));
  const mirrors = [
    { url: 'https://a.example/', path: join(yard.folder, 'site') },
    { url: 'https://b.example/', path: join(yard.folder, 'empty') },
    { url: 'https://c.example/', path: 'https://mirror.example/' },
  ];
  const images = [{ id: 'ami-1', reference: yard.write('disk.qcow2', 'disk') }];
  const [planned] = await plan({ Box: instance('t3.nano') });
  const { packed, files } = await packCase(
    planned,
    packSettings({ ...OPTIONS, mirrors, images, timeScale: 5, egressAllow: ['repo.example'] }),
  );
  expect(files.map((file) => relative(yard.folder, file))).toEqual([
    'site/deep/a.txt',
    'site/link/a.txt',
    'disk.qcow2',
  ]);
  expect(JSON.stringify(jobFor(planned, { name: 'a', runId: 'a', image: 'a', boot: true, avoid: [] }))).not.toContain(
    'hunter2',
  );

  const pod = join(yard.folder, 'pod');
  for (const file of files) cpSync(file, join(pod, file));
  vi.stubEnv('HTTPS_PROXY', '');
  const arrived = JSON.parse(JSON.stringify(packed));
  unpackCase(arrived, pod);
  const paths = [
    join(arrived.options.mirrors[0].path, 'link/a.txt'),
    arrived.options.images[0].reference,
    process.env.NODE_EXTRA_CA_CERTS,
  ];
  expect(paths.map((path) => path.startsWith(pod) && readFileSync(path, 'utf8'))).toEqual([
    'a',
    'disk',
    expect.stringContaining(authority),
  ]);
  expect(arrived.options).toMatchObject({
    timeScale: 5,
    egressAllow: ['repo.example'],
    egress: 'packages',
    mirrors: [{}, {}, mirrors[2]],
  });
  expect(process.env.HTTPS_PROXY).toBe('http://me:hunter2@proxy.example:3128');
});

test('what only this machine can reach is refused', () => {
  const packing = (options) => () => packSettings({ ...OPTIONS, ...options });
  expect(packing({ mirrors: [{ url: 'https://a.example', path: 'http://127.0.0.1:5000' }] })).toThrow(
    'The server that mirrors https://a.example is on this machine',
  );
  expect(packing({ images: [{ id: 'ami-1', reference: 'localhost/mine:1' }] })).toThrow(
    'The image of ami-1 is on this machine',
  );
  vi.stubEnv('https_proxy', 'http://me:hunter2@localhost:3128');
  expect(packing({})).toThrow(/^The proxy in https_proxy is on this machine, which pods cannot reach\. [\w ,]+\.$/);
  expect(packing({ boot: false })).not.toThrow();
});

test("the cluster's options are refused without --kubernetes, and it without an image", async () => {
  await plan({ Box: instance('t3.nano') });
  const refusal = (text) => ({ code: 2, stderr: expect.stringContaining(text) });
  expect(await yard.cli(['test', 'app.json', '--namespace=ci'])).toMatchObject(refusal('need --kubernetes'));
  expect(await yard.cli(['test', 'app.json', '--kubernetes'])).toMatchObject(refusal('STACKYARD_RUNNER_IMAGE'));
});
