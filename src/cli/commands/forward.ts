import { setTimeout } from 'node:timers/promises';
import type { Outcome } from '../../protocol/control/control.ts';
import { connect } from '../connection/connect.ts';
import { Forwarding } from '../connection/forwarding.ts';
import { plain, table } from '../render/text.ts';

const DAY_MS = 86_400_000;

export async function forward(name: string, { region, json }: { region?: string; json?: boolean }): Promise<never> {
  const client = await connect();
  const outcome = await client.get<Outcome>('why', { name, region });
  const urls = await new Forwarding(client).urlsOf({ name, region }, outcome.urls);
  if (Object.keys(urls).length === 0) throw new Error(`No output of ${name} is a URL that opens.`);
  console.log(json ? JSON.stringify(urls) : plain(table(Object.entries(urls)).join('\n')));
  console.error('Forwarding until Ctrl-C.');
  for (;;) await setTimeout(DAY_MS);
}
