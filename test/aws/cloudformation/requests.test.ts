import {
  CloudFormation,
  paginateDescribeStacks,
  paginateListExports,
  paginateListStackResources,
  paginateListStacks,
} from '@aws-sdk/client-cloudformation';
import { IAM } from '@aws-sdk/client-iam';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { describe, expect, test } from 'vitest';
import { gate, HANDLE, refusal, useStacks } from '../../support/stacks.ts';

const aws = useStacks();
const SMALL = { Resources: { HANDLE } };
const TemplateBody = JSON.stringify(SMALL);
const policy = (...Statement) => JSON.stringify({ Version: '2012-10-17', Statement });

test.each([
  ['describeStacks', 'Stack with id absent does not exist'],
  ['getTemplate', 'Stack with id absent does not exist'],
  ['describeStackResources', 'Stack with id absent does not exist'],
  ['describeStackEvents', 'Stack [absent] does not exist'],
  ['describeChangeSet', 'Stack [absent] does not exist'],
  ['deleteChangeSet', 'Stack [absent] does not exist'],
  ['createChangeSet', 'Stack [absent] does not exist'],
  ['describeStackResource', "Stack 'absent' does not exist"],
])('%s words a missing stack in its own way', async (action, message) => {
  const request = { StackName: 'absent', TemplateBody };
  if (action.endsWith('ChangeSet')) request.ChangeSetName = 'c';
  if (action.endsWith('Resource')) request.LogicalResourceId = 'A';
  expect(await refusal(aws.cfn[action](request))).toBe(`ValidationError: ${message}`);
});

test.each([
  [{ TemplateBody: undefined }, 'Either Template URL or Template Body must be specified.'],
  [{ TemplateBody: undefined, TemplateURL: 'https://example.com/t.json' }, 'TemplateURL must be a supported URL.'],
  [
    { TemplateBody: undefined, TemplateURL: 'https://templates.s3.amazonaws.com/no' },
    'S3 error: The specified key does not exist.',
  ],
  [{ TemplateBody: TemplateBody.padEnd(51_201) }, 'Member must have length less than or equal to 51200'],
  [
    { StackName: 'a_b' },
    "Value 'a_b' at 'stackName' failed to satisfy constraint: Member must satisfy regular expression pattern",
  ],
  [
    { Parameters: [{ ParameterKey: 'A', ParameterValue: 'b' }] },
    'Parameter values specified for a template which does not require them.',
  ],
  [{ ResourceTypes: ['AWS::EC2::*'] }, 'is not allowed by parameter ResourceTypes [AWS::EC2::*]'],
  [{ NotificationARNs: ['arn:aws:sns:us-east-1:123456789012:absent'] }, 'Topic does not exist'],
  [{ Tags: [{ Key: 'aws:mine', Value: 'v' }] }, 'aws: prefixed tag key names are not allowed'],
])('a bad request makes no stack (%#)', async (request, message) => {
  expect(await refusal(aws.stack('refused').create(SMALL, request))).toContain(message);
  expect(await refusal(aws.stack('refused').describe())).toContain('does not exist');
});

test('a template in S3 may be larger than one in the request, up to 1 MB', async () => {
  const validate = async (length) =>
    refusal(
      aws.cfn.validateTemplate({ TemplateURL: await aws.upload({ ...SMALL, Metadata: { Note: 'x'.repeat(length) } }) }),
    );
  expect(await validate(990_000)).toBe('accepted');
  expect(await validate(1_000_000)).toBe('ValidationError: Template may not exceed 1000000 bytes in size.');
});

test('an action that is lacking says so', async () => {
  expect(await refusal(aws.cfn.detectStackDrift({ StackName: 'any' }))).toBe(
    'InvalidAction: The action cloudformation:DetectStackDrift is not implemented by Stackyard.',
  );
});

test.each([
  [{}, [], 'CAPABILITY_IAM'],
  [{ GroupName: 'named' }, ['CAPABILITY_IAM'], 'CAPABILITY_NAMED_IAM'],
])('a group with %j needs more than %j', async (Properties, Capabilities, needed) => {
  const template = { Resources: { Group: { Type: 'AWS::IAM::Group', Properties } } };
  expect(await refusal(aws.stack().create(template, { Capabilities }))).toBe(
    `InsufficientCapabilitiesException: Requires capabilities : [${needed}]`,
  );
  await aws.created(template, { Capabilities: [needed] });
});

