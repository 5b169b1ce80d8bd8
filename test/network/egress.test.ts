import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { afterEach, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { Egress, type EgressOptions } from '../../src/egress/egress.ts';
import { smallDisk } from '../support/faults/small-disk.ts';
import { requestFor, serve, summary } from '../support/network-http.ts';

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'stackyard-test-'));
});
afterEach(() => rmSync(folder, { recursive: true }));

function egressWith(options: Partial<EgressOptions>, sources: string[] = []) {
  const packageSources = async () => sources;
  const egress = new Egress({
    mode: 'packages',
    mirrors: [],
    cacheFolder: folder,
    packageSources,
    log: () => {},
    ...options,
  });
  return Object.assign(egress, {
    get: (...args: Parameters<typeof requestFor>) => summary(egress.handle(requestFor(...args))),
  });
}

describe('mirrors', () => {
  function mirrored() {
    mkdirSync(join(folder, 'site/sub'), { recursive: true });
    writeFileSync(join(folder, 'site/sub/é b.txt'), 'in the folder');
    writeFileSync(join(folder, 'site/index.html'), 'index');
    writeFileSync(join(folder, 'file'), '0123456789');
    symlinkSync(join(folder, 'file'), join(folder, 'site/link'));
    return egressWith({
      mirrors: [
        { url: 'https://Example.org/site/', path: join(folder, 'site') },
        { url: 'http://example.org/site/sub/special', path: join(folder, 'file') },
        { url: 'http://example.org/get?id=1', path: join(folder, 'file') },
      ],
    });
  }

  test.each([
    ['http://example.org/site/sub/%C3%A9%20b.txt', '200 in the folder'],
    ['https://EXAMPLE.org:443/site//sub/special?v=2', '200 0123456789'],
    ['https://example.org/site/', '200 index'],
    ['https://example.org/get?id=1', '200 0123456789'],
    ['https://example.org/get?id=2', '403'],
    ['https://example.org/site/absent', '404'],
    ['https://example.org/site-other/index.html', '403'],
    ['https://example.org:8443/site/', '403'],
    ['https://example.org/site/link', '404'],
    ['https://example.org/site/../file', '403'],
    ['https://example.org/site/..%2Ffile', '400'],
    ['https://example.org/site/%00', '400'],
  ])('%s gives %s', async (url, expected) => {
    expect((await mirrored().get(url)).slice(0, expected.length)).toBe(expected);
  });

  test.each([
    ['bytes=2-4', '206 234'],
    ['bytes=7-', '206 789'],
    ['bytes=-2', '206 89'],
    ['bytes=8-99', '206 89'],
    ['bytes=10-', '416'],
    ['bytes=0-1,4-5', '200 0123456789'],
  ])('the range %s gives %s', async (range, expected) => {
    expect(await mirrored().get('http://example.org/site/sub/special', { range })).toBe(expected);
  });

  test('HEAD gives the size and no body', async () => {
    const response = await mirrored().fromMirror(requestFor('http://example.org/site/sub/special', {}, 'HEAD'));
    expect(response).toEqual({ status: 200, headers: expect.objectContaining({ 'content-length': '10' }) });
  });

  test('a server answers for everything below its mirror, and its redirects lead back there', async () => {
    const { origin, stop } = await serve(({ url, headers }, response) => {
      if (url === '/hub/v2') response.writeHead(301, { location: `${origin}/hub/v2/` });
      response.end(`${url} ${headers.accept}`);
    });
    onTestFinished(stop);
    const egress = egressWith({ mode: 'none', mirrors: [{ url: 'https://registry.example', path: `${origin}/hub` }] });
    const get = (path) => egress.get(`https://registry.example${path}`, { accept: 'manifest' });
    expect(await get('/v2/')).toBe('200 /hub/v2/ manifest');
    expect(await get('/v2/app/blobs/sha256:ab?n=1')).toBe('200 /hub/v2/app/blobs/sha256:ab?n=1 manifest');
    expect(await get('/v2/%252e%252e/secret')).toBe('200 /hub/v2/%252e%252e/secret manifest');
    const moved = await egress.handle(requestFor('https://registry.example/v2'));
    expect(moved.headers.location).toBe('https://registry.example/v2/');
    expect(await summary(egress.handle(requestFor('https://registry.example/v2/', {}, 'PUT')))).toMatch(/^403/);
  });

  test('their hosts are answered, and the refusal of anything else names the cure but no query', async () => {
    const egress = mirrored();
    expect([await egress.answersHost('example.org.'), await egress.answersHost('www.example.org')]).toEqual([
      true,
      false,
    ]);
    expect(await egress.get('https://example.org/x.zip?token=secret')).toBe(
      '403 Stackyard blocked GET https://example.org/x.zip: egress is "packages". ' +
        'Serve with --mirror https://example.org/x.zip=FILE, or with --egress open.',
    );
  });

  test.each([
    ['example.org/a', '.', 'not an http or https URL'],
    ['http://192.0.2.1/a', '.', 'through DNS'],
    ['http://example.org/a', 'absent', 'absent does not exist'],
  ])('%s=%s is refused', (url, path, message) => {
    expect(() => egressWith({ mirrors: [{ url, path }] })).toThrow(message);
  });
});

