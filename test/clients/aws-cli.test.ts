import {
  CloudFormationClient,
  CreateChangeSetCommand,
  CreateStackCommand,
  DescribeStacksCommand,
} from '@aws-sdk/client-cloudformation';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { awsJson } from '../support/clients.ts';
import { startStackyard } from '../support/stackyard.ts';

let yard;
beforeAll(async () => {
  yard = await startStackyard('--no-boot');
});
afterAll(() => yard.dispose());

const GREETING = {
  Parameters: { Text: { Type: 'String' } },
  Resources: { Greeting: { Type: 'AWS::SSM::Parameter', Properties: { Type: 'String', Value: { Ref: 'Text' } } } },
  Outputs: { Said: { Value: { 'Fn::GetAtt': ['Greeting', 'Value'] } } },
};

/** A stack that is busy for this long, then rolls back. */
const unsignalled = (seconds) => ({
  Resources: {
    Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' },
    Wait: { Type: 'AWS::CloudFormation::WaitCondition', Properties: { Handle: { Ref: 'Handle' }, Timeout: seconds } },
  },
});

const deploy = (name, template, ...flags) =>
  yard.aws('cloudformation', 'deploy', '--stack-name', name, '--template-file', yard.write(name, template), ...flags);

test('deploy creates, finds nothing to do, and then applies a change', async () => {
  const outputs = ['describe-stacks', '--stack-name', 'greeting', '--query', 'Stacks[].Outputs[].OutputValue'];
  const said = () => awsJson(yard, 'cloudformation', ...outputs);
  const succeeded = { code: 0, stdout: expect.stringContaining('Successfully created/updated stack') };

  expect(await deploy('greeting', GREETING, '--parameter-overrides', 'Text=hello')).toMatchObject(succeeded);
  expect(await said()).toEqual(['hello']);
  expect(await deploy('greeting', GREETING)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('No changes to deploy'),
  });
  expect(await deploy('greeting', GREETING, '--parameter-overrides', 'Text=bye')).toMatchObject(succeeded);
  expect(await said()).toEqual(['bye']);
});

test("deploy's first poll is answered with the final status", async () => {
  const { stderr } = await deploy('slow', unsignalled('2'), '--debug');
  expect(stderr.match(/(?<=<StackStatus>)\w+/g)).toEqual(['ROLLBACK_COMPLETE']);
});

test('two deploys within a second do not clash over the name of their change sets, though other names do', async () => {
  const client = new CloudFormationClient(yard.settings());
  const request = { StackName: 'quick', ChangeSetType: 'CREATE', TemplateBody: JSON.stringify(unsignalled('600')) };
  const create = (ChangeSetName) => client.send(new CreateChangeSetCommand({ ...request, ChangeSetName }));
  const name = 'awscli-cloudformation-package-deploy-1700000000';
  expect((await create(name)).Id).not.toBe((await create(name)).Id);
  await create('mine');
  await expect(create('mine')).rejects.toMatchObject({ name: 'AlreadyExistsException' });
});

const OLD_CLI = 'aws-cli/2.9.19 Python/3.11.2 prompt/off command/cloudformation';

test.concurrent.each([
  ['ROLLBACK_COMPLETE', `${OLD_CLI}.wait.stack-create-complete`],
  ['ROLLBACK_COMPLETE', 'aws-cli/2.36.47 ua/2.1 m/Z,g,E,N,B,b md/command#cloudformation.deploy'],
  ['ROLLBACK_COMPLETE', 'Boto3/1.43.11 md/Botocore#1.43.11 ua/2.1 m/g,N,D,B,Z,b Botocore/1.43.11'],
  ['CREATE_IN_PROGRESS', `${OLD_CLI}.describe-stacks`],
  ['CREATE_IN_PROGRESS', 'aws-cli/2.36.47 ua/2.1 m/Z,g,E,N,b md/command#cloudformation.deploy'],
  ['CREATE_IN_PROGRESS', 'aws-cli/2.36.47 ua/2.1 m/Z,B,g,E,N,b md/command#cloudformation.wait.stack-exists'],
  ['CREATE_IN_PROGRESS', 'Boto3/1.43.11 md/Botocore#1.43.11 ua/2.1 m/g,N,D,Z,b Botocore/1.43.11'],
])('%s is what a busy stack first tells %s', async (status, userAgent) => {
  const client = new CloudFormationClient(yard.settings());
  const identify = (next) => (args) => {
    args.request.headers['user-agent'] = userAgent;
    return next(args);
  };
  client.middlewareStack.add(identify, { step: 'deserialize' });
  const StackName = `busy-${crypto.randomUUID()}`;
  const template = unsignalled(status === 'CREATE_IN_PROGRESS' ? '600' : '2');
  await client.send(new CreateStackCommand({ StackName, TemplateBody: JSON.stringify(template) }));
  const { Stacks } = await client.send(new DescribeStacksCommand({ StackName }));
  expect(Stacks[0].StackStatus).toBe(status);
});

test("this CLI, which guests have too, speaks SQS's older protocol", async () => {
  const sqs = (...args) => awsJson(yard, 'sqs', ...args);
  const { QueueUrl } = await sqs('create-queue', '--queue-name=jobs', '--attributes=VisibilityTimeout=77');
  const queue = `--queue-url=${QueueUrl}`;
  const MessageAttributes = { size: { DataType: 'Number', StringValue: '3' } };
  const entries = [
    { Id: 'good', MessageBody: '<café> &\r\n', MessageAttributes },
    { Id: 'bad', MessageBody: 'late', DelaySeconds: 9999 },
  ];
  expect(await sqs('send-message-batch', queue, '--entries', JSON.stringify(entries))).toMatchObject({
    Successful: [{ Id: 'good' }],
    Failed: [{ Id: 'bad', SenderFault: true }],
  });
  const [received, described, missing] = await Promise.all([
    sqs('receive-message', queue, '--attribute-names=All', '--message-attribute-names=All'),
    sqs('get-queue-attributes', queue, '--attribute-names=VisibilityTimeout'),
    yard.aws('sqs', 'get-queue-url', '--queue-name=missing'),
  ]);
  expect(received.Messages).toMatchObject([
    { Body: entries[0].MessageBody, MessageAttributes, Attributes: { ApproximateReceiveCount: '1' } },
  ]);
  expect(described).toEqual({ Attributes: { VisibilityTimeout: '77' } });
  expect(missing.stderr).toContain('(AWS.SimpleQueueService.NonExistentQueue)');
});

test("images are found by their publishers' names, and sort by date", async () => {
  const patterns = [
    'al2023-ami-2023.*-x86_64',
    'amzn2-ami-hvm-*-arm64-gp2',
    'ubuntu/images/hvm-ssd/ubuntu-jammy-22.04-amd64-server-*',
    'ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-arm64-server-*',
    'debian-12-amd64-*',
  ];
  const filter = `--filters=Name=name,Values=${patterns.join(',')}`;
  const query = '--query=sort_by(Images, &CreationDate)[].Architecture';
  expect(await awsJson(yard, 'ec2', 'describe-images', filter, query)).toEqual([
    'arm64',
    'x86_64',
    'x86_64',
    'arm64',
    'x86_64',
  ]);
});
