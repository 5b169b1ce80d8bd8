import type { BalancerPlan, HealthReport } from '../../protocol/balancer-plan.ts';
import type { Certificate } from '../../protocol/tunnel.ts';

/** Run with this, the router's program is one load balancer. */
export const BALANCER_ARGUMENT = 'balancer';

/** What the router sends a balancer's process, whole, whenever any of it changes. */
export interface BalancerConfig {
  plan: BalancerPlan;
  /** Those of its nodes. */
  addresses: string[];
  certificate?: Certificate;
}

/** A balancer says this when it has started, when it has taken a configuration, and when health changes. */
export interface BalancerStatus {
  ready: boolean;
  health: HealthReport;
}
