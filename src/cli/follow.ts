import type { Readable } from 'node:stream';
import type { Activity } from '../protocol/control.ts';
import { readJsonLines } from '../protocol/json-lines.ts';
import type { Client } from './client.ts';
import { LineProgress, type Progress } from './render/line-progress.ts';

/** Shows an operation's progress on standard error, and gives its outcome. */
export async function follow(
  client: Client,
  stackName: string,
  stream: Readable,
  { live = process.stderr.isTTY && process.env.TERM !== 'dumb' } = {},
): Promise<Extract<Activity, { type: 'outcome' }>> {
  const progress: Progress = live
    ? new (await import('./render/live-progress.ts')).LiveProgress(stackName)
    : new LineProgress(stackName);
  try {
    for await (const activity of readJsonLines<Activity>(stream)) {
      if (activity.type === 'outcome') return activity;
      progress.show(activity);
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ECONNRESET') throw error;
  } finally {
    progress.finish();
  }
  throw client.lostServer();
}
