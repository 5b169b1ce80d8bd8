import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { signalResource } from '../../src/engine/actions/signal-resource.ts';
import { shownTimeOf } from '../../src/engine/state/journal.ts';
import { thing, World } from './world.ts';

let world;
beforeEach(() => {
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'] });
  world = new World();
});
afterEach(async () => {
  await world.dispose();
  vi.useRealTimers();
});

const signalled = (ResourceSignal) => ({ Resources: { Box: thing('n', 'v', { CreationPolicy: { ResourceSignal } }) } });
const waiting = (Timeout, Count) => ({
  Resources: {
    Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' },
    Wait: { Type: 'AWS::CloudFormation::WaitCondition', Properties: { Handle: { Ref: 'Handle' }, Timeout, Count } },
  },
});

async function after(seconds) {
  await world.settle();
  vi.advanceTimersByTime(seconds * 1000);
  return world.settle();
}

test('a CreationPolicy waits five minutes unless it says otherwise', async () => {
  await world.create(signalled({}));
  expect(await after(299)).toBe('CREATE_IN_PROGRESS');
  expect(await after(1)).toBe('ROLLBACK_COMPLETE');
  expect(world.events()).toContain(
    'Box CREATE_FAILED: Failed to receive 1 resource signal(s) within the specified duration',
  );
  expect(world.things.size).toBe(0);
});

test('a kill neither restarts a wait nor loses its signals', async () => {
  await world.create(signalled({ Count: 3, Timeout: 'PT1H30M' }));
  await after(5000);
  await world.ask(signalResource, 'Box', { uniqueId: world.record('Box').physicalId, status: 'SUCCESS' });
  world.kill();
  expect(await after(399)).toBe('CREATE_IN_PROGRESS');
  expect(await after(1)).toBe('ROLLBACK_COMPLETE');
  expect(world.events()).toContain(
    'Box CREATE_FAILED: Failed to receive 2 resource signal(s) within the specified duration',
  );
});

test.each(['PT13H', '300', 'PT'])('a Timeout of %s fails the resource', async (Timeout) => {
  await world.create(signalled({ Timeout }));
  expect(await world.settle()).toBe('ROLLBACK_COMPLETE');
  expect(world.events().join('\n')).toContain('Box CREATE_FAILED: Invalid value for ResourceSignal Timeout');
});

test.each([0, 43_201, 'PT5M'])("a wait condition's Timeout of %s fails it", async (Timeout) => {
  await world.create(waiting(Timeout));
  expect(await world.settle()).toBe('ROLLBACK_COMPLETE');
  expect(world.events()).toContain('Wait CREATE_FAILED: Timeout must be a number of seconds between 1 and 43200');
});

test('a wait condition times out with the count that it had reached', async () => {
  await world.create(waiting(600, 2));
  await after(300);
  const handle = world.waitHandles.find(world.record('Handle').physicalId);
  world.waitHandles.signal(handle, { uniqueId: 'one', status: 'SUCCESS', reason: '', data: '' });
  expect(await after(299)).toBe('CREATE_IN_PROGRESS');
  expect(await after(1)).toBe('ROLLBACK_COMPLETE');
  expect(world.events()).toContain(
    'Wait CREATE_FAILED: WaitCondition timed out. Received 1 conditions when expecting 2',
  );
});

test('TimeoutInMinutes cancels what is in flight', async () => {
  await world.create(waiting(600), { timeoutInMinutes: 2 });
  expect(await after(119)).toBe('CREATE_IN_PROGRESS');
  expect(await after(1)).toBe('ROLLBACK_COMPLETE');
  expect(world.events().slice(6, 8)).toEqual([
    'Wait CREATE_FAILED: Resource creation cancelled',
    'demo ROLLBACK_IN_PROGRESS: Stack creation time exceeded the specified timeout. Rollback requested by user.',
  ]);
});

test.each([
  ['a CreationPolicy', signalled({ Timeout: 'PT2M' }), {}],
  ['a wait condition', waiting(120), {}],
  ['TimeoutInMinutes', waiting(600), { timeoutInMinutes: 2 }],
])('image builds do not count against %s, even one that is killed', async (_, template, options) => {
  const build = (seconds) =>
    void world.engine.environment.clock.standStillDuring(() => new Promise((done) => setTimeout(done, seconds * 1000)));
  await world.create(template, options);
  await after(60);
  build(200);
  build(300);
  await after(200);
  await after(100);
  await after(30);
  build(5000);
  await after(400);
  world.kill();
  expect(await after(29)).toBe('CREATE_IN_PROGRESS');
  expect(await after(1)).toBe('ROLLBACK_COMPLETE');
});

test("a nested stack's time-out fails its parent", async () => {
  const Properties = { TemplateURL: world.host(waiting(600)), TimeoutInMinutes: 1 };
  await world.create({ Resources: { Child: { Type: 'AWS::CloudFormation::Stack', Properties } } });
  expect(await after(60)).toBe('ROLLBACK_COMPLETE');
  expect(world.events()).toContain(
    `Child CREATE_FAILED: Embedded stack ${world.record('Child').physicalId} was not successfully created: Stack creation time exceeded the specified timeout`,
  );
});

test('shown event times are distinct across a kill, stay near the clock, and leave the true times alone', async () => {
  const start = Date.now();
  const all = () => world.engine.journal.since(world.id, 0);
  await world.create({ Resources: { Box: thing('n', '1') } });
  await world.settle();
  world.kill();
  await world.update({ Resources: { Box: thing('n', '2') } });
  expect(await world.settle()).toBe('UPDATE_COMPLETE');
  expect(all().map(shownTimeOf)).toEqual(all().map((_, index) => start + index));

  const more = () =>
    world.engine.journal.record(world.stack, { logicalId: 'Box', physicalId: '', status: 'UPDATE_COMPLETE' });
  for (let count = 0; count < 3100; count++) more();
  expect(shownTimeOf(more())).toBe(start + 3000);
  expect(new Set(all().map(({ timestamp }) => timestamp))).toEqual(new Set([start]));
  vi.advanceTimersByTime(4000);
  expect(shownTimeOf(more())).toBe(start + 4000);
});

test.each([
  ['a CreationPolicy', signalled({ Timeout: 'PT2M' }), {}],
  ['a wait condition', waiting(120), {}],
  ['TimeoutInMinutes', waiting(600), { timeoutInMinutes: 2 }],
])('%s stretches when an emulated guest starts during the wait', async (_, template, options) => {
  await world.create(template, options);
  await after(60);
  world.slowness = 10;
  expect(await after(1139)).toBe('CREATE_IN_PROGRESS');
  expect(await after(1)).toBe('ROLLBACK_COMPLETE');
});
