import type { Action } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Balancer, ClassicBalancer, TargetGroup } from './model.ts';
import type { BalancingRegion } from './region.ts';
import { isClassic } from './region.ts';

// These functions say which target groups a balancer forwards to, and the other way round.

export function weightedGroupsOf({ Type, TargetGroupArn, ForwardConfig }: Action): { id: string; weight: number }[] {
  if (Type !== 'forward') return [];
  const groups = ForwardConfig?.TargetGroups ?? (TargetGroupArn ? [{ TargetGroupArn, Weight: 1 }] : []);
  return groups.map((group) => ({ id: group.TargetGroupArn ?? '', weight: group.Weight ?? 1 }));
}

/** Returns the ARNs of the target groups that a balancer's listeners and rules forward to. */
export function groupsBehind(region: BalancingRegion, balancerId: string): string[] {
  const senders = region.listenersOf(balancerId).flatMap((listener) => [listener, ...region.rulesOf(listener.id)]);
  return [...new Set(senders.flatMap(({ actions }) => actions.flatMap(weightedGroupsOf)).map(({ id }) => id))];
}

/** Returns the pools that a balancer sends traffic to. A classic balancer is its own pool. */
export function poolsOf(region: BalancingRegion, balancer: Balancer): (TargetGroup | ClassicBalancer)[] {
  return isClassic(balancer) ? [balancer] : groupsBehind(region, balancer.id).map((id) => region.targetGroups.get(id));
}

export function balancerUsing({ balancers, listeners, rules }: BalancingRegion, groupId: string): Balancer | undefined {
  const forwardsThere = ({ actions }: { actions: Action[] }): boolean =>
    actions.flatMap(weightedGroupsOf).some(({ id }) => id === groupId);
  const rule = rules.list().find(forwardsThere);
  const listener = rule ? listeners.get(rule.listenerId) : listeners.list().find(forwardsThere);
  return listener && balancers.get(listener.balancerId);
}
