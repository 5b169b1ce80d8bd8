import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { STAND_IN } from '../support/guest-templates.ts';
import { startStackyard } from '../support/stackyard.ts';

// Each guest makes all kinds of harmless noise, and then fails in its own way. test/diagnose/noise.test.ts has the
// whole matrix.

const connect = (address) => `timeout 2 bash -c ': </dev/tcp/${address}'`;
const NOISE = [
  'getent hosts _http._tcp.example.org || true',
  'curl -fsS https://ping.example.org/up || true',
  'cfn-get-metadata --stack none --resource None --region us-east-1 || true',
  'curl -sf http://169.254.169.254/latest/meta-data/ami-id || true',
  `${connect('172.31.200.1/8125')} || true`,
];
const bash = (...lines) => ['#!/bin/bash -e', ...NOISE, ...lines].join('\n');
const runcmd = (line) =>
  `#cloud-config\nruncmd:\n${[...NOISE, line].map((each) => `  - ${JSON.stringify(each)}\n`).join('')}`;

/** User data or a command of cfn-init, then the cause, what its message has, and what its line has. */
const GUESTS = {
  Plain: [bash('yum install -y tree', 'ls /no/such'), 'user-data-failed', 'with status 2', 'UserData'],
  Blocked: [bash('curl -fsO https://get.example.com/a.tgz'), 'download-blocked', 'get.example.com/a.tgz=', 'UserData'],
  Dropped: [bash(connect('172.31.200.2/5432')), 'security-group', 'port 5432', '"Closed": {'],
  Refused: [bash('cfn-get-metadata --stack other --resource X'), 'call-refused', 'other', 'UserData'],
  Tokenless: [
    bash('me=$(curl -s http://169.254.169.254/latest/meta-data/instance-id)', 'test -n "$me"'),
    'metadata-refused',
    'IMDSv2',
    'UserData',
  ],
  Runcmd: [runcmd('ls /no/such'), 'user-data-failed', 'runcmd', 'UserData'],
  Step: [{ command: 'sleep 1; ls /no/such' }, 'command-failed', 'command last', '"last": {'],
  DroppedStep: [{ command: connect('172.31.200.2/5432') }, 'security-group', 'port 5432', '"Closed": {'],
};

function instance(logicalId, work) {
  const commands = { first: { command: NOISE.join('\n') }, last: work };
  const userData = work.command ? `#!/bin/bash\ncfn-init --stack noise --resource ${logicalId}` : work;
  return {
    Type: 'AWS::EC2::Instance',
    Metadata: work.command && { 'AWS::CloudFormation::Init': { config: { commands } } },
    Properties: {
      ImageId: STAND_IN,
      SecurityGroups: [{ Ref: 'Closed' }],
      MetadataOptions: { HttpTokens: 'required' },
      UserData: { 'Fn::Base64': userData },
    },
  };
}

let yard, file, outcome;
beforeAll(async () => {
  yard = await startStackyard();
  const web = (port) => ({ IpProtocol: 'tcp', FromPort: port, ToPort: port, CidrIp: '0.0.0.0/0' });
  const Properties = { GroupDescription: 'Only the web', SecurityGroupEgress: [web(80), web(443)] };
  const guests = Object.entries(GUESTS).map(([name, [work]]) => [name, instance(name, work)]);
  const Closed = { Type: 'AWS::EC2::SecurityGroup', Properties };
  file = yard.write('noise.json', { Resources: { Closed, ...Object.fromEntries(guests) } });
  outcome = await yard.up(file);
}, 600_000);
afterAll(() => yard.dispose());

test.each(Object.entries(GUESTS))('%s has its own cause', (name, [, cause, said, atLine]) => {
  const found = outcome.diagnosis.find(({ resource }) => resource === name);
  expect(found, outcome.stderr).toMatchObject({ cause, message: expect.stringContaining(said) });
  expect(readFileSync(file, 'utf8').split('\n')[found.line - 1]).toMatch(
    atLine === 'UserData' ? /UserData|Base64/ : atLine,
  );
});