describe('the package proxy', () => {
  async function repository(answer: (response: ServerResponse, url: string) => void) {
    const asked: string[] = [];
    const { origin, stop } = await serve((request, response) => {
      asked.push(request.url!);
      answer(response, request.url!);
    });
    const open = (options: Partial<EgressOptions> = {}) => egressWith(options, [`${origin}/debian/`]);
    return { origin, stop, asked, open };
  }

  test('downloads a package once, streaming it to all who ask, and shares it with other homes', async () => {
    let upstream!: ServerResponse;
    const { origin, asked, open } = await repository((response) => (upstream = response).write('first '));
    const egress = open();
    const url = `${origin}/debian/pool/a_1%2bb.deb`;
    const early = await Promise.all([1, 2, 3].map(() => egress.handle(requestFor(url))));
    await once(early[0].body as Readable, 'readable');
    const late = await egress.handle(requestFor(url));
    (early.pop()!.body as Readable).destroy();
    upstream.end('second');

    for (const response of [...early, late]) expect(await summary(Promise.resolve(response))).toBe('200 first second');
    expect(await open().get(`${origin}/debian/pool/a_1+b.deb`, { range: 'bytes=6-' })).toBe('206 second');
    expect(asked).toHaveLength(1);
  });

  test('servers that want a package at once download it once', async () => {
    const { origin, asked, open } = await repository((response) => setTimeout(() => response.end('whole'), 100));
    const answers = await Promise.all([open(), open(), open()].map((each) => each.get(`${origin}/debian/a.deb`)));
    expect([answers, asked]).toEqual([Array(3).fill('200 whole'), ['/debian/a.deb']]);
  });

  test('keeps nothing of a download that breaks off', async () => {
    let upstream!: ServerResponse;
    const { origin, open } = await repository((response) => (upstream = response).write('half'));
    const response = await open().handle(requestFor(`${origin}/debian/a.deb`));
    upstream.destroy();
    await expect(summary(Promise.resolve(response))).rejects.toThrow('broke off');
    expect(readdirSync(join(folder, 'packages'))).toEqual([]);
  });

  test('passes packages on uncached while its disk is full', async () => {
    const disk = smallDisk(1);
    onTestFinished(() => disk.dispose());
    disk.fill();
    const { origin, open } = await repository((response) => response.end('whole'));
    expect(await open({ cacheFolder: disk.folder }).get(`${origin}/debian/a.deb`)).toBe('200 whole');
    expect(readdirSync(join(disk.folder, 'packages'))).toEqual([]);
  });

  test('clears away the old partial files of killed servers', async () => {
    const { origin, open } = await repository((response) => response.writeHead(404).end());
    mkdirSync(join(folder, 'packages'));
    for (const name of ['old.partial', 'live.partial', 'whole']) writeFileSync(join(folder, 'packages', name), '');
    for (const name of ['old.partial', 'whole']) utimesSync(join(folder, 'packages', name), 0, 0);
    await open().get(`${origin}/debian/a.deb`);
    expect(readdirSync(join(folder, 'packages'))).toEqual(['live.partial', 'whole']);
  });

  test('revalidates an index, and serves it stale when offline or under none', async () => {
    let version = 1;
    const statuses: number[] = [];
    const { origin, open, stop } = await repository((response) => {
      const modified = new Date(version * 1000).toUTCString();
      statuses.push(response.req.headers['if-modified-since'] === modified ? 304 : 200);
      response.writeHead(statuses.at(-1)!, { 'last-modified': modified }).end(`v${version}`);
    });
    const url = `${origin}/debian/dists/stable/InRelease`;
    expect([await open().get(url), await open().get(url)]).toEqual(['200 v1', '200 v1']);
    version = 2;
    expect(await open({ mode: 'none' }).get(url)).toBe('200 v1');
    expect(await open({ mode: 'none' }).get(`${url}.gpg`)).toMatch(/^403/);
    expect(await open().get(url)).toBe('200 v2');
    expect(statuses).toEqual([200, 304, 200]);
    stop();
    expect(await open().get(url)).toBe('200 v2');
    expect(await open().get(`${url}.gpg`)).toMatch(/^502/);
  });

  test("follows the source's redirects, and passes on its 404", async () => {
    const { origin, open } = await repository((response, url) => {
      if (url === '/debian/a.deb') response.writeHead(302, { location: '/moved' }).end();
      else response.writeHead(url === '/moved' ? 200 : 404).end('found');
    });
    expect(await open().get(`${origin}/debian/a.deb`)).toBe('200 found');
    expect(await open().get(`${origin}/debian/b.deb`)).toMatch(/^404/);
  });

  test('fetches nothing else, even from the same host', async () => {
    const { origin, open, asked } = await repository((response) => response.end());
    for (const path of [
      '/other',
      '/debian-other/a',
      '/debian/../other',
      '/debian/%2e%2e/other',
      '/debian/..%2fother',
    ]) {
      expect(await open().get(origin + path)).toMatch(/^40[03]/);
    }
    expect(await open().get(`${origin}/debian/a`, {}, 'POST')).toMatch(/^403/);
    expect(asked).toEqual([]);
  });
});

test('the internet is for open egress only, and is never this machine', async () => {
  let reached = false;
  const { origin } = await serve((_request, response) => response.end(String((reached = true))));
  expect(await egressWith({}).fromInternet(requestFor(origin))).toBeUndefined();
  for (const host of ['127.0.0.1', 'localhost', '2130706433']) {
    expect(await egressWith({ mode: 'open' }).get(origin.replace('127.0.0.1', host))).toMatch(
      /^502 .*not on the internet/,
    );
  }
  expect(reached).toBe(false);
});
