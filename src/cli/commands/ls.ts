import type { StackListing } from '../../protocol/control/control.ts';
import type { RetainedListing } from '../../protocol/control/retained.ts';
import type { Client } from '../connection/client.ts';
import { connect } from '../connection/connect.ts';
import { plain, table } from '../render/text.ts';

export async function ls({ json, retained: onlyRetained }: { json?: boolean; retained?: boolean }): Promise<void> {
  const client = await connect();
  if (!onlyRetained) await listStacks(client, json);
  if (json && !onlyRetained) return;
  const retained = await client.get<RetainedListing[]>('retained');
  if (json) console.log(JSON.stringify(retained, null, 2));
  else if (retained.length > 0) console.log((onlyRetained ? '' : '\n') + describeRetained(retained));
  else if (onlyRetained) console.error('Nothing has been retained.');
}

async function listStacks(client: Client, json: boolean | undefined): Promise<void> {
  const listed = await client.get<StackListing[]>('stacks');
  const stacks = client.isShared ? listed.map((stack) => ({ ...stack, urls: {} })) : listed;
  if (json) return console.log(JSON.stringify(stacks, null, 2));
  if (stacks.length === 0) return console.error('There are no stacks. Deploy one with `stackyard up TEMPLATE`.');
  const headings = table(stacks.map(({ name, region, status }) => [name, region, status]));
  for (const [index, { name, instances, urls }] of stacks.entries()) {
    const instanceRows = instances.map((each) => [
      `${name}/${each.resource}`,
      each.id,
      each.state,
      each.publicAddress ?? each.privateAddress,
      each.diskLost ?? each.image ?? 'not booted',
    ]);
    const details = [...table(instanceRows), ...table(Object.entries(urls))];
    console.log([headings[index], ...details.map((line) => `  ${plain(line)}`)].join('\n'));
  }
}

/** Describes what stacks have left behind, each with the command that deletes it. */
function describeRetained(retained: RetainedListing[]): string {
  const rows = table(retained.map(({ type, id, region, from }) => [type, id, region, from ? `from ${from}` : '']));
  const lines = retained.flatMap(({ deleteCommand }, index) => [
    `  ${rows[index]}`,
    `    ${deleteCommand ?? 'Stackyard has no API that deletes it.'}`,
  ]);
  return ['Retained. To delete one, run `eval "$(stackyard env)"` and then its command.', ...lines.map(plain)].join(
    '\n',
  );
}