test('a token makes a retry harmless, marks its events, and serves one action', async () => {
  const stack = await aws.created(SMALL, { ClientRequestToken: 'made' });
  expect((await aws.cfn.createStack({ StackName: stack.name, TemplateBody, ClientRequestToken: 'made' })).StackId).toBe(
    stack.id,
  );
  expect(await refusal(stack.create(SMALL))).toBe(`AlreadyExistsException: Stack [${stack.name}] already exists`);
  const update = () => stack.update({ Resources: { HANDLE, B: HANDLE } }, { ClientRequestToken: 'changed' });
  expect([await update(), await update()]).toEqual(['UPDATE_COMPLETE', 'UPDATE_COMPLETE']);
  expect((await stack.rawEvents()).map((event) => event.ClientRequestToken)).toEqual([
    ...Array(5).fill('made'),
    ...Array(6).fill('changed'),
  ]);
  expect(await refusal(stack.delete({ ClientRequestToken: 'made' }))).toMatch(/^TokenAlreadyExistsException/);
});

test('events go to notification topics, until an empty list clears them', async () => {
  const [sns, sqs] = [SNS, SQS].map((Client) => new Client(aws.yard.settings()));
  const { TopicArn } = await sns.createTopic({ Name: 'events' });
  const Policy = policy({
    Effect: 'Allow',
    Principal: { Service: 'sns.amazonaws.com' },
    Action: 'sqs:SendMessage',
    Resource: '*',
  });
  const { QueueUrl } = await sqs.createQueue({ QueueName: 'events', Attributes: { Policy } });
  await sns.subscribe({ TopicArn, Protocol: 'sqs', Endpoint: TopicArn.replace(':sns:', ':sqs:') });
  const stack = await aws.created(SMALL, { NotificationARNs: [TopicArn] });
  const { Messages } = await sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: 10 });
  const notes = Messages.map(({ Body }) => JSON.parse(Body));
  expect(notes).toHaveLength(5);
  expect(notes.at(-1)).toMatchObject({
    Subject: 'AWS CloudFormation Notification',
    Message: expect.stringContaining("ResourceStatus='CREATE_COMPLETE'\n"),
  });
  await stack.update({ Resources: { B: HANDLE } });
  expect((await stack.describe()).NotificationARNs).toEqual([TopicArn]);
  await stack.update({ Resources: { B: HANDLE } }, { NotificationARNs: [] });
  expect((await stack.describe()).NotificationARNs).toEqual([]);
});

test('a template is summarised from its text or its stack', async () => {
  const template = {
    Description: 'Summed up',
    Parameters: { Size: { Type: 'String', Default: 's', AllowedValues: ['s', 'l'] } },
    Resources: { Group: { Type: 'AWS::IAM::Group' } },
  };
  const { $metadata: _, ...summary } = await aws.cfn.getTemplateSummary({ TemplateBody: JSON.stringify(template) });
  expect(summary).toEqual({
    Version: '2010-09-09',
    Description: 'Summed up',
    Capabilities: ['CAPABILITY_IAM'],
    CapabilitiesReason: 'The following resource(s) require capabilities: [AWS::IAM::Group]',
    Parameters: [
      {
        ParameterKey: 'Size',
        ParameterType: 'String',
        DefaultValue: 's',
        NoEcho: false,
        ParameterConstraints: { AllowedValues: ['s', 'l'] },
      },
    ],
    ResourceTypes: ['AWS::IAM::Group'],
    ResourceIdentifierSummaries: [
      { ResourceType: 'AWS::IAM::Group', LogicalResourceIds: ['Group'], ResourceIdentifiers: ['GroupName'] },
    ],
  });
  expect((await (await aws.created(SMALL)).call('getTemplateSummary')).Parameters).toEqual([]);
});

test('ListStacks refuses a status that does not exist', async () => {
  expect(await refusal(aws.cfn.listStacks({ StackStatusFilter: ['COMPLETE'] }))).toMatch('satisfy enum value set');
});

