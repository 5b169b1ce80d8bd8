import { describe, expect, test } from 'vitest';
import { broken, gate, HANDLE, parameter, refusal, useStacks, values } from '../../support/stacks.ts';

const aws = useStacks();
const NO_UPDATES = 'ValidationError: No updates are to be performed.';
const REPLACING = 'Requested update requires the creation of a new physical resource; hence creating one.';

const created = (Resources, options) => aws.created({ Resources }, options);

describe('an update', () => {
  test('changes in place, replaces, adds, and deletes only in its cleanup', async () => {
    const stack = await created({
      Named: parameter('v', 'old'),
      User: parameter({ Ref: 'Named' }, 'user'),
      Gone: HANDLE,
      Same: HANDLE,
    });
    const Resources = { Named: parameter('v', 'new'), User: parameter({ Ref: 'Named' }, 'user'), Same: HANDLE };
    expect(await stack.update({ Resources })).toBe('UPDATE_COMPLETE');
    const events = await stack.events();
    expect(events.slice(0, 7)).toEqual([
      'Stack UPDATE_IN_PROGRESS: User Initiated',
      `Named UPDATE_IN_PROGRESS: ${REPLACING}`,
      'Named UPDATE_IN_PROGRESS: Resource creation Initiated',
      'Named UPDATE_COMPLETE',
      'User UPDATE_IN_PROGRESS',
      'User UPDATE_COMPLETE',
      'Stack UPDATE_COMPLETE_CLEANUP_IN_PROGRESS',
    ]);
    expect(events.slice(7, -1).sort()).toEqual(
      ['Gone', 'Named'].flatMap((id) => [`${id} DELETE_COMPLETE`, `${id} DELETE_IN_PROGRESS`]),
    );
    expect(await Promise.all(['old', 'new', 'user'].map(aws.stored))).toEqual([undefined, 'v', 'new']);
    expect(await refusal(stack.resource('Gone'))).toBe(
      `ValidationError: Resource Gone does not exist for stack ${stack.id}`,
    );
  });

  test('keeps a replaced resource under UpdateReplacePolicy Retain', async () => {
    const stack = await created({ A: parameter('v', 'kept-1') });
    await stack.update({ Resources: { A: parameter('v', 'kept-2', { UpdateReplacePolicy: 'Retain' }) } });
    expect(await stack.events()).toContain('A DELETE_SKIPPED');
    expect(await aws.stored('kept-1')).toBe('v');
  });

  test('counts Metadata, outputs and tags as changes, and not what no resource sees', async () => {
    const stack = await created({ A: parameter('v') });
    const unseen = {
      Description: 'new',
      Mappings: { M: { a: { b: 'c' } } },
      Resources: { A: parameter('v', undefined, { CreationPolicy: {} }) },
    };
    expect(await refusal(stack.update(unseen))).toBe(NO_UPDATES);
    const Resources = { A: parameter('v', undefined, { Metadata: { In: { Ref: 'AWS::StackName' } } }) };
    await stack.update({ Resources });
    expect(await stack.resource('A')).toMatchObject({
      ResourceStatus: 'UPDATE_COMPLETE',
      Metadata: `{"In":"${stack.name}"}`,
    });

    const Tags = [{ Key: 'team', Value: 'web' }];
    await stack.update({ Resources }, { Tags });
    const { TagList } = await aws.ssm.listTagsForResource({
      ResourceType: 'Parameter',
      ResourceId: await stack.physicalId('A'),
    });
    expect(TagList).toContainEqual(Tags[0]);
    await stack.update({ Resources, Outputs: { Out: { Value: 'x' } } });
    expect(await stack.describe()).toMatchObject({ Tags, Outputs: [{ OutputKey: 'Out', OutputValue: 'x' }] });
    await stack.update({ Resources }, { Tags: [] });
    expect((await stack.describe()).Tags).toEqual([]);
  });

  test('takes previous values and the previous template, and defaults for the rest', async () => {
    const stack = aws.stack();
    const Parameters = { A: { Type: 'String' }, B: { Type: 'String', Default: 'default' } };
    await stack.create(
      { Parameters, Resources: { Both: parameter({ 'Fn::Sub': '${A} ${B}' }, 'both') } },
      { Parameters: values({ A: 'a', B: 'b' }) },
    );
    const previous = (ParameterKey) => ({
      UsePreviousTemplate: true,
      Parameters: [{ ParameterKey, UsePreviousValue: true }],
    });
    await stack.update(undefined, previous('A'));
    expect(await aws.stored('both')).toBe('a default');
    expect(await refusal(stack.update(undefined, previous('B')))).toBe(
      'ValidationError: Parameters: [A] must have values',
    );
    expect(await refusal(stack.update(undefined, previous('C')))).toContain(
      'a parameter key not in the previous template',
    );
  });

  test("cannot change a resource's type", async () => {
    const stack = await created({ A: HANDLE });
    expect(await refusal(stack.update({ Resources: { A: parameter('v') } }))).toMatch(/type is not permitted.*\[A\]$/);
  });

  test('cannot replace a resource that keeps its custom name, even a recorded one', async () => {
    const resource = (KmsKey) => ({
      Type: 'AWS::ECR::Repository',
      Properties: { RepositoryName: 'named', EncryptionConfiguration: { EncryptionType: 'KMS', KmsKey } },
    });
    const stack = await created({ A: resource('a') });
    expect(await stack.update({ Resources: { A: resource('b') } })).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(await stack.events()).toContain(
      'A UPDATE_FAILED: CloudFormation cannot update a stack when a custom-named resource requires replacing. Rename named and update the stack again.',
    );
  });
});

