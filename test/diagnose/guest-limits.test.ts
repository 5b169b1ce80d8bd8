import { expect, test } from 'vitest';
import { memoryOf } from '../../src/aws/ec2/memory.ts';
import { diagnoseBootstrap } from '../../src/diagnose/causes/bootstrap.ts';

const GIB = 2 ** 30;

const failing = (userDataOutput, { status = 1, memoryKills = 0, ...facts } = {}) =>
  diagnoseBootstrap({
    logicalId: 'Box',
    userData: '#!/bin/bash -e\nbash /opt/downloaded.sh',
    userDataOutput,
    memory: { type: 't3.micro', mib: 1024 },
    events: [
      { kind: 'script-error', line: 2, status },
      { kind: 'cloud-init', state: 'finished', errors: ['Failed running /var/lib/cloud/instance/scripts/part-001'] },
      { kind: 'snapshot', running: [], drops: [], serviceLog: '', memoryKills },
    ],
    ...facts,
  });

test.each([
  ['t2.micro', { mib: 1024 }],
  ['m1.small', { mib: 1740 }],
  ['c9g.large', { mib: 4096 }],
  ['r5.4xlarge', { mib: 12288, cappedFromMib: 131072 }],
  ['z99.huge', { mib: 12288 }],
])('the memory of %s on a host with 16 GiB', (type, memory) => {
  expect(memoryOf(type, 16 * GIB)).toEqual(memory);
});

test('a command that the kernel killed ran out of memory, which is our limit only if the type was capped', () => {
  const killed = { status: 137, memoryKills: 1 };
  expect(failing('', killed)).toMatchObject({
    cause: 'out-of-memory',
    message: expect.stringContaining('t3.micro has 1 GiB'),
  });
  expect(failing('', { status: 137 }).cause).toBe('user-data-failed');
  const memory = { type: 'r5.large', mib: 6144, cappedFromMib: 16384 };
  expect(failing('', { ...killed, memory })).toMatchObject({
    cause: 'host',
    message: expect.stringContaining('only 6 GiB'),
  });
});

test('a process that was killed elsewhere is mentioned, and is not the cause', () => {
  expect(failing('ls: no such file', { memoryKills: 1 })).toMatchObject({
    cause: 'user-data-failed',
    message: expect.stringContaining('also run out of memory'),
  });
});

test.each([
  'docker: Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?.',
  'swapon: /swapfile: swapon failed: Operation not permitted',
  'mount: /mnt: permission denied.\n       dmesg(1) may have more information after failed mount system call.',
  'downloaded.sh: line 3: /proc/sys/vm/swappiness: Read-only file system',
])('a download that ends with "%s" met a limit, in a container only', (words) => {
  expect(failing(words)).toMatchObject({ cause: 'guest-limit', message: expect.stringContaining('--guests vm') });
  expect(failing(words, { kind: 'vm' })).toMatchObject({
    cause: 'user-data-failed',
    message: expect.not.stringContaining('container'),
  });
});

test("a program's own time-out may be due to an emulated processor", () => {
  const handshake =
    'docker: Error response from daemon: Get "https://public.ecr.aws/v2/": net/http: TLS handshake timeout.';
  const unit = 'Job for app.service failed because a timeout was exceeded.';
  const emulated = { kind: 'vm', usesKvm: false };
  const message = expect.stringContaining('the processor is emulated');
  expect(failing(handshake, emulated)).toMatchObject({ cause: 'host', message });
  expect(failing(unit, emulated)).toMatchObject({ cause: 'user-data-failed', message });
  for (const finding of [
    failing(handshake),
    failing(handshake, { kind: 'vm', usesKvm: true }),
    failing(`${handshake}\nretrying\npulled\nls: no such file`, emulated),
  ]) {
    expect(finding).toMatchObject({ cause: 'user-data-failed', message: expect.not.stringContaining('emulated') });
  }
});

test('a refusal that the script got past is not the cause', () => {
  const later = '\none\ntwo\nthree\nls: no such file';
  expect(failing(`sysctl: permission denied on key "vm.x"${later}`).message).not.toContain('--guests');
  expect(failing(`swapon: /s: swapon failed: Operation not permitted${later}`)).toMatchObject({
    cause: 'user-data-failed',
    message: expect.stringContaining('cannot swap'),
  });
});

test.each([[[]], [[{ kind: 'interruption', what: 'crashed' }]]])(
  'a machine that does not boot on KVM, with %j, is told how to emulate',
  (events) => {
    const diagnose = (usesKvm) =>
      diagnoseBootstrap({ logicalId: 'Box', userData: '', userDataOutput: '', wait: 'timed-out', usesKvm, events })
        .message;
    expect(diagnose(true)).toContain('STACKYARD_KVM=off');
    expect(diagnose(false)).not.toContain('KVM');
  },
);
