import { describe, expect, test } from 'vitest';
import { broken, gate, HANDLE, parameter, refusal, useStacks } from '../../support/stacks.ts';

const aws = useStacks();
const Parameters = { In: { Type: 'String' } };
const outputOf = (logicalId) => ({ Out: { Value: { 'Fn::GetAtt': [logicalId, 'Outputs.Out'] } } });

/** A root, its `Child`, and that one's `Child`, which holds the parameter `name`. */
async function family(name, value, moreLeaves = {}) {
  const leaf = {
    Parameters,
    Resources: { Leaf: parameter({ Ref: 'In' }, name), ...moreLeaves },
    Outputs: { Out: { Value: { 'Fn::GetAtt': 'Leaf.Value' } } },
  };
  const middle = {
    Parameters,
    Resources: { Child: await aws.nested(leaf, { In: { Ref: 'In' } }) },
    Outputs: outputOf('Child'),
  };
  return { Resources: { Child: await aws.nested(middle, { In: value }) }, Outputs: outputOf('Child') };
}

describe('nested stacks', () => {
  test('pass parameters and tags down and outputs up, and go with their root', async () => {
    const Tags = [{ Key: 'team', Value: 'web' }];
    const root = await aws.created(await family('deep', 'one'), { Tags });
    const middle = await root.child('Child');
    const leaf = await middle.child('Child');
    expect(await leaf.describe()).toMatchObject({ ParentId: middle.id, RootId: root.id, Tags });
    expect(await root.outputs()).toEqual({ Out: 'one' });
    expect(await root.update(await family('deep', 'two'))).toBe('UPDATE_COMPLETE');
    expect(await root.outputs()).toEqual({ Out: 'two' });
    expect(await leaf.settled()).toBe('UPDATE_COMPLETE');
    expect(await root.delete()).toBe('DELETE_COMPLETE');
    expect(await leaf.settled()).toBe('DELETE_COMPLETE');
    expect(await aws.stored('deep')).toBeUndefined();
  });

  test('complete once more in the cleanup, whose events have no properties', async () => {
    const Child = await aws.nested({ Resources: { HANDLE } });
    const root = await aws.created({ Resources: { Child, Old: parameter('old') } });
    await root.update({ Resources: { Child } });
    const events = await root.rawEvents();
    const cleanup = events.slice(events.findIndex((event) => event.ResourceStatus.includes('CLEANUP')) + 1, -1);
    expect(cleanup.map((event) => `${event.LogicalResourceId} ${event.ResourceStatus}`).sort()).toEqual([
      'Child UPDATE_COMPLETE',
      'Old DELETE_COMPLETE',
      'Old DELETE_IN_PROGRESS',
    ]);
    for (const { EventId, ResourceProperties } of cleanup) {
      expect(EventId).toMatch(/^(Child|Old)-[-\da-f]{36}$/);
      expect(ResourceProperties).toBeUndefined();
    }
  });

  test('that nest themselves fail at the first repetition', async () => {
    const TemplateURL = await aws.upload({}, 'endless');
    const template = { Resources: { Child: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL } } } };
    await aws.upload(template, 'endless');
    const root = aws.stack();
    expect(await root.create(template)).toBe('ROLLBACK_COMPLETE');
    expect(await root.events()).toContain(
      'Child CREATE_FAILED: Limit on the number of resources in a single stack operation exceeded',
    );
  });

  test('pass a failed create up', async () => {
    const root = aws.stack();
    expect(await root.create({ Resources: { Child: await aws.nested({ Resources: { Bad: broken() } }) } })).toBe(
      'ROLLBACK_COMPLETE',
    );
    const child = await root.child('Child');
    expect(await root.events()).toContain(
      `Child CREATE_FAILED: Embedded stack ${String(child.id)} was not successfully created: The following resource(s) failed to create: [Bad]. `,
    );
    expect(await child.settled()).toBe('DELETE_COMPLETE');
  });

  test.each([
    ['in the deepest stack', () => family('inner', 'new', { Bad: broken('Leaf') }), 'inner'],
    [
      'in the root',
      async () => ({ Resources: { ...(await family('outer', 'new')).Resources, Bad: broken('Child') } }),
      'outer',
    ],
  ])('all roll back when an update fails %s', async (_, failing, name) => {
    const root = await aws.created(await family(name, 'old'));
    expect(await root.update(await failing())).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(await (await (await root.child('Child')).child('Child')).settled()).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(await aws.stored(name)).toBe('old');
    expect(await root.outputs()).toEqual({ Out: 'old' });
  });

  test('are cancelled through their root alone', async () => {
    const root = await aws.created({ Resources: { Child: await aws.nested({ Resources: { HANDLE } }) } });
    await root.beginUpdate({ Resources: { Child: await aws.nested({ Resources: gate() }) } });
    const child = await root.child('Child');
    await child.physicalId('Wait');
    expect(await refusal(child.call('cancelUpdateStack'))).toMatch(/^ValidationError/);
    expect(await root.call('cancelUpdateStack').then(root.settled)).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(await child.settled()).toBe('UPDATE_ROLLBACK_COMPLETE');
  });

  test("see a template that changed under the same URL, and share their root's protection", async () => {
    const upload = (value) => aws.upload({ Resources: { Leaf: parameter(value, 'same-url') } }, 'same-url');
    const template = {
      Resources: { Child: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: await upload('old') } } },
    };
    const root = await aws.created(template, { EnableTerminationProtection: true });
    await upload('new');
    expect(await root.update(template)).toBe('UPDATE_COMPLETE');
    expect(await aws.stored('same-url')).toBe('new');
    expect(await refusal((await root.child('Child')).delete())).toMatch('while TerminationProtection is enabled');
  });

  test.each([
    [{ In: ['a', 'b'] }, 'Value of property Parameters must be an object with String (or simple type) properties'],
    [{}, 'Parameters: [In] must have values'],
    [{ In: 'a', Other: 'b' }, 'Parameters: [Other] do not exist in the template'],
  ])('refuse the parameters %j', async (given, reason) => {
    const root = aws.stack();
    await root.create({ Resources: { Child: await aws.nested({ Parameters, Resources: { HANDLE } }, given) } });
    expect(await root.events()).toContain(`Child CREATE_FAILED: ${reason}`);
  });

  test('that nest themselves with new parameters end at the quota of resources', async () => {
    const Child = {
      Type: 'AWS::CloudFormation::Stack',
      Properties: {
        TemplateURL: 'https://templates.s3.amazonaws.com/self',
        Parameters: { In: { Ref: 'AWS::StackName' } },
      },
    };
    const handles = Array.from({ length: 400 }, (_, index) => [`H${index}`, { ...HANDLE, DependsOn: 'Child' }]);
    const template = {
      Parameters: { In: { Type: 'String', Default: '' } },
      Resources: { Child, ...Object.fromEntries(handles) },
    };
    await aws.upload(template, 'self');
    const root = aws.stack();
    expect(await root.create(template)).toBe('ROLLBACK_COMPLETE');
    let deepest = root;
    for (let depth = 0; depth < 5; depth++) deepest = await deepest.child('Child');
    expect((await deepest.rawEvents()).map((event) => event.ResourceStatusReason)).toContain(
      'Limit on the number of resources in a single stack operation exceeded',
    );
  });

  test("need their root's capabilities", async () => {
    const template = { Resources: { Child: await aws.nested({ Resources: { Group: { Type: 'AWS::IAM::Group' } } }) } };
    const root = aws.stack();
    await root.create(template);
    expect(await root.events()).toContain('Child CREATE_FAILED: Requires capabilities : [CAPABILITY_IAM]');
    await aws.created(template, { Capabilities: ['CAPABILITY_IAM'] });
  });
});

