import type * as Sdk from '@aws-sdk/client-auto-scaling';
import {
  CancelInstanceRefresh$,
  DescribeInstanceRefreshes$,
  RollbackInstanceRefresh$,
  StartInstanceRefresh$,
} from '@aws-sdk/client-auto-scaling';
import { action } from '../../../api/service-api.ts';
import type { Refresh } from '../model.ts';
import { withLaunchSettings } from '../settings.ts';
import { groupAction, groupNamed, isAmong, page } from './common.ts';
import { authorizeTemplate } from './groups.ts';

type Answer = { InstanceRefreshId: string };

const percentDone = (remaining: number, total: number): number =>
  total === 0 ? 100 : Math.floor((100 * (total - remaining)) / total);

function refreshShape(refresh: Refresh, AutoScalingGroupName: string): Sdk.InstanceRefresh {
  const { obsolete, remaining, rollback, endedAt } = refresh;
  const done = percentDone(remaining, obsolete.length);
  const doneBefore = rollback ? percentDone(rollback.remaining, rollback.total) : 0;
  return {
    InstanceRefreshId: refresh.id,
    AutoScalingGroupName,
    Strategy: 'Rolling',
    Status: refresh.status,
    StatusReason: refresh.reason,
    StartTime: new Date(refresh.startedAt),
    EndTime: endedAt === undefined ? undefined : new Date(endedAt),
    PercentageComplete: rollback ? Math.floor((doneBefore * (100 - done)) / 100) : done,
    InstancesToUpdate: (rollback ?? refresh).remaining,
    Preferences: { SkipMatching: false, AutoRollback: false, ...refresh.preferences },
    DesiredConfiguration: refresh.desired as Sdk.DesiredConfiguration | undefined,
    RollbackDetails: rollback && {
      RollbackReason: rollback.reason,
      RollbackStartTime: new Date(rollback.startedAt),
      PercentageCompleteOnRollback: doneBefore,
      InstancesToUpdateOnRollback: rollback.remaining,
    },
  };
}

export const refreshActions = [
  groupAction<Sdk.StartInstanceRefreshType, Answer>(StartInstanceRefresh$, groupNamed, (input, group, call) => {
    const { autoScaling } = call.services;
    const { DesiredConfiguration: desired } = input;
    if (desired) {
      autoScaling.check({ ...group.record, settings: withLaunchSettings(group.record.settings, desired) });
      authorizeTemplate(call, desired);
    }
    return { InstanceRefreshId: autoScaling.refreshes.start(group, input).id };
  }),

  groupAction<Sdk.CancelInstanceRefreshType, Answer>(CancelInstanceRefresh$, groupNamed, (_, group, call) => ({
    InstanceRefreshId: call.services.autoScaling.refreshes.cancel(group).id,
  })),

  groupAction<Sdk.RollbackInstanceRefreshType, Answer>(RollbackInstanceRefresh$, groupNamed, (_, group, call) => ({
    InstanceRefreshId: call.services.autoScaling.refreshes.rollBack(group).id,
  })),

  action<Sdk.DescribeInstanceRefreshesType, Sdk.DescribeInstanceRefreshesAnswer>(
    DescribeInstanceRefreshes$,
    (input, call) => {
      const { name, refreshes = [] } = groupNamed(input, call).record;
      const found = refreshes.filter(({ id }) => isAmong(input.InstanceRefreshIds, id));
      const { items, NextToken } = page(found, ({ startedAt }) => String(Number.MAX_SAFE_INTEGER - startedAt), input);
      return { InstanceRefreshes: items.map((refresh) => refreshShape(refresh, name)), NextToken };
    },
  ),
];
