import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { GroupStack } from '../../support/group-stack.ts';
import { awaitsSignals, oneGroup, rolling, SIGNAL } from '../../support/group-templates.ts';
import { startStackyard } from '../../support/stackyard.ts';

let yard;
beforeAll(async () => {
  yard = await startStackyard('--no-boot', '--time-scale=1000');
});
afterAll(() => yard.dispose());

const version = (number, options) => oneGroup(`echo ${number}\n${SIGNAL}`, options);
const WAITING = 'New instance(s) added to autoscaling group - Waiting on 1 resource signal(s) with a timeout of PT10M.';

/** Creates a stack, and gives it with its first instances. */
async function created(name, template, size) {
  const stack = new GroupStack(yard, name);
  expect(await stack.create(template)).toBe('CREATE_COMPLETE');
  return { stack, ...(await stack.steady(size)) };
}

/** Waits for an instance that is not among these, as the signal of a batch is awaited. */
async function newcomer(stack, known) {
  await vi.waitFor(async () => expect((await stack.reasons()).at(-1)).toContain('Waiting on 1'), { timeout: 60_000 });
  const [group] = await stack.groups();
  return group.Instances.find(({ InstanceId }) => !known.includes(InstanceId)).InstanceId;
}

test('without an update policy the instances stay as they are', async () => {
  const { stack, ids } = await created('plain', version(1, { configuration: true }), 2);
  expect(await stack.update(version(2, { configuration: true }))).toBe('UPDATE_COMPLETE');
  expect((await stack.steady(2)).ids).toEqual(ids);
});

test("a rolling update that must keep every instance grows first, in AWS's words", async () => {
  const policy = rolling({ MinInstancesInService: 2 });
  const { stack, ids } = await created('grows', version(1, policy), 2);
  expect(await stack.update(version(2, policy))).toBe('UPDATE_COMPLETE');
  expect(await stack.reasons()).toEqual([
    'Rolling update initiated. Terminating 2 obsolete instance(s) in batches of 1, while keeping at least 2 instance(s) in service. Waiting on resource signals with a timeout of PT10M when new instances are added to the autoscaling group.',
    'Temporarily setting autoscaling group MinSize and DesiredCapacity to 3.',
    WAITING,
    `Terminating instance(s) [${ids[0]}]; replacing with 1 new instance(s).`,
    `Successfully terminated instance(s) [${ids[0]}] (Progress 50%).`,
    WAITING,
    `Terminating instance(s) [${ids[1]}]; replacing with 0 new instance(s).`,
    `Successfully terminated instance(s) [${ids[1]}] (Progress 100%).`,
  ]);
  expect(await stack.steady(2, ids)).toMatchObject({ MinSize: 2, DesiredCapacity: 2 });
});

test.each([
  ['batches', { MaxBatchSize: 2 }, { MinSize: 5 }, { MinSize: 5 }, 5, [2, 2, 1]],
  ['capped', { MaxBatchSize: 4, MinInstancesInService: 4 }, { MinSize: 4 }, { MinSize: 4 }, 4, [2, 0]],
  ['shrinks', { MaxBatchSize: 2 }, { DesiredCapacity: 5 }, { DesiredCapacity: 3 }, 3, [2, 1, 0]],
  ['widens', {}, { MinSize: 2 }, { MinSize: 3 }, 3, [1, 1]],
  ['pauses', { WaitOnResourceSignals: false, PauseTime: 'PT1M' }, {}, {}, 2, [1, 1]],
])(
  'a rolling update ends at the size of the template: %s',
  async (name, settings, before, after, size, replacements) => {
    const options = (properties) => ({ ...rolling(settings), configuration: true, properties });
    const { stack, ids } = await created(
      name,
      version(1, options(before)),
      before.MinSize ?? before.DesiredCapacity ?? 2,
    );
    expect(await stack.update(version(2, options(after)))).toBe('UPDATE_COMPLETE');
    expect(
      (await stack.reasons()).flatMap((reason) => /replacing with (\d)/.exec(reason)?.[1] ?? []).map(Number),
    ).toEqual(replacements);
    expect(await stack.steady(size, ids)).toMatchObject({ DesiredCapacity: size });
  },
);

test('more capacity alone rolls nothing, and waits for the signals of what it adds', async () => {
  const { stack, ids } = await created('more', version(1, rolling()), 2);
  expect(await stack.update(version(1, { ...rolling(), properties: { MinSize: 3 } }))).toBe('UPDATE_COMPLETE');
  expect(await stack.reasons()).toEqual([WAITING]);
  expect((await stack.steady(3)).ids.slice(0, 2)).toEqual(ids);
});

