import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { Field } from '../../init/field.ts';
import type { Command, CommandAction, CommandLine } from '../../init/model.ts';
import { parseValue } from '../../init/parse-value.ts';
import { readCommand, withDefaults } from '../../init/sections/commands.ts';
import type { Mapping } from '../../init/value.ts';
import { messageOf } from '../../lib/host-error.ts';
import { findAccount } from '../common/accounts.ts';
import { Failure } from '../common/failure.ts';
import { log } from '../common/log.ts';
import { tailOf } from '../process/output.ts';
import { type Outcome, run } from '../process/run.ts';
import { requireSuccess } from '../process/tool.ts';
import type { StepContext } from './context.ts';

/** Runs a command, and returns false if its test said to skip it. */
export async function applyCommand({ name, command }: CommandAction, context: StepContext): Promise<boolean> {
  log.debug(`Running command ${name}`);
  const { line, test, env, cwd, ignoreErrors } = 'defaults' in command ? await complete(command, context) : command;
  const directory = cwd && expandHome(cwd);
  const execute = async (what: CommandLine, heading: string): Promise<Outcome> => {
    if (typeof what !== 'string') requireInterpreter(what[0] ?? '', env, directory);
    const outcome = await run(what, { env, cwd: directory, heading });
    for (const { message, name } of outcome.unportable) context.tolerate(message, name);
    return outcome;
  };
  if (test) {
    log.debug(`Running test for command ${name}`);
    const { status, output } = await execute(test, `Test for Command ${name}`);
    log.debug(`Test command output: ${output}`);
    if (status !== 0) {
      log.info(`Test failed with code ${status}`);
      return false;
    }
    log.debug(`Test for command ${name} passed`);
  } else {
    log.debug(`No test for command ${name}`);
  }
  const { status, output } = await execute(line, `Command ${name}`);
  if (status === 0) log.info(`Command ${name} succeeded`);
  else log.error(`Command ${name} (${typeof line === 'string' ? line : line.join(' ')}) failed`);
  log.debug(`Command ${name} output: ${output}`);
  if (status === 0) return true;
  if (!ignoreErrors)
    throw new Failure(`Command ${name} failed`, { hint: explainStatus(status, env), output: tailOf(output) });
  log.info('ignoreErrors set to true, continuing build');
  return true;
}

function explainStatus(status: number, env: Command['env']): string {
  if (status < 0) return `It was killed by signal ${-status}.`;
  const lostPath = status === 127 && env && !('PATH' in env);
  return `It exited with status ${status}.${lostPath ? ' env replaces the whole environment, PATH included.' : ''}`;
}

function expandHome(path: string): string {
  return path.replace(
    /^~([^/]*)/,
    (written, user: string) => (user ? findAccount('passwd', user)?.home : homedir()) ?? written,
  );
}

async function complete(
  command: { defaults: CommandLine; attributes: Mapping },
  context: StepContext,
): Promise<Command> {
  const outcome = await run(command.defaults, { stdoutOnly: true });
  requireSuccess(outcome, 'The defaults command failed');
  const field = new Field(withDefaults(command.attributes, parseDefaults(outcome.output)), context.path, []);
  const completed = readCommand(field);
  for (const warning of field.warnings) {
    if (warning.lenient) context.tolerate(warning.message, warning.name);
    else context.ignore(warning.message);
  }
  return completed;
}

function parseDefaults(text: string): Mapping {
  try {
    const defaults = parseValue(text);
    if (defaults instanceof Map) return defaults;
    throw new Error('it is another kind of value');
  } catch (error) {
    throw new Failure(`The defaults command did not print a JSON object: ${messageOf(error)}`);
  }
}

/** Node.js hands a script with no `#!` line to the shell. Python refuses it, and so must we. */
function requireInterpreter(program: string, env = process.env, cwd = '.'): void {
  const directories = program.includes('/') ? ['.'] : (env.PATH ?? '/bin:/usr/bin').split(':');
  const path = directories.map((directory) => resolve(cwd, directory, program)).find(isExecutable);
  if (path && !['#!', '\x7fE', undefined].includes(startOf(path))) {
    throw new Failure(`Exec format error: '${program}'`, {
      hint: 'Start the script with #!, or write the command as a string.',
    });
  }
}

function isExecutable(path: string): boolean {
  try {
    const stats = statSync(path);
    return stats.isFile() && (stats.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}

/** Reads the start of a program, unless it may be run but not read. */
function startOf(path: string): string | undefined {
  try {
    const descriptor = openSync(path, 'r');
    const start = Buffer.alloc(2);
    readSync(descriptor, start);
    closeSync(descriptor);
    return start.toString('latin1');
  } catch {
    return undefined;
  }
}
