import { expect, test } from 'vitest';
import { Machine } from '../../support/helpers/machine.ts';

const INIT = 'AWS::CloudFormation::Init';

test("a stack's configSets run in order, with AWS's logs and state, and each step is reported", async () => {
  const machine = await Machine.start();
  await machine.markAsGuest();
  const Metadata = {
    [INIT]: {
      configSets: { all: ['first', { ConfigSet: 'rest' }], rest: ['second'] },
      first: {
        commands: {
          b: { command: 'echo out; echo err >/dev/stderr; cat /srv/a' },
          a: { command: 'secret', test: 'exit 4' },
        },
        files: { '/srv/a': { content: 'secret' } },
      },
      second: { commands: { c: { command: ['false'], ignoreErrors: 'YES ' } } },
    },
  };
  machine.cloud.resources.set('Web', { Metadata });
  expect(await machine.run('cfn-init -s S -r Web -u http://localhost -c all')).toEqual({
    status: 0,
    stdout: '',
    stderr: '',
  });
  expect(await machine.log()).toEqual([
    '[INFO] -----------------------Starting build-----------------------',
    '[INFO] Running configSets: all',
    '[INFO] Running configSet all',
    '[INFO] Running config first',
    '[INFO] Test failed with code 4',
    '[INFO] Command b succeeded',
    '[INFO] Running config second',
    '[ERROR] Command c (false) failed',
    '[INFO] ignoreErrors set to true, continuing build',
    '[INFO] ConfigSets completed',
    '[INFO] -----------------------Build complete-----------------------',
  ]);
  expect((await machine.log('cfn-init-cmd')).slice(0, 15).map((line) => line.replace('[INFO] ', ''))).toEqual([
    '*'.repeat(60),
    'ConfigSet all',
    '+'.repeat(60),
    'Config first',
    '='.repeat(60),
    'Test for Command a',
    '[ERROR] Exited with error code 4',
    '='.repeat(60),
    'Command b',
    '-----------------------Command Output-----------------------',
    '\tout',
    '\terr',
    '\tsecret',
    '-'.repeat(60),
    'Completed successfully.',
  ]);
  expect(JSON.parse(await machine.read('/var/lib/cfn-init/data/metadata.json'))).toEqual(Metadata);
  expect(await machine.sh('cd /var/lib/cfn-init; stat -c %a . data/metadata.json resume_db.json')).toBe(
    '700\n644\n600\n',
  );
  expect(machine.cloud.events.map(({ state, title }) => `${state} ${title}`)).toEqual([
    'started file /srv/a',
    'succeeded file /srv/a',
    'started command a',
    'skipped command a',
    'started command b',
    'succeeded command b',
    'started command c',
    'succeeded command c',
  ]);
  expect(machine.cloud.events[0]).toMatchObject({ resource: 'Web', path: [INIT, 'first', 'files', '/srv/a'] });
});

test('a failing command ends the build with its place and output', async () => {
  const machine = await Machine.start();
  await machine.markAsGuest();
  expect(
    await machine.init({ commands: { a: { command: 'echo why; exit 7' }, b: { command: 'touch /srv/b' } } }),
  ).toEqual({
    status: 1,
    stdout: '',
    stderr: `Error occurred during build: Command a failed (at ${INIT} > config > commands > a). It exited with status 7.\nwhy\n`,
  });
  expect((await machine.log()).slice(-3)).toEqual([
    '[ERROR] Error encountered during build of config: Command a failed',
    '[ERROR] -----------------------BUILD FAILED!------------------------',
    '[ERROR] Unhandled exception during build: Command a failed',
  ]);
  expect(machine.cloud.events.at(-1)).toMatchObject({ state: 'failed', title: 'command a', output: 'why' });
  expect(await machine.sh('ls /srv')).toBe('');
});

test('a run is not held up by events that nobody answers, and sends none outside a guest', async () => {
  const machine = await Machine.start();
  const config = { commands: { a: { command: 'true' } } };
  await machine.init(config);
  expect([...machine.cloud.events, ...machine.cloud.imdsRequests]).toEqual([]);
  await machine.markAsGuest();
  machine.cloud.answersEvents = false;
  expect(await machine.init(config)).toEqual({ status: 0, stdout: '', stderr: '' });
});

test('env replaces the environment, cwd expands ~, and defaults fill in', async () => {
  const machine = await Machine.start();
  const defaults = `echo noise >&2; echo '{"command": "echo $A$B >/srv/d", "env": {"A": "1", "B": "2"}}'`;
  const commands = {
    a: { command: 'env >/srv/a', env: {} },
    b: { command: ['sh', '-c', 'echo "$X-$HOME-$(pwd)" >/srv/b'], env: { X: 'x' }, cwd: '~root' },
    d: { defaults, env: { B: '3' } },
  };
  expect(await machine.init({ commands })).toMatchObject({ status: 0 });
  expect(await machine.read('/srv/a')).toContain('HOME=/root');
  expect(await machine.read('/srv/a')).not.toContain('CFN_HELPER_PROGRAM');
  expect(await machine.sh('cat /srv/b /srv/d')).toBe('x--/root\n13\n');
});

test('a command that cannot start is fatal in spite of ignoreErrors', async () => {
  const machine = await Machine.start();
  await machine.write('/srv/script', 'echo no interpreter line\n', '755');
  for (const [command, message] of [
    [{ command: ['nowhere'] }, "No such file or directory: 'nowhere'"],
    [{ command: 'true', cwd: '/nowhere' }, "No such file or directory: '/nowhere'"],
    [{ command: ['/srv/script'] }, "Exec format error: '/srv/script'"],
  ]) {
    expect(await machine.init({ commands: { a: { ...command, ignoreErrors: true } } })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(message),
    });
  }
});

