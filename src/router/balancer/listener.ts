import type { Destination, ForwardPlan, ListenerPlan } from '../../protocol/router/balancer-plan.ts';
import type { Certificate } from '../../protocol/router/tunnel.ts';
import type { BalancerConfig } from './messages.ts';
import type { Pool } from './pool.ts';
import type { Target } from './target.ts';

/** A listener's configuration and pools. They are changed in place, so read them afresh for each request. */
export interface ListenerState extends BalancerConfig {
  listener: ListenerPlan;
  pools: ReadonlyMap<string, Pool>;
}

export interface ListenerSocket {
  /** Stops accepting connections. Open ones carry on. */
  close(): void;
  setSecureContext?(certificate: Certificate): void;
}

/** Draws a destination by weight. */
export function chooseDestination({ destinations }: ForwardPlan): Destination | undefined {
  let left = Math.random() * destinations.reduce((sum, { weight }) => sum + weight, 0);
  return destinations.find(({ weight }) => (left -= weight) < 0);
}

/** Chooses the target, if any, to which a TCP or UDP listener sends this client. */
export function routeClient(
  state: ListenerState,
  client: string,
): { destination: Destination; target: Target } | undefined {
  const action = state.listener.rules[0]?.action;
  const destination = action?.kind === 'forward' ? chooseDestination(action) : undefined;
  if (!destination) return undefined;
  const pool = state.pools.get(destination.poolId);
  const target = destination.stickiness ? pool?.chooseFor(client) : pool?.choose();
  return target?.admits(client) ? { destination, target } : undefined;
}
