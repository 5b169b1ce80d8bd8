import { describe, expect, test } from 'vitest';
import { diagnoseBootstrap } from '../../src/diagnose/causes/bootstrap.ts';
import { oversightsOf } from '../../src/diagnose/causes/oversights.ts';

// Every kind of failure, after every kind of harmless noise, in every place that a command can stand.
// test/long/noise.test.ts has a few of them in real guests, whose reports these are shaped like.

const blocked = (host) => ({ kind: 'blocked', host });
const refused = (code, message) => ({ kind: 'refused', code, message });
const denied = (action) => refused('AccessDenied', `User: arn is not authorized to perform: ${action}`);
const tokenless = (path) => ({ kind: 'metadata-refused', path: `meta-data/${path}`, reason: 'no-token' });
const dropped = (to, port) => ({ kind: 'drop', by: 'egress', to, port });
const cliError = ({ code, message }) => `\nAn error occurred (${code}) when calling the operation: ${message}`;

/** What a command does: what it meets, what it prints, how long it takes and its status. */
const does = (text, meets = [], prints = '', status = 0, ms = 300) => ({ text, meets, prints, status, ms });
const unresolved = (host) => `curl: (6) Could not resolve host: ${host}`;
const LIST = denied('s3:ListAllMyBuckets');
const READ = denied('ssm:GetParameter');
const ABSENT = { ...refused('ParameterNotFound', ''), explanation: 'There is no parameter /app/key.' };
const OURS = refused('InvalidAction', 'The service kinesis is not implemented by Stackyard.');
const IMDS = 'http://169.254.169.254/latest/meta-data';

const NOISES = {
  nothing: [],
  'an install': [does('yum install -y tree', [blocked('_http._tcp.deb.debian.org')], 'Complete!')],
  'a tolerated refusal': [does('aws s3 ls || true', [LIST], cliError(LIST))],
  'a refusal that the script goes on from': [does('aws s3 ls', [LIST], cliError(LIST), 254)],
  'a tolerated limit of ours': [does('aws kinesis list-streams || :', [OURS], cliError(OURS))],
  'a tolerated call without keys': [does('aws sts get-caller-identity || true', [], 'Unable to locate credentials.')],
  'a dropped probe': [does('nc -z -w2 10.0.9.9 8125 || echo no agent', [dropped('10.0.9.9', 8125)], '', 0, 2000)],
  'a tolerated download': [
    does(
      'curl -fsS https://ping.example.org/up || true',
      [blocked('ping.example.org')],
      unresolved('ping.example.org'),
    ),
  ],
  'a download that the script goes on from': [
    does('curl -fsS https://ping.example.org/up', [blocked('ping.example.org')], unresolved('ping.example.org'), 6),
  ],
  'a retried download': [
    does(
      'curl -fO https://one.example.org/kit.zip || curl -fO https://two.example.org/kit.zip',
      [blocked('one.example.org')],
      unresolved('one.example.org'),
    ),
  ],
  'a try at IMDSv1': [does(`curl -sf ${IMDS}/ami-id || true`, [tokenless('ami-id')])],
  'a tolerated sysctl': [does('sysctl -w vm.swappiness=1 || true', [], 'sysctl: permission denied on key')],
};

