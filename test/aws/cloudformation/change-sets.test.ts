import { describe, expect, test } from 'vitest';
import { broken, gate, HANDLE, parameter, refusal, useStacks, values } from '../../support/stacks.ts';

const aws = useStacks();
const UNKNOWN = '{{changeSet:KNOWN_AFTER_APPLY}}';
const topic = (TopicName, more = {}) => ({ Type: 'AWS::SNS::Topic', Properties: { TopicName }, ...more });
const states = async (changeSet) => {
  const { Status, ExecutionStatus } = await changeSet.describe();
  return `${Status} ${ExecutionStatus}`;
};

/** Each change on a line, and under it each detail. */
const outline = ({ Changes }) =>
  Changes.flatMap(({ ResourceChange: { Action, LogicalResourceId, Replacement, PolicyAction, Details } }) => [
    [Action, LogicalResourceId, Replacement, PolicyAction],
    ...Details.map(({ Target, Evaluation, ChangeSource, CausingEntity }) => [
      ' ',
      Target.Name ?? Target.Attribute,
      Target.RequiresRecreation,
      Evaluation,
      ChangeSource,
      CausingEntity,
    ]),
  ]).map((words) => words.filter(Boolean).join(' '));

describe('a change set that creates', () => {
  test('holds its stack under review until it is executed', async () => {
    const stack = aws.stack();
    const template = { Description: 'Reviewed', Resources: gate() };
    const first = await stack.propose(template, { ChangeSetType: 'CREATE', ChangeSetName: 'first' });
    const second = await stack.propose(template, { ChangeSetType: 'CREATE' });
    const reviewed = await stack.describe();
    expect(reviewed).toMatchObject({ StackStatus: 'REVIEW_IN_PROGRESS', StackStatusReason: 'User Initiated' });
    expect(reviewed).not.toHaveProperty('Description');
    expect(await refusal(stack.call('getTemplateSummary'))).toBe(
      'ValidationError: GetTemplateSummary cannot be called on REVIEW_IN_PROGRESS stacks.',
    );
    const { $metadata: _, ...described } = await first.describe();
    const addition = (LogicalResourceId, ResourceType) => ({
      Type: 'Resource',
      ResourceChange: { Action: 'Add', LogicalResourceId, ResourceType, Scope: [], Details: [] },
    });
    expect(described).toEqual({
      ChangeSetId: first.id,
      ChangeSetName: 'first',
      StackId: stack.id,
      StackName: stack.name,
      CreationTime: expect.any(Date),
      Status: 'CREATE_COMPLETE',
      ExecutionStatus: 'AVAILABLE',
      Capabilities: [],
      NotificationARNs: [],
      RollbackConfiguration: {},
      IncludeNestedStacks: false,
      Changes: [addition('Handle', HANDLE.Type), addition('Wait', 'AWS::CloudFormation::WaitCondition')],
    });

    await first.call('executeChangeSet');
    expect(await states(first)).toBe('CREATE_COMPLETE EXECUTE_IN_PROGRESS');
    expect(await refusal(first.call('deleteChangeSet'))).toMatch(/^InvalidChangeSetStatus/);
    expect(await refusal(second.describe())).toMatch(`: ChangeSet [${second.id}] does not exist`);
    await stack.signal();
    expect(await stack.settled()).toBe('CREATE_COMPLETE');
    expect(await states(first)).toBe('CREATE_COMPLETE EXECUTE_COMPLETE');
    expect(await stack.describe()).toMatchObject({ ChangeSetId: first.id, Description: 'Reviewed' });
    expect((await stack.call('listChangeSets')).Summaries).toEqual([]);
    expect(await refusal(first.execute())).toMatch('current execution status of [EXECUTE_COMPLETE]');
    expect(await refusal(stack.propose(template, { ChangeSetType: 'CREATE', ChangeSetName: 'again' }))).toBe(
      `ValidationError: Stack [${stack.id}] already exists and cannot be created again with the changeSet [again].`,
    );
  });

  test.each([
    [undefined, 'ROLLBACK_COMPLETE'],
    ['DO_NOTHING', 'CREATE_FAILED'],
    ['DELETE', 'DELETE_COMPLETE'],
  ])('fails with its stack under OnStackFailure %s', async (OnStackFailure, status) => {
    const changeSet = await aws
      .stack()
      .propose({ Resources: { Bad: broken() } }, { ChangeSetType: 'CREATE', OnStackFailure });
    expect(await changeSet.execute()).toBe(status);
    expect(await states(changeSet)).toBe('CREATE_COMPLETE EXECUTE_FAILED');
    const { Stacks } = await aws.cfn.describeStacks({ StackName: (await changeSet.describe()).StackId });
    expect(Stacks[0].ChangeSetId).toBe(status === 'CREATE_FAILED' ? changeSet.id : undefined);
  });

  test('warns, beside property values, of an export that is missing', async () => {
    const Resources = { Reader: parameter({ 'Fn::ImportValue': 'absent' }) };
    const changeSet = await aws.stack().propose({ Resources }, { ChangeSetType: 'CREATE' });
    expect(await changeSet.describe()).not.toHaveProperty('StatusReason');
    expect(await changeSet.describe({ IncludePropertyValues: true })).toMatchObject({
      Status: 'CREATE_COMPLETE',
      StatusReason: expect.stringMatching(/^\[WARN\] .* resource \[Reader\] because: No export named absent$/),
    });
  });

  test('goes with a stack that is deleted under review', async () => {
    const stack = aws.stack();
    const changeSet = await stack.propose({ Resources: { HANDLE } }, { ChangeSetType: 'CREATE' });
    expect(await stack.delete()).toBe('DELETE_COMPLETE');
    await expect(changeSet.describe()).rejects.toMatchObject({
      Code: 'ChangeSetNotFound',
      $metadata: { httpStatusCode: 404 },
    });
  });
});