describe('an update that does not succeed', () => {
  const before = (name) => ({
    InPlace: parameter('old', name),
    Replaced: parameter('v', `${name}-old`),
    Dropped: HANDLE,
  });
  const after = (name) => ({
    InPlace: parameter('new', name),
    Replaced: parameter('v', `${name}-new`),
    Added: parameter('v', `${name}-added`),
  });
  const stored = (name) => Promise.all(['', '-old', '-new', '-added'].map((suffix) => aws.stored(name + suffix)));

  test('rolls back to the same resources and the same template', async () => {
    const stack = await created(before('back'));
    expect(await stack.update({ Resources: { ...after('back'), Bad: broken('InPlace', 'Replaced', 'Added') } })).toBe(
      'UPDATE_ROLLBACK_COMPLETE',
    );
    expect((await stack.events()).filter((event) => /^(Stack|Dropped)/.test(event)).slice(1)).toEqual([
      'Stack UPDATE_ROLLBACK_IN_PROGRESS: The following resource(s) failed to create: [Bad]. ',
      'Stack UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS',
      'Stack UPDATE_ROLLBACK_COMPLETE',
    ]);
    expect(await stored('back')).toEqual(['old', 'v', undefined, undefined]);
    expect(await refusal(stack.update({ Resources: before('back') }))).toBe(NO_UPDATES);
    expect((await stack.call('getTemplate')).TemplateBody).toBe(JSON.stringify({ Resources: before('back') }));
  });

  test('is cancelled, and meanwhile refuses other operations', async () => {
    const stack = await created(before('cancel'));
    expect(await refusal(stack.call('cancelUpdateStack'))).toBe(
      'ValidationError: CancelUpdateStack cannot be called from current stack status',
    );
    await stack.beginUpdate({
      Resources: { ...after('cancel'), ...gate({}, { DependsOn: ['InPlace', 'Replaced', 'Added'] }) },
    });
    await stack.physicalId('Wait');
    expect(await refusal(stack.update({ Resources: { HANDLE } }))).toContain(
      'is in UPDATE_IN_PROGRESS state and can not be updated.',
    );
    expect(await refusal(stack.delete())).toContain('cannot be deleted while in status UPDATE_IN_PROGRESS');
    expect(await stack.call('cancelUpdateStack').then(stack.settled)).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(await stored('cancel')).toEqual(['old', 'v', undefined, undefined]);
  });

  test('stays with rollback off, replaces nothing, and goes back on RollbackStack', async () => {
    const stack = await created(before('off'));
    const Resources = after('off');
    Resources.Replaced.DependsOn = ['InPlace', 'Added'];
    expect(await stack.update({ Resources }, { DisableRollback: true })).toBe('UPDATE_FAILED');
    expect(await stack.events()).toContain(
      'Replaced UPDATE_FAILED: Replacement type updates not supported on stack with disable-rollback.',
    );
    expect(await stored('off')).toEqual(['new', 'v', undefined, 'v']);
    expect(await stack.call('rollbackStack').then(stack.settled)).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(await stored('off')).toEqual(['old', 'v', undefined, undefined]);
  });

  test.each([
    ['repaired', undefined],
    ['skipped', ['A']],
  ])('continues a failed rollback once the resource is %s', async (Name, ResourcesToSkip) => {
    const source = { Name, Type: 'String', Value: 'old' };
    await aws.ssm.putParameter(source);
    const stack = await created({ A: parameter(`{{resolve:ssm:${Name}}}`, `${Name}-copy`) });
    await aws.ssm.deleteParameter({ Name });
    expect(await stack.update({ Resources: { A: parameter('new', `${Name}-copy`), Bad: broken('A') } })).toBe(
      'UPDATE_ROLLBACK_FAILED',
    );
    expect((await stack.describe()).StackStatusReason).toBe('The following resource(s) failed to update: [A]. ');
    if (!ResourcesToSkip) await aws.ssm.putParameter(source);
    expect(await stack.call('continueUpdateRollback', { ResourcesToSkip }).then(stack.settled)).toBe(
      'UPDATE_ROLLBACK_COMPLETE',
    );
    expect(await aws.stored(`${Name}-copy`)).toBe(ResourcesToSkip ? 'new' : 'old');
  });
});

