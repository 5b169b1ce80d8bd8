// The CloudWatch agent and awslogs, in two guests of one stack. The tests follow on from one another.
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { SSM } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { AWAITS_SIGNAL, DEBIAN, GET_HELPERS, STAND_IN } from '../support/guest-templates.ts';
import { scratchStackyard, until } from '../support/stackyard.ts';

const CTL = 'amazon-cloudwatch-agent-ctl';
const collecting = (collect_list, more = {}) =>
  JSON.stringify({ ...more, logs: { logs_collected: { files: { collect_list } } } });

function guest(name, ImageId, script) {
  const signal = `cfn-signal -e $? --stack \${AWS::StackName} --resource ${name} --region \${AWS::Region}`;
  const UserData = { 'Fn::Base64': { 'Fn::Sub': `#!/bin/bash -e\ntrap '${signal}' EXIT\ncd /tmp\n${script}\n` } };
  const Properties = { ImageId, UserData, IamInstanceProfile: { Ref: 'Profile' } };
  return { Type: 'AWS::EC2::Instance', Properties, ...AWAITS_SIGNAL };
}

const allowing = (Action, Resource) => ({ Effect: 'Allow', Action, Resource });
const Resources = {
  Role: {
    Type: 'AWS::IAM::Role',
    Properties: {
      AssumeRolePolicyDocument: {
        Statement: [{ Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service: 'ec2.amazonaws.com' } }],
      },
      ManagedPolicyArns: ['arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore'],
      Policies: [
        {
          PolicyName: 'logs',
          PolicyDocument: {
            Statement: [allowing('logs:*', 'arn:aws:logs:*:*:log-group:app*')],
          },
        },
      ],
    },
  },
  Profile: { Type: 'AWS::IAM::InstanceProfile', Properties: { Roles: [{ Ref: 'Role' }] } },
  Settings: {
    Type: 'AWS::SSM::Parameter',
    Properties: {
      Type: 'String',
      Value: collecting(
        [
          { file_path: '/var/log/app*.log', log_group_name: 'app', retention_in_days: 7 },
          { file_path: '/var/log/app.log', log_group_name: 'forbidden' },
          { file_path: '/etc/shadow', log_group_name: 'app-private' },
        ],
        { agent: { run_as_user: 'cwagent' } },
      ),
    },
  },
  Debian: guest(
    'Debian',
    DEBIAN,
    `${GET_HELPERS}; echo first >/var/log/app.log
    curl -fsSO https://amazoncloudwatch-agent.s3.amazonaws.com/debian/amd64/latest/amazon-cloudwatch-agent.deb
    dpkg -i -E amazon-cloudwatch-agent.deb; ${CTL} -a fetch-config -m ec2 -s -c ssm:\${Settings}`,
  ),
  Amazon: guest(
    'Amazon',
    STAND_IN,
    `curl -fsS -o cw.rpm https://s3.amazonaws.com/amazoncloudwatch-agent/amazon_linux/amd64/latest/amazon-cloudwatch-agent.rpm
    rpm -U cw.rpm; yum -y install awslogs; echo old >/var/log/old.log
    printf '[general]\n[old]\nfile=/var/log/old.log\nlog_group_name=app-old\nlog_stream_name={hostname}\n' >/etc/awslogs/awslogs.conf
    systemctl start awslogsd`,
  ),
};

const yard = scratchStackyard();
let logs, outcome;
const messages = async (logGroupName) =>
  (await logs.filterLogEvents({ logGroupName })).events.map(({ message }) => message);

beforeAll(async () => {
  await yard.serve();
  logs = new CloudWatchLogs(yard.settings());
  outcome = await yard.up(yard.write('app.json', { Resources }));
});
afterAll(() => yard.dispose());

