import { describe, expect, test } from 'vitest';
import { diagnoseBootstrap } from '../../src/diagnose/causes/bootstrap.ts';
import { droppedTraffic } from '../../src/diagnose/causes/drops.ts';
import { oversightsOf } from '../../src/diagnose/causes/oversights.ts';
import { explainProvider } from '../../src/diagnose/causes/providers.ts';
import { withUnaskedSignalExcused } from '../../src/diagnose/causes/uncounted-signals.ts';

const booted = (userData, wait) => ({
  logicalId: 'Box',
  userData,
  wait,
  userDataOutput: '',
  events: [{ kind: 'cloud-init', state: 'finished' }],
});

test.each(['8080', 'Role=web\r\nPort = 80\r\n', 'cluster: blue', '{ "role": "web" }', '[settings]\nname = "a b"'])(
  'the data %j passes with a warning, unless a signal is awaited',
  (userData) => {
    expect(diagnoseBootstrap(booted(userData))).toBeUndefined();
    expect(oversightsOf(booted(userData))).toEqual([expect.stringContaining('only data')]);
    expect(diagnoseBootstrap(booted(userData, 'timed-out'))).toMatchObject({ cause: 'not-a-script' });
  },
);

test.each(['yum install -y httpd', 'PORT=80\nservice httpd start', '\ufeff#!/bin/bash\nreboot', '"#!/bin/sh\\n"'])(
  '%j is a script that does not run',
  (userData) => {
    expect(diagnoseBootstrap(booted(userData))).toMatchObject({ cause: 'not-a-script' });
  },
);

test.each(['<powershell>\nRestart-Computer\n</powershell>', '\r\n<script>\r\necho hi\r\n</script>', 'version: 1.1'])(
  '%j is for Windows, and does not pass',
  (userData) => {
    expect(diagnoseBootstrap(booted(userData))).toMatchObject({
      cause: 'unsupported',
      message: expect.stringContaining('Linux only'),
    });
  },
);

const FETCH = 'curl -fO https://downloads.example.com/agent.tgz';
const BLOCKED = [
  { kind: 'blocked', host: 'downloads.example.com' },
  { kind: 'script-error', line: 2, status: 6 },
];

function failedCommand(output) {
  const step = { kind: 'step', state: 'failed', path: ['Init', 'config', 'commands', 'a'], title: 'command a', output };
  const started = { ...step, state: 'started' };
  const facts = booted(`#!/bin/bash\n${FETCH}\ncfn-init -r Box\ncfn-signal -e $?`, 'failed');
  return diagnoseBootstrap({ ...facts, events: [...BLOCKED, started, step] });
}

