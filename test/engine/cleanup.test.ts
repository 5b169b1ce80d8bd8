import { afterEach, beforeEach, expect, test } from 'vitest';
import { continueUpdateRollback } from '../../src/engine/actions/roll-back.ts';
import { thing, World } from './world.ts';

let world;
beforeEach(() => void (world = new World()));
afterEach(() => world.dispose());

const nested = (template, Parameters) => ({
  Type: 'AWS::CloudFormation::Stack',
  Properties: { TemplateURL: world.host(template), Parameters },
});
const failing =
  (...calls) =>
  (action, { logicalId }) => ({ fails: calls.includes(`${action} ${logicalId}`) && 'before' });

async function deployed(template) {
  await (world.id ? world.update(template) : world.create(template));
  return world.settle();
}

test.each([
  ['an update', [], 'UPDATE_COMPLETE'],
  ['a rollback', ['create Last'], 'UPDATE_ROLLBACK_COMPLETE'],
])('the cleanup of %s deletes across nested stacks in the order of dependency', async (_, calls, status) => {
  const link = (name) => ({
    Parameters: { In: { Type: 'String' } },
    Resources: { [name]: thing({ Ref: 'In' }) },
    Outputs: { Out: { Value: { Ref: name } } },
  });
  const chain = (name, more) => ({
    Resources: {
      First: thing(name),
      Left: nested(link('Second'), { In: { Ref: 'First' } }),
      Right: nested(link('Third'), { In: { 'Fn::GetAtt': 'Left.Outputs.Out' } }),
      Fourth: thing({ 'Fn::GetAtt': 'Right.Outputs.Out' }),
      ...more,
    },
  });
  await deployed(chain('old'));
  const deleted = [];
  world.fate = (action, resource) => {
    if (action === 'delete' && resource.logicalId !== 'Last') deleted.push(resource.logicalId);
    return failing(...calls)(action, resource);
  };
  expect(await deployed(chain('new', { Last: thing('n', { Ref: 'Fourth' }) }))).toBe(status);
  expect(deleted).toEqual(['Fourth', 'Third', 'Second', 'First']);
});

test('what a cleanup cannot delete is let go', async () => {
  await deployed({ Resources: { Old: thing('n') } });
  world.fate = failing('delete Old');
  expect(await deployed({ Resources: { New: thing('n') } })).toBe('UPDATE_COMPLETE');
  expect(world.stack.statusReason).toBe('Update successful. One or more resources could not be deleted.');
  expect(world.record('Old')).toBeUndefined();
});

test('a replacement with the same physical id is not deleted as the old resource', async () => {
  const deleted = [];
  world.handlers['AWS::SNS::Topic'] = {
    create: (resource) => ({ Ref: resource.identify('same') }),
    delete: ({ physicalId }) => void deleted.push(physicalId),
  };
  await deployed({ Resources: { A: thing('old') } });
  expect(await deployed({ Resources: { A: thing('new') } })).toBe('UPDATE_COMPLETE');
  expect(deleted).toEqual([]);
});

test("a rollback is continued past a nested stack's resource, and not past the stack", async () => {
  const family = (value) => ({ Resources: { Child: nested({ Resources: { A: thing('n', value) } }) } });
  await deployed(family('old'));
  world.fate = failing('update A');
  expect(await deployed(family('new'))).toBe('UPDATE_ROLLBACK_FAILED');
  const child = world.engine.stacks.get(world.record('Child').physicalId);
  await expect(world.ask(continueUpdateRollback, { skip: ['Child'] })).rejects.toThrow(
    'Nested stacks could not be skipped',
  );
  await expect(world.ask(continueUpdateRollback, { skip: ['other.A'] })).rejects.toThrow('[other.A]');
  await world.ask(continueUpdateRollback, { skip: [`${child.name}.A`] });
  expect(await world.settle()).toBe('UPDATE_ROLLBACK_COMPLETE');
  expect(world.events(child.id)).toContain('A UPDATE_COMPLETE: Resource skipped during UpdateRollback');
});

test('a notice goes with its resource, its nested stack or the value that it was about', async () => {
  const note = (resource) => {
    resource.identify(resource.physicalId ?? resource.token);
    const { DisplayName } = resource.properties;
    if (DisplayName !== 'v')
      resource.notice({ kind: 'lenient', message: DisplayName, path: ['Properties', 'DisplayName'] });
    return {};
  };
  world.handlers['AWS::SNS::Topic'] = { create: note, update: note, delete() {} };
  const notices = () =>
    world.engine.stacks
      .family(world.stack)
      .flatMap(({ id }) => world.engine.journal.noticesOf(id).map(({ message }) => message));
  const Child = nested({ Resources: { A: thing('n', 'nested') } });
  await deployed({ Resources: { A: thing('n', 'updated'), B: thing('n', 'replaced'), C: thing('n', 'kept'), Child } });
  expect(notices()).toEqual(['updated', 'replaced', 'kept', 'nested']);
  await deployed({ Resources: { A: thing('n'), B: thing('m'), C: thing('n', 'kept') } });
  expect(notices()).toEqual(['kept']);
});
