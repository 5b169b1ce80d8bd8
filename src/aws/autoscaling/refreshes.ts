import { randomUUID } from 'node:crypto';
import { ApiError, validationError } from '../../lib/api-error.ts';
import { checkChoice, checkLimits } from '../common/constraints.ts';
import { scaledMs } from '../common/context.ts';
import type { Group } from './group.ts';
import { ELB_FAILURE, type HealthDependencies, isWarm } from './health.ts';
import { capacityOf } from './instance-mix.ts';
import type { LaunchSources } from './launch-sources.ts';
import type { Members } from './members.ts';
import type { LaunchSettings, Member, Refresh, RefreshPreferences } from './model.ts';

const KEPT_PER_GROUP = 20;
const PROTECTION_WAIT_SECONDS = 3600;
const TWO_DAYS = 172_800;

export interface RefreshRequest {
  Strategy?: string;
  Preferences?: RefreshPreferences;
  DesiredConfiguration?: LaunchSettings;
}

interface Dependencies extends HealthDependencies {
  members: Members;
  sources: LaunchSources;
}

/** Instance refreshes. Each pass of the reconciler takes the group's current one as far as it can go. */
export class Refreshes {
  constructor(private readonly dependencies: Dependencies) {}

  /** `spares` says which instances need no replacing, where that is not for SkipMatching to decide. */
  start(group: Group, request: RefreshRequest, spares?: (member: Member) => boolean): Refresh {
    checkRefresh(request);
    const { settings, refreshes = [], name } = group.record;
    if (group.refresh) {
      const message = `An Instance Refresh is already in progress and blocks the execution of this Instance Refresh.`;
      throw new ApiError('InstanceRefreshInProgress', message, { explanation: `Wait for ${name}, or cancel it.` });
    }
    const { MinHealthyPercentage: min = -1, MaxHealthyPercentage: max = -1 } = settings.InstanceMaintenancePolicy ?? {};
    const { DefaultInstanceWarmup: warmup = -1 } = settings;
    const { Preferences: given = {}, DesiredConfiguration: desired } = request;
    const preferences = {
      ...given,
      MinHealthyPercentage: given.MinHealthyPercentage ?? (min < 0 ? 90 : min),
      MaxHealthyPercentage: given.MaxHealthyPercentage ?? (max < 0 ? undefined : max),
      InstanceWarmup: given.InstanceWarmup ?? (warmup < 0 ? settings.HealthCheckGracePeriod : warmup),
    };
    const refresh: Refresh = {
      id: randomUUID(),
      status: 'InProgress',
      startedAt: Date.now(),
      preferences,
      desired,
      obsolete: [],
      remaining: 0,
      surge: 0,
      checkpointsPassed: 0,
    };
    group.failure = undefined;
    group.update({ refreshes: [refresh, ...refreshes.slice(0, KEPT_PER_GROUP - 1)] });
    const isSpared = (member: Member): boolean =>
      spares?.(member) ??
      (Boolean(given.SkipMatching) && this.dependencies.sources.isCurrent(group.toLaunch, member.source));
    const obsolete = group.active.filter((member) => !isSpared(member)).map(({ id }) => id);
    return this.save(group, { obsolete, remaining: obsolete.length });
  }

  cancel(group: Group): Refresh {
    this.active(group);
    return this.end(group, 'Cancelled', 'Cancelled due to user request.');
  }

  /** Replaces the instances that the refresh has launched with ones of the group's own configuration. */
  rollBack(group: Group, reason = 'User requested rollback.'): Refresh {
    const { desired, rollback, obsolete, remaining } = this.active(group);
    if (!desired || rollback) {
      const message =
        'The instance refresh cannot be rolled back, because it has no desired configuration or is being rolled back already.';
      throw new ApiError('IrreversibleInstanceRefresh', message);
    }
    const launched = group.active.filter(({ source }) => !this.dependencies.sources.isCurrent(group.record, source));
    const ids = launched.map(({ id }) => id).filter((id) => !obsolete.includes(id));
    group.failure = undefined;
    return this.save(group, {
      status: 'RollbackInProgress',
      rollback: { reason, startedAt: Date.now(), remaining, total: obsolete.length },
      obsolete: ids,
      remaining: ids.length,
      pausedUntil: undefined,
      surge: 0,
    });
  }

