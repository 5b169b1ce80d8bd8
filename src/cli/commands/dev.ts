import { createInterface } from 'node:readline';
import { messageOf } from '../../lib/host-error.ts';
import { SaveWatcher } from '../dev/save-watcher.ts';
import { Session } from '../dev/session.ts';
import { type DeployFlags, readDeployRequest } from '../input/deploy-request.ts';
import { shortest } from '../render/outcome.ts';
import { plain, styled } from '../render/text.ts';
import { UsageError } from '../usage-error.ts';

const START_OVER = 'Type r and Enter for fresh guests';

export async function dev(template: string, flags: DeployFlags & { given?: string; json?: boolean }): Promise<void> {
  const session = new Session(flags);
  // Aborting a round cuts short one deployment and the wait for a save after it.
  let round = new AbortController();
  let order: 'fresh' | 'quit' | undefined;
  const interrupt = (why: typeof order): void => {
    if (order !== 'quit') order = why;
    round.abort();
  };
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interrupt('quit'));
  createInterface({ input: process.stdin }).on('line', (line) => line.trim() === 'r' && interrupt('fresh'));

  try {
    for (let isFirst = true; order !== 'quit'; isFirst = false) {
      const fresh = order === 'fresh';
      order = undefined;
      const { signal } = (round = new AbortController());
      const saves = new SaveWatcher();
      let saved: Promise<string[]> | undefined;
      const awaitSave = (): Promise<string[]> => (saved ??= saves.next(signal).catch(() => []));
      let deploying = true;
      try {
        const request = await readDeployRequest(template, flags, (file) => saves.watch(file));
        void awaitSave().then((files) => {
          if (deploying && files.length > 0) console.error(`A save waits for this deployment. ${START_OVER} now.`);
        });
        await session.deploy(request, { fresh, signal });
      } catch (error) {
        if (isFirst && error instanceof UsageError) throw error;
        if (!signal.aborted) console.error(`${styled('red', 'error:')} ${plain(messageOf(error))}`);
      }
      deploying = false;
      if (signal.aborted) continue;
      console.error(styled('dim', `Watching for a save. ${START_OVER}, or Ctrl-C to stop.`));
      const files = await awaitSave();
      if (files.length > 0) console.error(styled('bold', `\nSaved: ${plain(files.map(shortest).join(', '))}`));
    }
  } finally {
    round.abort();
    process.stdin.destroy();
  }
  await session.end();
}
