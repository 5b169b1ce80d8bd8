import { expect, test } from 'vitest';
import { Machine } from '../../support/helpers/machine.ts';

const EVENTUALLY = { timeout: 30_000 };
const RECORD = 'echo "$CFN_OLD_METADATA>$CFN_NEW_METADATA" >>/srv/runs';

const hook = (name, triggers, path, action) =>
  `[${name}]\ntriggers=${triggers}\npath=Resources.${path}\naction=${action}\n`;

async function start(hooks, settings = '') {
  const machine = await Machine.start();
  await machine.markAsGuest();
  await machine.write(
    '/etc/cfn/cfn-hup.conf',
    `[main]\nstack=arn:aws:cloudformation:r:1:stack/S/id\nurl=http://localhost\n${settings}`,
  );
  await machine.write('/etc/cfn/hooks.d/a.conf', hooks);
  await machine.write('/srv/runs', '', '666');
  const poll = async (resource) => {
    machine.cloud.resources.set('Web', resource);
    return machine.sh('cfn-hup --no-daemon; cat /srv/runs; : >/srv/runs');
  };
  return { machine, poll };
}

test('the three triggers follow a metadata key', async () => {
  const { poll, machine } = await start(hook('h', 'post.add, post.update,post.remove', 'Web.Metadata.k', RECORD));
  expect(await poll({ Metadata: { k: 'one' }, ResourceStatus: 'CREATE_IN_PROGRESS' })).toBe('');
  expect(await poll({ Metadata: { k: 'one' } })).toBe('>one\n');
  expect(await poll({ Metadata: { k: { a: '1', b: '2' } } })).toBe('one>{"a": "1", "b": "2"}\n');
  expect(await poll({ Metadata: { k: { b: '2', a: '1' }, other: 'x' } })).toBe('');
  expect(await poll(undefined)).toBe('');
  expect(await poll({ Metadata: { k: '' } })).toBe('{"a": "1", "b": "2"}>\n');
  expect(await machine.log('cfn-hup')).toEqual([
    '[INFO] Previous state not found; action for h will be run',
    '[INFO] Running action for h',
    '[INFO] Data has changed from previous state; action for h will be run',
    '[INFO] Running action for h',
    '[ERROR] Exception caught while running hook h: ValidationError: Resource Web does not exist',
    '[INFO] Path Resources.Web.Metadata.k was removed; action for h will be run',
    '[INFO] Running action for h',
  ]);
});

test('times and physical ids are watched with one call, and runas sets the user', async () => {
  const { poll, machine } = await start(
    `${hook('time', 'post.update', 'Web', 'echo $CFN_OLD_LAST_UPDATED $CFN_NEW_LAST_UPDATED >>/srv/runs')}
${hook('id', 'post.update', 'Web.physicalresourceid', 'echo $(id -un) $CFN_NEW_PHYSICAL_RESOURCE_ID >>/srv/runs')}runas=worker`,
  );
  await machine.sh('useradd worker');
  expect(await poll({ PhysicalResourceId: 'i-1' })).toBe('');
  expect(JSON.parse(await machine.read('/var/lib/cfn-hup/data/metadata_db.json'))).toEqual({
    'time|Resources.Web': { '_datetime: special_serialization: not_regular_json_': '"2023-11-14T22:13:20.123000"' },
    'id|Resources.Web.physicalresourceid': 'i-1',
  });
  expect(await poll({ PhysicalResourceId: 'i-2', LastUpdatedTimestamp: 1700000001 })).toBe(
    '2023-11-14T22:13:20.123000 2023-11-14T22:13:21\nworker i-2\n',
  );
  expect(machine.cloud.requests).toHaveLength(2);
});

