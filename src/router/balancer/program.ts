import { Serial } from '../../protocol/serial.ts';
import { Balancer } from './balancer.ts';
import type { BalancerConfig, BalancerStatus } from './messages.ts';

/** One load balancer, as a child of the router. An error ends it, and the router starts another. */
export function runBalancer(): void {
  const say = (ready: boolean): void =>
    void process.send?.({ ready, health: balancer.health() } satisfies BalancerStatus);
  const balancer = new Balancer(() => say(false));
  const changes = new Serial();
  process.on('disconnect', () => process.exit());
  process.on('message', (config: BalancerConfig) => {
    void changes.run(() => balancer.configure(config)).then(() => say(true));
  });
  say(true);
}
