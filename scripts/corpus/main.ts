// Deploys every template in a folder, looks at the result, deletes the stack, and prints a table of the outcomes.
import { join } from 'node:path';
import { Command } from '@commander-js/extra-typings';
import { serverOptions } from '../../src/cli/connection/server-options.ts';
import { removeAbandonedServers, stopOnSignals } from '../../src/cli/testing/throwaway-server.ts';
import { UsageError } from '../../src/cli/usage-error.ts';
import { messageOf } from '../../src/lib/host-error.ts';
import { type Result, tryTemplate } from './attempt.ts';
import { readExpectations } from './expectations.ts';
import { type Entry, findTemplates } from './folder.ts';
import { report } from './report.ts';

const command = new Command('npm run corpus --')
  .argument('<folder>')
  .option('--no-boot', 'boot no instances')
  .option('--expect <file>', 'what each template needs and should show')
  .option('--listed', 'only the templates that the --expect file names')
  .option('--only <regex>', 'only the templates whose paths match', '')
  .option('--jobs <n>', 'how many templates to try at once', Number, 2)
  .option('--minutes <n>', 'how long one deployment or deletion may take', Number, 15)
  .option('--logs <folder>', "where to keep each template's outcomes and logs")
  .option('--egress <mode>', 'what guests reach', 'packages')
  .option('--mirror <url=path>', 'answer a URL from a file', (each, all: string[]) => [...all, each], [])
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse();

async function run(): Promise<void> {
  const flags = command.opts();
  if (!(flags.jobs >= 1 && flags.minutes > 0)) throw new UsageError('--jobs and --minutes take positive numbers.');
  const options = serverOptions(flags);
  const folder = await findTemplates(command.processedArgs[0]);
  const expectations = await readExpectations(flags.expect, folder);
  const only = new RegExp(flags.only);
  const chosen = folder.filter((entry) => only.test(entry.path) && (!flags.listed || expectations.has(entry)));
  if (chosen.length === 0) throw new UsageError('No template was found that the options admit.');

  const settings = { folder, options, seconds: flags.minutes * 60, stop: stopOnSignals() };
  await removeAbandonedServers();
  const results = new Map<Entry, Result>();
  const queue = chosen.values();
  async function work(): Promise<void> {
    for (const entry of queue) {
      if (settings.stop.aborted) return;
      const result = await tryTemplate(
        entry,
        expectations.get(entry),
        settings,
        flags.logs && join(flags.logs, entry.path),
      );
      results.set(entry, result);
      console.error(`${results.size}/${chosen.length} ${result.verdict} ${entry.path}`);
    }
  }
  await Promise.all(Array.from({ length: Math.min(flags.jobs, chosen.length) }, work));

  const inOrder = chosen.flatMap((entry) => results.get(entry) ?? []);
  console.log(report(inOrder));
  process.exitCode ??= inOrder.some(({ verdict }) => verdict === 'FAILED') ? 1 : 0;
}

// npm runs a script in the checkout, and paths are typed from where the user is.
process.chdir(process.env.INIT_CWD ?? '.');
await run().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 2;
});
