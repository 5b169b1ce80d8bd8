import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { testingYard, verdicts } from './fixture.ts';

const NETWORK = `
Parameters:
  Cidr: {Type: String}
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: !Ref Cidr}}
Outputs:
  Vpc: {Value: !Ref Vpc, Export: {Name: !Sub "\${AWS::StackName}-VpcId"}}
`;

const APP = `
Resources:
  Group: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: app, VpcId: !ImportValue network-VpcId}}
  Queues: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: parts/queues.yaml}}
`;

const QUEUES = `
Resources:
  Jobs: {Type: AWS::SQS::Queue, Properties: {QueueName: jobs}}
  Old: {Type: AWS::SQS::Queue}
`;

let yard;
beforeEach(() => {
  yard = testingYard({ STACKYARD_NO_BOOT: '1' });
});
afterEach(async () => {
  expect(yard.caseHomes()).toEqual([]);
  await yard.dispose();
});

const git = (...args) =>
  execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
    cwd: yard.folder,
    encoding: 'utf8',
  });
const summary = () => readFileSync(join(yard.folder, 'stackyard-results/summary.md'), 'utf8');

function commitRepository() {
  yard.write('templates/network.yaml', NETWORK);
  yard.write('templates/network.test.yaml', 'parameters: {Cidr: 10.0.0.0/16}');
  yard.write('templates/app.yaml', APP);
  yard.write('templates/parts/queues.yaml', QUEUES);
  git('init', '-q', '-b', 'main');
  git('add', 'templates');
  git('commit', '-qm', 'First');
}

test('--from updates the stacks of a commit to the working copy, and says what that replaces', async () => {
  commitRepository();
  yard.write('templates/parts/queues.yaml', QUEUES.replace('jobs', 'work').replace(/ {2}Old.*/, ''));
  yard.write('templates/topic.yaml', 'Resources: {Topic: {Type: AWS::SNS::Topic}}');
  const status = git('status', '--porcelain', 'templates');
  const { code, cases } = await yard.test('templates', '--from', 'main');
  expect(code, JSON.stringify(cases)).toBe(0);
  const [app, network, topic] = cases;
  expect(app.checks.map(({ name }) => name)).toEqual([
    'at main: needs templates/network.yaml as network',
    'at main: deploys',
    'needs templates/network.yaml as network',
    'updates from main',
  ]);
  expect(app.changes.map(({ action, resource }) => `${action} ${resource}`).sort()).toEqual([
    'removed Queues/Old',
    'replaced Queues/Jobs',
  ]);
  expect(network.changes).toEqual([]);
  expect(topic.notProved).toContain('No update was tried, because main does not have this template.');
  expect(summary()).toContain('- ` Replaced Queues/Jobs (AWS::SQS::Queue), in "updates from main" `');
  expect(git('status', '--porcelain', 'templates')).toBe(status);
});

test('--from fails a change to an export that is in use, which an empty account would accept', async () => {
  commitRepository();
  yard.write('templates/network.test.yaml', 'parameters: {Cidr: 10.1.0.0/16}');
  yard.write('templates/app.test.yaml', 'needs: [network.yaml]');
  const [{ checks }] = (await yard.test('templates/app.yaml', '--from', 'HEAD')).cases;
  expect(checks.map(({ status }) => status)).toEqual(['passed', 'passed', 'failed', 'skipped']);
  expect(checks[2].detail).toMatch(/network-VpcId.* in use/);
});

test('--from fails the removal of an export that is still imported', async () => {
  commitRepository();
  yard.write('templates/network.yaml', NETWORK.replace(/, Export.*/, '}'));
  const [app, network] = (await yard.test('templates', '--from', 'main')).cases;
  expect([app.passed, network.passed]).toEqual([false, true]);
  expect(app.checks.at(-1)).toMatchObject({
    name: 'updates templates/network.yaml, which main needs',
    detail: expect.stringMatching(/network-VpcId.* in use/),
  });
});

