import { spawn } from 'node:child_process';
import { closeSync, existsSync } from 'node:fs';
import { constants } from 'node:os';
import type { CommandLine } from '../../init/model.ts';
import { messageOf } from '../../protocol/host-error.ts';
import { codeOf, Failure } from '../common/failure.ts';
import { banner, commandLog } from '../common/log.ts';
import { Output, tailOf } from './output.ts';
import { OutputPipe } from './output-pipe.ts';

/** How long a finished command's background children may go on writing before we leave them. */
const LINGER_MS = 3000;

export interface RunOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** Puts the run and its output in cfn-init-cmd.log, under this heading. */
  heading?: string;
  /** For output that is to be parsed. Otherwise stderr is merged in. */
  stdoutOnly?: boolean;
}

export interface Outcome {
  /** Minus the signal's number if one ended the program. */
  status: number;
  output: string;
  /** What happened that AWS's scripts do not survive. */
  unportable: string[];
}

let printed = '';

/** The end of what the runs with a heading have printed since this was last asked. */
export function takePrinted(): string | undefined {
  const text = printed;
  printed = '';
  return text || undefined;
}

/** The one way the helpers run a program. Throws only if it cannot be started. */
export async function run(line: CommandLine, options: RunOptions = {}): Promise<Outcome> {
  const entry = options.heading === undefined ? undefined : new CommandLogEntry(options.heading);
  const output = new Output((lines) => entry?.add(lines));
  const pipe = new OutputPipe();
  const drained = new Promise<void>((resolve) =>
    pipe.reader.on('data', (chunk) => output.add(chunk)).on('close', resolve),
  );
  const exited = exitOf(line, options, pipe.writer);
  closeSync(pipe.writer);
  const status = await exited;
  const unportable: string[] = [];
  const linger = setTimeout(() => {
    unportable.push(
      "A background process kept the output open. AWS's scripts wait until it ends: redirect its output.",
    );
    pipe.abandon();
  }, LINGER_MS);
  await drained;
  clearTimeout(linger);
  const text = output.finish();
  if (!output.isUtf8) unportable.push("The output is not valid UTF-8, which makes AWS's scripts fail.");
  entry?.finish(status);
  if (entry) printed = tailOf(printed ? `${printed}\n${text}` : text);
  return { status, output: text, unportable };
}

async function exitOf(line: CommandLine, { env, cwd, stdoutOnly }: RunOptions, writer: number): Promise<number> {
  const [program = '', ...args] = typeof line === 'string' ? ['/bin/sh', '-c', line] : line;
  try {
    return await new Promise((resolve, reject) => {
      spawn(program, args, { env, cwd, stdio: ['inherit', writer, stdoutOnly ? 'ignore' : writer] })
        .on('error', reject)
        .on('exit', (code, signal) => resolve(signal ? -constants.signals[signal] : (code ?? 1)));
    });
  } catch (error) {
    if (cwd && !existsSync(cwd)) throw new Failure(`No such file or directory: '${cwd}'`, { hint: 'cwd must exist.' });
    if (codeOf(error) === 'ENOENT')
      throw new Failure(`No such file or directory: '${program}'`, {
        hint: 'The program is not installed, or not on PATH.',
      });
    throw new Failure(`Could not start ${program}: ${codeOf(error) ?? messageOf(error)}`);
  }
}

class CommandLogEntry {
  #printed = false;

  constructor(heading: string) {
    commandLog.info(banner('', '='));
    commandLog.info(heading);
  }

  add(lines: string[]): void {
    if (!this.#printed) commandLog.info(banner('Command Output'));
    this.#printed = true;
    for (const line of lines) commandLog.info(`\t${line}`);
  }

  finish(status: number): void {
    if (this.#printed) commandLog.info(banner(''));
    if (status === 0) commandLog.info('Completed successfully.');
    else commandLog.error(`Exited with error code ${status}`);
  }
}
