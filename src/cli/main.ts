import { CommanderError } from '@commander-js/extra-typings';
import { messageOf } from '../lib/host-error.ts';
import { JsonOutcome } from './json-outcome.ts';
import { program } from './program.ts';
import { UsageError } from './usage-error.ts';

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

const json = JsonOutcome.promisedBy(process.argv.slice(2));
try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    console.error(`stackyard: ${messageOf(error)}`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
  if (process.exitCode !== 0) json?.print(process.exitCode === 2 ? 'usage' : 'no-verdict', messageOf(error));
} finally {
  json?.close();
}
