import { expect, test } from 'vitest';
import { Machine } from '../../support/helpers/machine.ts';

const OK = { status: 0, stdout: '', stderr: '' };

test('each kind of content, with modes and owners', async () => {
  const machine = await Machine.start();
  machine.cloud.routes.set('/template', 'port={{port}}');
  const files = {
    '/srv/deep/text': { content: 'é\r\n', mode: '100640', owner: 'daemon', group: 'adm' },
    '/srv/json': { content: { b: ['é', true], a: {} } },
    '/srv/base64': { content: ' aGk=\n', encoding: 'base64', mode: '004755' },
    '/srv/rendered': { content: '{{a}} {{{a}}}', context: { a: "</'>" } },
    '/srv/fetched': { source: 'http://localhost/template', context: { port: '80' }, mode: '004755', owner: 'root' },
  };
  expect(await machine.init({ files })).toEqual(OK);
  expect(
    await machine.sh(
      'cd /srv; for f in deep/text json base64 rendered fetched; do echo "$(stat -c "%a %U:%G" $f) $(cat $f)"; done',
    ),
  ).toBe(
    [
      '640 daemon:adm é\r',
      '644 root:root {"b": ["\\u00e9", true], "a": {}}',
      '4755 root:root hi',
      "644 root:root &lt;/&#x27;&gt; </'>",
      '755 root:root port=80\n',
    ].join('\n'),
  );
});

test('what was at a path becomes its backup, unless it is unchanged and an older one exists', async () => {
  const machine = await Machine.start();
  const write = async (content) => {
    expect(await machine.init({ files: { '/srv/f': { content } } })).toEqual(OK);
    return machine.sh('cd /srv; grep . $(ls -A) /dev/null');
  };
  expect(await write('one')).toBe('f:one\n');
  await machine.sh('chmod 600 /srv/f; chown daemon /srv/f');
  expect(await write('one')).toBe('f:one\nf.bak:one\n');
  expect(await machine.sh('stat -c "%a %U" /srv/f')).toBe('600 root\n');
  expect(await write('two')).toBe('f:two\nf.bak:one\n');
  expect(await write('two')).toBe('f:two\nf.bak:one\n');
  await machine.sh('cd /srv; mkdir d; ln -s f l; touch mounted; mount --bind f.bak mounted');
  expect(
    await machine.init({
      files: { '/srv/d': { content: 'd' }, '/srv/l': { content: 'l' }, '/srv/mounted': { content: 'm' } },
    }),
  ).toEqual(OK);
  expect(await machine.sh('cd /srv; stat -c %F d.bak l.bak; cat d l f mounted mounted.bak')).toBe(
    'directory\nsymbolic link\ndltwomone',
  );
});

test("a link's mode goes to its target, and links that AWS cannot make get warnings", async () => {
  const machine = await Machine.start();
  await machine.markAsGuest();
  const link = (content) => ({ content, mode: '120600' });
  const files = {
    '/srv/a': { content: 'a' },
    '/srv/b': link('/srv/a'),
    '/srv/c': link('a'),
    '/srv/d': link('/nowhere'),
  };
  expect(await machine.init({ files })).toEqual(OK);
  expect(await machine.sh('cd /srv; stat -c %a a; readlink b c d')).toBe('600\n/srv/a\na\n/nowhere\n');
  expect(machine.cloud.warnings.map(({ lenient, path }) => [lenient, path[3]])).toEqual([
    [true, '/srv/c'],
    [true, '/srv/d'],
  ]);
  expect(await machine.init({ files })).toEqual(OK);
  expect((await machine.log()).filter((line) => /Symbolic link \S+ already exists/.test(line))).toHaveLength(3);
});

test('a failed or killed run leaves the old file and nothing else', async () => {
  const machine = await Machine.start();
  await machine.write('/srv/f', 'old');
  for (const [file, message] of [
    [{ source: 'http://localhost/secret' }, 'Failed to retrieve http://localhost/secret: [Errno 403]'],
    [{ source: 'file:///etc/passwd' }, 'must be an http or https URL'],
    [{ content: 'new', owner: 'nobody-at-all' }, 'nobody-at-all is not a valid user name'],
    [{ content: '{{/open}}', context: {} }, 'Section end tag mismatch'],
  ]) {
    expect(await machine.init({ files: { '/srv/f': file } })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(message),
    });
  }
  machine.cloud.routes.set('/stalled', () => ({ headers: { 'content-length': 100 }, body: 'half' }));
  const metadata = {
    'AWS::CloudFormation::Init': { config: { files: { '/srv/f': { source: 'http://localhost/stalled' } } } },
  };
  await machine.write('/tmp/init.json', JSON.stringify(metadata));
  await machine.sh(
    'cfn-init /tmp/init.json & until grep -q stalled /var/log/cfn-wire.log; do sleep 0.05; done; kill -9 $!',
  );
  expect(await machine.sh('ls -A /srv; cat /srv/f')).toBe('f\nold');
});

test('services restart only for what changed in their own config', async () => {
  const machine = await Machine.start();
  // Recorders, since this machine runs no init system. Status succeeds once a service was started.
  const recorder =
    '#!/bin/sh\necho ${0##*/} "$@" >>/srv/calls\ncase "$*" in *status|is-active*) grep -q start /srv/calls;; *broken*) echo why; exit 5;; esac\n';
  for (const program of ['/usr/bin/systemctl', '/sbin/service', '/sbin/chkconfig'])
    await machine.write(program, recorder, '755');
  const config = {
    files: { '/srv/conf': { content: 'x' } },
    commands: { skipped: { command: 'true', test: 'false' } },
    services: {
      systemd: { z: { enabled: 'true', ensureRunning: 'true', commands: ['skipped'] }, a: { files: ['/srv/conf'] } },
      sysvinit: { old: { enabled: false, ensureRunning: 'false', files: ['/srv/conf'] } },
    },
  };
  const calls = async () => {
    expect(await machine.init(config)).toEqual(OK);
    return (await machine.sh('cat /srv/calls; echo started >/srv/calls')).trim().split('\n');
  };
  const asked = ['systemctl enable z', 'systemctl is-active z'];
  expect(await calls()).toEqual([
    ...asked,
    'systemctl start z',
    'systemctl daemon-reload',
    'systemctl reload-or-restart a',
    'chkconfig old off',
    'service old restart',
  ]);
  expect(await calls()).toEqual(['started', ...asked, 'chkconfig old off', 'service old status', 'service old stop']);
  expect((await machine.init({ services: { sysvinit: { broken: { enabled: true } } } })).stderr).toMatch(
    /Could not enable service broken \(return code 5\).*\nwhy\n/,
  );
});

test('a file is written through a dangling link, unless its directory is missing', async () => {
  const machine = await Machine.start();
  await machine.sh('cd /srv; ln -s second first; ln -s real second; ln -s nowhere/real broken');
  expect(await machine.init({ files: { '/srv/first': { content: 'text' } } })).toMatchObject({ status: 0 });
  expect(await machine.sh('cd /srv; readlink first; cat real')).toBe('second\ntext');
  expect(await machine.init({ files: { '/srv/broken': { content: 'text' } } })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('It is a link to /srv/nowhere/real'),
  });
});
