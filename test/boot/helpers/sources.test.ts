import { expect, test } from 'vitest';
import { Machine } from '../../support/helpers/machine.ts';

const OK = { status: 0, stdout: '', stderr: '' };
const TREE = `cd /tmp; mkdir -p top/sub; seq 100000 >top/sub/é; chmod 750 top/sub/é top/sub; chown daemon top/sub/é
  ln -s sub/é top/link; ln top/sub/é top/hard`;

test('every format is known by its content, and a tarball keeps modes, owners and links', async () => {
  const machine = await Machine.start();
  await machine.sh(
    `${TREE}; tar cf plain top; tar czf gzip top; tar cjf bzip2 top; tar cJf xz top; zip -qr z.zip top; mv z.zip zip`,
  );
  const formats = ['plain', 'gzip', 'bzip2', 'xz', 'zip'];
  await machine.write('/srv/gzip/top/kept', 'kept');
  expect(
    await machine.init({ sources: Object.fromEntries(formats.map((name) => [`/srv/${name}`, `/tmp/${name}`])) }),
  ).toEqual(OK);
  for (const name of formats) {
    expect(
      await machine.sh(
        `cd /srv/${name}/top; cmp sub/é /tmp/top/sub/é; stat -c '%a %U %h' sub/é; stat -c %a sub; stat -c %F link`,
      ),
      name,
    ).toBe(name === 'zip' ? '750 root 1\n750\nregular file\n' : '750 daemon 2\n750\nsymbolic link\n');
  }
  expect(await machine.sh('ls -A /srv/gzip/top')).toBe('hard\nkept\nlink\nsub\n');
});

test("only GitHub's tarball and zipball URLs lose their top directory", async () => {
  const machine = await Machine.start();
  await machine.serveNames('github.com');
  const archive = Buffer.from(await machine.sh(`${TREE}; tar cz top | base64`), 'base64');
  machine.cloud.routes.set('/o/r/archive/main.tar.gz', archive);
  machine.cloud.routes.set('/o/r/tarball/main', () => ({
    status: 302,
    headers: { location: '../archive/main.tar.gz' },
  }));
  const sources = {
    '/srv/a': 'https://github.com/o/r/tarball/main',
    '/srv/b': 'https://github.com/o/r/archive/main.tar.gz',
  };
  expect(await machine.init({ sources })).toEqual(OK);
  expect(await machine.sh('cd /srv; echo a/* b/*')).toBe('a/hard a/link a/sub b/top\n');
});

test('no archive writes outside its directory', async () => {
  const machine = await Machine.start();
  await machine.sh(`cd /tmp; mkdir /srv/into-not; echo safe >/srv/into-not/f; echo new >f; ln -s /srv/into-not out; ln -s /srv/into-not/f to-f; ln f g
    tar -Pcf dots f g --transform 's,^g,../into-not/f,'
    tar -Pcf absolute f --transform 's,^f,/srv/into-not/f,'
    tar -Pcf through-link out f --transform 's,^f,out/new/f,'
    tar -Pcf hard-link f g --transform 's,^f,../into-not/f,RS'
    tar -Pcf over-link to-f f --transform 's,^f,to-f,'
    mkdir z; cd z; zip -q ../dots.zip ../f`);
  for (const name of ['dots', 'dots.zip', 'absolute', 'through-link', 'hard-link']) {
    expect(await machine.init({ sources: { '/srv/into': `/tmp/${name}` } }), name).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('is not a sub-path of /srv/into'),
    });
    if (name === 'dots') expect(await machine.sh('ls /srv')).toBe('into-not\n');
  }
  expect(await machine.init({ sources: { '/srv/into': '/tmp/over-link' } })).toEqual(OK);
  expect(await machine.sh('cd /srv; ls -A into-not; cat into-not/f into/to-f; ls into; stat -c %h into-not/f')).toBe(
    'f\nsafe\nnew\nf\nout\nto-f\n1\n',
  );
});

