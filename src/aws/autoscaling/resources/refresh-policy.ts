import { type Resource, ResourceFailure } from '../../../engine/contract.ts';
import { PolicyPart } from '../../../engine/definition/policies.ts';
import { objectOf, textOf } from '../../../template/values.ts';
import type { Member, RefreshPreferences } from '../model.ts';
import { checkRefresh, type RefreshRequest } from '../refreshes.ts';
import type { Properties } from './group-properties.ts';
import { type GroupWork, unstable, until } from './waits.ts';

// This file is the update policy `AutoScalingInstanceRefresh`.

const NAME = 'AutoScalingInstanceRefresh';
const NUMBERS = ['MinHealthyPercentage', 'MaxHealthyPercentage', 'InstanceWarmup', 'CheckpointDelay', 'BakeTime'];

/** Unlike StartInstanceRefresh, the policy by default launches an instance before it terminates one. */
const USUAL = { MinHealthyPercentage: 100, MaxHealthyPercentage: 110 };

export function readRefreshPolicy(resource: Resource<Properties>): RefreshRequest | undefined {
  const { updatePolicy, properties } = resource;
  if (updatePolicy?.[NAME] === undefined) return undefined;
  if (updatePolicy.AutoScalingRollingUpdate !== undefined) {
    const reason = `${NAME} and AutoScalingRollingUpdate cannot be used together`;
    throw new ResourceFailure(reason, { path: ['UpdatePolicy', NAME] });
  }
  const policy = objectOf(updatePolicy[NAME]);
  const given = objectOf(policy.Preferences);
  const part = new PolicyPart('UpdatePolicy', { [NAME]: given }, NAME);
  const Preferences = {
    ...Object.fromEntries(NUMBERS.filter((name) => name in given).map((name) => [name, part.number(name, 0)])),
    CheckpointPercentages: part.list('CheckpointPercentages').map(Number),
    SkipMatching: given.SkipMatching === undefined || part.flag('SkipMatching'),
    ScaleInProtectedInstances: textOf(given.ScaleInProtectedInstances),
  } as RefreshPreferences;
  const { MinHealthyPercentage: min = -1, MaxHealthyPercentage: max = -1 } = properties.InstanceMaintenancePolicy ?? {};
  const usual = min < 0 || max < 0 ? USUAL : { MinHealthyPercentage: min, MaxHealthyPercentage: max };
  Preferences.MinHealthyPercentage ??= usual.MinHealthyPercentage;
  Preferences.MaxHealthyPercentage ??= Math.min(usual.MaxHealthyPercentage, Preferences.MinHealthyPercentage + 100);
  const request = { Strategy: textOf(policy.Strategy), Preferences };
  if (request.Strategy === 'ReplaceRootVolume') {
    const message = 'ReplaceRootVolume is taken as Rolling: whole instances are replaced.';
    resource.notice({ kind: 'ignored-property', message, path: ['UpdatePolicy', NAME, 'Strategy'] });
    request.Strategy = 'Rolling';
  }
  checkRefresh(request);
  return request;
}

/** Starts a refresh of the instances that the group's new settings have made obsolete, if there are any. */
export function beginRefresh({ resource, services, group }: GroupWork, request: RefreshRequest): void {
  const { refreshes, sources } = services.autoScaling;
  const isCurrent = ({ source }: Member): boolean => sources.isCurrent(group.record, source, resource.rollingBack);
  if (resource.rollingBack && group.refresh) refreshes.cancel(group);
  if (group.active.every(isCurrent)) return;
  const { id } = refreshes.start(group, request, request.Preferences?.SkipMatching ? isCurrent : undefined);
  resource.report(`Instance refresh ${id} started.`);
  resource.saveCheckpoint({ refreshId: id });
}

export function awaitRefresh(work: GroupWork): Promise<void> {
  const { resource, group } = work;
  return until(work, () => {
    const refresh = group.record.refreshes?.find(({ id }) => id === resource.checkpoint.refreshId);
    if (!refresh || refresh.status === 'Successful') return true;
    if (refresh.endedAt === undefined) return false;
    if (group.failure) throw unstable(group.failure);
    throw new ResourceFailure(`Instance refresh ${refresh.id} ended as ${refresh.status}: ${refresh.reason}`, {
      path: ['UpdatePolicy', NAME],
    });
  });
}
