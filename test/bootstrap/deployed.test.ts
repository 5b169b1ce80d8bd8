import { expect, test } from 'vitest';
import { DeployedBootstrap } from '../../src/bootstrap/deployed.ts';

const init = (content) => ({ 'AWS::CloudFormation::Init': content });
const yum = (...names) => ({ packages: { yum: Object.fromEntries(names.map((name) => [name, []])) } });

const METADATA = {
  Box: init({
    configSets: { default: ['web'], data: ['db'], both: [{ ConfigSet: 'default' }, 'db'] },
    web: yum('php', 'httpd'),
    db: yum('mariadb', 'php'),
  }),
  Shared: init({ config: { packages: { apt: { 'g++': [], git: ['2.39'] }, python: { flask: [] } } } }),
  Odd: init({ config: yum('--nogpgcheck', 'https://example.com/a', 'a.rpm', './a', '@core', 'php*', 'vim-', 'a b') }),
  Broken: init({ configSets: { default: ['missing'] } }),
};

const HANDLE = 'https://cloudformation-waitcondition-us-east-1.s3.amazonaws.com/arn%3Aaws%3Astack/Handle?Expires=1';

function read(script, metadata = METADATA) {
  return new DeployedBootstrap({
    userData: Buffer.from(script.startsWith('#') ? script : `#!/bin/bash\n${script}`).toString('base64'),
    stack: { name: 's', id: 'arn:s' },
    ownMetadata: metadata.Box ? [metadata.Box] : [],
    metadataOf: (name) => metadata[name],
  });
}

test.each([
  ['cfn-init -v --stack s --resource Box --region r', ['yum:httpd', 'yum:php']],
  ['#!/bin/sh\r\n/opt/aws/bin/cfn-init -s s \\\r\n  -r Box -c data || exit', ['yum:mariadb', 'yum:php']],
  ['cfn-init -s arn:s --resource="Box" --configsets=both', ['yum:httpd', 'yum:mariadb', 'yum:php']],
  ["cfn-init -s s -r Box --configsets 'data,default'", ['yum:httpd', 'yum:mariadb', 'yum:php']],
  ['#cloud-config\nruncmd:\n  - ["cfn-init", "-s", "s", "-r", "Shared"]', ['apt:g++']],
  ['cfn-init -s s -r Shared && sh -c true', ['apt:g++']],
  ['SETS=data\ncfn-init -s s -r Box -c $SETS', ['yum:mariadb', 'yum:php']],
  ['true\n# cfn-init -s s -r Box\ncfn-signal --resource Box', []],
  ['echo cfn-init -s s -r Box', []],
  ['cfn-init -s another -r Box', []],
  ['cfn-init -s s -r Box -c $SETS', []],
  ['cfn-init -s s -r Odd', []],
  ['cfn-init -s s -r Broken', []],
  ['cfn-init -s s -r Absent', []],
])('%j has cfn-init install %j', (script, packages) => {
  expect(read(script).initPackages()).toEqual(packages);
});

const SIGNAL = 'cfn-signal -e 0 --stack s --resource Wait';

test.each([
  ['plainly', SIGNAL, true],
  ['through a variable', 'S=/opt/aws/bin/cfn-signal\n$S -e 0 --stack s --resource Wait', true],
  ['with its options in a variable', 'TO="--stack s --resource Wait"\ncfn-signal -e 0 $TO', true],
  ['with a name that only the guest knows', 'echo Wait >/r\ncfn-signal --stack s --resource $(cat /r)', true],
  ['in a trap', `done_() { ${SIGNAL}; }\ntrap done_ EXIT`, true],
  ['by the AWS CLI', 'aws cloudformation signal-resource --stack-name s --logical-resource-id Wait', true],
  ['in a unit', `cat >/etc/systemd/system/a.service <<EOF\nExecStart=${SIGNAL} $MORE\nEOF`, true],
  ['in Python', "#!/usr/bin/python3\nclient.signal_resource(\n  LogicalResourceId='Wait')", true],
  ['in a command of Init', 'cfn-init -s s -r Box', true],
  ['in an Init that nothing runs', 'true', false],
  ['in a comment', `true\n# ${SIGNAL}`, false],
  ['to another resource', 'echo Wait\ncfn-signal --stack s --resource Other', false],
])('a signal %s', (_, script, isSent) => {
  const Box = init({ config: { commands: { tell: { command: SIGNAL.split(' ') } } } });
  expect(read(script, { Box }).signalledResources().has('Wait')).toBe(isSent);
});

test.each([
  ['ID=$(aws ec2 describe-tags --output text)\ncfn-signal -e 0 --stack s --resource "$ID"', true],
  ['curl -o /opt/setup https://example.com/setup\nbash /opt/setup s', true],
  ['export STACK=s\ncurl https://example.com/setup | bash', true],
  ['curl https://example.com/setup | bash', true],
  [`curl https://example.com/setup | bash\n${SIGNAL}`, false],
  ['echo s >/etc/stack', false],
  [SIGNAL, false],
])('%j signals a resource that it does not name: %s', (script, isSent) => {
  expect(read(script).signalsUnnamed()).toBe(isSent);
});

test('a handle is found as it is, and in base64', () => {
  for (const written of [HANDLE, Buffer.from(HANDLE).toString('base64')]) {
    expect(read(`cfn-signal -e 0 '${written}'`).signalledHandles()).toEqual([HANDLE]);
  }
});
