import type { Resource } from '../../engine/contract.ts';
import type { LoadBalancing, PoolName } from '../../services/load-balancing/load-balancing.ts';
import { portOf, type Target } from '../../services/load-balancing/registrations.ts';

/** Follows the targets that a template lists, and leaves those that others registered. */
export async function declareTargets(
  loadBalancing: LoadBalancing,
  { stack: { region } }: Resource<unknown>,
  name: PoolName,
  { wanted, before }: { wanted: Target[]; before: Target[] },
): Promise<void> {
  const pool = loadBalancing.pool(region, name);
  const without = (targets: Target[], others: Target[]): Target[] =>
    targets.filter(
      (target) => !others.some((other) => other.Id === target.Id && portOf(pool, other) === portOf(pool, target)),
    );
  await loadBalancing.register(region, name, without(wanted, before));
  await loadBalancing.deregister(region, name, without(before, wanted));
}
