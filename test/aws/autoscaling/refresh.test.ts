import { EC2 } from '@aws-sdk/client-ec2';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Balancers } from '../../../src/aws/autoscaling/balancers.ts';
import { GroupStack } from '../../support/group-stack.ts';
import { oneGroup, rolling, SIGNAL } from '../../support/group-templates.ts';
import { refusal, until } from '../../support/stacks.ts';
import { startStackyard } from '../../support/stackyard.ts';

let yard;
beforeAll(async () => {
  yard = await startStackyard('--no-boot', '--time-scale', '600');
});
afterAll(() => yard.dispose());

async function deployed(name, template, size = 2) {
  const stack = new GroupStack(yard, name);
  expect(await stack.create(template)).toBe('CREATE_COMPLETE');
  const { AutoScalingGroupName, ids } = await stack.steady(size);
  const call = (action, input) => stack.scaling[action]({ AutoScalingGroupName, ...input });
  const reaches = (expected) =>
    until(async () => expect((await call('describeInstanceRefreshes')).InstanceRefreshes[0]).toMatchObject(expected));
  /** The activities since the stack was created, oldest first, each as `L` for a launch or `T`. */
  const order = async () =>
    (await call('describeScalingActivities')).Activities.map(({ Description }) => Description[0])
      .reverse()
      .slice(size)
      .join('');
  return { stack, ids, call, reaches, order };
}

test.each([
  ['usual', {}, 'TLTL'],
  ['all', { MinHealthyPercentage: 0 }, 'TTLL'],
  ['careful', { MinHealthyPercentage: 100, MaxHealthyPercentage: 100 }, 'LTLT'],
  ['double', { MinHealthyPercentage: 100, MaxHealthyPercentage: 200 }, 'LLTT'],
])('a refresh keeps within its percentages: %s', async (name, Preferences, expected) => {
  const { stack, ids, call, reaches, order } = await deployed(name, oneGroup('true'));
  await call('startInstanceRefresh', { Preferences });
  await reaches({ Status: 'Successful', PercentageComplete: 100, InstancesToUpdate: 0 });
  await stack.steady(2, ids);
  expect(await order()).toBe(expected);
});

test('a refresh pauses at a checkpoint, outlasts a killed server, blocks another, and rolls back to the configuration of its group', async () => {
  const template = oneGroup('true', { others: { Next: oneGroup('date').Resources.Launch } });
  const { stack, call, reaches } = await deployed('checked', template);
  const [own, LaunchTemplateId] = await Promise.all([stack.physicalId('Launch'), stack.physicalId('Next')]);
  const DesiredConfiguration = { LaunchTemplate: { LaunchTemplateId, Version: '1' } };
  const templates = async () => (await stack.steady(2)).Instances.map((each) => each.LaunchTemplate.LaunchTemplateId);
  await call('startInstanceRefresh', {
    DesiredConfiguration,
    Preferences: { CheckpointPercentages: [50, 100], CheckpointDelay: 100_000 },
  });
  await reaches({ Status: 'InProgress', PercentageComplete: 50, StatusReason: expect.stringContaining('checkpoint') });
  await yard.killAndServe('--no-boot', '--time-scale', '600');
  expect(await templates()).toEqual([own, LaunchTemplateId]);
  expect(await refusal(call('startInstanceRefresh'))).toMatch(/^InstanceRefreshInProgress/);
  await call('rollbackInstanceRefresh');
  await reaches({ Status: 'RollbackSuccessful' });
  expect(await templates()).toEqual([own, own]);
  expect(await refusal(call('cancelInstanceRefresh'))).toMatch(/^ActiveInstanceRefreshNotFound/);

  await call('startInstanceRefresh', { DesiredConfiguration });
  await reaches({ Status: 'Successful', DesiredConfiguration });
  const { ids, LaunchTemplate } = await stack.steady(2);
  expect(LaunchTemplate).toMatchObject({ LaunchTemplateId });
  await call('startInstanceRefresh', { Preferences: { SkipMatching: true } });
  await reaches({ Status: 'Successful', Preferences: { SkipMatching: true } });
  expect((await stack.steady(2)).ids).toEqual(ids);
});

test('the update policy refreshes, and a hook that abandons the new instances leaves the old ones', async () => {
  const Preferences = { MinHealthyPercentage: 100, MaxHealthyPercentage: 150 };
  const UpdatePolicy = { AutoScalingInstanceRefresh: { Strategy: 'Rolling', Preferences } };
  const { stack, ids, order } = await deployed('policy', oneGroup('true', { UpdatePolicy }));
  expect(await stack.update(oneGroup('date', { UpdatePolicy }))).toBe('UPDATE_COMPLETE');
  const { ids: refreshed } = await stack.steady(2, ids);
  expect(await order()).toBe('LTLT');

  const hook = {
    LifecycleHookName: 'h',
    LifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING',
    HeartbeatTimeout: 30,
  };
  const properties = { LifecycleHookSpecificationList: [hook] };
  expect(await stack.update(oneGroup('id', { UpdatePolicy, properties }))).toBe('UPDATE_ROLLBACK_COMPLETE');
  expect((await stack.steady(2)).ids).toEqual(refreshed);
});