test('links that were there before are followed, and those of the archive only inside', async () => {
  const machine = await Machine.start();
  await machine.sh(`mkdir -p /srv/into /srv/disk /srv/other /tmp/a/data/v1; echo old >/srv/disk/conf
    ln -s /srv/disk /srv/into/data; ln -s ../disk/conf /srv/into/conf; ln -s later /srv/into/early
    cd /tmp/a; echo new >conf; echo x >x; ln -s v1 data/current; ln -s /srv/other later; ln -P later twin
    tar czf ../good conf data x --transform 's,^x,data/current/x,'
    tar czf ../by-old-link later x --transform 's,^x,early/x,'
    tar czf ../by-hard-link later twin x --transform 's,^x,twin/x,'`);
  expect(await machine.init({ sources: { '/srv/into': '/tmp/good' } })).toEqual(OK);
  expect(await machine.sh('cd /srv; cat disk/conf disk/v1/x; readlink into/conf into/data')).toBe(
    'new\nx\n../disk/conf\n/srv/disk\n',
  );
  for (const name of ['by-old-link', 'by-hard-link']) {
    expect((await machine.init({ sources: { '/srv/into': `/tmp/${name}` } })).stderr, name).toMatch(
      /x is not a sub-path of \/srv\/into .* own link \S+ leads to \/srv\/other/,
    );
  }
  expect(await machine.sh('ls -A /srv/other')).toBe('');
});

test('an empty tarball is accepted, and a member with .. in its name gets a warning', async () => {
  const machine = await Machine.start();
  await machine.markAsGuest();
  await machine.sh(`cd /tmp; tar czf empty -T /dev/null; echo x >b; tar -Pcf dots b --transform 's,^b,a/../b,'`);
  expect(await machine.init({ sources: { '/srv/1': '/tmp/empty', '/srv/2': '/tmp/dots' } })).toEqual(OK);
  expect(await machine.sh('cd /srv; find . | sort')).toBe('.\n./1\n./2\n./2/b\n');
  expect(machine.cloud.warnings).toMatchObject([{ lenient: true, message: expect.stringContaining('a/../b has ..') }]);
});

test('what is not a whole archive is refused before anything is written', async () => {
  const machine = await Machine.start();
  await machine.sh(`${TREE}; echo '<html>' >page; : >empty; gzip -k page
    for flag in '' z j J; do tar c$flag top | head -c 9000 >cut$flag; done`);
  for (const [location, message] of [
    ...['page', 'page.gz', 'empty'].map((name) => [
      `/tmp/${name}`,
      `Unsupported source file (not zip or tarball): /tmp/${name}`,
    ]),
    ...['cut', 'cutz', 'cutj', 'cutJ'].map((name) => [
      `/tmp/${name}`,
      /^Error occurred during build: (Could not unpack|Unsupported source)/,
    ]),
    ['s3://bucket/key', /s3:\/\/bucket\/key does not exist.*https URL/],
  ]) {
    const { status, stderr } = await machine.init({ sources: { '/srv/into': location } });
    expect(stderr, String(location)).toMatch(message);
    expect([status, stderr.split('\n').length]).toEqual([1, 2]);
  }
  expect(await machine.sh('ls /srv')).toBe('');
});

test('a zip from Windows gets usable modes and a warning, and a link in a zip becomes a file', async () => {
  const machine = await Machine.start();
  await machine.markAsGuest();
  await machine.sh('cd /tmp; echo x >a; echo y >b; ln -s a l; zip -qk dos.zip a b; zip -qy link.zip l');
  expect(await machine.init({ sources: { '/srv/1': '/tmp/dos.zip', '/srv/2': '/tmp/link.zip' } })).toEqual(OK);
  expect(await machine.sh('stat -c %a /srv/1/A; cat /srv/2/l')).toBe('644\na');
  expect(machine.cloud.warnings.map(({ lenient }) => lenient)).toEqual([true, false]);
});