/** The cause, or nothing where it is the command's own fault, then what the message has, and the commands. */
const FAILURES = {
  'a missing file': [undefined, '', does('ls /no/such', [], "ls: cannot access '/no/such'", 2, 5)],
  'a silent test': [undefined, '', does('test -f /etc/app.conf', [], '', 1, 1)],
  'a script of its own': [undefined, '', does('/opt/migrate.sh', [], 'migrate.sh: bad schema', 3, 4000)],
  'a silent script': [undefined, '', does('/opt/migrate.sh', [], '', 3, 4000)],
  'an unknown package': [
    undefined,
    '',
    does('apt-get install -y nope', [blocked('_http._tcp.deb.debian.org')], 'E: Unable to locate package nope', 100),
  ],
  'a refusal with no message': [
    'call-refused',
    'There is no parameter /app/key.',
    does('aws ssm get-parameter --name /app/key', [ABSENT], cliError(ABSENT), 254),
  ],
  'a script that goes on from a refusal with no message': [
    undefined,
    '',
    does('/opt/migrate.sh', [ABSENT], 'migrate.sh: bad schema', 3, 4000),
  ],
  'a blocked download': [
    'download-blocked',
    '--mirror https://get.example.com/app.tgz=PATH',
    does('curl -fsO https://get.example.com/app.tgz', [blocked('get.example.com')], '', 6),
  ],
  'a blocked download in a pipe': [
    'download-blocked',
    'get.example.com',
    does('curl -s https://get.example.com/a.tgz | tar xz', [blocked('get.example.com')], 'tar: Error', 2),
  ],
  'a blocked download by a script': [
    'download-blocked',
    'get.example.com',
    does('/opt/fetch.sh', [blocked('get.example.com')], unresolved('get.example.com'), 1),
  ],
  'a blocked download that the next command needs': [
    'download-blocked',
    'get.example.com',
    does('curl -fO https://get.example.com/app.tgz', [blocked('get.example.com')], unresolved('get.example.com'), 6),
    does('tar xf app.tgz', [], 'tar: app.tgz: Cannot open: No such file or directory', 2),
  ],
  'a blocked installer': [
    'download-blocked',
    'get.example.com',
    does('curl -s https://get.example.com/setup | bash', [blocked('get.example.com')]),
    does('agent start', [], 'sh: 1: agent: not found', 127),
  ],
  'a denied call': [
    'permission-denied',
    'ssm:GetParameter',
    does('aws ssm get-parameter --name /db', [READ], cliError(READ), 254),
  ],
  'a call that we lack': [
    'unsupported',
    "Stackyard's limit",
    does('aws kinesis put-record', [OURS], cliError(OURS), 254),
  ],
  'a dropped connection': [
    'security-group',
    'port 5432',
    does('psql -h db -c "select 1"', [dropped('10.0.2.7', 5432)], 'psql: error: Connection timed out', 2, 9000),
  ],
  'a read without a token': [
    'metadata-refused',
    'IMDSv2',
    does(`me=$(curl -s ${IMDS}/instance-id)`, [tokenless('instance-id')]),
    does('aws ec2 create-tags --resources $me', [], 'aws: error: argument --resources: expected one', 252),
  ],
  'a mount': ['guest-limit', 'mount', does('mount -t tmpfs none /mnt', [], 'mount: /mnt: permission denied.', 32)],
};

const HANGS = {
  'a sleep': ['still-running', 'sleep 3600', does('sleep 3600')],
  'a server in the foreground': ['still-running', 'python3 app.py', does('python3 app.py')],
  'a dropped connection': ['security-group', 'psql -h db', does('psql -h db', [dropped('10.0.2.7', 5432)])],
  'a loop around a blocked host': [
    'download-blocked',
    'sleep 5',
    does('until curl -s https://get.example.com/; do sleep 5; done', [blocked('get.example.com')]),
  ],
};

const SIGNAL = 'cfn-signal -e $? --stack s --resource Box';