test('binary output and a lingering child get warnings, and the child lives on', async () => {
  const machine = await Machine.start();
  await machine.markAsGuest();
  const commands = {
    a: { command: "printf '\\377'" },
    b: { command: '(until [ -e /srv/go ]; do sleep 0.1; done; echo late; touch /srv/alive) &' },
    c: { command: 'yes é | tr -d "\\n" | head -c 300000' },
  };
  expect(await machine.init({ commands })).toMatchObject({ status: 0 });
  expect(machine.cloud.warnings.map(({ lenient, path }) => [lenient, path.at(-1)])).toEqual([
    [true, 'a'],
    [true, 'b'],
  ]);
  await expect.poll(() => machine.sh('touch /srv/go; ls /srv'), { timeout: 30_000 }).toContain('alive');
});

test('input that holds no build', async () => {
  const machine = await Machine.start();
  for (const [input, status, stderr] of [
    ['\uFEFF{"a": 1}\r\n', 0, `Could not find '${INIT}' key in stdin input.\n`],
    ['{"a": 1,\n}', 1, 'Error decoding JSON from stdin: Property name expected: line 2 column 1\n'],
    ['[]', 1, 'Error decoding JSON from stdin: the metadata must be an object\n'],
  ]) {
    expect(await machine.run('cfn-init -', input)).toEqual({ status, stdout: '', stderr });
  }
  expect(await machine.run('cfn-init /srv/none')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no such file'),
  });
});

test('-c is not trimmed, and each name is checked only when reached', async () => {
  const machine = await Machine.start();
  const init = { configSets: { x: 'c', y: 'c' }, c: { commands: { a: { command: 'echo ran >>/srv/runs' } } } };
  await machine.write('/srv/metadata.json', JSON.stringify({ [INIT]: init }));
  const { status, stderr } = await machine.run('cfn-init -c "x,x, y" /srv/metadata.json');
  expect([status, await machine.read('/srv/runs')]).toEqual([1, 'ran\nran\n']);
  expect(stderr).toMatch(/Error: no ConfigSet named  y exists.*Remove the spaces/);
});

test('logs rotate at 5 MiB, and move to stderr if they cannot be opened', async () => {
  const machine = await Machine.start();
  await machine.sh(
    'cd /var/log; truncate -s 5M cfn-init.log; chmod 666 cfn-init.log; echo old >cfn-init.log.1; mkdir cfn-init-cmd.log',
  );
  const { status, stderr } = await machine.init({ commands: { a: { command: 'true' } } });
  expect(status).toBe(0);
  expect(stderr).toMatch(
    /^Could not open \/var\/log\/cfn-init-cmd.log for logging. {2}Using stderr instead.\n.*Completed successfully/s,
  );
  expect(await machine.sh('cd /var/log; stat -c "%a %s" cfn-init.log.1; cat cfn-init.log.2')).toBe(
    '644 5242880\nold\n',
  );
});

test('groups and users are made, changed and checked', async () => {
  const machine = await Machine.start();
  const groups = { ga: { gid: '4501' }, gb: {} };
  expect(
    await machine.init({ groups, users: { app: { uid: 4502, groups: ['ga'], homeDir: '/srv/app' } } }),
  ).toMatchObject({ status: 0 });
  expect(await machine.sh('getent passwd app; getent group ga; ls /srv')).toMatch(
    /^app:x:4502:\d+::\/srv\/app:\/sbin\/nologin\nga:x:4501:app\n$/,
  );
  await machine.init({ groups, users: { app: { groups: ['gb'] } } });
  expect(await machine.sh('id -Gn app')).toBe('app gb\n');
  for (const [config, message] of [
    [{ groups: { ga: { gid: 1 } } }, 'Group ga exists with gid 4501, but gid 1 was requested'],
    [{ users: { app: { uid: '1' } } }, 'User app exists with uid 4502, but uid 1 was requested'],
    [{ users: { app: { groups: ['gc'] } } }, 'gc is not a valid group name'],
  ]) {
    expect(await machine.init(config)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
  }
});

test('a gid with a leading zero gets a warning at the second run, where AWS fails', async () => {
  const machine = await Machine.start();
  await machine.markAsGuest();
  const config = { groups: { padded: { gid: '0765' } } };
  expect(await machine.init(config)).toMatchObject({ status: 0 });
  expect(machine.cloud.warnings).toEqual([]);
  expect(await machine.init(config)).toMatchObject({ status: 0 });
  expect(machine.cloud.warnings).toMatchObject([{ lenient: true, message: expect.stringContaining('Write 765.') }]);
});

test('a command that SIGTERM ends has failed, unless cfn-init is being stopped with it', async () => {
  const machine = await Machine.start();
  const thenParent = '(while kill -0 $$; do :; done; kill $PPID) >/dev/null 2>&1 & kill $$';
  await machine.init({ commands: { together: { command: thenParent } } });
  expect(await machine.init({ commands: { alone: { command: 'kill $$' } } })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('It was killed by signal 15.'),
  });
  const failures = (await machine.log('cfn-init')).filter((line) => line.startsWith('[ERROR] Command'));
  expect(failures).toEqual(['[ERROR] Command alone (kill $$) failed']);
});
