import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { S3 } from '@aws-sdk/client-s3';
import { SSM } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { association, CORE, IMAGES, lineOf, role, server, template } from '../support/managed-templates.ts';
import { startStackyard, until } from '../support/stackyard.ts';

// Commands and associations that really run, all on one guest but for the last test's.

const DOCUMENT = (last) => `Doc:
    Type: AWS::SSM::Document
    Properties:
      Content:
        schemaVersion: '2.2'
        parameters: {colour: {type: String, default: red}}
        mainSteps:
          - name: paint
            action: aws:runShellScript
            inputs:
              runCommand:
                - echo {{ colour }} >/srv/colour
                - |
                  set -e
                  ${last}
                  echo painted`;
const PERMISSIONS = role([CORE], ['s3:GetObject', 's3:ListBucket', 's3:PutObject', 'logs:*']);
const stack = (last, more = '') =>
  template(
    PERMISSIONS,
    server(),
    DOCUMENT(last),
    association({ name: '!Ref Doc', parameters: '{colour: [blue]}', more }),
  );

let [yard, ssm, s3, InstanceId] = [];
beforeAll(async () => {
  yard = await startStackyard();
  ssm = new SSM(yard.settings());
  s3 = new S3(yard.settings({ forcePathStyle: true }));
  await s3.createBucket({ Bucket: 'scripts' });
  const outcome = await yard.up(yard.write('managed.yaml', stack('true', 'WaitForSuccessTimeoutSeconds: 300')));
  expect(outcome, outcome.stderr).toMatchObject({ code: 0 });
  InstanceId = outcome.outputs.Id;
});
afterAll(() => yard.dispose());

const send = async (DocumentName, Parameters, more) =>
  (await ssm.sendCommand({ DocumentName, InstanceIds: [InstanceId], Parameters, ...more })).Command.CommandId;
const ended = (CommandId) =>
  until(async () => {
    const invocation = await ssm.getCommandInvocation({ CommandId, InstanceId });
    expect(invocation.Status).not.toMatch(/Pending|InProgress/);
    return invocation;
  });
const shell = async (commands, parameters, more) =>
  ended(await send('AWS-RunShellScript', { commands, ...parameters }, more));
const step = (name, runCommand, inputs) => ({ name, action: 'aws:runShellScript', inputs: { runCommand, ...inputs } });
async function runDocument(Name, ...mainSteps) {
  await ssm.createDocument({ Name, Content: JSON.stringify({ schemaVersion: '2.2', mainSteps }) });
  const { CommandId, Status } = await ended(await send(Name));
  const [{ CommandPlugins }] = (await ssm.listCommandInvocations({ CommandId, Details: true })).CommandInvocations;
  return [Status, ...CommandPlugins.map(({ Output }) => Output.trim())];
}

test("a script runs as the agent's do, after the association", async () => {
  expect(
    await shell([
      'cat /srv/colour',
      'echo "$(id -un) ${HOME-none} $PWD $AWS_SSM_INSTANCE_ID é"',
      'systemctl is-active amazon-ssm-agent',
      'echo oh >&2; exit 3',
    ]),
  ).toMatchObject({
    Status: 'Failed',
    ResponseCode: 3,
    StandardOutputContent: `blue\nroot none /usr/bin ${InstanceId} é\nactive\n`,
    StandardErrorContent: 'oh\nfailed to run commands: exit status 3',
  });
  expect((await ssm.describeInstanceInformation({})).InstanceInformationList).toMatchObject([
    { InstanceId, PingStatus: 'Online' },
  ]);
});

test('steps go on after a failure unless told to exit, and the final one always runs', async () => {
  expect(
    await runDocument(
      'flow',
      step('a', ['false']),
      step('b', ['echo b; exit 2'], { onFailure: 'exit' }),
      step('c', ['echo c']),
      step('d', ['echo d'], { finallyStep: true }),
    ),
  ).toEqual([
    'Failed',
    expect.stringContaining('exit status 1'),
    expect.stringMatching(/^b\n/),
    expect.stringContaining('skipped'),
    'd',
  ]);
});

test('a time-out and CancelCommand end a script, and what a script leaves running stays', async () => {
  expect(await shell(['sleep 600'], { executionTimeout: ['1'] })).toMatchObject({
    Status: 'TimedOut',
    StatusDetails: 'ExecutionTimedOut',
  });
  const CommandId = await send('AWS-RunShellScript', { commands: ['touch /run/begun; sleep 601'] });
  await until(async () => expect((await yard.sh(InstanceId, 'test -e /run/begun')).code).toBe(0));
  await ssm.cancelCommand({ CommandId });
  expect((await ended(CommandId)).Status).toBe('Cancelled');
  await shell(['nohup sleep 602 >/dev/null 2>&1 &']);
  expect((await yard.sh(InstanceId, 'pgrep -ax sleep')).stdout.match(/60\d$/gm)).toEqual(['602']);
});

