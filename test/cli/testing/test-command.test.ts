import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { testingYard, verdicts } from './fixture.ts';

const TEMPLATE = `
Parameters:
  Word: {Type: String, Default: hello}
  Password: {Type: String, Default: default-password, NoEcho: true, MinLength: 10}
Resources:
  Kept: {Type: AWS::S3::Bucket, DeletionPolicy: Retain, Properties: {BucketName: fixed-name}}
Outputs:
  Word: {Value: !Ref Word}
  Leak: {Value: !Sub "mysql://root:\${Password}@db"}
  Imported: {Value: !ImportValue shared}
`;

const WAITING = `
Resources:
  Handle: {Type: AWS::CloudFormation::WaitConditionHandle}
  Wait: {Type: AWS::CloudFormation::WaitCondition, Properties: {Handle: !Ref Handle, Timeout: 600}}
`;

let yard;
beforeEach(() => {
  yard = testingYard({ STACKYARD_NO_BOOT: '1' });
  yard.write('web.yaml', TEMPLATE);
  yard.write('waiting.yaml', WAITING);
});
afterEach(async () => {
  expect(yard.caseHomes()).toEqual([]);
  await yard.dispose();
});

test("cases see neither one another nor the user's home, and a pair of files counts once", async () => {
  yard.write(
    'web.test.yaml',
    `cases:
  first: {given: {exports: {shared: one}}, outputs: {Imported: one, Word: {matches: ^hel+o$}}}
  second: {given: {exports: {shared: two}}, parameters: {Word: bye}, outputs: {Imported: two, Word: bye}}
  alone: {failure: {cause: missing-export, message: No export named shared}}`,
  );
  const result = await yard.test('web.test.yaml', './web.yaml');
  expect(result, JSON.stringify(result)).toMatchObject({ code: 0, passed: true });
  expect(result.cases.map(({ name }) => name)).toEqual(['web.yaml (first)', 'web.yaml (second)', 'web.yaml (alone)']);
  expect(new Set(result.stderr.match(/web-[\da-f]{6}/g)).size).toBe(3);
  expect((await yard.junit()).at(-1)).toEqual(['fails with missing-export']);
  expect(existsSync(yard.home)).toBe(false);
});

test('every check is reported, in valid XML and without secrets', async () => {
  yard.write(
    'web.test.yaml',
    String.raw`
given: {exports: {shared: 'x given-secret'}, secrets: {db: {password: given-secret}}}
cases:
  wrong:
    parameters: {Word: "]]> <&\0\uFFFF\e[31m", Password: 'very"secret<&'}
    outputs: {Word: plain, Wrod: x, Leak: {contains: 'very"secret<&!'}, Imported: y}
    http: [{output: Word, closed: true}]
  refused:
    parameters: {Password: too-short}
    commands: [run: mysql -ptoo-short]`,
  );
  const result = await yard.test('web.yaml');
  expect(result).toMatchObject({ code: 1, passed: false });
  expect(result.cases.map(verdicts)).toEqual([
    [
      ['deploys', 'passed'],
      ['output Word', 'failed', 'The value should be "plain".'],
      ['output Wrod', 'failed', 'The stack has no output Wrod. Did you mean Word?'],
      ['output Leak', 'failed', 'The value should contain "****!".'],
      ['output Imported', 'failed', 'The value should be "y".'],
      ['Word is closed', 'failed', 'This cannot be checked with --no-boot.'],
    ],
    [
      ['deploys', 'failed', expect.stringContaining('It failed')],
      ['$ mysql -p****', 'skipped', 'The deployment did not go as expected.'],
    ],
  ]);
  expect((await yard.junit())[1]).toEqual([
    'output Word',
    'failure',
    'web.test.yaml:6: The value should be "plain".\n  ]]> <&\uFFFD',
  ]);
  expect(JSON.stringify([result, yard.written()])).not.toMatch(/very|too-short|given-secret|default-password/);
});

test('an expected failure must happen, and in the way that is written', async () => {
  yard.write(
    'web.test.yaml',
    `cases:
  deploys: {given: {exports: {shared: x}}, failure: {cause: missing-export}}
  otherwise: {failure: {resource: Kept, cause: missing-export}}`,
  );
  expect((await yard.test('web.yaml')).cases.flatMap(verdicts)).toEqual([
    ['fails with missing-export', 'failed', 'It should fail, but it deployed.'],
    ['fails at Kept with missing-export', 'failed', 'It failed in another way: missing-export.'],
  ]);
});