test('a policy for one update is the one shown while that runs', async () => {
  const stack = await aws.created({ Resources: { HANDLE } });
  const shown = async () => (await stack.call('getStackPolicy')).StackPolicyBody;
  const policy = JSON.stringify({
    Statement: [{ Effect: 'Allow', Action: 'Update:*', Principal: '*', Resource: '*' }],
  });
  await stack.beginUpdate({ Resources: gate() }, { StackPolicyDuringUpdateBody: policy });
  expect(await shown()).toBe(policy);
  await stack.signal();
  await stack.settled();
  expect(await shown()).toBeUndefined();
});

test('long lists come in pages, with nothing twice and nothing missing', async () => {
  const client = new CloudFormation(aws.yard.settings({ region: 'ca-central-1' }));
  const names = Array.from({ length: 105 }, (_, index) => `N${index}`).sort();
  const each = (make) => Object.fromEntries(names.map((name) => [name, make(name)]));
  const big = { Resources: each(() => HANDLE), Outputs: each((Name) => ({ Value: 'v', Export: { Name } })) };
  await Promise.all(
    names.map((StackName) =>
      client.createStack({ StackName, TemplateBody: JSON.stringify(StackName === 'N0' ? big : SMALL) }),
    ),
  );
  await aws.yard.settled('N0', { region: 'ca-central-1' });
  for (const [paginate, input, list, member] of [
    [paginateDescribeStacks, {}, 'Stacks', 'StackName'],
    [paginateListStacks, {}, 'StackSummaries', 'StackName'],
    [paginateListExports, {}, 'Exports', 'Name'],
    [paginateListStackResources, { StackName: 'N0' }, 'StackResourceSummaries', 'LogicalResourceId'],
  ]) {
    const pages = [];
    for await (const page of paginate({ client }, input)) pages.push(page[list].map((item) => item[member]));
    expect([pages.length, pages.flat().sort((a, b) => (a < b ? -1 : 1))], list).toEqual([2, names]);
  }
  expect((await client.describeStackResources({ StackName: 'N0' })).StackResources).toHaveLength(100);
});

describe('a caller who may use CloudFormation', () => {
  /** Gives a client of a new user, and a way to allow it one more action. */
  async function newUser(UserName) {
    const iam = new IAM(aws.yard.settings());
    await iam.createUser({ UserName });
    const { AccessKeyId: accessKeyId, SecretAccessKey: secretAccessKey } = (await iam.createAccessKey({ UserName }))
      .AccessKey;
    const allow = (Action, Condition) =>
      iam.putUserPolicy({
        UserName,
        PolicyName: Action.split(':')[0],
        PolicyDocument: policy({ Effect: 'Allow', Action, Resource: '*', Condition }),
      });
    await allow('cloudformation:*');
    return {
      iam,
      allow,
      cfn: new CloudFormation(aws.yard.settings({ credentials: { accessKeyId, secretAccessKey } })),
    };
  }

  test('must be allowed to read the template', async () => {
    const { cfn, allow } = await newUser('reader');
    const request = { StackName: 'read', TemplateURL: await aws.upload(SMALL) };
    for (const action of ['createStack', 'validateTemplate']) {
      expect(await refusal(cfn[action](request))).toBe('ValidationError: S3 error: Access Denied');
    }
    await allow('s3:GetObject');
    expect(await refusal(cfn.createStack(request))).toBe('accepted');
  });

  test('must be allowed to pass the service role, which a delete needs again', async () => {
    const { cfn, allow, iam } = await newUser('passer');
    const Service = 'cloudformation.amazonaws.com';
    const AssumeRolePolicyDocument = policy({ Effect: 'Allow', Principal: { Service }, Action: 'sts:AssumeRole' });
    const RoleARN = (await iam.createRole({ RoleName: 'deployer', AssumeRolePolicyDocument })).Role.Arn;
    const request = { StackName: 'passed', TemplateBody, RoleARN };
    expect(await refusal(cfn.createStack(request))).toContain(
      `not authorized to perform: iam:PassRole on resource: ${RoleARN}`,
    );
    await allow('iam:PassRole', { StringEquals: { 'iam:PassedToService': Service } });
    await cfn.createStack(request);
    await iam.deleteRole({ RoleName: 'deployer' });
    expect(await refusal(cfn.deleteStack({ StackName: 'passed' }))).toBe(
      `ValidationError: Role ${RoleARN} is invalid or cannot be assumed`,
    );
  });
});
