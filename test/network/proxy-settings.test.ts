import { once } from 'node:events';
import { connect, createServer } from 'node:tls';
import { inspect } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { asFlags, serverOptions } from '../../src/cli/connection/server-options.ts';
import { createLeaf, createRoot } from '../../src/compute/networks/certificates.ts';
import { Routes } from '../../src/egress/routes.ts';
import { AllowList } from '../../src/lib/allow-list.ts';
import { messageOf } from '../../src/lib/host-error.ts';
import { Proxies, withoutPasswords } from '../../src/lib/proxy/settings.ts';
import { hasPublicRoot } from '../../src/lib/proxy/trust.ts';

// Nothing here connects to the addresses that it names.

const publicRoots = vi.hoisted(() => []);
vi.mock(import('node:tls'), async (importOriginal) => ({ ...(await importOriginal()), rootCertificates: publicRoots }));
vi.mock(import('../../src/lib/addresses.ts'), async (importOriginal) => ({
  ...(await importOriginal()),
  hostAddresses: () => ['10.1.0.2'],
}));

test.each([
  [{ HTTPS_PROXY: 'proxy:3128' }, 'http://a.example', 'http://proxy:3128'],
  [{ HTTPS_PROXY: 'http://upper', https_proxy: ' http://lower/ ' }, 'https://a.example', 'http://lower'],
  [{ HTTPS_PROXY: 'http://secure', HTTP_PROXY: 'http://plain' }, 'http://a.example', 'http://plain'],
  [{ HTTPS_PROXY: 'proxy' }, 'http://127.0.0.2:5000', undefined],
  [{ HTTPS_PROXY: 'proxy', NO_PROXY: '*' }, 'https://a.example', undefined],
  [{ HTTPS_PROXY: 'proxy', no_proxy: 'b.example, .A.example' }, 'https://x.a.example', undefined],
  [{ HTTPS_PROXY: 'proxy', NO_PROXY: 'a.example' }, 'https://nota.example', 'http://proxy'],
  [{ HTTPS_PROXY: 'proxy', NO_PROXY: 'a.example:8443' }, 'https://a.example', 'http://proxy'],
  [{ HTTPS_PROXY: 'proxy', NO_PROXY: '10.0.0.0/99,10.0.0.0/8' }, 'https://10.1.2.3', undefined],
])('with %j, the proxy for %s is %s', (variables, url, origin) => {
  expect(Proxies.from(variables)?.for(new URL(url))?.origin).toBe(origin);
});

test.each(['socks5://me:hunter2@proxy', 'http://me:hunter2/x@proxy', 'http://me:12#hunter2@proxy'])(
  '%s is refused without its password',
  async (HTTPS_PROXY) => {
    const message = await (async () => Proxies.from({ HTTPS_PROXY }))().catch(messageOf);
    expect(message).toMatch(/^HTTPS_PROXY is not the URL of an HTTP proxy/);
    expect(message).not.toContain('hunter2');
  },
);

test('a password shows only where it is asked for', () => {
  const proxies = Proxies.from({ HTTPS_PROXY: 'me:hunter@2@proxy' });
  expect(inspect(proxies) + JSON.stringify(proxies) + proxies.describe()).not.toContain('hunter');
  expect(proxies.https.headers()).toEqual({ 'proxy-authorization': `Basic ${btoa('me:hunter@2')}` });
  expect(proxies.secretVariables().http_proxy).toBe('http://me:hunter%402@proxy:80');
  expect(withoutPasswords('via http://me:hunter@2@proxy/ to http://a:80/b@c')).toBe(
    'via http://***@proxy/ to http://a:80/b@c',
  );
});

test('a certificate of a public authority is told from one that only this host trusts', async () => {
  const roots = await Promise.all([createRoot(), createRoot()]);
  publicRoots.push(roots[0].cert);
  const verdicts = roots.map(async (root) => {
    const server = createServer(await createLeaf(root, '127.0.0.1')).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const socket = connect({ host: '127.0.0.1', port: server.address().port, ca: roots.map(({ cert }) => cert) });
    await once(socket, 'secureConnect');
    const verdict = hasPublicRoot(socket);
    socket.end();
    return verdict;
  });
  expect(await Promise.all(verdicts)).toEqual([true, false]);
});

test.each([
  ['169.254.169.254', 'overlaps 169.254.0.0/16'],
  ['169.0.0.0/8', 'overlaps 169.254.0.0/16'],
  ['0.0.0.0/0', 'overlaps 169.254.0.0/16'],
  ['127.0.0.1', '--mirror'],
  ['localhost', '--mirror'],
  ['::ffff:169.254.169.254', 'write a host name'],
  ['0xa9fea9fe', 'write a host name'],
  ['169.254.43518', 'write a host name'],
  ['10.0.0.0/33', 'write a host name'],
  ['https://repo.example', 'no scheme or port'],
  ['*', 'write a host name'],
])('--egress-allow %s is refused', (entry, message) => {
  expect(() => serverOptions({ egressAllow: [entry] })).toThrow(message);
});

test('--egress-allow comes from a flag or a variable, and not with egress none', () => {
  vi.stubEnv('STACKYARD_EGRESS_ALLOW', ' Repo.Example. \r\n10.1.0.0/16');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(asFlags(serverOptions({}))).toEqual([
    '--egress=packages',
    '--egress-allow=repo.example',
    '--egress-allow=10.1.0.0/16',
  ]);
  expect(serverOptions({ egressAllow: ['10.1.0.2/32'] }).egressAllow).toEqual(['10.1.0.2']);
  expect(serverOptions({ egress: 'none' }).egressAllow).toBeUndefined();
  expect(() => serverOptions({ egress: 'none', egressAllow: ['repo.example'] })).toThrow('packages or open');
});

test("a range does not admit this host's own address, which must be named", async () => {
  const route = (entry, host) => new Routes(new AllowList([entry]), undefined).forGuest(new URL(`http://${host}`));
  expect(await route('10.1.0.0/16', '10.1.0.3')).toEqual({ address: '10.1.0.3', isAllowed: true });
  await expect(route('10.1.0.0/16', '10.1.0.2')).rejects.toThrow('--egress-allow 10.1.0.2');
  expect(await route('10.1.0.2', '10.1.0.2')).toMatchObject({ isAllowed: true });
});
