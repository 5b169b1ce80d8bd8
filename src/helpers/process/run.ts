import { spawn } from 'node:child_process';
import { closeSync, existsSync } from 'node:fs';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CommandLine } from '../../init/model.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { LeniencyName } from '../../protocol/leniencies.ts';
import { codeOf, Failure } from '../common/failure.ts';
import { banner, commandLog } from '../common/log.ts';
import { Output, tailOf } from './output.ts';
import { OutputPipe } from './output-pipe.ts';

/** How long a finished command's background children may go on writing before we leave them. */
const LINGER_MS = 3000;

/**
 * A unit that stops, or a system that shuts down, signals its processes one by one. A command that died of SIGTERM has
 * failed only if the same signal does not reach this process within this time.
 */
const SIGTERM_SPREAD_MS = 1000;

export interface RunOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** Puts the run and its output in cfn-init-cmd.log, under this heading. */
  heading?: string;
  /** Leaves out stderr, which is otherwise merged in, so that the output can be parsed. */
  stdoutOnly?: boolean;
}

export interface Outcome {
  /** The exit status or, if a signal ended the program, minus its number. */
  status: number;
  output: string;
  /** Warnings of whatever happened that AWS's scripts do not survive. */
  unportable: { message: string; name: LeniencyName }[];
}

let printed = '';

/** Returns the end of what logged runs have printed since the last call. */
export function takePrinted(): string | undefined {
  const text = printed;
  printed = '';
  return text || undefined;
}

/** Runs a program, and throws only if it cannot be started. */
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
  if (status === -constants.signals.SIGTERM) await sleep(SIGTERM_SPREAD_MS);
  const unportable: Outcome['unportable'] = [];
  const linger = setTimeout(() => {
    unportable.push({
      message: "A background process kept the output open. AWS's scripts wait until it ends: redirect its output.",
      name: 'output-held-open',
    });
    pipe.abandon();
  }, LINGER_MS);
  await drained;
  clearTimeout(linger);
  const text = output.finish();
  if (!output.isUtf8)
    unportable.push({
      message: "The output is not valid UTF-8, which makes AWS's scripts fail.",
      name: 'output-not-utf8',
    });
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
