import { RELAY_ARGUMENT } from '../protocol/router/tunnel.ts';
import { BALANCER_ARGUMENT } from './balancer/messages.ts';

async function main(): Promise<void> {
  if (process.argv[2] === RELAY_ARGUMENT) await (await import('./relay.ts')).relay();
  else if (process.argv[2] === BALANCER_ARGUMENT) (await import('./balancer/balancer.ts')).runBalancer();
  else await (await import('./router.ts')).startRouter();
}

main().catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});