test('both agents ship with no leniency, and say what they may not do', async () => {
  expect(outcome.code, outcome.stderr).toBe(0);
  expect(outcome.warnings.filter((warning) => /agent|awslogs|service/i.test(warning))).toEqual([
    expect.stringMatching(/^Debian: .*does not ship to forbidden: .*not authorized to perform: logs:PutLogEvents/),
    expect.stringMatching(/^Debian: .*run_as_user, cwagent, cannot read .*\/etc\/shadow/),
  ]);
  expect(await messages('app-old')).toEqual(['old']);
  expect((await logs.describeLogGroups({})).logGroups[0]).toMatchObject({ logGroupName: 'app', retentionInDays: 7 });
  expect((await logs.describeLogStreams({ logGroupName: 'app' })).logStreams[0].logStreamName).toMatch(/^i-/);
});

test('each line is sent once, across a rotation and a restart', async () => {
  await yard.sh('app/Amazon', 'echo more >>/var/log/old.log');
  await until(async () => expect(await messages('app-old')).toEqual(['old', 'more']));
  await yard.sh('app/Amazon', 'mv /var/log/old.log /tmp; echo new >/var/log/old.log; systemctl restart awslogsd');
  await until(async () => expect(await messages('app-old')).toEqual(['old', 'more', 'new']));
});

test('a refused configuration fails and changes nothing, and one that is not JSON passes as on AWS', async () => {
  const fetch = (text) =>
    yard.sh('app/Amazon', `echo '${text}' >/tmp/c.json; ${CTL} -a fetch-config -s -c file:/tmp/c.json`);
  const status = async (target) => JSON.parse((await yard.sh(target, `${CTL} -a status`)).stdout);
  expect(await fetch(collecting([{ path: '/a' }]))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('collect_list/0 | Error : Additional property path is not allowed'),
  });
  expect((await fetch('{"metrics":{"metrics_collected":{"collectd":{}}}}')).stderr).toContain('types.db: no such file');
  expect(await status('app/Amazon')).toMatchObject({ status: 'stopped', configstatus: 'not configured' });
  expect(await fetch('{')).toMatchObject({ code: 0, stderr: expect.stringContaining('is not JSON') });
  expect(await status('app/Amazon')).toMatchObject({ status: 'running', starttime: expect.stringMatching(/^2/) });
});

test('appending adds files, and removing the package stops the agent', async () => {
  const more = collecting([{ file_path: '/etc/debian_version', log_group_name: 'app-more' }]);
  await yard.sh(
    'app/Debian',
    `echo second >>/var/log/app.log; echo '${more}' >/tmp/more.json; ${CTL} -a append-config -s -c file:/tmp/more.json`,
  );
  expect(await messages('app')).toEqual(['first', 'second']);
  expect(await messages('app-more')).toHaveLength(1);
  const removal = 'dpkg -r amazon-cloudwatch-agent >&2; systemctl is-active amazon-cloudwatch-agent';
  expect((await yard.sh('app/Debian', removal)).stdout).toBe('inactive\n');
});

test("Systems Manager's documents remove, install and configure the agent", async () => {
  const ssm = new SSM(yard.settings());
  const InstanceId = (await yard.sh('app/Amazon', 'cat /var/lib/cloud/data/instance-id')).stdout.trim();
  async function run(DocumentName, values) {
    const Parameters = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, [value]]));
    const { CommandId } = (await ssm.sendCommand({ DocumentName, Parameters, InstanceIds: [InstanceId] })).Command;
    return until(async () => {
      const { Status } = (await ssm.listCommandInvocations({ CommandId })).CommandInvocations[0];
      expect(Status).toMatch(/Success|Failed/);
      return Status;
    });
  }
  const Value = collecting([{ file_path: '/var/log/old.log', log_group_name: 'app-managed' }]);
  await ssm.putParameter({ Name: 'managed', Type: 'String', Value });
  const configure = () => run('AmazonCloudWatch-ManageAgent', { optionalConfigurationLocation: 'managed' });
  const change = (action) => run('AWS-ConfigureAWSPackage', { action, name: 'AmazonCloudWatchAgent' });
  expect([await change('Uninstall'), await configure()]).toEqual(['Success', 'Failed']);
  expect([await change('Install'), await configure()]).toEqual(['Success', 'Success']);
  expect(await messages('app-managed')).toEqual(['new']);
});