test('a bad batch is rolled back by the earlier policy, and the instances that it had not reached stay', async () => {
  const properties = { DesiredCapacity: 3 };
  const { stack, ids } = await created('bad', version(1, { ...rolling({ MinInstancesInService: 2 }), properties }), 3);
  await stack.beginUpdate(oneGroup('false', { ...rolling({ SuspendProcesses: ['HealthCheck'] }), properties }));
  const bad = await newcomer(stack, ids);
  expect((await stack.groups())[0].SuspendedProcesses).toMatchObject([{ ProcessName: 'HealthCheck' }]);
  await stack.signalGroup(bad, 'FAILURE');

  expect(await stack.settled()).toBe('UPDATE_ROLLBACK_COMPLETE');
  const reasons = await stack.reasons();
  const failure = reasons.indexOf(
    'Received 1 FAILURE signal(s) out of 3. Unable to satisfy 100% MinSuccessfulInstancesPercent requirement',
  );
  expect(reasons[failure + 1]).toContain(
    'Terminating 1 obsolete instance(s) in batches of 1, while keeping at least 2',
  );
  const group = await stack.steady(3, [bad]);
  expect(group).toMatchObject({ MinSize: 2, SuspendedProcesses: [] });
  expect(group.ids.slice(0, 2)).toEqual(ids.slice(1));
});

test('a rolling update bears as many failures as its percentage allows', async () => {
  const policy = rolling({ MinSuccessfulInstancesPercent: 50 });
  const { stack, ids } = await created('bears', version(1, policy), 2);
  await stack.beginUpdate(oneGroup('true', policy));
  const first = await newcomer(stack, ids);
  await stack.signalGroup(first, 'FAILURE');
  await stack.signalGroup(await newcomer(stack, [...ids, first]), 'SUCCESS');
  expect(await stack.settled()).toBe('UPDATE_COMPLETE');
});

test('the signal of an instance that has since gone does not count for a later batch', async () => {
  const options = { ...rolling(), properties: { MinSize: 3 } };
  const { stack, ids } = await created('gone', version(1, options), 3);
  await stack.beginUpdate(oneGroup('true', options));
  const first = await newcomer(stack, ids);
  await stack.signalGroup(first, 'SUCCESS');
  const second = await newcomer(stack, [...ids, first]);
  await new AutoScaling(yard.settings()).terminateInstanceInAutoScalingGroup({
    InstanceId: first,
    ShouldDecrementDesiredCapacity: false,
  });
  const { ids: before } = await stack.steady(3, [first]);
  await stack.signalGroup(second, 'SUCCESS');
  await stack.signalGroup(await newcomer(stack, before), 'FAILURE');
  expect(await stack.settled()).toBe('UPDATE_ROLLBACK_COMPLETE');
});

test('a signal that does not come fails the update', async () => {
  const policy = rolling({ PauseTime: 'PT1S' });
  const { stack } = await created('slow', version(1, policy), 2);
  expect(await stack.update(oneGroup('true', policy))).toBe('UPDATE_ROLLBACK_COMPLETE');
  expect(await stack.reasons()).toContain(
    'Received 0 SUCCESS signal(s) out of 1.  Unable to satisfy 100% MinSuccessfulInstancesPercent requirement',
  );
});

test.each([
  ['full', { MinInstancesInService: 6 }, "MinInstancesInService must be less than the autoscaling group's MaxSize"],
  ['long', { PauseTime: 'PT2H' }, 'Invalid value for AutoScalingRollingUpdate PauseTime'],
  ['none', { MaxBatchSize: 0 }, 'MaxBatchSize: it must be at least 1'],
])('a policy that cannot work fails before any instance goes: %s', async (name, settings, reason) => {
  const { stack, ids } = await created(name, version(1), 2);
  expect(await stack.update(version(2, rolling(settings)))).toBe('UPDATE_ROLLBACK_COMPLETE');
  expect((await stack.reasons())[0]).toContain(reason);
  expect((await stack.steady(2)).ids).toEqual(ids);
});

test('a replacing update keeps the old group until the new one has signalled', async () => {
  const UpdatePolicy = { ...rolling().UpdatePolicy, AutoScalingReplacingUpdate: { WillReplace: true } };
  const options = { UpdatePolicy, ...awaitsSignals(2, 'PT1S'), configuration: true };
  const { stack, ids, AutoScalingGroupName } = await created('replaces', version(1, options), 2);

  expect(await stack.update(oneGroup('false', options))).toBe('UPDATE_ROLLBACK_COMPLETE');
  expect(await stack.groups()).toMatchObject([
    { AutoScalingGroupName, Instances: ids.map((InstanceId) => ({ InstanceId })) },
  ]);

  expect(await stack.update(version(2, options))).toBe('UPDATE_COMPLETE');
  expect(await stack.groups()).toHaveLength(1);
  expect((await stack.steady(2, ids)).AutoScalingGroupName).not.toBe(AutoScalingGroupName);
});

test('a rolling update goes on after a kill in each batch, and repeats no step', async () => {
  const policy = rolling({ MinInstancesInService: 2 });
  const { stack, ids } = await created('killed', version(1, policy), 2);
  await stack.beginUpdate(oneGroup('true', policy));
  const known = [...ids];
  for (let batch = 0; batch < 2; batch++) {
    await yard.killAndServe('--no-boot');
    known.push(await newcomer(stack, known));
    await yard.killAndServe('--no-boot');
    await stack.signalGroup(known.at(-1), 'SUCCESS');
  }
  expect(await stack.settled()).toBe('UPDATE_COMPLETE');
  expect((await stack.steady(2)).ids).toEqual(known.slice(2));
  expect(await stack.reasons()).toHaveLength(10);
});