test('an update before the first poll is seen, with a warning, and a failed action runs again', async () => {
  const action = `cfn-init -s S -r Web -u http://localhost 2>/dev/null; ${RECORD}; test -e /srv/ok`;
  const { poll, machine } = await start(hook('h', 'post.update', 'Web.Metadata.k', action));
  const metadata = (k) => ({ Metadata: { k, 'AWS::CloudFormation::Init': { config: {} } } });
  machine.cloud.resources.set('Web', metadata('applied'));
  await machine.sh('cfn-init -s S -r Web -u http://localhost');
  expect(await poll(metadata('new'))).toBe('applied>new\n');
  await machine.sh('touch /srv/ok');
  expect(await poll(metadata('new'))).toBe('applied>new\n');
  expect(await poll(metadata('new'))).toBe('');
  expect(machine.cloud.warnings).toMatchObject([
    { lenient: true, resource: 'Web', message: expect.stringContaining('first poll') },
    { lenient: false, message: expect.stringContaining('hook h exited with 1') },
  ]);
});

test('a backup never overrides its file, and huge metadata does not stop an action', async () => {
  const { poll, machine } = await start(hook('h', 'post.add', 'Web.Metadata', RECORD));
  await machine.write('/etc/cfn/hooks.d/a.conf.bak', hook('h', 'post.add', 'Web.Metadata', 'false'));
  expect(await poll({ Metadata: { k: 'x'.repeat(140_000) } })).toBe('>\n');
  expect(machine.cloud.warnings).toMatchObject([{ lenient: true, message: expect.stringContaining('128 KiB') }]);
});

test('the daemon detaches, takes over a stale pid file, polls on SIGUSR2 and stops on SIGTERM', async () => {
  const { machine } = await start(
    hook('h', 'post.add,post.update', 'Web.Metadata.k', `${RECORD}; (umask; pwd; env) >/srv/state`),
    'umask=027',
  );
  machine.cloud.resources.set('Web', { Metadata: { k: 'one' } });
  await machine.sh('echo 1 >/var/run/cfn-hup.pid; cd /etc; cfn-hup -c cfn');
  await expect.poll(() => machine.read('/srv/state'), EVENTUALLY).toMatch(/^0027\n\/\n.*PATH/s);
  expect(await machine.read('/srv/state')).not.toMatch(/CFN_H/);
  machine.cloud.resources.set('Web', { Metadata: { k: 'two' } });
  await machine.sh('kill -USR2 $(cat /var/run/cfn-hup.pid)');
  await expect.poll(() => machine.read('/srv/runs'), EVENTUALLY).toBe('>one\none>two\n');
  await machine.sh('kill $(cat /var/run/cfn-hup.pid)');
  await expect.poll(() => machine.sh('ls -A /run'), EVENTUALLY).not.toContain('cfn');
  expect(await machine.log('cfn-hup')).toContain('[INFO] Shutting down cfn-hup');
});

test('under PID 1 it stays in the foreground', async () => {
  const { machine } = await start(hook('h', 'post.add', 'Web', 'true'));
  const init = 'cfn-hup & until [ -s /run/cfn-hup.pid ]; do sleep 0.1; done; echo $! $(cat /run/cfn-hup.pid)';
  const [child, recorded] = (await machine.sh(`unshare --pid --fork --mount-proc sh -c '${init}'`)).trim().split(' ');
  expect(recorded).toBe(child);
});

test("start-up errors reach stderr, with AWS's exit status", async () => {
  const { machine } = await start(hook('h', 'post.add', 'Web.Nonsense', 'true'));
  const failure = (status, message) => ({ status, stderr: expect.stringContaining(message) });
  expect(await machine.run('cfn-hup --no-daemon')).toMatchObject(failure(1, 'Unsupported path Resources.Web.Nonsense'));
  expect(await machine.run('cfn-hup')).toMatchObject(failure(0, 'Unsupported path'));
  await machine.write('/etc/cfn/hooks.d/a.conf', hook('h', 'post.add', 'Web', 'true'));
  expect(await machine.run('echo interval=0 >>/etc/cfn/cfn-hup.conf; cfn-hup')).toMatchObject(
    failure(0, 'interval must be'),
  );
  await machine.write('/etc/cfn/hooks.d/a.conf', '[h]\npath=Resources.Web\n');
  expect(await machine.run('cfn-hup')).toMatchObject(failure(1, 'No valid hooks'));
  expect(await machine.run('cfn-hup -c /srv')).toMatchObject(
    failure(1, 'Could not find main configuration at /srv/cfn-hup.conf'),
  );
});