describe('a stack policy', () => {
  const statement = (Effect, Action, Resource = '*') => ({ Effect, Action, Resource, Principal: '*' });
  const policy = (...Statement) => JSON.stringify({ Statement });
  const guard = policy(
    statement('Allow', 'Update:*'),
    statement('Deny', ['Update:Replace', 'Update:Delete'], 'LogicalResourceId/Data*'),
  );

  test('denies by action and resource, unless an update overrides it', async () => {
    const stack = await created({ Database: parameter('v', 'guarded') }, { StackPolicyBody: guard });
    expect(await stack.update({ Resources: { Database: parameter('w', 'guarded') } })).toBe('UPDATE_COMPLETE');
    expect(await stack.update({ Resources: { HANDLE } })).toBe('UPDATE_ROLLBACK_COMPLETE');
    const moved = { Resources: { Database: parameter('w', 'moved') } };
    await stack.update(moved);
    expect(await stack.events()).toContain(
      'Database UPDATE_FAILED: Action denied by stack policy: Statement [#2] does not allow [Update:Replace] for resource [LogicalResourceId/Database];',
    );
    expect(await stack.update(moved, { StackPolicyDuringUpdateBody: policy(statement('Allow', 'Update:*')) })).toBe(
      'UPDATE_COMPLETE',
    );
    expect((await stack.call('getStackPolicy')).StackPolicyBody).toBe(guard);
  });

  test('that comes with an update applies after it', async () => {
    const stack = await created({ A: parameter('1') });
    const StackPolicyBody = policy(statement('Deny', 'Update:*'));
    expect(await stack.update({ Resources: { A: parameter('2') } }, { StackPolicyBody })).toBe('UPDATE_COMPLETE');
    expect(await stack.update({ Resources: { A: parameter('3') } })).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(await refusal(stack.call('setStackPolicy', { StackPolicyBody: policy(statement('Deny', 'Delete')) }))).toBe(
      'ValidationError: Error validating stack policy: Invalid stack policy',
    );
    const bare = JSON.stringify(statement('Allow', 'Update:*'));
    expect(await refusal(stack.call('setStackPolicy', { StackPolicyBody: bare }))).toMatch('Invalid stack policy');
    expect(await refusal(stack.call('setStackPolicy', { StackPolicyBody: '{}' }))).toBe('accepted');
  });
});

test('a rolled-back update is the last two operations, and events sort by time', async () => {
  const stack = await aws.created({ Resources: { A: parameter('1') } });
  expect(await stack.update({ Resources: { A: parameter('2'), Bad: broken('A') } })).toBe('UPDATE_ROLLBACK_COMPLETE');
  const events = await stack.rawEvents();
  const [, update, rollback] = new Set(events.map(({ OperationId }) => OperationId));
  expect((await stack.describe()).LastOperations).toEqual([
    { OperationType: 'ROLLBACK', OperationId: rollback },
    { OperationType: 'UPDATE_STACK', OperationId: update },
  ]);
  expect(events.toReversed().sort((a, b) => a.Timestamp - b.Timestamp)).toEqual(events);
});

test('capabilities are still shown after an update that omits them, but grant nothing', async () => {
  const stack = await aws.created({ Resources: { A: parameter('1') } }, { Capabilities: ['CAPABILITY_IAM'] });
  expect(await stack.update({ Resources: { A: parameter('2') } })).toBe('UPDATE_COMPLETE');
  expect((await stack.describe()).Capabilities).toEqual(['CAPABILITY_IAM']);
  expect(await refusal(stack.update({ Resources: { User: { Type: 'AWS::IAM::User' } } }))).toMatch(
    'Requires capabilities : [CAPABILITY_IAM]',
  );
});
