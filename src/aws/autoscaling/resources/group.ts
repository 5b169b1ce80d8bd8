import type { Attributes, Resource } from '../../../engine/contract.ts';
import { PolicyPart, readResourceSignal } from '../../../engine/definition/policies.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { NETWORK_TYPES } from '../../ec2/resources/instance.ts';
import { guestRequestOf, prepareImage, warmPackagesOf } from '../../ec2/resources/instance-image.ts';
import type { Services } from '../../services.ts';
import type { Group } from '../group.ts';
import type { NewGroup } from '../groups.ts';
import { setNotifications } from '../notifications.ts';
import { checkGroupTags, mergeGroupTags } from '../tags.ts';
import { type Properties, readSettings, sourceProperty } from './group-properties.ts';
import { awaitRefresh, beginRefresh, readRefreshPolicy } from './refresh-policy.ts';
import { readRollingPolicy } from './rolling-policy.ts';
import { RollingUpdate } from './rolling-update.ts';
import { awaitSignals } from './signals.ts';
import { awaitGone, awaitStable, type GroupWork } from './waits.ts';

/** These pass a hook's event on. On AWS they are there before a first instance, whether or not its group depends on them. */
const HOOK_LISTENER_TYPES = [
  'AWS::Events::Rule',
  'AWS::Lambda::EventSourceMapping',
  'AWS::Lambda::Permission',
  'AWS::SNS::Subscription',
];

export const autoScalingGroup: Handler<Properties> = {
  async create(resource, services) {
    const { groups } = services.autoScaling;
    const policy = readResourceSignal(resource.creationPolicy);
    const tolerance = new PolicyPart('CreationPolicy', resource.creationPolicy, 'AutoScalingCreationPolicy');
    const percent = tolerance.number('MinSuccessfulInstancesPercent', 100, { max: 100 });
    if (resource.physicalId === undefined) {
      const name = resource.properties.AutoScalingGroupName || resource.generateName(255);
      const created = groups.create(await prepare(resource, services, name, 0));
      resource.identify(name);
      declare(resource, services, created);
    }

    const group = groups.get(resource.stack.region, resource.physicalId);
    const work = { resource, services, group };
    if (resource.checkpoint.stableAt === undefined) {
      await awaitStable(work);
      resource.saveCheckpoint({ stableAt: Date.now() });
    }
    if (policy) {
      const since = Number(resource.checkpoint.stableAt);
      await awaitSignals(work, { ...policy, since, percent, total: policy.count, earlier: [], lost: 0 });
    }
    return attributesOf(group);
  },

  async update(resource, services) {
    const { autoScaling } = services;
    const group = autoScaling.groups.get(resource.stack.region, resource.physicalId);
    const work: GroupWork = { resource, services, group };
    const policy = readRollingPolicy(resource.updatePolicy);
    const refresh = readRefreshPolicy(resource);
    const rolling = policy && new RollingUpdate(work, policy);
    if (!resource.checkpoint.configured) {
      const before = group.record.settings.DesiredCapacity;
      const { settings, owner } = await prepare(resource, services, resource.physicalId, before);
      rolling?.check(settings);
      declare(resource, services, group);
      group.update({ owner });
      autoScaling.configure(group, settings);
      // The rolling update begins in the same turn. Otherwise the group would shrink by its termination policy, and not
      // by what is obsolete.
      rolling?.begin(before);
      if (refresh) beginRefresh(work, refresh);
      resource.saveCheckpoint({ configured: true });
    }
    await rolling?.run();
    await awaitRefresh(work);
    await awaitStable(work);
    return attributesOf(group);
  },

  async delete(resource, services) {
    const group = services.autoScaling.groups.find(resource.stack.region, resource.physicalId);
    if (!group) return;
    group.beginDeletion();
    await awaitGone(
      { resource, services, group },
      group.members.map(({ id }) => id),
    );
    services.autoScaling.forget(group);
  },

  replaces: (_property, _previous, _next, updatePolicy) =>
    new PolicyPart('UpdatePolicy', updatePolicy, 'AutoScalingReplacingUpdate').flag('WillReplace'),

  signalSenders: (name, region, { autoScaling }) =>
    autoScaling.groups.find(region, name)?.members.map(({ id }) => id) ?? [],

  nameProperty: 'AutoScalingGroupName',
  acceptsSignals: true,
};

/** Checks the properties, and gets ready what the group's instances will need. */
async function prepare(
  resource: Resource<Properties>,
  services: Services,
  name: string,
  capacity: number,
): Promise<NewGroup> {
  const { autoScaling, ec2 } = services;
  const { stack, logicalId, metadata, properties } = resource;
  const owner: NewGroup['owner'] = {
    stackId: stack.id,
    logicalId,
    bootstrapHint: JSON.stringify(metadata),
    ...guestRequestOf(resource),
  };
  const asked = { name, region: stack.region, owner, settings: readSettings(resource, capacity) };
  const group = { ...asked, settings: autoScaling.check(asked) };
  try {
    const sample = autoScaling.dryRun(group);
    await prepareImage(resource, ec2, sample, sourceProperty(properties));
    owner.warmPackages = warmPackagesOf(resource, sample);
  } catch (error) {
    // AWS accepts a group whose launch configuration cannot launch, and fails it only if it has to.
    if (!(error instanceof ApiError)) throw error;
  }
  const hasHooks = Boolean(properties.LifecycleHookSpecificationList?.length);
  await resource.siblingsSettled([...NETWORK_TYPES, ...(hasHooks ? HOOK_LISTENER_TYPES : [])]);
  resource.abort.throwIfAborted();
  return group;
}

/** Replaces the tags that the template set before, and sets the group's notifications and hooks. */
function declare(resource: Resource<Properties>, { sns, context, autoScaling }: Services, group: Group): void {
  const {
    Tags,
    NotificationConfiguration: single,
    NotificationConfigurations = single ? [single] : [],
  } = resource.properties;
  const ofStack = resource.stackTags.map((tag) => ({ ...tag, PropagateAtLaunch: true }));
  const declared = mergeGroupTags(ofStack, checkGroupTags(Tags));
  const others = group.record.tags.filter(({ Key }) => !group.record.declaredTagKeys.includes(Key));
  group.update({ tags: mergeGroupTags(others, declared), declaredTagKeys: declared.map(({ Key }) => Key) });
  setNotifications(sns, context.accountId, group, NotificationConfigurations);

  const { LifecycleHookSpecificationList: hooks = [] } = resource.properties;
  const list = ['Resources', resource.logicalId, 'Properties', 'LifecycleHookSpecificationList'];
  for (const { LifecycleHookName: name, declared } of group.hooks) {
    const wasListed = declared?.path[3] === list[3];
    if (wasListed && !hooks.some((hook) => hook.LifecycleHookName === name)) autoScaling.hooks.delete(group, name);
  }
  hooks.forEach((hook, index) => {
    const path = [...list, index];
    try {
      autoScaling.hooks.put(group, hook, { stackId: resource.stack.id, path });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const { code, message, explanation, member = [] } = error;
      throw new ApiError(code, message, { explanation, member: [...path.slice(3), ...member] });
    }
  });
}

function attributesOf({ record }: Group): Attributes {
  return { AutoScalingGroupARN: record.arn };
}
