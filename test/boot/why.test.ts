import { readFileSync } from 'node:fs';
import { CloudFormationClient, CreateStackCommand } from '@aws-sdk/client-cloudformation';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { AWAITS_SIGNAL, BOX, oneInstance } from '../support/guest-templates.ts';
import { startStackyard } from '../support/stackyard.ts';

// Each fact that a cause rests on, from a real guest. test/diagnose has the reasoning over them.

let yard;
beforeAll(async () => {
  yard = await startStackyard();
});
afterAll(() => yard.dispose());

const why = async (stack) => JSON.parse((await yard.cli(['why', stack, '--json'])).stdout);

function create(StackName, template) {
  const request = { StackName, TemplateBody: JSON.stringify(template, null, 2), Capabilities: ['CAPABILITY_IAM'] };
  return new CloudFormationClient(yard.settings()).send(new CreateStackCommand(request));
}

test('the line of user data that failed is found in a nested template, and again after the rollback', async () => {
  const child = yard.write(
    'child.yaml',
    `Resources:
  Box:
    Type: AWS::EC2::Instance
    CreationPolicy: { ResourceSignal: { Timeout: PT1H } }
    Properties:
      ImageId: ami-12345678
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash -xe
          mkdir /srv/app
          cp /srv/missing /srv/app
          cfn-signal -e $? ${BOX}
`,
  );
  const root = yard.write(
    'root.yaml',
    'Resources: { Web: { Type: AWS::CloudFormation::Stack, Properties: { TemplateURL: child.yaml } } }',
  );
  const result = await yard.up(root);
  expect(result).toMatchObject({ code: 1, status: 'ROLLBACK_COMPLETE' });
  expect(result.diagnosis).toMatchObject([{ resource: 'Web/Box', file: child, cause: 'user-data-failed' }]);
  const [{ line, message, output }] = result.diagnosis;
  expect(readFileSync(child, 'utf8').split('\n')[line - 1]).toContain('cp /srv/missing');
  expect(message).toMatch(/`cp \/srv\/missing \/srv\/app`, with status 1\. .*before cfn-signal/);
  expect(output).toMatch(/^\+ mkdir \/srv\/app\n\+ cp .*\ncp: cannot stat .*$/);
  expect((await why('root')).diagnosis).toEqual(result.diagnosis);
});

test('a denied download names the action and the resource, in a stack that the SDK deployed', async () => {
  const files = {
    '/srv/key': { source: { 'Fn::Sub': 'https://${Bucket}.s3.amazonaws.com/key' }, authentication: 'role' },
  };
  const template = oneInstance(`#!/bin/bash\ncfn-init ${BOX}\ncfn-signal -e $? ${BOX}\n`, {
    ...AWAITS_SIGNAL,
    Metadata: {
      'AWS::CloudFormation::Authentication': { role: { type: 'S3', roleName: { Ref: 'Role' } } },
      'AWS::CloudFormation::Init': { config: { files } },
    },
  });
  const trust = {
    Statement: [{ Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' }],
  };
  template.Resources.Box.Properties.IamInstanceProfile = { Ref: 'Profile' };
  template.Resources.Bucket = { Type: 'AWS::S3::Bucket' };
  template.Resources.Role = { Type: 'AWS::IAM::Role', Properties: { AssumeRolePolicyDocument: trust } };
  template.Resources.Profile = { Type: 'AWS::IAM::InstanceProfile', Properties: { Roles: [{ Ref: 'Role' }] } };
  await create('denied', template);
  await yard.settled('denied');

  const { stdout } = await yard.cli(['why', 'denied']);
  expect(stdout).toMatch(/^denied is in ROLLBACK_COMPLETE\.\n\nerror: Box: cfn-init failed at file \/srv\/key/);
  expect(stdout).toMatch(/not authorized to perform: s3:\w+ on resource: "arn:aws:s3:::denied-bucket-/);
  expect(stdout).toMatch(/^ {2}> +\d+ \| +"\/srv\/key": \{$/m);
});

test('a signal to the wrong region is named as that', async () => {
  const userData = '#!/bin/bash\ncfn-signal --stack ${AWS::StackName} --resource Box\n';
  const result = await yard.up(
    yard.write('astray.json', oneInstance(userData, AWAITS_SIGNAL)),
    '--region',
    'eu-west-1',
  );
  expect(result.diagnosis).toMatchObject([
    { cause: 'wrong-signal', message: expect.stringContaining('It went to us-east-1') },
  ]);
});

test('a signal that names a wait handle fails at once, and says to pass its URL', async () => {
  const template = oneInstance(`#!/bin/bash\ncfn-signal ${BOX.replace('Box', 'Handle')} || true\n`);
  Object.assign(template.Resources, {
    Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' },
    Wait: { Type: 'AWS::CloudFormation::WaitCondition', Properties: { Handle: { Ref: 'Handle' }, Timeout: '43200' } },
  });
  const result = await yard.up(yard.write('handle.json', template));
  expect(result.diagnosis).toMatchObject([
    { cause: 'wrong-signal', message: expect.stringContaining("Pass the handle's URL") },
  ]);
});

test('a step that hangs shows what is running, and the security group in its way', async () => {
  const commands = { wait_for_database: { command: { 'Fn::Sub': 'curl http://${Database.PrivateIp}:3306/' } } };
  const template = oneInstance(`#!/bin/bash\ncfn-init ${BOX}\ncfn-signal -e $? ${BOX}\n`, {
    ...AWAITS_SIGNAL,
    Metadata: { 'AWS::CloudFormation::Init': { config: { commands } } },
  });
  const { ImageId, SecurityGroups } = template.Resources.Box.Properties;
  template.Resources.Database = { Type: 'AWS::EC2::Instance', Properties: { ImageId, SecurityGroups } };
  await create('hanging', template);

  const message =
    /still at command wait_for_database, in `curl .*Database \(172\.31\.[\d.]+\) admits nothing .* tcp port 3306\. Add an ingress rule to Firewall\./;
  const diagnosis = [{ resource: 'Box', cause: 'security-group', message: expect.stringMatching(message) }];
  await vi.waitFor(
    async () => expect(await why('hanging')).toMatchObject({ status: 'CREATE_IN_PROGRESS', diagnosis }),
    { timeout: 90_000, interval: 1000 },
  );
});
