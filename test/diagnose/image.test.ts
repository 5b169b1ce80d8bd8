import { expect, test } from 'vitest';
import { diagnoseBootstrap } from '../../src/diagnose/causes/bootstrap.ts';

const system = (distribution, release, variant = 'standard') => ({ system: { distribution, release, variant } });
const UBUNTU = system('ubuntu', '24.04');
const PLAYED_UBUNTU = { ...UBUNTU, substitute: 'Debian 12' };
const STAND_IN = { substitute: 'the Amazon Linux stand-in (Debian 12)' };
const AL2 = { ...system('amazon-linux', '2'), ...STAND_IN };
const ECS = { ...system('amazon-linux', '2023', 'ecs'), kind: 'vm' };
const AL2023 = system('amazon-linux', '2023');

/** Each line is its text, and what it prints and its status if it fails. */
function diagnose(image, ...lines) {
  const failures = lines.flatMap(([, , status], index) =>
    status ? { kind: 'script-error', line: index + 2, status, at: index * 10 + 15 } : [],
  );
  const trace = lines.map((_, index) => ({ line: index + 2, at: index * 10 + 10 }));
  const errors = lines.at(-1)[2] ? ['Runparts: 1 failures (part-001)'] : [];
  const { cause, message } = diagnoseBootstrap({
    logicalId: 'Box',
    userData: ['#!/bin/bash', ...lines.map(([text]) => text)].join('\n'),
    userDataOutput: lines.flatMap(([, prints]) => prints ?? []).join('\n'),
    wait: 'timed-out',
    events: [
      { kind: 'cloud-init', state: 'started', at: 1 },
      ...failures,
      { kind: 'cloud-init', state: 'finished', errors, at: 100 },
      { kind: 'snapshot', lines: trace, running: [], drops: [], at: 101 },
    ],
    ...image,
  });
  return `${cause}: ${message}`;
}

const notFound = (text) => [text, `part-001: line 2: ${text.split(' ')[0]}: command not found`, 127];
const noFile = (text) => [text, `part-001: line 2: ${text.split(' ')[0]}: No such file or directory`, 127];
const PIP = 'pip3 install aws-cfn-bootstrap';

test.each([
  [UBUNTU, [noFile('/opt/aws/bin/cfn-signal -e 0')], /^not-on-image: .*Ubuntu 24.04 has no helper scripts/],
  [
    UBUNTU,
    [notFound('cfn-signal -e 0'), ['echo done']],
    /^not-on-image: No signal got out. Ubuntu 24.04 has no helper/,
  ],
  [UBUNTU, [[PIP], noFile('/opt/aws/bin/cfn-signal -e 0')], /^not-on-image: .*in \/usr\/local\/bin/],
  [
    UBUNTU,
    [[PIP, 'error: externally-managed-environment', 1], notFound('cfn-signal -e 0')],
    /^not-on-image: .*were not installed.*line 2.*--break-system-packages/,
  ],
  [UBUNTU, [notFound(PIP), notFound('cfn-signal -e 0')], /^not-on-image: .*apt-get install -y python3-pip/],
  [UBUNTU, [notFound('aws s3 ls')], /^not-on-image: .*snap install aws-cli/],
  [
    PLAYED_UBUNTU,
    [['apt-get install -y awscli', "E: Package 'awscli' has no installation candidate", 100]],
    /^not-on-image: .*snap install aws-cli/,
  ],
  [AL2, [['service awslogs start', 'awslogs: unrecognized service', 1]], /^not-on-image: .*awslogsd/],
  [
    AL2023,
    [['dnf install -y curl', '- package curl-minimal-8.5.0 conflicts with curl provided by curl-8.5.0', 1]],
    /^not-on-image: .*--allowerasing/,
  ],
  [
    PLAYED_UBUNTU,
    [['apt-get install -y python3.12-venv', 'E: Unable to locate package python3.12-venv', 100]],
    /^substitute-image: .*Debian 12 plays Ubuntu 24.04/,
  ],
  [
    AL2,
    [['python job.py', "SyntaxError: Missing parentheses in call to 'print'.", 1]],
    /^substitute-image: .*Python 2/,
  ],
  [UBUNTU, [['snap install code', 'error: Stackyard cannot run snaps', 1]], /^substitute-image/],
  [ECS, [notFound('docker ps')], /^substitute-image: .*\(ECS-optimized\) has docker/],
  [
    ECS,
    [['systemctl start docker', 'Failed to start docker.service: Unit docker.service not found.', 5]],
    /^substitute-image: .*has docker/,
  ],
  [
    { kind: 'vm', isOwnDisk: true },
    [['mount -a', 'mount.nfs4: Connection refused', 32]],
    /^substitute-image: .*cannot mount EFS/,
  ],
  [UBUNTU, [notFound('ufw allow 80')], /^substitute-image: .*Ubuntu 24.04 has ufw/],
  // These are the template's own faults, on AWS too.
  [UBUNTU, [['apt-get install -y nope', 'E: Unable to locate package nope', 100]], /^user-data-failed/],
  [AL2, [['python3 job.py', "SyntaxError: Missing parentheses in call to 'print'.", 1]], /^user-data-failed/],
  [UBUNTU, [notFound('aws --version'), ['test -f /etc/app.conf', undefined, 1]], /^user-data-failed/],
])('%j with %j', (image, lines, expected) => {
  expect(diagnose(image, ...lines)).toMatch(expected);
});
