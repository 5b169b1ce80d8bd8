import { connect } from '../connection/connect.ts';
import { follow } from '../connection/follow.ts';
import { assumeRegion, type DeployFlags, readDeployRequest } from '../input/deploy-request.ts';
import { printOutcome } from '../render/outcome.ts';

export async function up(
  template: string,
  flags: DeployFlags & { given?: string; json?: boolean },
  isAnyRegion: boolean,
): Promise<void> {
  const request = await readDeployRequest(template, flags);
  const moved = flags.assume && isAnyRegion ? await assumeRegion(request) : [];
  const client = await connect();
  if (flags.given !== undefined)
    await (await import('../connection/given.ts')).supplyGivenFile(client, flags.given, request);
  const { outcome, succeeded } = await follow(client, request.name, await client.send('POST', 'deploy', {}, request));
  outcome.assumptions?.unshift(...moved);
  printOutcome(outcome, flags);
  process.exitCode = succeeded ? 0 : 1;
}