describe('a change set that updates', () => {
  test('fails when it is empty', async () => {
    const stack = await aws.created({ Resources: { HANDLE } });
    const changeSet = await stack.propose({ Resources: { HANDLE } });
    expect(await changeSet.describe()).toMatchObject({
      Status: 'FAILED',
      ExecutionStatus: 'UNAVAILABLE',
      Changes: [],
      StatusReason:
        "The submitted information didn't contain changes. Submit different information to create a change set.",
    });
    expect(await refusal(changeSet.execute())).toMatch(
      `: ChangeSet [${changeSet.id}] cannot be executed in its current status of [FAILED]`,
    );
  });

  test('becomes obsolete when the stack is updated otherwise, and keeps its name until it is deleted', async () => {
    const stack = await aws.created({ Resources: { HANDLE } });
    const propose = () => stack.propose({ Resources: { A: HANDLE } }, { ChangeSetName: 'next' });
    const changeSet = await propose();
    expect((await changeSet.call('getTemplate')).TemplateBody).toContain('"A"');
    await stack.update({ Resources: { B: HANDLE } });
    expect(await states(changeSet)).toBe('CREATE_COMPLETE OBSOLETE');
    expect(await refusal(changeSet.execute())).toMatch('current execution status of [OBSOLETE]');
    expect(await refusal(propose())).toMatch(/^AlreadyExistsException/);
    await stack.call('deleteChangeSet', { ChangeSetName: 'next' });
    expect(await (await propose()).execute()).toBe('UPDATE_COMPLETE');
  });

  test('gives each change its causes, and values on request', async () => {
    const template = {
      Parameters: { Name: { Type: 'String' } },
      Resources: { Topic: topic({ Ref: 'Name' }), User: parameter({ 'Fn::GetAtt': 'Topic.TopicName' }), Same: HANDLE },
    };
    const stack = await aws.created(template, { Parameters: values({ Name: 'one' }) });
    const changeSet = await stack.propose(template, { Parameters: values({ Name: 'two' }) });
    expect(outline(await changeSet.describe())).toEqual([
      'Modify Topic True ReplaceAndDelete',
      '  TopicName Always Static ParameterReference Name',
      '  TopicName Always Dynamic DirectModification',
      'Modify User False',
      '  Value Never Static ResourceAttribute Topic.TopicName',
    ]);
    const valued = await changeSet.describe({ IncludePropertyValues: true });
    expect(outline(valued).slice(3)).toEqual([
      'Modify User False',
      '  Value Never Dynamic DirectModification',
      '  Value Never Static ResourceAttribute Topic.TopicName',
    ]);
    const { BeforeContext, AfterContext, Details, Scope } = valued.Changes[1].ResourceChange;
    expect(Scope).toEqual(['Properties']);
    expect([BeforeContext, AfterContext].map((text) => JSON.parse(text).Properties.Value)).toEqual(['one', UNKNOWN]);
    expect(Details[0].Target).toMatchObject({
      Path: '/Properties/Value',
      BeforeValue: 'one',
      AfterValue: UNKNOWN,
      AttributeChangeType: 'Modify',
    });
  });

  test('tells additions, removals, possible replacements, metadata and policies apart', async () => {
    const Follower = topic({ 'Fn::GetAtt': 'Source.Value' });
    const kept = { ...HANDLE, DeletionPolicy: 'Retain' };
    const stack = await aws.created({
      Resources: { Source: parameter('a'), Follower, Gone: HANDLE, Kept: kept, Noted: HANDLE, Guarded: HANDLE },
    });
    const changeSet = await stack.propose({
      Resources: {
        Source: parameter('b'),
        Follower,
        New: HANDLE,
        Noted: { ...HANDLE, Metadata: { a: 1 } },
        Guarded: kept,
      },
    });
    expect(outline(await changeSet.describe())).toEqual([
      'Modify Follower Conditional',
      '  TopicName Always Dynamic ResourceAttribute Source.Value',
      'Remove Gone Delete',
      'Modify Guarded False',
      '  DeletionPolicy Never Static DirectModification',
      'Remove Kept Retain',
      'Add New',
      'Modify Noted False',
      '  Metadata Never Static DirectModification',
      'Modify Source False',
      '  Value Never Static DirectModification',
    ]);
  });

  test('with values, leaves out what only reads a resource that is updated in place', async () => {
    const Reader = parameter({ 'Fn::GetAtt': 'Source.Value' });
    const stack = await aws.created({ Resources: { Source: parameter('a'), Reader } });
    const changeSet = await stack.propose({ Resources: { Source: parameter('b'), Reader } });
    expect(outline(await changeSet.describe())).toContain('Modify Reader False');
    expect(outline(await changeSet.describe({ IncludePropertyValues: true }))).not.toContain('Modify Reader False');
  });

  test("takes a resource's own tags as a property, and lists what is certain first", async () => {
    const Team = { Ref: 'Team' };
    const Topic = { Type: 'AWS::SNS::Topic', Metadata: { Team }, Properties: { Tags: [{ Key: 'team', Value: Team }] } };
    const template = { Parameters: { Team: { Type: 'String', Default: 'web' } }, Resources: { Topic } };
    const stack = await aws.created(template);
    const described = await (await stack.propose(template, { Parameters: values({ Team: 'data' }) })).describe();
    expect(described.Changes[0].ResourceChange.Scope).toEqual(['Metadata', 'Properties']);
    expect(outline(described).slice(1)).toEqual([
      '  Metadata Never Static ParameterReference Team',
      '  Tags Never Static ParameterReference Team',
      '  Metadata Never Dynamic DirectModification',
      '  Tags Never Dynamic DirectModification',
    ]);
  });

  test('names a new parameter as the cause, after the edit that reads it', async () => {
    const stack = await aws.created({ Resources: { A: parameter('plain') } });
    const Parameters = { Fresh: { Type: 'String', Default: 'given' } };
    const changeSet = await stack.propose({ Parameters, Resources: { A: parameter({ Ref: 'Fresh' }) } });
    expect(outline(await changeSet.describe()).slice(1)).toEqual([
      '  Value Never Dynamic DirectModification',
      '  Value Never Static ParameterReference Fresh',
    ]);
  });

  test('takes a new value behind an SSM-typed parameter as a direct modification', async () => {
    const put = (Value) => aws.ssm.putParameter({ Name: 'release', Type: 'String', Value, Overwrite: true });
    const Parameters = { Release: { Type: 'AWS::SSM::Parameter::Value<String>', Default: 'release' } };
    const template = { Parameters, Resources: { A: parameter({ Ref: 'Release' }) } };
    await put('1');
    const stack = await aws.created(template);
    await put('2');
    expect(outline(await (await stack.propose(template)).describe())).toEqual([
      'Modify A False',
      '  Value Never Static DirectModification',
    ]);
  });

  test('does not resolve what a removed resource reads from others', async () => {
    const Source = parameter('a');
    const Reader = parameter({ 'Fn::GetAtt': 'Source.Value' }, { 'Fn::Sub': 'reader-${AWS::Region}' });
    const stack = await aws.created({ Resources: { Source, Reader } });
    const { Changes } = await (await stack.propose({ Resources: { Source } })).describe({
      IncludePropertyValues: true,
    });
    expect(JSON.parse(Changes[0].ResourceChange.BeforeContext)).toEqual({
      Properties: { Type: 'String', Value: UNKNOWN, Name: 'reader-us-east-1' },
    });
  });

  test('shows no NoEcho value', async () => {
    const template = {
      Parameters: { Key: { Type: 'String', NoEcho: true } },
      Resources: { A: parameter({ Ref: 'Key' }) },
    };
    const stack = await aws.created(template, { Parameters: values({ Key: 'old-secret' }) });
    const changeSet = await stack.propose(template, { Parameters: values({ Key: 'new-secret' }) });
    const described = await changeSet.describe({ IncludePropertyValues: true });
    expect(described.Parameters).toEqual(values({ Key: '****' }));
    expect(described.Changes).toHaveLength(1);
    expect(JSON.stringify(described)).not.toContain('-secret');
  });

  test('looks into nested stacks, whose change sets go with the root', async () => {
    const family = async (value) => ({
      Resources: { Child: await aws.nested({ Resources: { Leaf: parameter(value, 'reviewed-leaf') } }) },
    });
    const stack = await aws.created(await family('old'));
    const root = await stack.propose(await family('new'), { IncludeNestedStacks: true });
    const inner = { ChangeSetName: (await root.describe()).Changes[0].ResourceChange.ChangeSetId };
    const described = await aws.cfn.describeChangeSet(inner);
    expect(described).toMatchObject({
      ParentChangeSetId: root.id,
      RootChangeSetId: root.id,
      ExecutionStatus: 'UNAVAILABLE',
    });
    expect(outline(described)).toEqual(['Modify Leaf False', '  Value Never Static DirectModification']);
    expect(await refusal(aws.cfn.executeChangeSet(inner))).toMatch(/^InvalidChangeSetStatus/);
    expect(await root.execute()).toBe('UPDATE_COMPLETE');
    expect(await aws.stored('reviewed-leaf')).toBe('new');
    expect((await aws.cfn.describeChangeSet(inner)).ExecutionStatus).toBe('EXECUTE_COMPLETE');
  });
});
