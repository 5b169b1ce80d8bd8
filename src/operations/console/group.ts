import { describeActivity } from '../../aws/autoscaling/activities.ts';
import { poolNamed } from '../../aws/autoscaling/balancers.ts';
import { lifecycleStateOf } from '../../aws/autoscaling/hooks.ts';
import type { Member } from '../../aws/autoscaling/model.ts';
import type { Records } from '../../diagnose/collect/sources.ts';
import type { Stack } from '../../engine/state/records.ts';
import { ApiError } from '../../lib/api-error.ts';
import type { GroupView } from '../../protocol/control/console.ts';
import { bootstrapProgress } from './progress.ts';

const ACTIVITIES_SHOWN = 50;

export function groupView(records: Records, stack: Stack, logicalId: string): GroupView {
  const { engine, services } = records;
  const { groups, activities, sources } = services.autoScaling;
  const mask = engine.redactor.maskerFor(stack.id);
  const group = groups.find(stack.region, engine.resources.get(stack.id, logicalId)?.physicalId ?? '');
  if (!group) throw new ApiError('NotFound', `${stack.name} has no group ${logicalId} now.`, { status: 404 });
  const { name, region, settings } = group.record;

  const targetsOf = ({ id, registrations }: Member): GroupView['members'][number]['targets'] =>
    registrations.flatMap((pool) => {
      const health = unlessDeleted(() => services.loadBalancing.health(region, poolNamed(pool), { Id: id }));
      return health
        ? { pool: mask(pool.split('/')[1] ?? pool), state: health.state, description: health.description }
        : [];
    });
  return {
    name: mask(name),
    sizes: { min: settings.MinSize, desired: settings.DesiredCapacity, max: settings.MaxSize },
    members: group.members.map((member) => {
      const { id, zone, unhealthy, source } = member;
      const instance = services.ec2.instances.find(id);
      const progress = instance && bootstrapProgress(records, instance);
      return {
        id,
        zone,
        state: lifecycleStateOf(member),
        unhealthy,
        source: mask(source.configuration ?? `version ${source.template?.Version}`),
        outdated: unlessDeleted(() => sources.isCurrent(group.toLaunch, source, true)) !== true,
        progress: progress && mask(progress),
        targets: targetsOf(member),
      };
    }),
    activities: activities.list(group, ACTIVITIES_SHOWN).map((activity) => ({
      key: activity.key,
      startedAt: activity.startedAt,
      status: activity.status,
      description: mask(describeActivity(activity).Description),
      cause: mask(activity.cause),
    })),
  };
}

/** A group can outlive its load balancer, and an instance its launch template. */
function unlessDeleted<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof ApiError) return undefined;
    throw error;
  }
}
