import type { Ending, InstanceLogs, Outcome, StackListing } from '../../protocol/control/control.ts';
import type { Client } from '../connection/client.ts';
import { readEnding } from '../connection/follow.ts';
import { capture, inBash } from '../connection/run-in-guest.ts';
import { DeploymentError } from './deployment-error.ts';
import type { Stack } from './index.d.cts';

// This file implements the library's `Stack`.

export type StackPlace = Pick<StackListing, 'name' | 'region'>;

export function stackOf(client: Client, region: string, outcome: Outcome): Stack {
  const { stack: name, status, outputs, urls, warnings } = outcome;
  // No logical id has a hyphen.
  const targetOf = (instance: string): string => (instance.startsWith('i-') ? instance : `${name}/${instance}`);
  return {
    name,
    status,
    outputs,
    urls,
    warnings,
    async exec(instance, script) {
      const command = typeof script === 'string' ? inBash(script) : script;
      const { exitCode, stdout, stderr } = await capture(client, { target: targetOf(instance), region, command });
      if (exitCode === undefined) throw new Error('The connection to the guest was lost.');
      return { exitCode, stdout, stderr };
    },
    async logs(instance) {
      const { logs } = await client.get<InstanceLogs>('logs', { target: targetOf(instance), region });
      return Object.fromEntries(logs.map((log) => [log.name, log.text]));
    },
    async delete() {
      const ending = await deleteIfThere(client, { name, region });
      if (ending?.succeeded === false) throw new DeploymentError(ending, stackOf(client, region, ending.outcome));
    },
  };
}

export async function stackExists(client: Client, { name, region }: StackPlace): Promise<boolean> {
  return (await client.get<StackListing[]>('stacks')).some((each) => each.name === name && each.region === region);
}

export async function deleteIfThere(client: Client, place: StackPlace): Promise<Ending | undefined> {
  if (!(await stackExists(client, place))) return undefined;
  return readEnding(client, await client.send('POST', 'delete', place));
}