test('a template without checks must deploy, and with no leniency', async () => {
  yard.write('plain.json', { Resources: { Queue: { Type: 'AWS::SQS::Queue' } } });
  const TopicArn = 'arn:aws:sns:us-east-1:999999999999:elsewhere';
  const Properties = { TopicArn, Protocol: 'email', Endpoint: 'ops@example.com' };
  yard.write('lenient.json', { Resources: { Mail: { Type: 'AWS::SNS::Subscription', Properties } } });
  const { code, stdout } = await yard.cli(['test', 'plain.json', 'lenient.json', '--junit', 'reports/a.xml']);
  expect(code).toBe(1);
  expect(stdout).toMatch(/PASS {2}plain.json.*FAIL {2}lenient.json.*FAIL {2}needs no leniency.*1 passed, 1 failed/s);
  expect(readFileSync(join(yard.folder, 'reports/a.xml'), 'utf8')).toContain('tests="3" failures="1" errors="0"');
});

test('a named leniency prints the line that allows it, and that line allows no other', async () => {
  yard.write(
    'early.yaml',
    `
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24}}
  Files: {Type: AWS::EFS::FileSystem}
  Target:
    Type: AWS::EFS::MountTarget
    Properties: {FileSystemId: !Ref Files, SubnetId: !Ref Subnet, SecurityGroups: [!GetAtt Vpc.DefaultSecurityGroup]}
  Box:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: ami-12345678
      SubnetId: !Ref Subnet
      UserData: {Fn::Base64: !Sub "#!/bin/sh\\nmount -t efs \${Files}:/ /mnt"}
`,
  );
  yard.write('early.test.yaml', 'cases: {other: {allow: [package-version]}, allowed: {allow: [early-mount]}}');
  const { stdout } = await yard.cli(['test', 'early.yaml']);
  expect(stdout).toMatch(/FAIL.*other.*allow: \[package-version, early-mount\].*PASS.*allowed.*1 passed, 1 failed/s);
});

test('a slip in any file is a usage error before anything is deployed', async () => {
  yard.write('web.test.yaml', 'output: {}');
  expect(await yard.cli(['test', 'waiting.yaml', 'web.yaml'])).toEqual({
    code: 2,
    stdout: '',
    stderr: 'stackyard: web.test.yaml:1: Unknown key output. Did you mean outputs?\n',
  });
  const lone = await yard.cli(['test', yard.write('lone.test.yaml', '')]);
  expect(lone).toMatchObject({ code: 2, stderr: expect.stringContaining('has no template beside it') });
  yard.write('slip.tests.yaml', 'outputs: {A: 1}');
  const slip = await yard.cli(['test', yard.write('slip.yaml', 'Resources: {Queue: {Type: AWS::SQS::Queue}}')]);
  expect(slip).toMatchObject({ code: 2, stderr: expect.stringContaining('Name it slip.test.yaml.') });
});

test('a deployment that outlasts its timeout is an error, and not the expected failure', async () => {
  yard.write('waiting.test.yaml', 'timeout: 1\nfailure: {resource: Wait}');
  expect((await yard.test('waiting.yaml')).cases.flatMap(verdicts)).toEqual([
    ['runs to its end', 'error', 'The deployment did not end in 1 s.'],
  ]);
});

test('SIGTERM ends the run, which still reports', async () => {
  const running = await yard.testUntil('WaitCondition  CREATE_IN_PROGRESS', 'waiting.yaml', 'web.yaml', '--jobs', '1');
  running.signal('SIGTERM');
  expect(await running.ended).toEqual([143, null]);
  expect(await yard.junit()).toEqual([
    ['runs to its end', 'error', 'The run was interrupted by SIGTERM.'],
    ['starts', 'error', 'The run was interrupted by SIGTERM.'],
  ]);
});

test('what a killed run left is cleared by the next', async () => {
  const running = await yard.testUntil('WaitCondition  CREATE_IN_PROGRESS', 'waiting.yaml');
  running.signal('SIGKILL');
  await running.ended;
  const { endpoint } = JSON.parse(readFileSync(join(yard.caseHomes()[0], 'server.json'), 'utf8'));
  await yard.test('web.yaml');
  await expect(fetch(endpoint)).rejects.toThrow();
});