test("--from lists the instances that a group rolls, and a need's outputs feed parameters", async () => {
  const fleet = (size, sizes) => `
Parameters:
  Subnets: {Type: List<AWS::EC2::Subnet::Id>}
  Count: {Type: Number, AllowedValues: [${sizes}]}
Resources:
  Template: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {ImageId: ami-0a1b2c3d, InstanceType: ${size}}}}
  Fleet:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy: {AutoScalingRollingUpdate: {}}
    Properties:
      MinSize: !Ref Count
      MaxSize: 3
      VPCZoneIdentifier: !Ref Subnets
      LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: !GetAtt Template.LatestVersionNumber}`;
  const checks = (counts) => `needs: [base.yaml]
parameters: {Subnets: [{stack: base, output: Subnet}]}
matrix: {parameters: {Count: [${counts}]}}`;
  yard.write(
    'templates/base.yaml',
    `Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24}}
Outputs: {Subnet: {Value: !Ref Subnet}}`,
  );
  yard.write('templates/fleet.yaml', fleet('t3.micro', '1'));
  yard.write('templates/fleet.test.yaml', checks('1'));
  commitRepository();
  yard.write('templates/fleet.yaml', fleet('t3.small', '1, 2'));
  yard.write('templates/fleet.test.yaml', checks('1, 2'));
  const { code, cases } = await yard.test('templates/fleet.yaml', '--from', 'main');
  expect(code, JSON.stringify(cases)).toBe(0);
  expect(cases.map(({ changes }) => changes)).toMatchObject([
    [{ action: 'replaced', resource: expect.stringMatching(/^Fleet\/i-/), type: 'AWS::EC2::Instance' }],
    [],
  ]);
  expect(cases[1].notProved).toContain('No update was tried, because this case is new and does not deploy at main.');
});

test('--from names the commit when that is at fault', async () => {
  yard.write('templates/app.yaml', APP);
  const outside = await yard.cli(['test', 'templates', '--from', 'main']);
  expect(outside).toMatchObject({ code: 2, stderr: expect.stringContaining('not a git repository') });
  commitRepository();
  const unknown = await yard.cli(['test', 'templates', '--from=--all']);
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('has no commit --all') });
  yard.write('templates/network.test.yaml', 'parameter: {}');
  git('commit', '-qam', 'Slip');
  rmSync(join(yard.folder, 'templates/network.test.yaml'));
  yard.write('stackyard-results/summary.md', '1 passed');
  const slip = await yard.cli(['test', 'templates', '--from', 'main']);
  expect(slip.stderr).toMatch(/^stackyard: At main: \S*templates\/network.test.yaml:1: Unknown key parameter/);
  expect(summary()).toBe('');
  expect(slip.stderr).not.toContain('stackyard-case');
});

test("objects follow the need that makes their bucket, and every stack's secrets are masked", async () => {
  yard.write(
    'store.yaml',
    `Parameters: {Password: {Type: String, NoEcho: true}}
Resources:
  Bucket: {Type: AWS::S3::Bucket, Properties: {BucketName: !Sub "parts-\${AWS::AccountId}"}}
  Copy: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !Sub "{{resolve:ssm:/colour}}"}}
Outputs: {Password: {Value: !Ref Password, Export: {Name: password}}}`,
  );
  yard.write(
    'app.yaml',
    `Resources:
  Part: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: "https://parts-123456789012.s3.amazonaws.com/queues.yaml"}}
  Key: {Type: AWS::SecretsManager::Secret, Properties: {SecretString: second-secret}}
Outputs: {Both: {Value: !Join [" ", [!ImportValue password, second-secret]]}}`,
  );
  yard.write('queues.yaml', QUEUES);
  yard.write(
    'app.test.yaml',
    `needs: [{template: store.yaml, name: shared, parameters: {Password: first-secret}}]
given: {ssmParameters: {/colour: blue}, buckets: {parts-123456789012: {objects: {queues.yaml: {file: queues.yaml}}}}}
outputs: {Both: "\`\`\` <b>"}`,
  );
  const result = await yard.test('app.yaml');
  expect(verdicts(result.cases[0]).map(([name, status]) => `${name} ${status}`)).toEqual([
    'needs store.yaml as shared passed',
    'deploys passed',
    'output Both failed',
  ]);
  expect(summary()).toContain(
    '````text\noutput Both\napp.test.yaml:3: The value should be "``` <b>".\n  **** ****\n````',
  );
  expect(JSON.stringify([result, yard.written()])).not.toMatch(/(first|second)-secret/);
});

