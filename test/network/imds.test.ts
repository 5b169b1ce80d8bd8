import { expect, test } from 'vitest';
import type { ImdsPlan } from '../../src/protocol/router/network-plan.ts';
import { answerMetadata } from '../../src/router/imds.ts';
import { requestFor, summary } from '../support/network-http.ts';

const TOKEN = 'x-aws-ec2-metadata-token';
const TTL = 'x-aws-ec2-metadata-token-ttl-seconds';
const plan: ImdsPlan = {
  enabled: true,
  tokensRequired: false,
  roleName: 'web',
  userDataBase64: btoa('#!/bin/sh'),
  entries: {
    'meta-data/instance-id': 'i-1',
    'meta-data/placement/region': 'us-east-1',
    'meta-data/public-keys/0/openssh-key': 'ssh-ed25519 AAAA my key\n',
    'dynamic/instance-identity/document': '{}',
  },
};

function ask(
  line: string,
  headers = {},
  { now = 0, instanceId = 'i-1', ...imds }: Partial<ImdsPlan> & { now?: number; instanceId?: string } = {},
) {
  const [method, path] = line.split(' ');
  return summary(
    answerMetadata(requestFor(`http://instance-data${path}`, headers, method), {
      guest: { instanceId, imds: { ...plan, ...imds } },
      tokenKey: 'key',
      now,
      forward: async ({ headers, url }) => ({ status: 200, body: `server ${headers.host}${url}` }),
      report: async () => {},
      acceptEvents: async () => ({ status: 200, body: 'accepted' }),
    }),
  );
}

test.each([
  ['/latest', 'dynamic\nmeta-data\nuser-data'],
  ['/latest/meta-data/', 'iam/\ninstance-id\nplacement/\npublic-keys/'],
  ['/2009-04-04//meta-data/instance-id/', 'i-1'],
  ['/latest/meta-data/placement', 'region'],
  ['/latest/meta-data/public-keys/', '0=my key'],
  ['/latest/meta-data/public-keys/0/', 'openssh-key'],
  ['/latest/meta-data/iam/security-credentials/', 'web'],
  [
    '/2021-03-23/meta-data/iam/security-credentials/web',
    'server 169.254.169.254/latest/meta-data/iam/security-credentials/web',
  ],
  ['/latest/user-data', '#!/bin/sh'],
])('%s', async (path, body) => {
  expect(await ask(`GET ${path}`)).toBe(`200 ${body}`);
});

test('the root lists versions', async () => {
  expect(await ask('GET /')).toMatch(/^200 1\.0\n[^]*\nlatest$/);
});

test.each([
  '/1999-01-01/meta-data/',
  '/latest/meta-data/instance',
  '/latest/constructor',
  '/latest/meta-data/iam/security-credentials/other',
  '/latest/user-data',
])('%s is not found', async (path) => {
  expect(await ask(`GET ${path}`, {}, { userDataBase64: undefined })).toMatch(/^404/);
});

test('a token is good for one instance until it expires', async () => {
  const token = { [TOKEN]: (await ask('PUT /latest/api/token', { [TTL]: '60' })).slice(4) };
  const read = 'GET /latest/meta-data/instance-id';
  expect(await ask(read, token, { tokensRequired: true, now: 59_000 })).toBe('200 i-1');
  expect(await ask(read, token, { now: 60_000 })).toBe('401');
  expect(await ask(read, token, { instanceId: 'i-2' })).toBe('401');
  expect(await ask(read, {}, { tokensRequired: true })).toBe('401');
  expect(await ask('GET /latest/meta-data/iam/security-credentials/web', {}, { tokensRequired: true })).toBe('401');
});

test.each([
  ['PUT', {}, 400],
  ['PUT', { [TTL]: '0' }, 400],
  ['PUT', { [TTL]: '21601' }, 400],
  ['PUT', { [TTL]: '60', 'x-forwarded-for': '10.0.0.5' }, 403],
  ['GET', { [TTL]: '60' }, 405],
])('%s of a token with %o gives %i', async (method, headers, status) => {
  expect(await ask(`${method} /latest/api/token`, headers)).toMatch(new RegExp(`^${status}`));
});

test("with the service turned off, only the guest's events pass", async () => {
  expect(await ask('GET /latest/meta-data/', {}, { enabled: false })).toMatch(/^403/);
  expect(await ask('POST /stackyard/events', {}, { enabled: false })).toBe('200 accepted');
});