test('a step that misses a command is shown with the download that failed before it', () => {
  expect(failedCommand('sh: agent: not found').message).toMatch(
    /command a: .* Before that, the user data failed at its line 2, `curl .* --mirror https:\/\/downloads\.example\.com\/agent\.tgz=PATH/,
  );
  expect(failedCommand('agent: bad flag')).toMatchObject({
    cause: 'command-failed',
    message: expect.not.stringContaining('download'),
  });
});

test.each(['timed-out', undefined])('nothing is said of what AWS would do after a download that we blocked', (wait) => {
  const events = [...BLOCKED, { kind: 'cloud-init', state: 'finished', errors: ['failed'] }];
  const { cause, message } = diagnoseBootstrap({ ...booted(`#!/bin/bash -e\n${FETCH}\ncfn-signal`, wait), events });
  expect(cause).toBe('download-blocked');
  expect(message).not.toContain('AWS would');
});

test("a command that misses a volume's device meets our limit, unless AWS would have no such volume either", () => {
  const facts = {
    ...booted('#!/bin/bash -e\nblkid /dev/xvdf\ncfn-signal -e $?', 'failed'),
    events: [
      { kind: 'script-error', line: 2, status: 2 },
      {
        kind: 'cloud-init',
        state: 'finished',
        errors: ['Failed running /var/lib/cloud/instance/scripts/part-001 [2]'],
      },
    ],
  };
  expect(diagnoseBootstrap({ ...facts, hasDataVolume: true })).toMatchObject({ cause: 'guest-limit', scriptLine: 2 });
  expect(diagnoseBootstrap(facts).cause).not.toBe('guest-limit');
});

test('a script that pauses meets that limit only if each of its loops waits for a device', () => {
  const waiting = (...conditions) => ({
    ...booted(
      ['#!/bin/bash', ...conditions.map((each) => `until ${each}; do\n  sleep 1\ndone`)].join('\n'),
      'timed-out',
    ),
    hasDataVolume: true,
    events: [
      { kind: 'cloud-init', state: 'started' },
      { kind: 'snapshot', running: ['sleep 1'], drops: [] },
    ],
  });
  expect(diagnoseBootstrap(waiting('[ -e /dev/sdf ]')).cause).toBe('guest-limit');
  expect(diagnoseBootstrap(waiting('[ -e /dev/sdf ]', '[ -e /tmp/ready ]')).cause).toBe('still-running');
});

describe('a signal that nothing waits for', () => {
  const refusal = { code: 'ValidationError', message: 'Stack s is in CREATE_COMPLETE state and cannot be signaled' };
  const signalled = (script, line, failed = false) =>
    withUnaskedSignalExcused({
      ...booted(`#!/bin/bash\n${script}\n`),
      events: [
        { kind: 'signal', failed, refusal, at: 1 },
        { kind: 'script-error', line, status: 1, at: 2 },
        { kind: 'cloud-init', state: 'finished', errors: ["('scripts-user', RuntimeError('Runparts'))"], at: 3 },
      ],
    });

  test('is only a warning at the end of the script', () => {
    const facts = signalled('touch /ready\ncfn-signal -e $? \\\n  --stack s\n# The end', 3);
    expect(diagnoseBootstrap(facts)).toBeUndefined();
    expect(oversightsOf(facts)).toEqual([expect.stringContaining('no CreationPolicy')]);
  });

  test.each([
    ['work that it cut short', 'set -e\ncfn-signal\ntouch /ready', 3, false],
    ['work before a second signal', 'set -e\ncfn-signal\ntouch /ready\ncfn-signal', 3, false],
    ['a later failure', 'cfn-signal\nls /missing', 3, false],
    ['the failure that it tells of', 'ls /missing\ncfn-signal -e $?', 3, true],
  ])('does not hide %s', (_, ...run) => {
    expect(diagnoseBootstrap(signalled(...run))).toMatchObject({ cause: 'user-data-failed' });
  });
});

test.each([
  ['tgw-0a1b2c3d', 'unsupported', "Stackyard's limit"],
  ['rtb-0a1b2c3d', 'no-route', 'no route onward'],
  ['nat-0a1b2c3d', 'no-route', 'gone'],
])('traffic that ends at %s has the cause %s', (targetId, cause, words) => {
  const drop = {
    by: 'dead-end',
    protocol: 'tcp',
    groupIds: [],
    routeTableId: 'rtb-1',
    destination: '0.0.0.0/0',
    targetId,
  };
  expect(droppedTraffic([{ drops: [drop], names: {} }])).toMatchObject({
    cause,
    message: expect.stringContaining(words),
  });
});

test.each([
  ['UnboundLocalError', "cannot access local variable 'found'", 'unsupported'],
  ['KeyError', "'Size'", 'function-failed'],
])('a provider that catches a limit of ours, and then raises %s', (errorType, errorMessage, cause) => {
  const invocation = {
    outcome: { kind: 'failed', error: { errorType, errorMessage, trace: [] } },
    obstacles: [
      { kind: 'refused', code: 'InvalidAction', message: 'The action ds:Describe is not implemented by Stackyard.' },
    ],
  };
  expect(explainProvider({ invocation, name: 'Finder', log: '', template: '' }).cause).toBe(cause);
});
