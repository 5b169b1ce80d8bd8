import { connect } from '../connect.ts';
import { follow } from '../follow.ts';
import { printOutcome } from '../render/outcome.ts';

export async function down(name: string, { region, json }: { region?: string; json?: boolean }): Promise<void> {
  const client = await connect();
  const { outcome, succeeded } = await follow(client, name, await client.send('POST', 'delete', { name, region }));
  printOutcome(outcome, { json });
  process.exitCode = succeeded ? 0 : 1;
}