test('a case goes on to its updates, and stops at one that fails', async () => {
  const template = (more) => `
Parameters: {Name: {Type: String}, Word: {Type: String, Default: hello}}
Resources: {Queue: {Type: AWS::SQS::Queue, Properties: {QueueName: !Ref Name${more}}}}
Outputs: {Said: {Value: !Sub "\${Word} \${Queue.QueueName}"}}`;
  yard.write('queue.yaml', template(''));
  yard.write('slow.yaml', template(', DelaySeconds: 5000'));
  yard.write(
    'queue.test.yaml',
    `parameters: {Name: one, Word: hi}
updates:
  - {parameters: {Name: two}, outputs: {Said: hi two}}
  - {template: slow.yaml}
  - {parameters: {Name: three}}`,
  );
  const [result] = (await yard.test('queue.yaml')).cases;
  expect(verdicts(result).map(([name, status]) => `${name} ${status}`)).toEqual([
    'deploys passed',
    'update 1: deploys passed',
    'update 1: output Said passed',
    'update 2: deploys failed',
    'update 3: deploys skipped',
  ]);
  expect(result.changes).toEqual([
    { action: 'replaced', resource: 'Queue', type: 'AWS::SQS::Queue', by: 'update 1: deploys' },
  ]);
  expect(result.diagnosis).toMatchObject([{ resource: 'Queue', file: expect.stringMatching(/slow.yaml$/) }]);
});

test('a pass says what it did not prove', async () => {
  yard.write(
    'web.yaml',
    `Resources:
  One: {Type: AWS::Athena::WorkGroup, Properties: {Name: one}}
  Two: {Type: AWS::Athena::WorkGroup, Properties: {Name: two}}
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16, EnableDnsSupport: false}}`,
  );
  yard.write('web.test.yaml', 'allow: dns-support');
  const { code, stdout } = await yard.cli(['test', 'web.yaml', '--region', 'eu-west-1']);
  expect(code, stdout).toBe(0);
  for (const report of [stdout, summary(), yard.written()['junit.xml']]) {
    expect(report).toMatch(
      /Not proved.*--no-boot.*One, Two: AWS::Athena::WorkGroup is only recorded.*\[dns-support\]/s,
    );
  }
});

test('the cases of a matrix run side by side, and their output does not interleave', async () => {
  yard.write(
    'slow.yaml',
    `Resources:
  Handle: {Type: AWS::CloudFormation::WaitConditionHandle}
  Wait: {Type: AWS::CloudFormation::WaitCondition, Properties: {Handle: !Ref Handle, Timeout: 600}}`,
  );
  yard.write('place.yaml', 'Resources: {Queue: {Type: AWS::SQS::Queue}}\nOutputs: {Region: {Value: !Ref AWS::Region}}');
  yard.write('place.test.yaml', 'matrix: {regions: [us-east-2, eu-west-1]}\noutputs: {Region: eu-west-1}');
  const running = await yard.testUntil('WaitCondition  CREATE_IN_PROGRESS', 'slow.yaml', 'place.yaml', '--jobs', '2');
  await expect.poll(() => Object.keys(yard.written())).toContainEqual(expect.stringContaining('3-place-eu-west-1'));
  expect(running.printed()).not.toContain('place');
  running.signal('SIGINT');
  expect(await running.ended).toEqual([130, null]);
  expect(running.printed()).toMatch(
    /Testing slow.*Testing place.yaml \(us-east-2\).*CREATE_COMPLETE.*Testing place.yaml \(eu-west-1\).*CREATE_COMPLETE/s,
  );
  expect((await yard.junit()).map(([name, verdict]) => [name, verdict ?? 'passed'].join(' '))).toEqual([
    'runs to its end error',
    'deploys passed',
    'output Region failure',
    'deploys passed',
    'output Region passed',
  ]);
});
