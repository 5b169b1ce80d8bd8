import type { Destination, ForwardPlan, ListenerPlan } from '../../protocol/balancer-plan.ts';
import type { Certificate } from '../../protocol/tunnel.ts';
import type { BalancerConfig } from './messages.ts';
import type { Pool } from './pool.ts';
import type { Target } from './target.ts';

/** What a listener works by. It is changed in place, so read it afresh for each request. */
export interface Front extends BalancerConfig {
  listener: ListenerPlan;
  pools: ReadonlyMap<string, Pool>;
}

export interface Listening {
  /** Stops accepting. What is under way carries on. */
  close(): void;
  setSecureContext?(certificate: Certificate): void;
}

/** Draws a destination by weight. */
export function chooseDestination({ destinations }: ForwardPlan): Destination | undefined {
  let left = Math.random() * destinations.reduce((sum, { weight }) => sum + weight, 0);
  return destinations.find(({ weight }) => (left -= weight) < 0);
}

/** Where a TCP or UDP listener sends this client, if anywhere. */
export function routeClient(front: Front, client: string): { destination: Destination; target: Target } | undefined {
  const action = front.listener.rules[0]?.action;
  const destination = action?.kind === 'forward' ? chooseDestination(action) : undefined;
  if (!destination) return undefined;
  const pool = front.pools.get(destination.poolId);
  const target = destination.stickiness ? pool?.chooseFor(client) : pool?.choose();
  return target?.admits(client) ? { destination, target } : undefined;
}
