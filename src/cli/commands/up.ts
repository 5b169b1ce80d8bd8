import { connect } from '../connect.ts';
import { type DeployFlags, readDeployRequest } from '../deploy-request.ts';
import { follow } from '../follow.ts';
import { printOutcome } from '../render/outcome.ts';

export async function up(template: string, flags: DeployFlags & { given?: string; json?: boolean }): Promise<void> {
  const request = await readDeployRequest(template, flags);
  const client = await connect();
  if (flags.given !== undefined) await (await import('../given.ts')).supplyGivenFile(client, flags.given, request);
  const { outcome, succeeded } = await follow(client, request.name, await client.send('POST', 'deploy', {}, request));
  printOutcome(outcome, flags);
  process.exitCode = succeeded ? 0 : 1;
}
