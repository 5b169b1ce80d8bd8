import { readLines } from '../../lib/json-lines.ts';
import type { InstanceLogs } from '../../protocol/control/control.ts';
import { connect } from '../connection/connect.ts';
import { plain } from '../render/text.ts';

export async function logs(target: string, { follow, region }: { follow?: boolean; region?: string }): Promise<void> {
  const client = await connect();
  const found = await client.get<InstanceLogs>('logs', { target, region });
  if (follow && found.running) {
    const input = await client.send('GET', 'logs/follow', { target: found.instanceId, region });
    for await (const line of readLines(input)) console.log(plain(line));
    return;
  }
  // The console repeats the user data's output. It is the only log of a guest that never got that far.
  const files = found.logs.filter(({ name }) => name !== 'console');
  const reason = found.isFunction ? 'it has not been invoked' : 'it has not booted';
  if (found.logs.length === 0) console.error(`${found.instanceId} has no logs: ${reason}.`);
  for (const { name, text } of files.length > 0 ? files : found.logs) console.log(`==> ${name} <==\n${plain(text)}`);
}
