import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { createChangeSet, executeChangeSet } from '../../src/engine/actions/change-sets.ts';
import { forgetDeletedStacks } from '../../src/engine/actions/forget-stacks.ts';
import { definitionOf, thing, World } from './world.ts';

const DAY_MS = 24 * 3600 * 1000;

let world;
beforeEach(() => {
  world = new World();
});
afterEach(async () => {
  await world.dispose();
  vi.useRealTimers();
});

const numbered = (prefix, count, make) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${prefix}${index}`, make(index)]));
const nested = (template, more = {}) => ({
  Type: 'AWS::CloudFormation::Stack',
  Properties: { TemplateURL: world.host(template) },
  ...more,
});
const things = (count, value, more) => numbered('T', count, () => thing('n', value, more));

describe("AWS's quota of 2,500 resources in an operation", () => {
  /** With its resource in the root, each child has 500. */
  const family = (children, value, more = {}) => ({
    Resources: { ...numbered('C', children, () => nested({ Resources: things(499, value) })), ...more },
  });
  const isOverQuota = () =>
    world.engine.stacks
      .family(world.stack)
      .some(({ id }) => world.events(id).join().includes('Limit on the number of resources in a single stack'));

  test("counts the root's resources", async () => {
    await world.create(family(5, 'v', { More: thing('n') }));
    expect(await world.settle()).toBe('ROLLBACK_COMPLETE');
    expect(isOverQuota()).toBe(true);
  });

  test('leaves out those whose condition is false', async () => {
    const Conditions = { Never: { 'Fn::Equals': ['a', 'b'] } };
    const child = { Conditions, Resources: { ...things(499, 'v', { Condition: 'Never' }), One: thing('n') } };
    await world.create({ Resources: numbered('C', 6, () => nested(child)) });
    expect(await world.settle()).toBe('CREATE_COMPLETE');
  });

  test('lets a family grow past it in steps, but not change all at once', { timeout: 120_000 }, async () => {
    await world.create(family(5, 'old'));
    expect(await world.settle()).toBe('CREATE_COMPLETE');
    await world.update(family(5, 'old', { More: thing('n', 'old') }));
    expect(await world.settle()).toBe('UPDATE_COMPLETE');
    expect(isOverQuota()).toBe(false);

    await world.update(family(5, 'new', { More: thing('n', 'new') }));
    expect(await world.settle()).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(isOverQuota()).toBe(true);
    expect([...world.things.values()].filter(({ DisplayName }) => DisplayName === 'old')).toHaveLength(5 * 499 + 1);
  });
});

test('stacks whose handlers never wait leave turns between them for other work', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  let turn = 0;
  const turns = new Set();
  const create = async (resource) => {
    resource.identify(resource.token);
    turns.add(turn);
    vi.advanceTimersByTime(100);
    return {};
  };
  world.handlers['AWS::SNS::Topic'] = { create };
  await world.create({ Resources: numbered('C', 5, () => nested({ Resources: things(1) })) });
  expect(await world.settle(async () => turn++)).toBe('CREATE_COMPLETE');
  expect(turns.size).toBe(5);
});

describe('a deleted stack', () => {
  beforeEach(() => vi.useFakeTimers({ toFake: ['Date'] }));
  function afterDays(days) {
    vi.setSystemTime(Date.now() + days * DAY_MS);
    forgetDeletedStacks(world.engine, () => false);
    return [...world.engine.stacks.history()].length;
  }

  test('is forgotten after 90 days, with all that was stored about it but its templates', async () => {
    const Parameters = { Secret: { Type: 'String', NoEcho: true, Default: 'hidden' } };
    const template = (value) => ({ Parameters, Resources: { Child: nested({ Resources: things(1, value) }) } });
    await world.create(template('first'), { clientToken: 'token' });
    await world.settle();
    for (const value of ['second', 'third']) {
      const { region, name: stackName } = world.stack;
      const request = { region, stackName, name: 'same', type: 'UPDATE', includeNestedStacks: true };
      const changeSet = await createChangeSet(world.engine, { ...request, definition: definitionOf(template(value)) });
      executeChangeSet(world.engine, changeSet, {});
      expect(await world.settle()).toBe('UPDATE_COMPLETE');
    }
    expect(afterDays(100)).toBe(2);
    await world.delete();
    await world.settle();

    expect(afterDays(89)).toBe(2);
    expect(afterDays(1)).toBe(0);
    expect(world.documents().filter(({ collection }) => collection !== 'template-texts')).toEqual([]);
  });

  test('is kept while a stack that was nested in it lives', async () => {
    await world.create({ Resources: { Child: nested({ Resources: things(1) }, { DeletionPolicy: 'Retain' }) } });
    await world.settle();
    await world.delete();
    expect(await world.settle()).toBe('DELETE_COMPLETE');
    expect(afterDays(100)).toBe(2);
  });
});
