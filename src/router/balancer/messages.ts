import type { BalancerPlan, HealthReport } from '../../protocol/router/balancer-plan.ts';
import type { Certificate } from '../../protocol/router/tunnel.ts';

/** With this argument, the router's program runs one load balancer. */
export const BALANCER_ARGUMENT = 'balancer';

/** A balancer's configuration, which the router sends whole whenever any of it changes. */
export interface BalancerConfig {
  plan: BalancerPlan;
  /** The addresses of the balancer's nodes. */
  addresses: string[];
  certificate?: Certificate;
}

/** A balancer says this when it has started, when it has taken a configuration, and when health changes. */
export interface BalancerStatus {
  ready: boolean;
  health: HealthReport;
}
