import { stackNameOf } from '../lib/stack-name.ts';
import type { Outcome } from '../protocol/control/control.ts';
import { program } from './program.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Keeps the promise of one JSON value when a command that changes a stack ends without the server's outcome. */
export class JsonOutcome {
  /** The arguments are read here as well, because the parser gives up at the first that is wrong. */
  static promisedBy([command = '', ...rest]: string[]): JsonOutcome | undefined {
    return ['up', 'down', 'rollback'].includes(command) && rest.includes('--json')
      ? new JsonOutcome(command)
      : undefined;
  }

  private constructor(private readonly command: string) {
    for (const signal of SIGNALS) process.on(signal, this.onSignal);
  }

  print(cause: 'usage' | 'no-verdict' | 'cancelled', message: string, whenWritten?: () => void): void {
    const diagnosis = [{ resource: null, file: null, line: null, column: null, cause, message }];
    const outcome: Outcome = { stack: this.stackName(), status: null, outputs: {}, urls: {}, warnings: [], diagnosis };
    process.stdout.write(`${JSON.stringify(outcome, null, 2)}\n`, whenWritten);
  }

  /** Stops listening for signals, so that no second value is printed. */
  close(): void {
    for (const signal of SIGNALS) process.off(signal, this.onSignal);
  }

  private readonly onSignal = (signal: NodeJS.Signals): void => {
    this.close();
    const message = `The command was ended by ${signal}. What the server had begun carries on.`;
    this.print('cancelled', message, () => process.kill(process.pid, signal));
  };

  private stackName(): string {
    const command = program.commands.find((each) => each.name() === this.command);
    const [argument = ''] = command?.args ?? [];
    if (argument === '' || argument.startsWith('-')) return '';
    if (this.command !== 'up') return argument;
    return (command?.getOptionValue('name') as string | undefined) ?? stackNameOf(argument);
  }
}