  advance(group: Group): void {
    const { refresh, lastingFailure: failure } = group;
    if (!refresh) return;
    const fresh = group.members.filter(({ id }) => !refresh.obsolete.includes(id));
    const sick = fresh.find(
      ({ unhealthy, inServiceAt = 0 }) =>
        unhealthy === ELB_FAILURE && inServiceAt > (refresh.rollback ?? refresh).startedAt,
    );
    if (failure?.ofLaunch) return this.fail(group, refresh, failure.message);
    if (sick) return this.fail(group, refresh, `The new instance ${sick.id} failed its load balancer's health checks.`);
    if (group.isSuspended('InstanceRefresh'))
      return this.note(group, 'Paused due to the InstanceRefresh process being suspended.');
    if (Date.now() < (refresh.pausedUntil ?? 0)) return;
    if (refresh.status === 'Baking') return this.succeed(group, refresh);

    const { preferences, obsolete, checkpointsPassed, rollback } = refresh;
    const {
      CheckpointPercentages = [],
      CheckpointDelay = 3600,
      BakeTime,
      ScaleInProtectedInstances = 'Wait',
    } = preferences;
    const checkpoints = rollback ? [] : CheckpointPercentages;
    const old = group.active.filter(({ id }) => obsolete.includes(id));
    const mayGo = old.filter((each) => !each.protectedFromScaleIn || ScaleInProtectedInstances === 'Refresh');
    const beyondCheckpoint =
      obsolete.length - Math.ceil((obsolete.length * (checkpoints[checkpointsPassed] ?? 100)) / 100);
    const due = mayGo.slice(0, Math.max(0, old.length - beyondCheckpoint));
    const warming = fresh.filter(
      (each) => each.state !== 'Terminating' && !isWarm(this.dependencies, group, each, preferences.InstanceWarmup),
    );
    this.replace(group, refresh, due, warming);
    const remaining = Math.min(refresh.remaining, old.length + warming.length);
    const isShort = capacityOf(group.active) < group.record.settings.DesiredCapacity;
    if (remaining !== refresh.remaining && !isShort) this.save(group, { remaining });
    if (warming.length > 0) {
      const ids = warming.map(({ id }) => id).join(', ');
      return this.note(group, `Waiting for instances to warm up before continuing. For example: ${ids} is warming up.`);
    }
    if (due.length > 0 || isShort || group.members.some(({ state }) => state === 'Terminating')) return;

    if (old.length > beyondCheckpoint && ScaleInProtectedInstances === 'Wait')
      return this.awaitProtected(group, refresh);
    const pausedUntil = (seconds: number): number => Date.now() + scaledMs(this.dependencies.context, seconds);
    if (checkpointsPassed + 1 < checkpoints.length) {
      const reason = 'Waiting for the checkpoint delay to pass before continuing.';
      this.save(group, { checkpointsPassed: checkpointsPassed + 1, pausedUntil: pausedUntil(CheckpointDelay), reason });
    } else if (BakeTime && !rollback)
      this.save(group, { status: 'Baking', pausedUntil: pausedUntil(BakeTime), reason: undefined });
    else this.succeed(group, refresh);
  }

  /** Terminates as many of the due instances as the minimum allows, and asks for as many more as the maximum does. */
  private replace(group: Group, refresh: Refresh, due: Member[], warming: Member[]): void {
    const { MinHealthyPercentage, MaxHealthyPercentage } = refresh.preferences;
    const { DesiredCapacity: desired } = group.record.settings;
    const least = Math.ceil((desired * MinHealthyPercentage) / 100);
    const isIdle = warming.length === 0 && capacityOf(group.active) >= desired;
    // Without a stated maximum, AWS terminates and launches at once even where that breaks the minimum.
    let mustAct = isIdle && MaxHealthyPercentage === undefined;
    let healthy = capacityOf(group.active.filter((each) => each.state === 'InService' && !warming.includes(each)));
    for (const member of group.isSuspended('Terminate') ? [] : due) {
      const loss = member.state === 'InService' ? capacityOf([member]) : 0;
      if (loss > 0 && healthy - loss < least && !mustAct) continue;
      this.dependencies.members.retire(group, member, 'an instance refresh');
      healthy -= loss;
      mustAct = false;
    }
    const left = due.filter(({ state }) => state !== 'Terminating');
    const allowed = Math.floor((desired * (MaxHealthyPercentage ?? 100)) / 100) - desired;
    const needed = MaxHealthyPercentage === undefined ? 0 : least + capacityOf(left.slice(0, 1)) - desired;
    const surge = Math.min(capacityOf(left), Math.max(allowed, needed));
    if (surge !== refresh.surge) this.save(group, { surge });
  }

