import type { Readable } from 'node:stream';
import { readJsonLines } from '../../lib/json-lines.ts';
import type { Activity, Ending } from '../../protocol/control/control.ts';
import { LineProgress, type Progress, type Update } from '../render/line-progress.ts';
import type { Client } from './client.ts';
import { seenFromHere } from './shared-server.ts';

/** Shows an operation's progress on standard error, and gives its outcome. */
export async function follow(
  client: Client,
  stackName: string,
  stream: Readable,
  {
    live = process.stderr.isTTY && process.env.TERM !== 'dumb',
    print,
  }: { live?: boolean; print?: (line: string) => void } = {},
): Promise<Ending> {
  const progress: Progress = live
    ? new (await import('../render/live-progress.ts')).LiveProgress(stackName)
    : new LineProgress(stackName, print);
  try {
    const ending = await readEnding(client, stream, (update) => progress.show(update));
    return { ...ending, outcome: seenFromHere(client, ending.outcome) };
  } finally {
    progress.finish();
  }
}

/** Reads the answer to a deploy or a delete, up to its outcome. */
export async function readEnding(
  client: Client,
  stream: Readable,
  onUpdate?: (update: Update) => void,
): Promise<Ending> {
  try {
    for await (const activity of readJsonLines<Activity>(stream)) {
      if (activity.type === 'outcome') return activity;
      onUpdate?.(activity);
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ECONNRESET') throw error;
  }
  throw client.lostServer();
}
