import { createHash, createHmac } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { expectedV4, ROLE_KEYS } from '../../support/helpers/cloud.ts';
import { Machine } from '../../support/helpers/machine.ts';

const REGIONAL = 'bucket.s3.eu-west-2.amazonaws.com';
const ENTRIES = {
  site: { type: 'Basic', username: 'ann', password: 'pass', uris: 'site.example' },
  loose: { type: 'basic', username: 'bob', password: 'pass', uris: ['http://other.example/private'] },
  role: { type: 'S3', roleName: 'web', buckets: 'bucket' },
  keys: { type: 's3', accessKeyId: 'AKIA', secretKey: 'secret', roleName: 'unused', buckets: ['old'] },
};

async function start() {
  const machine = await Machine.start();
  await machine.markAsGuest();
  await machine.serveNames('site.example', 'other.example', 's3.amazonaws.com', REGIONAL);
  const fetch = (source, more = {}) =>
    machine.init({ files: { '/srv/f': { source, ...more } } }, { 'AWS::CloudFormation::Authentication': ENTRIES });
  return { machine, cloud: machine.cloud, fetch };
}

test('a password goes to its own host only', async () => {
  const { machine, cloud, fetch } = await start();
  cloud.routes.set('/moved', () => ({ status: 302, headers: { location: 'http://other.example/private/f' } }));
  cloud.routes.set('/private/f', () => ({ headers: { 'content-encoding': 'gzip' }, body: gzipSync('text') }));
  expect(await fetch('https://site.example/moved', { authentication: 'misspelt' })).toMatchObject({ status: 0 });
  expect(await machine.read('/srv/f')).toBe('text');
  await fetch('http://other.example/private/f');
  expect((await fetch('http://other.example/privateer')).stderr).toContain('The request was anonymous');
  expect((await fetch('http://other.example/x', { authentication: 'site' })).stderr).toContain(
    'refused the username and password',
  );
  const [ann, bob] = ['ann', 'bob'].map((name) => `Basic ${btoa(`${name}:pass`)}`);
  expect(cloud.requests.map(({ headers }) => headers.authorization)).toEqual([ann, undefined, bob, undefined, ann]);
  expect(cloud.warnings).toMatchObject([
    { lenient: false, message: expect.stringContaining('misspelt') },
    { lenient: true, message: expect.stringContaining('Write other.example') },
  ]);
});

test("S3's global host is signed with version 2, and a redirect to a region with version 4", async () => {
  const { cloud, fetch } = await start();
  cloud.routes.set('/old/a%20b', () => ({ status: 307, headers: { location: `https://${REGIONAL}/a+b%20c` } }));
  cloud.routes.set('/a+b%20c', 'object');
  expect(await fetch('https://s3.amazonaws.com/old/a b?versionId=1')).toMatchObject({ status: 0 });
  expect(await fetch(`https://${REGIONAL}/a+b c`)).toMatchObject({ status: 0 });
  const [{ headers }, redirected, byRole] = cloud.requests;
  const signature = createHmac('sha1', 'secret')
    .update(`GET\n\n\n\nx-amz-date:${String(headers['x-amz-date'])}\n/old/a%20b`)
    .digest('base64');
  expect(headers.authorization).toBe(`AWS AKIA:${signature}`);
  const scope = { service: 's3', region: 'eu-west-2' };
  expect(redirected.headers.authorization).toBe(
    await expectedV4(redirected, scope, { accessKeyId: 'AKIA', secretAccessKey: 'secret' }),
  );
  expect(byRole.headers.authorization).toBe(await expectedV4(byRole, scope, ROLE_KEYS));
  expect(cloud.warnings).toEqual([]);
});

test('a corrupt object is fetched again, and a URL that AWS would not sign gets a warning', async () => {
  const { machine, cloud, fetch } = await start();
  const etag = `"${createHash('md5').update('good').digest('hex')}"`;
  cloud.routes.set('/f', () => ({ headers: { etag }, body: cloud.requests.length === 1 ? 'bad and longer' : 'good' }));
  expect(await fetch(`http://${REGIONAL}/f`)).toMatchObject({ status: 0 });
  expect(await machine.read('/srv/f')).toBe('good');
  expect(cloud.warnings).toMatchObject([{ lenient: true, message: expect.stringContaining('does not sign') }]);
});

test('a refusal names the role', async () => {
  const { cloud, fetch } = await start();
  const body = '<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code><Message>Not &quot;f&quot;</Message></Error>';
  cloud.routes.set('/f', () => ({ status: 403, body }));
  expect((await fetch(`https://${REGIONAL}/f`)).stderr).toMatch(
    /403 : AccessDenied: Not "f" \(at .*role web may s3:GetObject/,
  );
});

test('a signature that a plus spoilt is explained, and its token stays out of the logs', async () => {
  const { machine, cloud, fetch } = await start();
  const body = `<Error><Code>SignatureDoesNotMatch</Code><StringToSign>\n${ROLE_KEYS.sessionToken}</StringToSign></Error>`;
  cloud.routes.set('/a+b', () => ({ status: 403, body }));
  const { stderr } = await fetch(`https://${REGIONAL}/a+b`);
  expect(stderr).toMatch(/SignatureDoesNotMatch.*Write %20 or %2B/);
  expect(stderr + (await machine.sh('cat /var/log/cfn-*'))).not.toContain(ROLE_KEYS.sessionToken);
});