describe('an export', () => {
  const exporting = (Name, Value) => ({ Resources: { HANDLE }, Outputs: { Out: { Value, Export: { Name } } } });
  const importing = (name) => ({ Resources: { Copy: parameter({ 'Fn::ImportValue': name }, `copy-of-${name}`) } });

  test('can neither change nor go while it is imported', async () => {
    const source = await aws.created(exporting('shared', 'one'));
    const user = await aws.created(importing('shared'));
    expect(await aws.stored('copy-of-shared')).toBe('one');
    expect((await aws.cfn.listExports({})).Exports).toContainEqual({
      ExportingStackId: source.id,
      Name: 'shared',
      Value: 'one',
    });
    expect((await aws.cfn.listImports({ ExportName: 'shared' })).Imports).toEqual([user.name]);

    expect(await source.delete()).toBe('CREATE_COMPLETE');
    expect((await source.describe()).StackStatusReason).toBe(
      `Delete canceled. Cannot delete export shared as it is in use by ${user.name}.`,
    );
    expect(await source.update(exporting('shared', 'two'))).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect((await source.events())[1]).toBe(
      `Stack UPDATE_ROLLBACK_IN_PROGRESS: Update canceled. Cannot update export shared as it is in use by ${user.name}.`,
    );
    expect(await source.update({ Resources: { HANDLE } })).toBe('UPDATE_ROLLBACK_COMPLETE');

    await user.update({ Resources: { HANDLE } });
    expect(await refusal(aws.cfn.listImports({ ExportName: 'shared' }))).toBe(
      "ValidationError: Export 'shared' is not imported by any stack.",
    );
    expect(await source.delete()).toBe('DELETE_COMPLETE');
  });

  test('has its name to itself', async () => {
    const first = await aws.created(exporting('taken', 'one'));
    const second = aws.stack();
    await second.create(exporting('taken', 'two'));
    expect((await second.events())[1]).toBe(
      `Stack ROLLBACK_IN_PROGRESS: Export with name taken is already exported by stack ${first.name}. Rollback requested by user.`,
    );
    await second.delete();
    await aws.created(importing('taken'));
    expect(await aws.stored('copy-of-taken')).toBe('one');
  });

  test('that is missing passes a change set, and fails the stack before any resource', async () => {
    const stack = aws.stack();
    const changeSet = await stack.propose(importing('absent'), { ChangeSetType: 'CREATE' });
    await changeSet.execute();
    expect(await stack.events()).toEqual([
      'Stack CREATE_IN_PROGRESS: User Initiated',
      'Stack ROLLBACK_IN_PROGRESS: No export named absent found. Rollback requested by user.',
      'Stack ROLLBACK_COMPLETE',
    ]);
  });
});