test.each([
  ['Rolling', {}, 'LTLT'],
  ['ReplaceRootVolume', { MaxHealthyPercentage: 200 }, 'LLTT'],
])('the update policy launches first by default: %s', async (Strategy, Preferences, expected) => {
  const UpdatePolicy = { AutoScalingInstanceRefresh: { Strategy, Preferences } };
  const { stack, order } = await deployed(Strategy, oneGroup('true', { UpdatePolicy }));
  expect([await stack.update(oneGroup('date', { UpdatePolicy })), await order()]).toEqual([
    'UPDATE_COMPLETE',
    expected,
  ]);
});

test('a refresh bakes, and one that fails rolls itself back', async () => {
  const template = oneGroup('true', { others: { Next: oneGroup('date').Resources.Launch } });
  const { stack, call, reaches } = await deployed('baked', template);
  await call('startInstanceRefresh', { Preferences: { BakeTime: 172_800 } });
  await reaches({ Status: 'Baking', PercentageComplete: 100 });
  await call('cancelInstanceRefresh');
  await call('startInstanceRefresh', { Preferences: { BakeTime: 1 } });
  await reaches({ Status: 'Successful', Preferences: { BakeTime: 1 } });

  const { ids } = await stack.steady(2);
  const hook = {
    LifecycleHookName: 'h',
    LifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING',
    HeartbeatTimeout: 30,
  };
  await call('putLifecycleHook', hook);
  await call('startInstanceRefresh', {
    DesiredConfiguration: { LaunchTemplate: { LaunchTemplateId: await stack.physicalId('Next'), Version: '1' } },
    Preferences: { AutoRollback: true, MinHealthyPercentage: 100, MaxHealthyPercentage: 150 },
  });
  await reaches({
    Status: 'RollbackSuccessful',
    RollbackDetails: { RollbackReason: expect.stringContaining('abandoned') },
  });
  expect(await stack.steady(2)).toMatchObject({
    ids,
    LaunchTemplate: { LaunchTemplateId: await stack.physicalId('Launch') },
  });
});

function mixed(script, Overrides, InstancesDistribution, properties, attributes = {}) {
  const LaunchTemplateSpecification = oneGroup('').Resources.Group.Properties.LaunchTemplate;
  const MixedInstancesPolicy = { LaunchTemplate: { LaunchTemplateSpecification, Overrides }, InstancesDistribution };
  return oneGroup(script, {
    ...attributes,
    properties: { LaunchTemplate: undefined, MixedInstancesPolicy, ...properties },
  });
}

test('a mixed instances policy fills its On-Demand share, spreads Spot, and counts by weight', async () => {
  const overrides = ['m5.large', 'c5.large'].map((InstanceType) => ({ InstanceType, WeightedCapacity: '2' }));
  const shares = { OnDemandBaseCapacity: 2, OnDemandPercentageAboveBaseCapacity: 0 };
  const template = (script) => mixed(`${script}\n${SIGNAL}`, overrides, shares, { MinSize: 5, MaxSize: 8 }, rolling());
  const { stack, ids } = await deployed('mixed', template('true'), 3);
  const { Reservations } = await new EC2(yard.settings()).describeInstances({ InstanceIds: ids });
  const kinds = Reservations.map(
    ({ Instances: [each] }) => `${each.InstanceType} ${each.InstanceLifecycle ?? 'on-demand'}`,
  );
  expect(new Set(kinds)).toEqual(new Set(['m5.large on-demand', 'm5.large spot', 'c5.large spot']));
  expect(await stack.update(template('date'))).toBe('UPDATE_COMPLETE');
  await stack.steady(3, ids);
});

test('instance requirements choose the smallest type that meets them', async () => {
  const InstanceRequirements = { VCpuCount: { Min: 2, Max: 4 }, MemoryMiB: { Min: 16_384 }, CpuManufacturers: ['amd'] };
  const { stack } = await deployed('required', mixed('true', [{ InstanceRequirements }], {}, { MinSize: 1 }), 1);
  expect((await stack.steady(1)).Instances[0].InstanceType).toBe('r5a.large');
});

test('a registration is tried again when it fails, and when a killed server left it unconfirmed', async () => {
  let calls = 0;
  const register = () => (++calls === 1 ? Promise.reject(new Error('The router is away.')) : Promise.resolve());
  const balancers = new Balancers({ register });
  const group = {
    record: { settings: { LoadBalancerNames: ['front'], TargetGroupARNs: [] } },
    updateMember: Object.assign,
  };
  const member = { id: 'i-1', state: 'InService', registrations: ['front'], registering: true };
  expect(balancers.isRegisteredAsWanted(group, member)).toBe(false);
  await balancers.follow(group, member, new AbortController().signal);
  expect([calls, balancers.isRegisteredAsWanted(group, member)]).toEqual([2, true]);
});
