import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { scratchStackyard } from '../support/stackyard.ts';
import { INIT, instance, SIGNAL } from './support.ts';

const yard = scratchStackyard({ STACKYARD_NO_BOOT: '1' });
afterAll(() => yard.dispose());

const SITE = instance({
  top: 'Parameters: {Key: {Type: String, NoEcho: true}, Page: {Type: String, Default: hello}}',
  init: `
    configSets: {both: [{ConfigSet: base}, app], base: [watch]}
    app:
      commands: {2_b: {command: date}, 10_a: {command: date, test: "true"}}
      files: {/srv/page: {content: !Ref Page}}
      packages: {yum: {httpd: []}}
    watch:
      services: {systemd: {cfn-hup: {ensureRunning: true}}}
      files:
        /etc/cfn/hooks.conf:
          content: "[again]\\ntriggers=post.update\\npath=Resources.Web.Metadata.AWS::CloudFormation::Init.app\\naction=date"`,
  script: ['#!/bin/bash', 'login ${Key}', `${INIT} -c both`, SIGNAL],
  more: `
    Address: {Type: AWS::EC2::EIP, Properties: {InstanceId: !Ref Web}}
    Queue: {Type: AWS::SQS::Queue, DeletionPolicy: Retain}
    Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: child.yaml}}`,
});
const CHILD = 'Resources: {Topic: {Type: AWS::SNS::Topic, Properties: {TopicName: one}}}';

async function plan(template = SITE, child = CHILD, ...flags) {
  yard.write('child.yaml', child);
  const { code, stdout, stderr } = await yard.cli(['plan', yard.write('site.yaml', template), '--json', ...flags]);
  expect(stdout, stderr).not.toMatch(/^$|swordfish/);
  return { code, ...JSON.parse(stdout) };
}

const effects = async (...args) => (await plan(...args)).changes.map(({ resource, effect }) => `${effect} ${resource}`);

test('a new stack is planned in order, with no server and no home', async () => {
  expect(await plan()).toMatchObject({ code: 0, operation: 'create', notes: ['No value is given for Key.'] });
  expect((await yard.cli(['plan', 'site.yaml', '-p', 'Key=swordfish'])).stdout).toMatchInlineSnapshot(`
    "site would be created in us-east-1.

    Wave 1
      Web    AWS::EC2::Instance
        gets a container
        user data: script
          $ login \${Key}
          $ /opt/aws/bin/cfn-init -v --stack \${AWS::StackName} --resource Web --region us-east-1 -c both
            configSet both
              config watch
                file /etc/cfn/hooks.conf
                service cfn-hup (start)
              config app
                yum install httpd
                file /srv/page
                command 10_a (only if its test passes)
                command 2_b
          $ /opt/aws/bin/cfn-signal -e $? --stack \${AWS::StackName} --resource Web --region us-east-1
        waits for 1 signal within PT5M
      Queue  AWS::SQS::Queue
      Child  AWS::CloudFormation::Stack  child.yaml
        Wave 1
          Topic  AWS::SNS::Topic
    Wave 2
      Address  AWS::EC2::EIP
    "
  `);
  expect(existsSync(yard.home)).toBe(false);
});

test('a template that would be refused fails the plan', async () => {
  expect(await plan(SITE.replace('!Ref Web', '!Ref Wed'))).toMatchObject({
    code: 1,
    waves: [],
    errors: [{ rule: 'unresolved-reference' }],
  });
  expect((await yard.cli(['plan', 'site.yaml'])).stdout).toContain('site would fail to be created');
});

test('an update says what becomes of each resource, and changes nothing', async () => {
  await plan();
  expect(await yard.up('site.yaml', '-p', 'Key=swordfish')).toMatchObject({ code: 0 });
  const before = (await yard.cli(['ls', '--json'])).stdout;
  expect(await plan()).toMatchObject({ code: 0, operation: 'update', changes: [] });
  expect(await effects(SITE, CHILD, '-p', 'Page=goodbye')).toEqual(['cfn-hup Web']);
  expect((await plan(SITE.replace('action=date', 'action=true'))).changes).toMatchObject([
    { effect: 'update', changed: ['Metadata'], message: expect.stringContaining('No cfn-hup hook') },
  ]);
  expect(await effects(SITE.replace('login', 'logon'))).toEqual(['interrupt Web']);
  expect(await effects(SITE.replace('ami-12345678', 'ami-87654321'))).toEqual(['replace Web', 'update Address']);
  expect(await effects(SITE.replace('Queue: ', 'Jobs: '))).toEqual(['add Jobs', 'remove Queue']);
  expect(await effects(SITE, CHILD.replace('one', 'two'))).toEqual(['update Child', 'replace Child/Topic']);
  expect((await yard.cli(['ls', '--json'])).stdout).toBe(before);
});

test("a stopped server's stacks are planned without starting it", async () => {
  await yard.cli(['stop']);
  const state = () => [readdirSync(yard.home), readFileSync(join(yard.home, 'store.db')).toString('hex')];
  const before = state();
  expect(await effects(SITE, CHILD, '-p', 'Page=goodbye')).toEqual(['cfn-hup Web']);
  expect(state()).toEqual(before);
});

test('a group rolls only for a new launch template version, and only under a policy', async () => {
  const group = (UpdatePolicy, InstanceType, Note) =>
    JSON.stringify({
      Resources: {
        Launch: {
          Type: 'AWS::EC2::LaunchTemplate',
          Metadata: { Note },
          Properties: { LaunchTemplateData: { ImageId: 'ami-12345678', InstanceType } },
        },
        Group: {
          Type: 'AWS::AutoScaling::AutoScalingGroup',
          UpdatePolicy,
          Properties: {
            MinSize: 1,
            MaxSize: 3,
            AvailabilityZones: ['us-east-1a'],
            LaunchTemplate: {
              LaunchTemplateId: { Ref: 'Launch' },
              Version: { 'Fn::GetAtt': 'Launch.LatestVersionNumber' },
            },
          },
        },
      },
    });
  const rolling = { AutoScalingRollingUpdate: { MaxBatchSize: 2 } };
  expect(await yard.up(yard.write('group.json', group(rolling, 't3.micro', 'a')))).toMatchObject({ code: 0 });
  const changes = async (...how) => (await plan(group(...how), CHILD, '--name', 'group')).changes;
  expect(await changes(rolling, 't3.micro', 'b')).toMatchObject([{ resource: 'Launch' }]);
  expect(await changes(rolling, 't3.small', 'a')).toMatchObject([
    {},
    { effect: 'roll', message: expect.stringContaining('2 at a time') },
  ]);
  expect(await changes({ AutoScalingReplacingUpdate: { WillReplace: true } }, 't3.small', 'a')).toMatchObject([
    {},
    { effect: 'roll', message: expect.stringContaining('whole new group') },
  ]);
  expect(await changes(undefined, 't3.small', 'a')).toMatchObject([{}, { resource: 'Group', effect: 'update' }]);
});
