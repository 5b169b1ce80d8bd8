import { connect } from '../connection/connect.ts';
import { follow } from '../connection/follow.ts';
import { realPathOf } from '../input/deploy-request.ts';
import { printOutcome } from '../render/outcome.ts';

// This file has the commands `down` and `rollback`.

interface Flags {
  region?: string;
  force?: boolean;
  json?: boolean;
}

export function down(stack: string, flags: Flags): Promise<void> {
  return undo('delete', stack, flags);
}

export function rollback(stack: string, flags: Flags): Promise<void> {
  return undo('rollback', stack, flags);
}

async function undo(route: string, stack: string, { region, force, json }: Flags): Promise<void> {
  // No stack's name has a dot or a slash.
  const name = /[./]/.test(stack) && !stack.startsWith('arn:') ? await realPathOf(stack) : stack;
  const client = await connect();
  const stream = await client.send('POST', route, { name, region, force: force ? 'true' : undefined });
  const { outcome, succeeded } = await follow(client, stack, stream);
  printOutcome(outcome, { json });
  process.exitCode = succeeded ? 0 : 1;
}
