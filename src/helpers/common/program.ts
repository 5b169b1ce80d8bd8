import { messageOf } from '../../lib/host-error.ts';
import { flushEvents } from './events.ts';
import { Failure, redact } from './failure.ts';
import { type CommandLine, type Option, optionsHelp, parseCommandLine, singleDashHint, UsageError } from './options.ts';

export interface Program<Name extends string> {
  name: string;
  /** What follows the options in the usage line. */
  operands?: string;
  options: Record<Name, Option>;
  /** Advice for a usage error that people are known to make, by its message. */
  usageHints?: Map<string, string>;
  run(commandLine: CommandLine<Name>): Promise<void>;
}

/** Options that parse but do not go together. The program prints its help and exits with 1. */
export class OptionConflict extends Failure {}

/** The command that starts this program again. Its runtime may have been started through a loader, so only the wrapper knows. */
export const ownCommand: [string, ...string[]] = process.env.CFN_HELPER_PROGRAM
  ? [process.env.CFN_HELPER_PROGRAM]
  : [process.execPath, ...process.argv.slice(1, 2)];
delete process.env.CFN_HELPER_PROGRAM;

export function start<Name extends string>(program: Program<Name>): void {
  void exitStatusOf(program, process.argv.slice(2)).then(async (status) => {
    await flushEvents();
    process.exitCode = status;
  });
}

async function exitStatusOf<Name extends string>(program: Program<Name>, args: string[]): Promise<number> {
  const table = { help: { short: 'h', help: 'Show this help' }, ...program.options };
  const usage = `Usage: ${[program.name, '[options]', program.operands ?? []].flat().join(' ')}\n\n`;
  try {
    const commandLine = parseCommandLine<Name | 'help'>(table, args);
    if (commandLine.options.help === undefined) await program.run(commandLine);
    else process.stdout.write(usage + optionsHelp(table));
    return 0;
  } catch (error) {
    const dashHint = singleDashHint(table, args);
    if (error instanceof UsageError) {
      process.stderr.write(usage);
      printError(`${program.name}: error: ${error.message}`, dashHint ?? program.usageHints?.get(error.message));
      return 2;
    }
    const failure = error instanceof Failure ? error : undefined;
    printError(messageOf(error), failure?.hint, dashHint, failure?.output?.trimEnd());
    if (error instanceof OptionConflict) process.stderr.write(usage + optionsHelp(table));
    return 1;
  }
}

export function printError(...lines: (string | undefined)[]): void {
  process.stderr.write(`${redact(lines.filter(Boolean).join('\n'))}\n`);
}
