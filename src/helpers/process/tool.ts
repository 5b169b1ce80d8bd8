import { Failure } from '../common/failure.ts';
import { log } from '../common/log.ts';
import { tailOf } from './output.ts';
import { type Outcome, type RunOptions, run } from './run.ts';

/** A system tool that cfn-init drives. */
export class Tool {
  constructor(
    private readonly prefix: string[],
    private readonly options: RunOptions & { logged?: boolean } = {},
  ) {}

  run(...args: string[]): Promise<Outcome> {
    const line = [...this.prefix, ...args];
    return run(line, { ...this.options, heading: this.options.logged ? line.join(' ') : undefined });
  }

  async succeeds(...args: string[]): Promise<boolean> {
    return (await this.run(...args)).status === 0;
  }

  /** Throws `message` unless the tool succeeds. */
  async require(message: string, ...args: string[]): Promise<void> {
    requireSuccess(await this.run(...args), message);
  }
}

export function requireSuccess({ status, output }: Outcome, message: string): void {
  if (status === 0) return;
  log.error(`${message}. Output: ${tailOf(output)}`);
  throw new Failure(`${message} (return code ${status})`, { output: tailOf(output) });
}