  private awaitProtected(group: Group, refresh: Refresh): void {
    const { blockedAt = Date.now() } = refresh;
    const reason = 'Waiting for remaining instances to be available. Some are protected from scale in.';
    if (Date.now() - blockedAt >= scaledMs(this.dependencies.context, PROTECTION_WAIT_SECONDS))
      this.fail(group, refresh, 'Instances were still protected from scale in after an hour.');
    else if (refresh.blockedAt === undefined) this.save(group, { blockedAt, reason });
  }

  private succeed(group: Group, { rollback }: Refresh): void {
    if (!rollback) group.update({ settings: group.toLaunch.settings });
    this.end(group, rollback ? 'RollbackSuccessful' : 'Successful');
  }

  /** AWS goes on trying for an hour before it fails. */
  private fail(group: Group, { preferences, rollback }: Refresh, reason: string): void {
    if (preferences.AutoRollback && !rollback) this.rollBack(group, reason);
    else this.end(group, rollback ? 'RollbackFailed' : 'Failed', reason);
  }

  private end(group: Group, status: Refresh['status'], reason?: string): Refresh {
    return this.save(group, { status, reason, endedAt: Date.now(), surge: 0 });
  }

  private note(group: Group, reason: string): void {
    if (group.refresh?.reason !== reason) this.save(group, { reason });
  }

  private active({ refresh, record }: Group): Refresh {
    if (refresh) return refresh;
    const message = `No in progress or pending Instance Refresh found for Auto Scaling group ${record.name}`;
    throw new ApiError('ActiveInstanceRefreshNotFound', message);
  }

  private save(group: Group, changes: Partial<Refresh>): Refresh {
    const refresh = { ...this.active(group), ...changes };
    group.update({ refreshes: group.record.refreshes?.with(0, refresh) });
    return refresh;
  }
}

export function checkRefresh({ Strategy, Preferences = {}, DesiredConfiguration }: RefreshRequest): void {
  checkChoice('strategy', Strategy, ['Rolling', 'ReplaceRootVolume']);
  if (Strategy === 'ReplaceRootVolume') throw validationError('Stackyard does not implement ReplaceRootVolume.');
  const { MinHealthyPercentage: min, MaxHealthyPercentage: max, CheckpointPercentages: checkpoints = [] } = Preferences;
  const limit = (member: string, value: number | undefined, least: number, most?: number): void =>
    checkLimits('ValidationError', `preferences.${member}`, value, { min: least, max: most });
  limit('minHealthyPercentage', min, 0, 100);
  limit('maxHealthyPercentage', max, 100, 200);
  limit('instanceWarmup', Preferences.InstanceWarmup, 0);
  limit('checkpointDelay', Preferences.CheckpointDelay, 0, TWO_DAYS);
  limit('bakeTime', Preferences.BakeTime, 0, TWO_DAYS);
  for (const percentage of checkpoints) limit('checkpointPercentages', percentage, 1, 100);
  checkChoice('preferences.scaleInProtectedInstances', Preferences.ScaleInProtectedInstances, [
    'Refresh',
    'Ignore',
    'Wait',
  ]);
  if (max !== undefined && min === undefined)
    throw validationError('MinHealthyPercentage must be specified when MaxHealthyPercentage is specified.');
  if ((max ?? 0) - (min ?? 0) > 100)
    throw validationError(
      'The difference between MaxHealthyPercentage and MinHealthyPercentage must be less than or equal to 100',
    );
  if (checkpoints.some((each, index) => each <= (checkpoints[index - 1] ?? 0)))
    throw validationError('CheckpointPercentages must be unique and in ascending order.');
  if (Preferences.AutoRollback && !DesiredConfiguration)
    throw validationError(
      'The AutoRollback parameter cannot be set to true when the DesiredConfiguration parameter is empty.',
    );
}