test('a folder comes from S3 with the role, and the output goes to S3 and Logs', async () => {
  await s3.putObject({ Bucket: 'scripts', Key: 'app/set up.sh', Body: '#!/bin/sh\ncat conf/name\n' });
  await s3.putObject({ Bucket: 'scripts', Key: 'app/conf/name', Body: 'kiosk\n' });
  const from = (path) => ({ sourceType: ['S3'], sourceInfo: [JSON.stringify({ path })], commandLine: ["'set up.sh'"] });
  const output = {
    OutputS3BucketName: 'scripts',
    OutputS3KeyPrefix: 'out',
    CloudWatchOutputConfig: { CloudWatchOutputEnabled: true },
  };
  const { Status, CommandId } = await ended(
    await send('AWS-RunRemoteScript', from('https://scripts.s3.amazonaws.com/app'), output),
  );
  expect(Status).toBe('Success');
  const { Body } = await s3.getObject({
    Bucket: 'scripts',
    Key: `out/${CommandId}/${InstanceId}/awsrunShellScript/runShellScript/stdout`,
  });
  expect(await Body.transformToString()).toBe('kiosk\n');
  const stream = {
    logGroupName: '/aws/ssm/AWS-RunRemoteScript',
    logStreamName: `${CommandId}/${InstanceId}/runShellScript/stdout`,
  };
  expect((await new CloudWatchLogs(yard.settings()).getLogEvents(stream)).events).toMatchObject([
    { message: 'kiosk\n' },
  ]);
  expect(
    (await ended(await send('AWS-RunRemoteScript', from('https://scripts.s3.amazonaws.com/absent.sh')))).Status,
  ).toBe('Failed');
});

test('a step runs once across a killed server, and again after the reboot that status 194 asks for', async () => {
  const CommandId = await send('AWS-RunShellScript', {
    commands: [
      'echo run',
      '[ ! -e /srv/rebooted ] || exec test ! -e /run/waiting',
      'touch /run/waiting /srv/rebooted',
      'until [ -e /run/go ]; do sleep 0.2; done',
      'exit 194',
    ],
  });
  await until(async () => expect((await yard.sh(InstanceId, 'test -e /run/waiting')).code).toBe(0));
  await yard.killAndServe();
  await yard.sh(InstanceId, 'touch /run/go');
  expect(await until(() => ended(CommandId))).toMatchObject({ Status: 'Success', StandardOutputContent: 'run\nrun\n' });
});

test('a failing step is traced to its line, though nothing waits for it', async () => {
  const text = stack('git clone /srv/app');
  expect(await yard.up(yard.write('managed.yaml', text))).toMatchObject({
    code: 1,
    status: 'UPDATE_COMPLETE',
    diagnosis: [
      {
        resource: 'Setup',
        cause: 'not-on-image',
        line: lineOf(text, 'git clone'),
        message: expect.stringMatching(
          /The step paint of Doc failed at its line 3, `git clone \/srv\/app`, with status 127.*has no git/,
        ),
      },
    ],
  });
});

test('the failure is in the timeline and the logs, and holds until the association runs again', async () => {
  const { origin, hash } = new URL((await yard.cli(['console', '--print'])).stdout);
  const headers = { authorization: `Bearer ${hash.replace('#token=', '')}` };
  const { spans } = await (await fetch(`${origin}/_stackyard/api/console/timeline?name=managed`, { headers })).json();
  expect(spans.find(({ label }) => label === 'Server').children).toMatchObject([
    { label: 'document Doc', children: [{ label: 'paint', state: 'failed' }] },
  ]);
  expect((await yard.cli(['logs', InstanceId])).stdout).toMatch(/==> Doc paint <==\n.*git: command not found/);

  await yard.sh(InstanceId, 'ln -s /bin/true /usr/bin/git');
  const [{ message }] = (await yard.up('managed.yaml')).diagnosis;
  await ssm.startAssociationsOnce({ AssociationIds: [/--association-ids ([\w-]+)/.exec(message)[1]] });
  expect(await yard.up('managed.yaml')).toMatchObject({ code: 0 });
});

test('a stopped agent takes no commands, and one from its RPM does', async () => {
  await yard.sh(InstanceId, 'systemctl stop amazon-ssm-agent');
  await until(() =>
    expect(send('AWS-RunShellScript', { commands: ['true'] })).rejects.toMatchObject({ name: 'InvalidInstanceId' }),
  );
  expect((await yard.cli(['why', 'managed', '--json'])).stdout).toContain('Its SSM agent is not running');
  const rpm = 'https://s3.amazonaws.com/ec2-downloads-windows/SSMAgent/latest/linux_amd64/amazon-ssm-agent.rpm';
  expect(await yard.sh(InstanceId, `yum remove -y amazon-ssm-agent && yum install -y ${rpm}`)).toMatchObject({
    code: 0,
  });
  expect((await shell(['true'])).Status).toBe('Success');
});

test('Ubuntu has the agent as a snap, and the line that fails in dash is found', async () => {
  const parameters =
    '\n        commands:\n          - snap services amazon-ssm-agent\n          - source /etc/profile\n';
  const text = template(
    role(),
    server(IMAGES.ubuntu),
    association({ parameters, more: 'WaitForSuccessTimeoutSeconds: 300' }),
  );
  expect(await yard.up(yard.write('ubuntu.yaml', text))).toMatchObject({
    status: 'ROLLBACK_COMPLETE',
    diagnosis: [{ line: lineOf(text, 'source /etc'), output: expect.stringContaining('enabled active') }],
  });
});
