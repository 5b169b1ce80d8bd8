import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Machine } from '../../support/helpers/machine.ts';

const MAKE_PACKAGES = readFileSync(new URL('../../support/helpers/make-packages.sh', import.meta.url));
const OK = { status: 0, stdout: '', stderr: '' };

async function start(kind, manager) {
  const machine = await Machine.start();
  await machine.markAsGuest();
  await machine.write('/tmp/make-packages', MAKE_PACKAGES, '755');
  await machine.sh(`/tmp/make-packages ${kind}`);
  const install = (packages) =>
    machine.run(
      'cd /srv/repo; cfn-init -',
      JSON.stringify({ 'AWS::CloudFormation::Init': { config: { packages: { [manager]: packages } } } }),
    );
  return { machine, install };
}

const failure = (message) => ({ status: 1, stderr: expect.stringContaining(message) });

test('apt installs versions, leaves what is installed, and waits for the lock', async () => {
  const { machine, install } = await start('deb', 'apt');
  expect(await install({ tool: '1.0' })).toEqual(OK);
  const holder = `import fcntl, time
lock = open('/var/lib/dpkg/lock-frontend', 'w')
fcntl.lockf(lock, fcntl.LOCK_EX)
print(flush=True)
while 'lock' not in open('/var/log/cfn-init.log').read(): time.sleep(0.1)`;
  await machine.sh(`(python3 -c "${holder}" 2>/dev/null &) | head -n 1`);
  expect(await install({ tool: [], extra: '' })).toEqual(OK);
  expect(await machine.sh('dpkg-query -W')).toBe('extra\t1.0\ntool\t1.0\n');
  expect(await machine.log()).toContain("[INFO] APT installed ['extra']");
  expect(machine.cloud.warnings).toMatchObject([{ lenient: true, message: expect.stringContaining('lock') }]);
  expect(await install({ absent: '3.0' })).toMatchObject(
    failure('APT does not have absent=3.0 available for installation'),
  );
});

test('yum, as dnf, settles plain names in two listings, and moves between versions', async () => {
  const { machine, install } = await start('rpm', 'yum');
  expect(await install({ tool: [], extra: [] })).toEqual(OK);
  expect((await machine.log('cfn-init-cmd')).filter((line) => line.startsWith('[INFO] yum'))).toEqual([
    '[INFO] yum -y makecache',
    '[INFO] yum -y list installed tool extra',
    '[INFO] yum -y --showduplicates list available tool extra',
    '[INFO] yum -y install tool extra',
  ]);
  expect(await install({ tool: ['0.9', '1.0'], 'extra.noarch': [] })).toEqual(OK);
  expect(await machine.sh('rpm -q tool extra')).toBe('tool-1.0-1.noarch\nextra-1.0-1.noarch\n');
  expect(await install({ tool: [], absent: [] })).toMatchObject(
    failure('Yum does not have absent available for installation'),
  );
  expect((await machine.log()).filter((line) => line.includes('Yum installed'))).toEqual([
    "[INFO] Yum installed ['tool', 'extra']",
    "[INFO] Yum installed ['tool']",
  ]);
});

test('zypper installs what is missing', async () => {
  const { machine, install } = await start('rpm', 'zypper');
  expect(await install({ tool: [] })).toEqual(OK);
  expect(await machine.sh('rpm -q tool')).toBe('tool-2.0-1.noarch\n');
  expect(await install({ tool: [], absent: [] })).toMatchObject(failure('Zypper does not have absent'));
  expect(await install({ tool: '1.0' })).toEqual(OK);
  expect(await machine.sh('rpm -q tool')).toBe('tool-1.0-1.noarch\n');
});

test('rpm installs files, and skips one it cannot read with a warning', async () => {
  const { machine, install } = await start('rpm', 'rpm');
  expect(await install({ a: '/srv/repo/noarch/tool-1.0-1.noarch.rpm', b: '/srv/none.rpm' })).toEqual(OK);
  expect(await machine.sh('rpm -qa')).toBe('tool-1.0-1.noarch\n');
  expect(machine.cloud.warnings).toMatchObject([{ lenient: false, message: expect.stringContaining('/srv/none.rpm') }]);
});

test('pip installs versions', async () => {
  const { machine, install } = await start('wheel', 'python');
  expect(await install({ tool: ['1.0'], extra: [] })).toEqual(OK);
  expect(await machine.sh('ls /usr/local/lib/python3*/dist-packages')).toMatch(
    /^extra-1.0.dist-info$.*^tool-1.0.dist-info$/ms,
  );
  expect(await install({ absent: [] })).toMatchObject(failure('No matching distribution found for absent'));
});

test('gem installs each version once', async () => {
  const { machine, install } = await start('gem', 'rubygems');
  expect(await install({ tool: ['1.0', '2.0'] })).toEqual(OK);
  expect(await install({ tool: [], absent: [] })).toMatchObject(failure('Failed to install gem: absent'));
  expect((await machine.log()).filter((line) => line.includes('Gem installed'))).toEqual([
    '[INFO] Gem installed: tool-1.0',
    '[INFO] Gem installed: tool-2.0',
  ]);
  expect(await machine.sh('gem list -e tool')).toContain('tool (2.0, 1.0)');
});
