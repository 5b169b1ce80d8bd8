import type { Records } from '../../diagnose/collect/sources.ts';
import { instancesOf, resourcePath } from '../../diagnose/collect/stack-family.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/state/records.ts';
import type { ResourceChange } from '../../protocol/control/control.ts';

const GROUP = 'AWS::AutoScaling::AutoScalingGroup';

/** Notes a stack's resources. The function that it returns lists those that have since been replaced or removed. */
export function trackChanges(records: Records, root: Stack | undefined): () => ResourceChange[] {
  const { engine } = records;
  const [before, members] = [resourcesOf(engine, root), runningIn(records, root)];
  return () => {
    const after = resourcesOf(engine, root);
    const membersNow = runningIn(records, root);
    return [...before].flatMap(([resource, { type, physicalId }]): ResourceChange[] => {
      const now = after.get(resource);
      if (now?.physicalId !== physicalId) return [{ resource, type, action: now ? 'replaced' : 'removed' }];
      return type === GROUP ? rolled(resource, members.get(resource), membersNow.get(resource)) : [];
    });
  };
}

/** The instances that a group has given up. As many count as replaced as it has launched. */
function rolled(group: string, before: string[] = [], after: string[] = []): ResourceChange[] {
  const launched = after.filter((id) => !before.includes(id)).length;
  return before
    .filter((id) => !after.includes(id))
    .map((id, index) => ({
      resource: `${group}/${id}`,
      type: 'AWS::EC2::Instance',
      action: index < launched ? 'replaced' : 'removed',
    }));
}

/** The ids of the instances that have not ended, by their resource. */
function runningIn(records: Records, root: Stack | undefined): Map<string, string[]> {
  const ids = new Map<string, string[]>();
  for (const { resource, instance } of root ? instancesOf(records, root) : []) {
    if (instance.state === 'shutting-down' || instance.state === 'terminated' || instance.leavingGroup) continue;
    if (!ids.get(resource)?.push(instance.id)) ids.set(resource, [instance.id]);
  }
  return ids;
}

function resourcesOf(engine: Engine, root: Stack | undefined): Map<string, { type: string; physicalId?: string }> {
  const stacks = root ? engine.stacks.family(root) : [];
  return new Map(
    stacks.flatMap((stack) =>
      engine.resources
        .list(stack.id)
        .filter(({ created, retired, status }) => created && !retired && status !== 'DELETE_COMPLETE')
        .map(({ logicalId, type, physicalId }) => [resourcePath(engine, stack, logicalId), { type, physicalId }]),
    ),
  );
}