/** Plays commands as a guest would report them. The last one has not ended if `running` is given. */
function play(place, commands, { running, signal = SIGNAL } = {}) {
  let now = 1000;
  const [events, lines, drops, printed] = [[{ kind: 'cloud-init', state: 'started', at: now }], [], [], []];
  const snapshot = { kind: 'snapshot', running: running ? [running] : [], serviceLog: '', names: {}, lines, drops };
  const step = (index, command) => ({
    kind: 'step',
    resource: 'Box',
    path: ['AWS::CloudFormation::Init', 'config', 'commands', `c${index}`],
    title: `command c${index}`,
    state: 'started',
    command,
    at: now,
  });
  const texts = commands.map(({ text }) => text);
  if (place === 'one step') events.push(step(0, texts.join('\n')));
  for (const [index, { text, meets, prints, status, ms }] of commands.entries()) {
    const isLast = index === commands.length - 1;
    if (place === 'bash') lines.push({ line: index + 2, at: now });
    if (place === 'steps') {
      printed.length = 0;
      events.push(step(index, text));
    }
    snapshot.runningSince = now;
    for (const { kind, ...met } of meets) {
      const connection = { from: '10.0.0.4', protocol: 'tcp', peer: met.to, toAws: false, groupIds: ['sg-1'] };
      if (kind === 'drop') drops.push({ ...connection, ...met, attempts: [now + 1] });
      else events.push({ kind, ...met, at: now + 1 });
    }
    now += ms;
    if (prints) printed.push(prints);
    if (isLast && running) break;
    if (place.endsWith('bash') && status) events.push({ kind: 'script-error', line: index + 2, status, at: now });
    if (place === 'steps' && !isLast) events.push({ ...step(index), state: 'succeeded' });
    if (place.includes('step') && isLast) {
      const message = `Command failed. It exited with status ${status}.`;
      events.push({ ...step(place === 'steps' ? index : 0), state: 'failed', message, output: printed.join('\n') });
    }
    now += 1;
  }
  if (!running && signal) {
    if (place === 'bash') lines.push({ line: commands.length + 2, at: now });
    events.push({ kind: 'signal', failed: true, at: now + 100 });
  } else if (!running) events.push({ kind: 'cloud-init', state: 'finished', errors: [], at: now });
  const script = [...texts, signal].filter(Boolean);
  const userData = {
    bash: `#!/bin/bash\n${script.join('\n')}`,
    'untraced bash': `#!/bin/bash -v\n${script.join('\n')}`,
    sh: `#!/bin/sh\n${script.join('\n')}`,
    runcmd: `#cloud-config\npackages: [tree]\nruncmd:\n${script.map((text) => `  - ${JSON.stringify(text)}\n`).join('')}`,
  }[place];
  return {
    logicalId: 'Box',
    userData: userData ?? `#!/bin/bash\ncfn-init -r Box\n${SIGNAL}`,
    userDataOutput: userData ? printed.join('\n') : '',
    events: [...events, snapshot],
    wait: running || !signal ? 'timed-out' : 'failed',
  };
}

const PLACES = ['bash', 'untraced bash', 'sh', 'runcmd', 'steps', 'one step'];

test.each(['timeout 10 apt-get update', 'timeout 10 /opt/register'])('%s is explained by its drop', (text) => {
  for (const [noise, before] of Object.entries(NOISES)) {
    const facts = play('bash', [...before, does(text, [dropped('198.19.255.2', 80)], '', 124, 10_000)]);
    expect.soft(diagnoseBootstrap(facts).cause, noise).toBe('security-group');
  }
});

describe.each(PLACES)('in %s', (place) => {
  const ownFault = place.includes('step') ? 'command-failed' : 'user-data-failed';
  const afterEachNoise = (commands, options) =>
    Object.entries(NOISES).map(([noise, before]) => [
      noise,
      diagnoseBootstrap(play(place, [...before, ...commands], options)),
      before.length,
    ]);

  test.each(Object.entries(FAILURES))('%s has one cause', (name, [cause = ownFault, said, ...commands]) => {
    // A step that fails ends cfn-init, so no step follows it.
    const run = place === 'steps' && commands[0].status ? commands.slice(0, 1) : commands;
    for (const [noise, finding, skipped] of afterEachNoise(run)) {
      expect.soft(finding, noise).toMatchObject({ cause, message: expect.stringContaining(said) });
      if (place === 'bash')
        expect.soft(finding.scriptLine, noise).toBe(skipped + 2 + run.findIndex((each) => each.status));
      if (cause === 'unsupported') expect.soft(finding.message, noise).not.toContain('AWS refused');
    }
  });

  test.each(Object.entries(HANGS))('a time-out in %s has one cause', (name, [cause, running, command]) => {
    for (const [noise, finding] of afterEachNoise([command], { running }))
      expect.soft(finding.cause, noise).toBe(cause);
  });
});

test.each(['bash', 'sh', 'runcmd'])('silence in %s has one cause', (place) => {
  for (const [noise, before] of Object.entries(NOISES)) {
    const facts = play(place, [...before, does('echo done')], { signal: '' });
    expect.soft(diagnoseBootstrap(facts).cause, noise).toBe('no-signal');
  }
});

