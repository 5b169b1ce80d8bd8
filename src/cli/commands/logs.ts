import type { InstanceLogs } from '../../protocol/control.ts';
import { readLines } from '../../protocol/json-lines.ts';
import { connect } from '../connect.ts';
import { plain } from '../render/text.ts';

export async function logs(target: string, { follow, region }: { follow?: boolean; region?: string }): Promise<void> {
  const client = await connect();
  const found = await client.get<InstanceLogs>('logs', { target, region });
  if (follow && found.running) {
    const input = await client.send('GET', 'logs/follow', { target: found.instanceId });
    for await (const line of readLines(input)) console.log(plain(line));
    return;
  }
  // The console repeats the user data's output. It is the only log of a guest that never got that far.
  const files = found.logs.filter(({ name }) => name !== 'console');
  if (found.logs.length === 0) console.error(`${found.instanceId} has no logs: it has not booted.`);
  for (const { name, text } of files.length > 0 ? files : found.logs) console.log(`==> ${name} <==\n${plain(text)}`);
}
