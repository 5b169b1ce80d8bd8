import type { Action } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Balancer } from './model.ts';
import type { BalancingRegion } from './region.ts';

export function weightedGroupsOf({ Type, TargetGroupArn, ForwardConfig }: Action): { id: string; weight: number }[] {
  if (Type !== 'forward') return [];
  const groups = ForwardConfig?.TargetGroups ?? (TargetGroupArn ? [{ TargetGroupArn, Weight: 1 }] : []);
  return groups.map((group) => ({ id: group.TargetGroupArn ?? '', weight: group.Weight ?? 1 }));
}

/** The ARNs of the target groups that a balancer's listeners and rules forward to. */
export function groupsBehind(region: BalancingRegion, balancerId: string): string[] {
  const senders = region.listenersOf(balancerId).flatMap((listener) => [listener, ...region.rulesOf(listener.id)]);
  return [...new Set(senders.flatMap(({ actions }) => actions.flatMap(weightedGroupsOf)).map(({ id }) => id))];
}

export function balancerUsing(region: BalancingRegion, groupId: string): Balancer | undefined {
  return region.balancers.list().find(({ id }) => groupsBehind(region, id).includes(groupId));
}