test('a signal that was dropped is named, and so is a guest that a probe found cut off', () => {
  const toAws = { ...dropped('198.19.255.2', 443), toAws: true };
  const silent = play('bash', [does(`${SIGNAL} || true`, [toAws])], { signal: '' });
  expect(diagnoseBootstrap(silent)).toMatchObject({ cause: 'security-group' });

  const sleeping = play('bash', [does('true', [toAws]), does('sleep 3600')], { running: 'sleep 3600' });
  expect(diagnoseBootstrap(sleeping)).toMatchObject({ cause: 'still-running', scriptLine: 3 });
  sleeping.events.at(-1).cutOff = true;
  expect(diagnoseBootstrap(sleeping)).toMatchObject({ cause: 'security-group' });
});

test.each([
  ['test -f /etc/app.conf || exit 1', 3],
  ['if [ ! -f /etc/app.conf ]; then\nexit 1', 3],
])('%j is the line at fault, and not a failure before it that did not matter', (text, scriptLine) => {
  const facts = play(
    'bash',
    [...NOISES['a download that the script goes on from'], ...text.split('\n').map((line) => does(line))],
    { signal: '' },
  );
  facts.events.at(-2).errors = ['Runparts: 1 failures (part-001)'];
  expect(diagnoseBootstrap(facts)).toMatchObject({ cause: 'user-data-failed', scriptLine });
});

test('without the trace, a download that was gone on from is not blamed for a later exit', () => {
  const commands = [...NOISES['a download that the script goes on from'], does('test -f /etc/app.conf || exit 1')];
  const facts = play('untraced bash', commands, { signal: '' });
  facts.events.at(-2).errors = ['scripts_user: Runparts: 1 failures (part-001)'];
  expect(diagnoseBootstrap(facts)).toMatchObject({ cause: 'user-data-failed', scriptLine: undefined });
});

test('a status that is kept in a variable leads back to its command', () => {
  const commands = [does('make', [], '', 2), does('status=$?'), does('rm /tmp/lock', [], '', 1)];
  expect(diagnoseBootstrap(play('bash', commands, { signal: 'cfn-signal -e $status' })).scriptLine).toBe(2);
});

test('a read without a token is warned of when nothing fails', () => {
  const facts = play('bash', [does(`echo $(curl -s ${IMDS}/instance-id) >page`, [tokenless('instance-id')])], {
    signal: '',
  });
  expect(oversightsOf(facts)).toEqual([expect.stringMatching(/meta-data\/instance-id.*IMDSv2/)]);
});

test('text that only mentions a command or -e does not make a download that was gone on from the cause', () => {
  const mentions = [does('echo "then; set -e"'), does('cat >/root/notes <<EOF\nset -e\nEOF')];
  const commands = [...mentions, ...NOISES['a download that the script goes on from'], FAILURES['a silent test'][2]];
  expect(diagnoseBootstrap(play('sh', commands)).cause).toBe('user-data-failed');
});

test('the line of a script in a MIME part is found in the user data', () => {
  const facts = play('bash', [...NOISES['a tolerated download'], FAILURES['a blocked download'][2]]);
  const userData = `Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/x-shellscript\n\n${facts.userData}\n--B--`;
  expect(diagnoseBootstrap({ ...facts, userData })).toMatchObject({
    cause: 'download-blocked',
    scriptLine: 8,
    message: expect.stringContaining('get.example.com/app.tgz`'),
  });
});

describe.each(['sh', 'one step'])('in %s, with -e', (place) => {
  const PING = 'curl -fsS https://ping.example.org/up';
  const causeAfter = (text) => {
    const probe = does(text, [blocked('ping.example.org')], unresolved('ping.example.org'));
    return diagnoseBootstrap(play(place, [does('set -e'), probe, FAILURES['a silent test'][2]])).cause;
  };

  test.each([
    `if ${PING}; then echo up; fi`,
    `set +e\n${PING}\nset -e`,
    `${PING} &`,
    `${PING} && echo up`,
    `${PING} || { echo offline; }`,
    `${PING} || echo "ping failed"`,
  ])('%j is gone on from', (text) => {
    expect(causeAfter(text)).toBe(place === 'sh' ? 'user-data-failed' : 'command-failed');
  });

  test.each([
    `if ! ${PING}; then exit 1; fi`,
    `${PING} || { echo offline; exit 1; }`,
    `${PING} -o /etc/app.conf && echo fetched`,
    `fetch() { ${PING}; }\nfetch`,
  ])('%j is the cause', (text) => {
    expect(causeAfter(text)).toBe('download-blocked');
  });
});
